"""Measure whether the evidence carries the verdict, and whether people would point at the same words.

python benchmarks/evidence.py DATA_FOLDER
"""

import argparse
import re
from collections.abc import Iterable
from pathlib import Path
from random import Random
from statistics import fmean

from sesgo import Detector, Prediction, benchmarks
from sesgo.benchmarks.open_sets import guest_rows

Span = tuple[int, int]


def words(text: str) -> list[Span]:
    return [word.span() for word in re.finditer(r"\S+", text)]


def touched(text: str, spans: Iterable[Span]) -> set[Span]:
    """The words that overlap any of the spans."""
    return {word for start, end in spans for word in words(text) if start < word[1] and word[0] < end}


def evidence_words(prediction: Prediction) -> set[Span]:
    return touched(prediction.text, ((span.start, span.end) for span in prediction.evidence))


def without(text: str, removed: Iterable[Span]) -> str:
    return " ".join(text[start:end] for start, end in sorted(set(words(text)) - set(removed)))


def removal(detector: Detector, data: Path) -> None:
    texts = (example.text for example in benchmarks.load("edos", data, "test"))
    flagged = [p for p in detector.predict_many(texts, explain=True) if p.sexist]
    random = Random(0)
    chosen = [evidence_words(p) for p in flagged]
    drawn = [random.sample(words(p.text), len(own)) for p, own in zip(flagged, chosen, strict=True)]
    share = fmean(len(own) / len(words(p.text)) for p, own in zip(flagged, chosen, strict=True))
    print(f"{len(flagged)} flagged EDOS test posts; the evidence is {share:.0%} of their words.")
    for name, removed in (("the evidence", chosen), ("as many random words", drawn)):
        after = detector.predict_many(without(p.text, own) for p, own in zip(flagged, removed, strict=True))
        fall = fmean(p.score - (q.score or 0) for p, q in zip(flagged, after, strict=True))
        print(f"Removing {name} lowers the score by {fall:.2f}.")


def overlap(detector: Detector, data: Path) -> None:
    ours, chance = [], []
    for rows in guest_rows(data, "test").values():
        text = rows[0]["body"]
        marks = [row["highlight"].strip() for row in rows if row["level_1"] == "Misogynistic"]
        marked = touched(
            text, [(text.find(mark), text.find(mark) + len(mark)) for mark in marks if mark and mark in text]
        )
        if 0 < len(marked) < len(words(text)) and (
            chosen := evidence_words(detector.predict(text, explain=True))
        ):
            ours.append(len(chosen & marked) / len(chosen))
            chance.append(len(marked) / len(words(text)))
    print(f"{len(ours)} flagged test posts of Guest et al. with a part highlighted.")
    print(
        f"{fmean(ours):.0%} of evidence words are highlighted, against {fmean(chance):.0%} of random words."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="a folder that holds EDOS and Guest et al.'s labels")
    parser.add_argument("--model", default="small")
    arguments = parser.parse_args()
    removal(Detector(arguments.model), arguments.data)
    overlap(Detector(arguments.model), arguments.data)
