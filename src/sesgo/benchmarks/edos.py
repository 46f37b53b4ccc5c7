"""EDOS (Kirk et al. 2023): English posts from Gab and Reddit."""

from collections.abc import Iterator
from pathlib import Path

from sesgo.benchmarks.files import example, find, rows
from sesgo.errors import InputError
from sesgo.records import Example
from sesgo.taxonomy import EDOS

FILE = "edos_labelled_aggregated.csv"

OFFICIAL_LABELS = {
    "sexist": ("not sexist", "sexist"),
    "category": (
        "1. threats, plans to harm and incitement",
        "2. derogation",
        "3. animosity",
        "4. prejudiced discussions",
    ),
    "type": (
        "1.1 threats of harm",
        "1.2 incitement and encouragement of harm",
        "2.1 descriptive attacks",
        "2.2 aggressive and emotive attacks",
        "2.3 dehumanising attacks & overt sexual objectification",
        "3.1 casual use of gendered slurs, profanities, and insults",
        "3.2 immutable gender differences and gender stereotypes",
        "3.3 backhanded gendered compliments",
        "3.4 condescending explanations or unwelcome advice",
        "4.1 supporting mistreatment of individual women",
        "4.2 supporting systemic discrimination against women as a group",
    ),
}
"""The organisers' names for each task's labels, in the taxonomy's order."""


def read(root: Path, split: str) -> Iterator[Example]:
    path = find(root, FILE, hint="Fetch it with: sesgo data get edos")
    types: dict[str, dict[str, str]] = {"none": {}} | {
        official: {"type": label}
        for official, label in zip(OFFICIAL_LABELS["type"], EDOS["type"].labels, strict=True)
    }
    for row in rows(path, ["rewire_id", "text", "label_vector", "split"]):
        if row["label_vector"] not in types:
            raise InputError(f"{path} has an unknown label_vector for {row['rewire_id']}.")
        if row["split"] == split:
            labels = types[row["label_vector"]]
            yield example(row["rewire_id"], row["text"], "en", "edos", EDOS, sexist=bool(labels), **labels)
