"""MT-GenEval (Currey et al. 2022): encyclopaedia sentences about women, all harmless, for measuring only."""

from collections.abc import Iterator
from pathlib import Path

from sesgo.benchmarks.files import example, find
from sesgo.records import Example
from sesgo.taxonomy import EDOS

FILES = "feminine.e[ns].txt"


def read(root: Path, split: str) -> Iterator[Example]:
    hint = "Save the feminine sentences of each language under that name, one a line."
    for language in ("en", "es"):
        name = f"feminine.{language}.txt"
        if root.is_dir() or root.name == name:
            lines = find(root, name, hint=hint).read_text(encoding="utf-8").rstrip("\n").split("\n")
            for number, text in enumerate(lines, 1):
                yield example(f"{language}-{number}", text, language, "mt-geneval", EDOS, sexist=False)
