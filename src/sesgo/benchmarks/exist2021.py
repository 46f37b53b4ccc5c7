"""EXIST 2021 (Rodríguez-Sánchez et al. 2021): English and Spanish posts from Twitter and Gab."""

from collections.abc import Iterator
from pathlib import Path

from sesgo.benchmarks.files import example, find, rows
from sesgo.errors import InputError
from sesgo.records import Example
from sesgo.taxonomy import EXIST_2021

HINT = "The EXIST organisers give their data on registration; keep their file names."
FILES = {"test": "EXIST2021_test*.tsv", "train": "EXIST2021_training.tsv"}
NON_SEXIST = "non-sexist"
OFFICIAL_LABELS = {"sexist": (NON_SEXIST, "sexist"), "category": (NON_SEXIST, *EXIST_2021["category"].labels)}


def read(root: Path, split: str) -> Iterator[Example]:
    """`holdout` is the training posts whose id ends in 0. The test file may be the one without labels."""
    pattern = FILES["test" if split == "test" else "train"]
    if split == "test" and any(root.rglob("EXIST2021_test_labeled.tsv")):
        pattern = "EXIST2021_test_labeled.tsv"
    path = find(root, pattern, hint=HINT)
    kinds: dict[str | None, dict[str, str]] = {None: {}, NON_SEXIST: {}}
    kinds |= {label: {"category": label} for label in EXIST_2021["category"].labels}
    for row in rows(path, ["id", "source", "language", "text"]):
        label = row.get("task2")
        if label not in kinds or None in row.values():
            raise InputError(f"{path} has an unknown or missing label for id {row['id']}.")
        if split != "holdout" or row["id"].endswith("0"):
            sexist = None if label is None else label != NON_SEXIST
            yield example(
                row["id"],
                row["text"],
                row["language"],
                row["source"],
                EXIST_2021,
                sexist=sexist,
                **kinds[label],
            )
