"""The Information Contrast Model (Amigó and Delgado 2022), for a hierarchy of two levels.

`children` are the labels under YES, and are empty for a flat task. Any other label stands alone.
This is plain Python: importing NumPy would take longer than scoring a run.
"""

import math
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from typing import NamedTuple

PARENT = "YES"

Weights = Mapping[str, float]


class Contrast(NamedTuple):
    score: float
    best: float
    """The gold's score against itself."""

    @property
    def normalised(self) -> float | None:
        """1 for the gold, 0.5 for a score of 0, and never below 0. None if the gold holds no information."""
        return max(0.0, (self.score + self.best) / (2 * self.best)) if self.best else None


def icm(gold: Sequence[frozenset[str]], run: Sequence[frozenset[str]], children: Collection[str]) -> Contrast:
    """ICM of sets of labels. A missing prediction is the empty set."""
    family = _family(children)
    counts = Counter(label for labels in gold for label in (labels | {PARENT} if labels & family else labels))

    def information(label: str) -> float:
        return -math.log2(max(counts[label], 1) / len(gold))

    @cache
    def content(labels: frozenset[str]) -> float:
        return math.fsum(map(information, labels)) - max(len(labels & family) - 1, 0) * information(PARENT)

    return _contrast(gold, run, content, frozenset.union)


def class_statistics(gold: Sequence[Weights], children: Collection[str]) -> dict[str, tuple[float, float]]:
    """Each class's mean weight and mean absolute deviation. An item's YES is the largest of its children."""
    family = _family(children)
    columns = {label: [item.get(label, 0) for item in gold] for label in family.union(*gold)}
    if family:
        columns[PARENT] = list(map(max, *(columns[label] for label in family), strict=True))
    statistics = {}
    for label, column in columns.items():
        mean = math.fsum(column) / len(column) if len(set(column)) > 1 else column[0]
        statistics[label] = mean, math.fsum([abs(weight - mean) for weight in column]) / len(column)
    return statistics


def icm_soft(gold: Sequence[Weights], run: Sequence[Weights], children: Collection[str]) -> Contrast:
    """ICM-Soft of weighted labels. A missing prediction has no weights."""
    family = _family(children)
    statistics = class_statistics(gold, children)
    unseen = math.log2(len(gold))

    @cache
    def information(label: str, weight: float) -> float:
        if label not in statistics:
            return unseen
        if weight == 0:
            return 0.0
        mean, deviation = statistics[label]
        # Where the gold's weights do not vary, the official scorer fails; this floor gives the limit.
        distance = (weight - mean) / ((deviation or 1e-9) * math.sqrt(2))
        # Not erfc: the official figures depend on this subtraction reaching 0 far out in the tail.
        tail = 1 - (1 + math.erf(distance)) / 2
        return -math.log2(tail) if tail else unseen

    def content(weights: Weights) -> float:
        total = sum(map(information, weights, weights.values(), strict=True))
        for weight in sorted([weights[label] for label in family if label in weights])[:-1]:
            total -= information(PARENT, weight)
        return total

    def union(first: Weights, second: Weights) -> Weights:
        return {**first, **{label: w for label, w in second.items() if w > first.get(label, -math.inf)}}

    return _contrast(gold, run, content, union)


def _family(children: Collection[str]) -> frozenset[str]:
    return frozenset([PARENT, *children] if children else [])


def _contrast[Value](
    gold: Sequence[Value],
    run: Sequence[Value],
    content: Callable[[Value], float],
    union: Callable[[Value, Value], Value],
) -> Contrast:
    best, said, both = (
        math.fsum(map(content, items)) for items in (gold, run, map(union, gold, run, strict=True))
    )
    return Contrast((2 * said + 2 * best - 3 * both) / len(gold), best / len(gold))
