"""Uncalibrated scores of whole posts, from all of a model's members."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np

from sesgo.bundle import Manifest
from sesgo.ensemble import combine, route
from sesgo.records import Panel, Post, Scores
from sesgo.runtime.assembly import Assembly
from sesgo.runtime.engine import Engine
from sesgo.runtime.parts import Batch, open_part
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
    """`posts`, wherever it is taken, gives each text's picture and annotators to a model that needs them."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.manifest = manifest
        sources = {part: open_part(folder, part) for part in {p for m in manifest.members for p in m.parts}}
        self._members = [
            Assembly(folder, member, manifest.taxonomy, sources)
            if member.parts
            else Engine(folder, member, manifest.taxonomy)
            for member in manifest.members
        ]

    def read(self, texts: Sequence[str], languages: Sequence[str], posts: Sequence[Post] = ()) -> Reading:
        """Score normalised posts of any length."""
        spans = [passages(text) for text in texts]
        rows = [row for row, own in enumerate(spans) for _ in own]
        scores = self.score_passages(
            [text[start:end] for text, own in zip(texts, spans, strict=True) for start, end in own],
            [languages[row] for row in rows],
            [posts[row] for row in rows] if posts else (),
        )
        bounds = list(pairwise(accumulate(map(len, spans), initial=0)))
        each = [scores[SEXIST.name][start:end] for start, end in bounds]
        best = [start + own[:, 1].argmax() for (start, _), own in zip(bounds, each, strict=True)]
        return Reading({task: table[best] for task, table in scores.items()}, spans, each)

    def score_passages(
        self, texts: Sequence[str], languages: Sequence[str], posts: Sequence[Post] = ()
    ) -> Scores:
        """Score normalised texts that are no longer than a passage."""
        weights = route([member.languages for member in self.manifest.members], languages)
        members = self.each_member(texts, languages, posts)
        return combine(members, weights, self.manifest.taxonomy, self.manifest.ensemble)

    def each_member(
        self, texts: Sequence[str], languages: Sequence[str], posts: Sequence[Post] = ()
    ) -> list[Scores]:
        """Each member's own scores, with NaN for the texts that it does not read."""
        batches: dict[tuple[int, ...], Batch] = {}
        members: list[Scores] = []
        for saved, member in zip(self.manifest.members, self._members, strict=True):
            members.append({})
            if not (rows := tuple(row for row, own in enumerate(languages) if saved.languages.get(own))):
                continue
            if rows not in batches:
                own = [posts[row] for row in rows] if posts else [Post("")] * len(rows)
                panels = [self._known(post.panel) if post.panel else self.manifest.panel for post in own]
                batches[rows] = Batch([texts[r] for r in rows], [languages[r] for r in rows], own, panels)
            batch = batches[rows]
            scores = member.scores(batch.texts) if isinstance(member, Engine) else member.scores(batch)
            for key, table in scores.items():
                name = f"{saved.view}/{key}" if saved.view and "/" not in key else key
                members[-1][name] = np.full((len(texts), table.shape[1]), np.nan)
                members[-1][name][list(rows)] = table
        return members

    def _known(self, panel: Panel) -> Panel:
        """Without the traits that the training data lacked."""
        known = dict(self.manifest.traits)
        return tuple({trait: each[trait] for trait in each if trait in known} for each in panel)
