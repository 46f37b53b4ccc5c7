"""Posts grouped by the values of one column."""

from array import array
from dataclasses import dataclass
from typing import Self

import numpy as np

BLANK = "(blank)"


@dataclass(frozen=True)
class Groups:
    """The group of each post, as a place in `names`."""

    names: list[str]
    codes: np.ndarray
    ordered: bool = False
    """Whether the names have an order of their own, as months do."""

    def count(self, weights: np.ndarray | None = None) -> np.ndarray:
        """For each group, its posts or the sum of their weights."""
        return np.bincount(self.codes, weights, len(self.names)).astype(int)

    def largest(self, limit: int) -> Self:
        """The `limit` largest groups, then the others as one. Ordered groups only lose the empty ones."""
        sizes = self.count()
        kept = np.flatnonzero(sizes)
        if not self.ordered:
            kept = kept[np.argsort(-sizes[kept], kind="stable")]
            kept = kept[:limit] if len(kept) > limit + 1 else kept
        codes = np.full(len(sizes), len(kept), dtype=np.int32)
        codes[kept] = np.arange(len(kept))
        names = [self.names[code] for code in kept]
        if others := np.count_nonzero(sizes) - len(kept):
            names.append(f"({others:,} others)")
        return type(self)(names, codes[self.codes], self.ordered)


class GroupsBuilder:
    """Takes one value a post, and keeps each distinct value once."""

    def __init__(self) -> None:
        self._places: dict[str, int] = {}
        self._codes = array("i")

    def add(self, name: str) -> None:
        self._codes.append(self._places.setdefault(name or BLANK, len(self._places)))

    def build(self, order: np.ndarray) -> Groups:
        """The groups, with the posts rearranged into `order`."""
        return Groups(list(self._places), np.asarray(self._codes)[order])
