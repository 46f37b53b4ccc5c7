"""Measure answers against EXIST's gold, and tune them for its measures."""

from collections.abc import Callable, Mapping, Sequence
from itertools import product
from statistics import fmean

import numpy as np

from sesgo.decision.answers import NO, YES, Hard, Soft
from sesgo.metrics import icm
from sesgo.metrics.official import f1_by_class
from sesgo.records import Example
from sesgo.taxonomy import SEXIST, Task

Judged = Sequence[tuple[float, Mapping[str, float]]]
"""Each post's score, and its scores for one task."""
HardMeasure = Callable[[Sequence[Example], Sequence[Sequence[str]], Task], float | None]

_AS_GOOD = 0.005


def hard_gold(example: Example, task: Task) -> tuple[str, ...]:
    """A post's labels, "no" among them, or none if its annotators did not agree."""
    return (NO,) if example.hard.get(SEXIST.name) == (NO,) else example.hard.get(task.name, ())


def icm_norm(examples: Sequence[Example], answers: Sequence[Sequence[str]], task: Task) -> float | None:
    gold, run = _hard_pairs(examples, answers, task)
    return icm.icm(gold, run, _children(task)).normalised if gold else None


def macro_f1(examples: Sequence[Example], answers: Sequence[Sequence[str]], task: Task) -> float | None:
    gold, run = ({str(n): own for n, own in enumerate(side)} for side in _hard_pairs(examples, answers, task))
    return fmean(f1_by_class(gold, run).values()) if gold else None


def icm_soft_norm(
    examples: Sequence[Example], weights: Sequence[Mapping[str, float]], task: Task
) -> float | None:
    gold, run = [], []
    for example, own in zip(examples, weights, strict=True):
        no, yes = example.targets.get(SEXIST.name, (0, 0))
        shares = example.targets.get(task.name, (0,) * len(task.labels))
        if task.name in example.targets or no == 1:
            kinds = {YES: 1} if task == SEXIST else dict(zip(task.labels, shares, strict=True))
            gold.append({NO.upper(): no} | {label.upper(): yes * share for label, share in kinds.items()})
            run.append({label.upper(): weight for label, weight in own.items()})
    return icm.icm_soft(gold, run, _children(task)).normalised if gold else None


def fit_hard(
    examples: Sequence[Example], judged: Judged, task: Task, prior: np.ndarray, measure: HardMeasure
) -> Hard:
    """A threshold and one cut, which a power of each label's share of the training posts scales.

    A few hundred posts cannot settle a cut for each label, and the middle of the best settings holds up
    better than the very best.
    """

    def rule(threshold: float, cut: float, power: float) -> Hard:
        cuts = cut * (prior / prior.mean()) ** power
        return Hard(float(threshold), dict(zip(task.labels, cuts.tolist(), strict=True)), "nearest")

    def merit(hard: Hard) -> float:
        return measure(examples, [hard(score, kinds, task) for score, kinds in judged], task) or 0.0

    cuts = np.arange(0.15, 0.46, 0.03) if task.multiple else [0.3]
    grid = np.array(list(product(np.arange(0.3, 0.71, 0.025), cuts, [0, 0.25, 0.5, 0.75, 1])))
    merits = np.array([merit(rule(*settings)) for settings in grid])
    return rule(*grid[merits >= merits.max() - _AS_GOOD].mean(axis=0).round(3))


def fit_soft(examples: Sequence[Example], judged: Judged, task: Task) -> Soft:
    """The shape of weights with the best ICM-Soft."""
    grid = [Soft(*own) for own in product([1, 1.25, 1.5, 2], [1, 0.85, 1.2, 1.5, 2], [None, 6])]
    return max(grid, key=lambda soft: icm_soft_norm(examples, [soft(*j, task) for j in judged], task) or 0)


def _hard_pairs(
    examples: Sequence[Example], answers: Sequence[Sequence[str]], task: Task
) -> tuple[list[frozenset[str]], list[frozenset[str]]]:
    pairs = [(hard_gold(example, task), own) for example, own in zip(examples, answers, strict=True)]
    gold, run = ([frozenset(map(str.upper, pair[side])) for pair in pairs if pair[0]] for side in (0, 1))
    return gold, run


def _children(task: Task) -> list[str]:
    return [] if task == SEXIST else [label.upper() for label in task.labels]
