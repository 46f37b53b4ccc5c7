"""Find and read the files of a published data set, which always have their authors' layout."""

import csv
from collections.abc import Iterator, Sequence
from pathlib import Path

from sesgo.errors import InputError
from sesgo.records import Example
from sesgo.taxonomy import SEXIST, Taxonomy


def find(root: Path, pattern: str, *, hint: str) -> Path:
    """The one file under `root` that matches, or `root` itself if it is that file."""
    found = [root] if root.is_file() and root.match(pattern) else sorted(root.rglob(pattern))
    if not found:
        raise InputError(f"There is no {pattern} in {root}. {hint}")
    if len(found) > 1:
        raise InputError(f"{root} has more than one {pattern}: {found[0]} and {found[1]}. Name one folder.")
    return found[0]


def rows(path: Path, columns: Sequence[str]) -> Iterator[dict[str, str]]:
    """The rows of a CSV or TSV file that must have these columns."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.DictReader(file, delimiter="\t" if path.suffix == ".tsv" else ",")
        if missing := [column for column in columns if column not in (reader.fieldnames or ())]:
            raise InputError(
                f"{path} has no {missing[0]!r} column. Use the file as its authors published it."
            )
        yield from reader


def example(
    id: str, text: str, language: str, source: str, taxonomy: Taxonomy, *, sexist: bool | None, **labels: str
) -> Example:
    """An example with one gold label a task. A label implies its parent's; `sexist=None` is unlabelled."""
    if sexist is not None:
        labels[SEXIST.name] = SEXIST.labels[sexist]
    for task in reversed(taxonomy.tasks):
        if task.parent and task.name in labels:
            labels[task.parent] = task.within[task.labels.index(labels[task.name])]
    targets = {
        name: tuple(float(each == label) for each in taxonomy[name].labels) for name, label in labels.items()
    }
    return Example(id, text, language, source, targets, {name: (label,) for name, label in labels.items()})
