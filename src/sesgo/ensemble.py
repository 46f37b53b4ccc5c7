"""Combine the scores of a model's members."""

from collections.abc import Mapping, Sequence

import numpy as np

from sesgo.records import Scores


def combine(members: Sequence[Scores], weights: np.ndarray) -> Scores:
    """The weighted mean of each task's scores, over the members that have that task.

    `weights` is (members, posts); a member's weight is 0 for the posts that it does not read.
    """
    combined = {}
    for task in dict.fromkeys(task for member in members for task in member):
        voters = [index for index, member in enumerate(members) if task in member]
        total = sum(members[index][task] * weights[index, :, None] for index in voters)
        combined[task] = total / weights[voters].sum(axis=0)[:, None]
    return combined


def route(by_language: Sequence[Mapping[str, float]], languages: Sequence[str]) -> np.ndarray:
    """The (members, posts) weights, from each member's weight for each language."""
    return np.array([[member.get(language, 0.0) for language in languages] for member in by_language])
