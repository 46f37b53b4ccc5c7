"""Uncalibrated scores of whole posts, from all of a model's members."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np

from sesgo.bundle import Manifest
from sesgo.ensemble import combine, route
from sesgo.records import Scores
from sesgo.runtime.engine import Engine
from sesgo.taxonomy import SEXIST
from sesgo.text import passages


@dataclass(frozen=True)
class Reading:
    """Scores of posts, each taken from its most sexist passage."""

    scores: Scores
    passages: list[list[tuple[int, int]]]
    passage_scores: list[np.ndarray]
    """For each post, the (passages, 2) scores of the `sexist` task."""


class Scorer:
    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.manifest = manifest
        self._engines = [Engine(folder, member, manifest.taxonomy) for member in manifest.members]

    def read(self, texts: Sequence[str], languages: Sequence[str]) -> Reading:
        """Score normalised posts of any length."""
        spans = [passages(text) for text in texts]
        scores = self.score_passages(
            [text[start:end] for text, own in zip(texts, spans, strict=True) for start, end in own],
            [language for language, own in zip(languages, spans, strict=True) for _ in own],
        )
        bounds = list(pairwise(accumulate(map(len, spans), initial=0)))
        each = [scores[SEXIST.name][start:end] for start, end in bounds]
        best = [start + own[:, 1].argmax() for (start, _), own in zip(bounds, each, strict=True)]
        return Reading({task: table[best] for task, table in scores.items()}, spans, each)

    def score_passages(self, texts: Sequence[str], languages: Sequence[str]) -> Scores:
        """Score normalised texts that are no longer than a passage."""
        weights = route([member.languages for member in self.manifest.members], languages)
        members = []
        for engine, own in zip(self._engines, weights, strict=True):
            rows = np.flatnonzero(own).tolist()
            scores = {}
            for task, table in engine.scores([texts[row] for row in rows]).items():
                scores[task] = np.zeros((len(texts), table.shape[1]))
                scores[task][rows] = table
            members.append(scores)
        return combine(members, weights)
