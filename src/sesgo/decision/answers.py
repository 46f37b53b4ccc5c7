"""Answers as EXIST asks for them: to each task for every post, with "no" as one of its labels.

Here a label's weight is the chance that the post is sexist and has that label.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field

from sesgo.taxonomy import SEXIST, Task

NO, YES = SEXIST.labels


@dataclass(frozen=True)
class Hard:
    """How the labels of a task about kinds are chosen."""

    cuts: dict[str, float] = field(default_factory=dict)
    """The weight that each label needs. Without cuts the likeliest answer wins, even if it is "no"."""
    gated: bool = False
    """Whether the verdict alone decides "no". A sexist post then gets at least the label nearest its cut."""

    def __call__(self, score: float, kinds: Mapping[str, float], task: Task) -> list[str]:
        cuts = self.cuts or dict.fromkeys(task.labels, 1 - score)
        reach = {label: score * kinds[label] / max(cuts[label], 1e-9) for label in task.labels}
        best = max(reach, key=reach.__getitem__)
        if reach[best] < 1:
            return [best if self.gated else NO]
        return [label for label in task.labels if reach[label] >= 1] if task.multiple else [best]


@dataclass(frozen=True)
class Soft:
    """How a task's weights are shaped."""

    power: float = 1.0
    """Above 1, it sharpens them."""
    gain: float = 1.0
    """Scales every weight but that of "no"."""
    snap: int | None = None
    """Round them to this many votes."""

    def __call__(self, score: float, kinds: Mapping[str, float], task: Task) -> dict[str, float]:
        chances = {label: kinds[label] for label in task.labels} if task != SEXIST else {YES: 1.0}
        if not task.multiple:  # Scores are rounded, and a model of tweets has an intention that memes lack.
            chances = _shares(chances)
        weights = {NO: (1 - score) ** self.power}
        weights |= {label: min(1.0, self.gain * (score * p) ** self.power) for label, p in chances.items()}
        if task.multiple:
            return {k: round(w * self.snap) / self.snap for k, w in weights.items()} if self.snap else weights
        return _snapped(_shares(weights), self.snap) if self.snap else _shares(weights)


def _shares(weights: Mapping[str, float]) -> dict[str, float]:
    total = sum(weights.values())
    return {label: weight / total if total else 1 / len(weights) for label, weight in weights.items()}


def _snapped(shares: Mapping[str, float], votes: int) -> dict[str, float]:
    """The nearest whole numbers of votes that still add up, by the largest remainders."""
    whole = {label: int(share * votes) for label, share in shares.items()}
    by_remainder = sorted(shares, key=lambda label: whole[label] - shares[label] * votes)
    spare = by_remainder[: votes - sum(whole.values())]
    return {label: (whole[label] + (label in spare)) / votes for label in shares}
