"""Measure answers against EXIST's gold, and tune them for its measures."""

from collections.abc import Callable, Mapping, Sequence
from itertools import product
from statistics import fmean
from typing import Any

import numpy as np

from sesgo.decision.answers import NO, YES, Hard, Soft
from sesgo.metrics import icm
from sesgo.metrics.official import f1_by_class
from sesgo.records import Example, Scores
from sesgo.taxonomy import SEXIST, Task

Judged = Sequence[tuple[float, Mapping[str, float]]]
"""Each post's score, and its scores for one task."""

_AS_GOOD = 0.02
"""About the standard error of these measures on several hundred posts."""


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
        no = example.noes.get(task.name, example.targets.get(SEXIST.name, (0,))[0])
        shares = example.targets.get(task.name, (0,) * len(task.labels))
        if task.name in example.targets or no == 1:
            kinds = {YES: 1} if task == SEXIST else dict(zip(task.labels, shares, strict=True))
            gold.append(
                {NO.upper(): no} | {label.upper(): (1 - no) * share for label, share in kinds.items()}
            )
            run.append({label.upper(): weight for label, weight in own.items()})
    return icm.icm_soft(gold, run, _children(task)).normalised if gold else None


def fit_hard(
    examples: Sequence[Example], judged: Mapping[Task, Judged], priors: Scores, threshold: float | None
) -> tuple[float, dict[str, Hard]]:
    """One threshold for all tasks unless it is given, and then each kind's rule.

    A few hundred posts cannot settle a cut for each label, so a task has one, scaled by a power of each
    label's share of the training posts.
    """

    # EXIST has ranked by ICM since it has had votes, and did by macro-F1 and accuracy before.
    measure = icm_norm if has_votes(examples) else macro_f1

    def rule(task: Task, cut: float, power: float) -> Hard:
        cuts = cut * (priors[task.name] / priors[task.name].mean()) ** power
        return Hard(dict(zip(task.labels, cuts.round(4).tolist(), strict=True)), gated=True)

    def merit(task: Task, least: float, hard: Hard) -> float:
        answers = [
            [NO] if score < least else [YES] if task == SEXIST else hard(score, kinds, task)
            for score, kinds in judged[task]
        ]
        return measure(examples, answers, task) or 0.0

    if threshold is None:
        (threshold,) = _middle_of_best(
            [np.arange(0.3, 0.71, 0.02)],
            lambda least: fmean(merit(t, least, rule(t, 0.3, 0)) for t in judged),
        )
    rules = {}
    for task in (task for task in judged if task != SEXIST):
        axes = [np.arange(0.15, 0.46, 0.03) if task.multiple else [0.3], [0, 0.25, 0.5, 0.75, 1]]
        best = _middle_of_best(axes, lambda *own, task=task: merit(task, threshold, rule(task, *own)))
        rules[task.name] = rule(task, *best)
    return threshold, rules


def has_votes(examples: Sequence[Example]) -> bool:
    return any(0 < example.targets[SEXIST.name][1] < 1 for example in examples)


def _middle_of_best(axes: Sequence[Any], merit: Callable[..., float]) -> list[float]:
    """The middle of the best settings holds up better on other posts than the very best."""
    grid = np.array(list(product(*axes)))
    merits = np.array([merit(*settings) for settings in grid])
    return grid[merits >= merits.max() - _AS_GOOD].mean(axis=0).round(3).tolist()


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
