"""HurtLex 1.2 (Bassignana et al. 2018). It is for non-commercial use, and never part of the package."""

from collections.abc import Collection, Iterator
from pathlib import Path

from sesgo.benchmarks.files import find, rows
from sesgo.errors import InputError

FILES = {"en": "hurtlex_EN.tsv", "es": "hurtlex_ES.tsv"}
CREDIT = "Bassignana et al. (2018)"
TERMS = "CC BY-NC-SA 4.0: this model holds its words, so it is for non-commercial use only"
_HINT = "Run `sesgo data get hurtlex`, and add --set lexicon=FOLDER if it lies elsewhere."


def entries(root: Path, categories: Collection[str]) -> Iterator[tuple[str, str, str]]:
    """The language, lemma and category of each row, of both levels."""
    for language, name in FILES.items():
        path = find(root, name, hint=_HINT)
        for row in rows(path, ["lemma", "category"]):
            if row["category"] not in categories or row["lemma"] is None:
                raise InputError(f"{path} has an unknown category. Use the file as its authors published it.")
            yield language, row["lemma"], row["category"]
