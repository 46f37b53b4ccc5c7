"""What each post should score: its gold labels, blended with a teacher's scores."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np

from sesgo.recipes.members import Member
from sesgo.records import Example, Scores
from sesgo.runtime import Detector
from sesgo.taxonomy import SEXIST, Taxonomy
from sesgo.training.corpus import Sets
from sesgo.training.scoring import ask


@dataclass(frozen=True)
class Lessons:
    """Training posts, with their targets for each task."""

    examples: list[Example]
    targets: Scores
    weights: dict[str, np.ndarray]
    """For each task, how much each post counts; 0 where it has no label."""
    pools: list[tuple[list[int], int]]
    """Groups of rows, each with how many of them an epoch takes."""

    def epoch(self, random: Random) -> list[int]:
        return sorted(row for rows, count in self.pools for row in random.sample(rows, count))


def lessons(member: Member, sets: Sets, taxonomy: Taxonomy, teacher: Detector | None, cache: Path) -> Lessons:
    parts, pools, start = [], [], 0
    for name, examples in sets.items():
        data = member.data[name]
        taught = ask(teacher, examples, cache) if teacher and data.teacher else {}
        gold, known = gold_table(examples, taxonomy, SEXIST.name)
        chance = np.where(known > 0, gold[:, 1], taught[SEXIST.name][:, 1] if taught else 1.0)
        part = {}
        for task, head in member.heads.items():
            targets, weights = gold_table(examples, taxonomy, task, hard=head.targets == "hard")
            if taught:
                share = np.where(weights > 0, data.teacher, 1.0)
                targets = (1 - share[:, None]) * targets + share[:, None] * taught[task]
                weights = np.ones(len(examples))
            if task != SEXIST.name and (taught or head.targets == "soft"):
                weights = weights * chance  # A post's kind matters only as far as the post is sexist.
            part[task] = targets, weights * data.weight
        parts.append(part)
        sexist = np.maximum(gold[:, 1], taught[SEXIST.name][:, 1] if taught else 0) >= 0.5
        for kind, taken in ((sexist, data.sexist_per_epoch), (~sexist, data.per_epoch)):
            rows = np.flatnonzero(kind)
            pools.append(((start + rows).tolist(), math.ceil(len(rows) * taken)))
        start += len(examples)
    return Lessons(
        [example for examples in sets.values() for example in examples],
        {task: np.concatenate([part[task][0] for part in parts]) for task in member.heads},
        {task: np.concatenate([part[task][1] for part in parts]) for task in member.heads},
        pools,
    )


def gold_table(
    examples: Sequence[Example], taxonomy: Taxonomy, task: str, *, hard: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """One task's (posts, labels) gold, and 1 or 0 for whether each post has one."""
    whole = taxonomy[task.partition(":")[0]]
    targets, known = np.zeros((len(examples), len(whole.labels))), np.zeros(len(examples))
    for row, example in enumerate(examples):
        if whole.name in (example.hard if hard else example.targets):
            own = [label in example.hard[whole.name] for label in whole.labels] if hard else None
            targets[row], known[row] = own or example.targets[whole.name], 1
    return targets[:, [whole.labels.index(label) for label in taxonomy[task].labels]], known
