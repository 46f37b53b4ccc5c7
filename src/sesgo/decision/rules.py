"""Apply calibration and thresholds."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from sesgo.decision.answers import NO, Hard, Soft
from sesgo.records import Scores
from sesgo.taxonomy import SEXIST, Task, Taxonomy

_TINY = 1e-12


def probabilities(logits: np.ndarray, task: Task) -> np.ndarray:
    """Softmax over a task's labels, or a sigmoid for each label where several can hold."""
    logits = logits.astype(np.float64)
    if task.multiple:
        return np.exp(-np.logaddexp(0, -logits))
    return np.exp(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True))


def logits_of(scores: np.ndarray, task: Task) -> np.ndarray:
    """Logits that `probabilities` turns back into these scores."""
    return np.log(scores + _TINY) - (np.log(1 - scores + _TINY) if task.multiple else 0)


def log_odds(scores: Scores) -> np.ndarray:
    """Each post's log-odds of being sexist."""
    no, yes = logits_of(scores[SEXIST.name], SEXIST).T
    return yes - no


@dataclass(frozen=True)
class Calibration:
    """Scale a task's logits, then shift each label's. The shift holds any class reweighting too."""

    scale: float
    shift: tuple[float, ...]

    def __call__(self, scores: np.ndarray, task: Task) -> np.ndarray:
        return probabilities(logits_of(scores, task) * self.scale + self.shift, task)


@dataclass(frozen=True)
class Decision:
    """What was fitted on development data."""

    threshold: float = 0.5
    calibration: dict[str, Calibration] = field(default_factory=dict)
    hard: dict[str, Hard] = field(default_factory=dict)
    """The tasks that have their own way to choose labels."""
    soft: dict[str, Soft] = field(default_factory=dict)

    def calibrate(self, scores: Scores, taxonomy: Taxonomy) -> Scores:
        return scores | {name: fit(scores[name], taxonomy[name]) for name, fit in self.calibration.items()}

    def labels(
        self, scores: Mapping[str, Mapping[str, float]], taxonomy: Taxonomy, score: float = 1.0
    ) -> dict[str, str | list[str]]:
        """One sexist post's labels. Each lies inside its parent's; a task always gets its likeliest."""
        labels: dict[str, str | list[str]] = {}
        for task in taxonomy.tasks[1:]:
            chances = scores[task.name]
            allowed = task.labels
            if task.parent:
                parents = zip(task.labels, task.within, strict=True)
                allowed = tuple(label for label, parent in parents if parent == labels[task.parent])
            best = max(allowed, key=chances.__getitem__)
            several = [label for label in allowed if label == best or chances[label] >= 0.5]
            if task.name in self.hard and NO not in (own := self.hard[task.name](score, chances, task)):
                several, best = own, own[0]
            labels[task.name] = several if task.multiple else best
        return labels
