"""The project's model-written examples, and its model-made labels for OffendES comments."""

import zlib
from collections.abc import Iterator
from pathlib import Path

from sesgo.benchmarks.files import example, rows
from sesgo.benchmarks.open_sets import offendes_comments
from sesgo.records import Example
from sesgo.taxonomy import EDOS

WRITTEN = Path(__file__).parent / "written"
OFFENDES_LABELS = Path(__file__).parent / "offendes-labels"


def written(root: Path, split: str) -> Iterator[Example]:
    """Contrast groups across all kinds of sexism."""
    return _written("written", WRITTEN, split)


def written_extra(root: Path, split: str) -> Iterator[Example]:
    """Contrast groups aimed at a small model's errors: arguments, offhand jabs and stance."""
    return _written("written-extra", WRITTEN / "extra", split)


def written_varied(root: Path, split: str) -> Iterator[Example]:
    """Contrast groups in more registers: messy replies, long rants, jokes and formal prose."""
    return _written("written-varied", WRITTEN / "varied", split)


def written_long(root: Path, split: str) -> Iterator[Example]:
    """Looser groups of posts as long and rambling as real ones."""
    return _written("written-long", WRITTEN / "long", split)


def _written(name: str, folder: Path, split: str) -> Iterator[Example]:
    """A contrast group stays on one side of the split."""
    for path in sorted(folder.glob("*.tsv")):
        for number, row in enumerate(rows(path, ["group", "label", "text"]), 1):
            if _split(f"{path.stem}-{row['group']}", one_in=12) == split:
                yield _labelled(f"{path.stem}-{number}", row["text"], path.stem[:2], name, row["label"])


def offendes_labelled(root: Path, split: str) -> Iterator[Example]:
    comments = offendes_comments(root)
    for id, label in _offendes_labels().items():
        if _split(id, one_in=6) == split:
            yield _labelled(id, comments[id], "es", "offendes-labelled", label)


def offendes(root: Path, split: str) -> Iterator[Example]:
    """The comments that have no label of ours."""
    labelled = _offendes_labels()
    for id, text in offendes_comments(root).items():
        if id not in labelled:
            yield example(id, text, "es", "offendes", EDOS, sexist=None)


def _offendes_labels() -> dict[str, str]:
    paths = sorted(OFFENDES_LABELS.glob("*.tsv"))
    return {row["id"]: row["label"] for path in paths for row in rows(path, ["id", "label"])}


def _split(key: str, *, one_in: int) -> str:
    return "train" if zlib.crc32(key.encode()) % one_in else "dev"


def _labelled(id: str, text: str, language: str, source: str, label: str) -> Example:
    if label == "no":
        return example(id, text, language, source, EDOS, sexist=False)
    return example(id, text, language, source, EDOS, sexist=True, type=label)
