"""What each post should score: its gold labels, blended with a teacher's scores."""

import hashlib
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np

from sesgo.recipes.schema import Member
from sesgo.records import Example, Scores
from sesgo.runtime import Detector
from sesgo.taxonomy import SEXIST, Taxonomy
from sesgo.training.corpus import Sets
from sesgo.training.scoring import score_examples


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
        taught = (
            _teacher_scores(teacher, name, examples, cache) if teacher and data.teacher and examples else {}
        )
        part = {}
        for task, head in member.heads.items():
            targets, weights = gold_table(examples, taxonomy, task, hard=head.targets == "hard")
            if taught:
                share = np.where(weights > 0, data.teacher, 1.0)
                targets = (1 - share[:, None]) * targets + share[:, None] * taught[task]
                weights = np.ones(len(examples))
                if task != SEXIST.name:  # A post's kind matters only as far as the post is sexist.
                    gold, known = gold_table(examples, taxonomy, SEXIST.name)
                    weights = np.where(known > 0, gold[:, 1], taught[SEXIST.name][:, 1])
            part[task] = targets, weights * data.weight
        parts.append(part)
        sexist = gold_table(examples, taxonomy, SEXIST.name)[0][:, 1] >= 0.5
        if taught:
            sexist |= taught[SEXIST.name][:, 1] >= 0.5
        for rows, taken in ((np.flatnonzero(sexist), 1), (np.flatnonzero(~sexist), data.per_epoch)):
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
    labels = taxonomy[task].labels
    targets, known = np.zeros((len(examples), len(labels))), np.zeros(len(examples))
    for row, example in enumerate(examples):
        if task in (example.hard if hard else example.targets):
            targets[row] = (
                [label in example.hard[task] for label in labels] if hard else example.targets[task]
            )
            known[row] = 1
    return targets, known


def _teacher_scores(teacher: Detector, name: str, examples: Sequence[Example], cache: Path) -> Scores:
    """The teacher's uncalibrated scores. A post is scored once, however often a run is started."""
    path = cache / f"teacher-{hashlib.sha256(teacher.fingerprint.encode()).hexdigest()[:16]}.jsonl"
    lines = path.read_text(encoding="utf-8").split("\n") if path.exists() else []
    known = dict(
        json.loads(line) for line in lines if line.endswith("}]")
    )  # A killed run may leave half a line.
    keys = [hashlib.sha256(f"{e.language} {e.text}".encode()).hexdigest()[:20] for e in examples]
    new = {key: example for key, example in zip(keys, examples, strict=True) if key not in known}
    with path.open("a", encoding="utf-8") as file:
        scored = score_examples(teacher.scorer, list(new.values()), f"Teacher on {name}")
        for key, scores in zip(new, scored, strict=True):
            known[key] = {task: row.round(6).tolist() for task, row in scores.items()}
            file.write("\n" + json.dumps([key, known[key]]))
    return {task: np.array([known[key][task] for key in keys]) for task in teacher.taxonomy.names}
