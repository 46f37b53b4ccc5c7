"""Put the pieces of text found in a picture in reading order."""

from collections.abc import Iterable
from typing import NamedTuple


class Box(NamedTuple):
    """Some text and its bounds, in pixels from the top left corner."""

    text: str
    left: float
    top: float
    right: float
    bottom: float

    @property
    def height(self) -> float:
        return self.bottom - self.top


def paragraphs(boxes: Iterable[Box]) -> list[str]:
    """Join neighbouring boxes, so that the lines of two panels side by side are not shuffled together."""
    groups: list[list[Box]] = []
    for box in boxes:
        joined, apart = [box], []
        for group in groups:
            if any(_are_neighbours(box, other) for other in group):
                joined += group
            else:
                apart.append(group)
        groups = [*apart, joined]
    return [paragraph.text for paragraph in _in_order(map(_merge, groups))]


def _are_neighbours(one: Box, other: Box) -> bool:
    line = min(one.height, other.height)
    across = max(one.left, other.left) - min(one.right, other.right)
    down = max(one.top, other.top) - min(one.bottom, other.bottom)
    return across < line / 2 and down < line


def _merge(group: list[Box]) -> Box:
    texts, lefts, tops, rights, bottoms = zip(*_in_order(group), strict=True)
    return Box(" ".join(texts), min(lefts), min(tops), max(rights), max(bottoms))


def _in_order(boxes: Iterable[Box]) -> list[Box]:
    """Rows from the top, each from the left. A box is in a row if it half overlaps the row's first box."""
    rows: list[list[Box]] = []
    for box in sorted(boxes, key=lambda box: (box.top, box)):
        if rows and rows[-1][0].bottom - box.top > min(box.height, rows[-1][0].height) / 2:
            rows[-1].append(box)
        else:
            rows.append([box])
    return [box for row in rows for box in sorted(row, key=lambda box: box.left)]
