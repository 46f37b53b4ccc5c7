"""Run a member whose heads take vectors from several parts."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from sesgo.bundle import Part, SavedMember
from sesgo.decision import probabilities
from sesgo.records import Scores
from sesgo.runtime.engine import INPUT
from sesgo.runtime.parts import FOR_ANNOTATORS, Batch, Source
from sesgo.runtime.sessions import open_session
from sesgo.taxonomy import Taxonomy


class Assembly:
    def __init__(
        self, folder: Path, member: SavedMember, taxonomy: Taxonomy, sources: Mapping[Part, Source]
    ) -> None:
        self._parts, self._sources = member.parts, sources
        self._head = open_session(folder / member.head)
        self._tasks = [taxonomy[output.name] for output in self._head.get_outputs()]

    def scores(self, batch: Batch) -> Scores:
        """Uncalibrated scores. A member that answers for annotators gives a view for each."""
        for part in self._parts:
            if part not in batch.vectors:
                batch.vectors[part] = self._sources[part](batch)
        logits = self._head.run(None, {INPUT: joined(self._parts, batch)})
        scores = {t.name: probabilities(own, t) for t, own in zip(self._tasks, logits, strict=True)}
        if not answers_for_annotators(self._parts):
            return scores
        sizes = np.array([len(panel) for panel in batch.panels])
        present = np.arange(sizes.max()) < sizes[:, None]
        views: Scores = {}
        for name, table in scores.items():
            seats = np.full((*present.shape, table.shape[1]), np.nan)
            seats[present] = table
            views |= {f"annotator-{seat + 1}/{name}": seats[:, seat] for seat in range(sizes.max())}
        return views


def answers_for_annotators(parts: Sequence[Part]) -> bool:
    return any(part.kind in FOR_ANNOTATORS for part in parts)


def joined(parts: Sequence[Part], batch: Batch) -> np.ndarray:
    """The parts' vectors side by side: a row for each post or, with annotators, for each of those."""
    repeats = [len(panel) for panel in batch.panels] if answers_for_annotators(parts) else 1
    return np.hstack(
        [batch.vectors[p].repeat(1 if p.kind in FOR_ANNOTATORS else repeats, axis=0) for p in parts]
    )
