"""EXIST's gold labels since 2023, as its organisers derive them from six votes. Labels are theirs too."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from sesgo.taxonomy import SEXIST, Task, Taxonomy

YES, NO, UNKNOWN = "YES", "NO", "UNKNOWN"
_VOTES_NEEDED = {"sexist": 4, "intention": 3, "category": 2}


@dataclass(frozen=True)
class Gold:
    """One item's gold, by task name. An item without a clear answer to a task has no hard gold for it."""

    hard: dict[str, tuple[str, ...]] = field(default_factory=dict)
    soft: dict[str, dict[str, float]] = field(default_factory=dict)


def official_labels(task: Task) -> tuple[str, ...]:
    """A task's labels as the organisers write them. Each of their tasks covers every post, so has NO."""
    return (NO, YES) if task == SEXIST else (NO, *map(str.upper, task.labels))


def gold_from_votes(votes: Mapping[str, Sequence[Sequence[str]]], taxonomy: Taxonomy) -> Gold:
    """`votes` has, for each task, each annotator's labels."""
    gold = Gold()
    for task in taxonomy.tasks:
        answers = [answer for answer in votes.get(task.name, ()) if UNKNOWN not in answer]
        if not answers:
            continue
        counts = Counter(label for answer in answers for label in answer)
        gold.soft[task.name] = {label: counts[label] / len(answers) for label in official_labels(task)}
        # In order of first mention: a tie between two intentions goes to the first annotator's.
        passing = [label for label, count in counts.items() if count >= _VOTES_NEEDED[task.name]]
        if task != SEXIST:
            verdict = gold.hard.get(SEXIST.name, ())
            passing = [label for label in passing if label != NO] if YES in verdict else list(verdict)
        if passing:
            gold.hard[task.name] = tuple(passing if task.multiple else passing[:1])
    return gold
