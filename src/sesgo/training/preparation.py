"""Everything that a member learns from: its posts after each step of the recipe, and their targets."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from random import Random

from sesgo.errors import InputError
from sesgo.recipes.members import Augment, Member, Unlabelled
from sesgo.records import Example
from sesgo.runtime import Detector
from sesgo.taxonomy import SEXIST, Taxonomy
from sesgo.training import additions
from sesgo.training.corpus import Corpus, Sets, has_gold
from sesgo.training.remix import remixed
from sesgo.training.scoring import ask
from sesgo.training.targets import gold_table
from sesgo.training.translation import translated
from sesgo.training.votes import by_annotator

Consult = Callable[[str], Detector]
"""Gives another member, or a saved model, by name."""


def prepared(member: Member, sets: Sets, taxonomy: Taxonomy, seed: int, consult: Consult, work: Path) -> Sets:
    """The drawn training posts, translated, augmented, split by annotator and balanced."""
    result = {}
    for name, examples in sets.items():
        random = Random(f"{seed} {name}")
        if member.translation:
            languages = member.data[name].languages
            new = [e for into in languages for e in translated(examples, into, member.translation, work)]
            examples = [example for example in examples if example.language in languages] + new
        # Each step works on the same posts, and not on what another has added.
        added = [
            e for s in member.augment for e in _added(examples, s, member, taxonomy, random, consult, work)
        ]
        examples = examples + added + remixed(examples, member.data[name].remix, random)
        if member.meme and member.meme.annotator:
            tasks = member.targets
            examples = [example for example in by_annotator(examples, taxonomy) if has_gold(example, tasks)]
        if any(head.balanced for head in member.heads.values()):
            examples = balanced(examples, taxonomy, min(member.heads), random)
        result[name] = examples
    if not any(result.values()):
        raise InputError(f"No post of {', '.join(sets)} has the annotators' votes that this recipe needs.")
    return result


def _added(
    examples: list[Example],
    step: Augment,
    member: Member,
    taxonomy: Taxonomy,
    random: Random,
    consult: Consult,
    work: Path,
) -> list[Example]:
    if step.kind == "aeda":
        return additions.aeda(additions.chosen(examples, step, random), step.copies, random)
    if not step.labeller:
        return []
    swap = None
    if step.synonyms:
        known = additions.synonyms(examples, member.encoder)
        swap = partial(additions.with_synonyms, known=known, share=step.synonyms, random=random)
    labeller = partial(ask, consult(step.labeller), cache=work)
    return additions.ease(additions.chosen(examples, step, random), labeller, taxonomy, swap)


def balanced(examples: Sequence[Example], taxonomy: Taxonomy, label: str, random: Random) -> list[Example]:
    """Every post with the label, and no more than as many without it."""
    has = gold_table(examples, taxonomy, label)[0][:, 0] >= 0.5
    others = [row for row in range(len(examples)) if not has[row]]
    kept = set(random.sample(others, min(len(others), int(has.sum()) or len(others))))
    return [example for row, example in enumerate(examples) if has[row] or row in kept]


def selected(spec: Unlabelled, corpus: Corpus, consult: Consult, work: Path) -> Sets:
    """The posts that the selector calls sexist; within the limit, those that it is surest of."""
    sets = corpus.unlabelled(spec.data)
    pool = [(name, example) for name, own in sets.items() for example in own]
    yes = ask(consult(spec.selector), [example for _, example in pool], work)[SEXIST.name][:, 1]
    # A selector that flags next to nothing still has to fill one batch.
    count = min(max(int((yes >= 0.5).sum()), spec.batch_size), spec.limit or len(pool))
    rows = sorted((-yes).argsort(kind="stable")[:count])
    return {name: [pool[row][1] for row in rows if pool[row][0] == name] for name in sets}
