"""The functional suite: model-written cases, kept out of the catalogue so that no recipe trains on them."""

from pathlib import Path

from sesgo.benchmarks.files import example, rows
from sesgo.records import Example
from sesgo.taxonomy import EDOS

_FOLDER = Path(__file__).parent / "audit"

ABOUT_SEXISM = ("counter-speech", "feminism", "negation", "victim-report")
"""Harmless behaviours that describe or criticise sexism, and so can be sexist in EXIST's meaning."""


def audit_cases() -> list[Example]:
    """Every case, with its behaviour as its `source`."""
    cases = []
    for path in sorted(_FOLDER.glob("*.tsv")):
        for number, row in enumerate(rows(path, ["behaviour", "label", "text"]), 1):
            kind = {} if row["label"] == "no" else {"type": row["label"]}
            id = f"{path.stem}-{number}"
            cases.append(
                example(id, row["text"], path.stem, row["behaviour"], EDOS, sexist=bool(kind), **kind)
            )
    return cases
