"""Labels from some of a post's annotators, in place of those from all."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from sesgo.records import Example, Vote
from sesgo.taxonomy import SEXIST, Taxonomy

_ENOUGH = 1 / 3
"""The share of annotators who must give a label where several can hold: EXIST's two in six."""


def as_voted(examples: Iterable[Example], traits: Mapping[str, str], taxonomy: Taxonomy) -> list[Example]:
    """The posts that annotators with these traits voted on, with their labels. No traits keep the gold."""
    voted = []
    for example in examples:
        if votes := [v for v in example.votes if v.labels and traits.items() <= v.annotator.items()]:
            voted.append(_relabelled(example, votes, taxonomy) if traits else example)
    return voted


def by_annotator(examples: Iterable[Example], taxonomy: Taxonomy) -> list[Example]:
    """An example for each vote."""
    return [_relabelled(e, [vote], taxonomy) for e in examples for vote in e.votes if vote.labels]


def _relabelled(example: Example, votes: Sequence[Vote], taxonomy: Taxonomy) -> Example:
    targets: dict[str, tuple[float, ...]] = {}
    hard: dict[str, tuple[str, ...]] = {}
    for task in taxonomy.tasks:
        if not (answers := [vote.labels[task.name] for vote in votes if task.name in vote.labels]):
            continue
        counts = {label: sum(label in answer for answer in answers) for label in task.labels}
        targets[task.name] = tuple(count / len(answers) for count in counts.values())
        needed = _ENOUGH * len(votes) if task.multiple else max(counts.values())
        chosen = tuple(label for label, count in counts.items() if count >= needed)
        settled = chosen and (task.multiple or len(chosen) == 1)
        if settled and (task == SEXIST or hard.get(SEXIST.name) == SEXIST.labels[1:]):
            hard[task.name] = chosen
    return replace(example, targets=targets, hard=hard, votes=tuple(votes), noes={})
