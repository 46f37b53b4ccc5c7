"""Work out which labelled posts a path stands for."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from sesgo.benchmarks import edos, exist, exist2021, mt_geneval
from sesgo.benchmarks.catalogue import DATA_SETS, load
from sesgo.benchmarks.labelled import read_labelled
from sesgo.errors import InputError
from sesgo.records import Example
from sesgo.taxonomy import Taxonomy

FOR_MEASURING = ("test", "dev", "holdout", "train")
"""Splits, from the most to the least fit to report on."""


@dataclass(frozen=True)
class Selection:
    name: str
    split: str | None
    examples: list[Example]
    taxonomy: Taxonomy
    any_meaning: bool = False
    """Whether the labels are right under every meaning of "sexist"."""


def _named(pattern: Callable[[str], str]) -> Callable[[Path, str], bool]:
    return lambda path, split: path.match(pattern(split)) or any(path.rglob(pattern(split)))


_HOLDS: dict[str, Callable[[Path, str], object]] = {
    "edos": _named(lambda split: edos.FILE),
    "exist2021": _named(lambda split: exist2021.FILES.get(split, exist2021.FILES["train"])),
    "exist-tweets": exist.TWEETS.files,
    "exist-memes": exist.MEMES.files,
    "mt-geneval": _named(lambda split: mt_geneval.FILES),
}
"""For each benchmark that can be recognised, whether a path holds a split of it."""


def benchmark_at(path: Path) -> str | None:
    """The name of the one benchmark that a file or folder holds."""
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    names = [name for name, holds in _HOLDS.items() if any(holds(path, s) for s in DATA_SETS[name].splits)]
    if len(names) > 1:
        raise InputError(f"{path} holds several benchmarks. Choose one with --set: {', '.join(names)}.")
    return names[0] if names else None


def select_benchmark(path: Path, name: str, split: str | None, *, labelled: bool = True) -> Selection:
    """Without a `split`, the best one to report on that is at hand and, if `labelled`, has labels."""
    splits = [split or FOR_MEASURING[0]]
    if name in DATA_SETS and split is None:
        splits = [each for each in FOR_MEASURING if each in DATA_SETS[name].splits]
        splits = [each for each in splits if name not in _HOLDS or _HOLDS[name](path, each)] or splits
    for each in splits:
        examples = load(name, path, each)
        if any(example.hard or not labelled for example in examples):
            return Selection(name, each, examples, DATA_SETS[name].taxonomy, any_meaning=name == "mt-geneval")
    raise InputError(f"The {splits[-1]} split of {name} in {path} has no labelled posts. Choose another.")


def select(
    path: Path,
    taxonomy: Taxonomy,
    *,
    name: str | None = None,
    split: str | None = None,
    text_column: str | None = None,
    label_column: str | None = None,
) -> Selection:
    """A benchmark, or else a user's file, whose labels are taken to be those of `taxonomy`."""
    if name := name or benchmark_at(path):
        return select_benchmark(path, name, split)
    if path.is_dir():
        raise InputError(
            f"{path} holds no benchmark that Sesgo recognises. Name a labelled file, "
            f"or give --set with one of: {', '.join(DATA_SETS)}."
        )
    splits = read_labelled(path, taxonomy, text_column=text_column, label_column=label_column)
    split = split.lower() if split else next((each for each in FOR_MEASURING[:2] if each in splits), None)
    if split is None:
        return Selection(path.name, None, [example for own in splits.values() for example in own], taxonomy)
    if split not in splits:
        raise InputError(f"{path} has no rows with {split!r} in a 'split' column. Leave out --split.")
    return Selection(path.name, split, splits[split], taxonomy)
