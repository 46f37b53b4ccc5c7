"""Combine the scores of a model's members: first into views by weighted means, and then by a rule."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import product
from typing import Literal

import numpy as np

from sesgo.records import Scores
from sesgo.taxonomy import SEXIST, Task, Taxonomy

Rule = Literal["mean", "vote", "union", "softmax", "cuts"]
_CUTS = (0.67, 1.34)
_TINY = 1e-12


def route(by_language: Sequence[Mapping[str, float]], languages: Sequence[str]) -> np.ndarray:
    """The (members, posts) weights, from each member's weight for each language."""
    return np.array([[member.get(language, 0.0) for language in languages] for member in by_language])


def combine(
    members: Sequence[Scores], weights: np.ndarray, taxonomy: Taxonomy, rule: Rule = "mean"
) -> Scores:
    """Each task's scores, and each view's.

    A member's keys are `task` or `task:label`, after `view/` if it speaks for one view and not for all.
    `weights` is (members, posts). A member has no say where its weight is 0 or its score is NaN.
    """
    names = dict.fromkeys(key.partition("/")[0] for member in members for key in member if "/" in key)
    views = {
        name: {task.name: _mean(members, weights, task, name) for task in taxonomy.tasks} for name in names
    }
    if not views:
        return {task.name: _mean(members, weights, task, "") for task in taxonomy.tasks}
    for name, view in views.items():  # A view is absent from a post for which only shared members spoke.
        own = [{key: t for key, t in member.items() if key.startswith(f"{name}/")} for member in members]
        absent = np.all([np.isnan(_mean(own, weights, task, name)).all(axis=1) for task in taxonomy.tasks], 0)
        for table in view.values():
            table[absent] = np.nan
    stacks = {task: np.stack([view[task] for view in views.values()]) for task in taxonomy.names}
    shown = {f"{name}/{task}": table for name, view in views.items() for task, table in view.items()}
    return _RULES[rule](stacks, taxonomy) | shown


def search_weights(
    members: np.ndarray, start: np.ndarray, merit: Callable[[np.ndarray], float], *, steps: int = 10
) -> np.ndarray:
    """The weights, in tenths that sum to 1, whose mean of (members, posts) scores has the most merit.

    The members that lead in `start` keep more than half. Of equally good weights, those nearest to it win.
    """
    allowed = (
        each for each in _shares(len(members), steps) if each[start == start.max()].sum() > 0.5 + _TINY
    )
    grid = sorted(allowed, key=lambda each: np.abs(each - start / start.sum()).sum())
    return max(grid, key=lambda each: merit(each @ members))


def _shares(count: int, steps: int) -> Iterator[np.ndarray]:
    for first in product(range(steps + 1), repeat=count - 1):
        if sum(first) <= steps:
            yield np.array([*first, steps - sum(first)]) / steps


def _mean(members: Sequence[Scores], weights: np.ndarray, task: Task, view: str) -> np.ndarray:
    total, mass = np.zeros((2, weights.shape[1], len(task.labels)))
    for member, weight in zip(members, weights, strict=True):
        for key, table in member.items():
            owner, _, output = key.rpartition("/")
            name, _, label = output.partition(":")
            if name == task.name and owner in ("", view):
                columns = [task.labels.index(label)] if label else slice(None)
                silent = np.isnan(table)
                total[:, columns] += np.where(silent, 0, table) * weight[:, None]
                mass[:, columns] += ~silent * weight[:, None]
    mean = np.divide(total, mass, out=np.full_like(total, np.nan), where=mass > 0)
    return mean if task.multiple else _normalised(mean)


def _normalised(table: np.ndarray) -> np.ndarray:
    return (table + _TINY) / (table + _TINY).sum(axis=-1, keepdims=True)


def _binary(yes: np.ndarray) -> np.ndarray:
    return np.column_stack([1 - yes, yes])


def _average(views: Scores, taxonomy: Taxonomy) -> Scores:
    """Each view counts in a kind's scores as far as it finds the post sexist."""
    yes = views[SEXIST.name][..., 1:] + _TINY
    kinds = {name: np.nansum(views[name] * yes, 0) / np.nansum(yes, 0) for name in taxonomy.names[1:]}
    return {SEXIST.name: np.nanmean(views[SEXIST.name], axis=0)} | kinds


def _vote(views: Scores, taxonomy: Taxonomy) -> Scores:
    """The median score is 0.5 or more just when most views' are. In a tie, the mean decides."""
    yes, scores = views[SEXIST.name][..., 1], _average(views, taxonomy)
    tied = (yes >= 0.5).sum(axis=0) == (yes < 0.5).sum(axis=0)
    return scores | {SEXIST.name: _binary(np.where(tied, scores[SEXIST.name][:, 1], np.nanmedian(yes, 0)))}


def _union(views: Scores, taxonomy: Taxonomy) -> Scores:
    """A vote in which, where several labels can hold, each does that a view gives with a sexist verdict."""
    yes = views[SEXIST.name][..., 1:]
    counted = yes >= np.nanmax(yes, axis=0).clip(max=0.5)  # If none finds it sexist, the nearest counts.
    several = {t.name: np.nanmax(views[t.name] * counted, axis=0) for t in taxonomy.tasks if t.multiple}
    return _vote(views, taxonomy) | several


def _joint(views: Scores, taxonomy: Taxonomy) -> np.ndarray:
    """(views, posts, 1 + labels) chances of "no" and of each of the last task's labels."""
    no, yes = np.split(views[SEXIST.name], 2, axis=-1)
    return np.concatenate([no, yes * views[taxonomy.names[-1]] if taxonomy.tasks[1:] else yes], axis=-1)


def _split(joint: np.ndarray, taxonomy: Taxonomy) -> Scores:
    return {name: _normalised(joint[:, 1:]) for name in taxonomy.names[1:]} | {
        SEXIST.name: _binary(1 - joint[:, 0])
    }


def _softmax(views: Scores, taxonomy: Taxonomy) -> Scores:
    """A softmax over the number of views that give each answer, "no" among them."""
    joint = _joint(views, taxonomy)
    given = joint >= (0.5 if taxonomy.tasks[-1].multiple else joint.max(axis=-1, keepdims=True))
    counts = given.sum(axis=0)
    return _split(_normalised(np.exp(counts - counts.max(axis=1, keepdims=True))), taxonomy)


def _cuts(views: Scores, taxonomy: Taxonomy) -> Scores:
    """Number the answers from "no" at 0, and cut the views' mean number at 0.67 and 1.34."""
    joint = np.nanmean(_joint(views, taxonomy), axis=0)
    places = np.searchsorted(_CUTS, joint @ np.arange(joint.shape[1])).clip(max=joint.shape[1] - 1)
    return _split(np.eye(joint.shape[1])[places], taxonomy)


_RULES: dict[Rule, Callable[[Scores, Taxonomy], Scores]] = {
    "mean": _average,
    "vote": _vote,
    "union": _union,
    "softmax": _softmax,
    "cuts": _cuts,
}
