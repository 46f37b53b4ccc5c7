"""Steps that add posts to a training set: AEDA and EASE. They see nothing but that set."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from random import Random

import numpy as np
import regex
import torch
from sentencex import segment

from sesgo.recipes.members import Augment, Encoder
from sesgo.records import Example, Scores
from sesgo.taxonomy import SEXIST, Taxonomy
from sesgo.training.encoders import load_encoder

MARKS = ".,!?;:"
_SHORTEST_UNIT = 5
_SURE = 0.7
_COMMONEST_WORDS = 8_000
_WORD = regex.compile(r"(?<![@#/\w])\p{Ll}{4,}\b")

Labeller = Callable[[Sequence[Example]], Scores]


def chosen(examples: Sequence[Example], step: Augment, random: Random) -> list[Example]:
    """The posts that a step works on."""
    wanted = (
        e for e in examples if not step.only or any(set(step.only) & set(own) for own in e.hard.values())
    )
    return [example for example in wanted if random.random() < step.share]


def punctuate(text: str, random: Random) -> str:
    """AEDA (Karimi et al. 2021): a mark before each of 1 to 30% of the words."""
    words = text.split(" ")
    places = set(random.sample(range(len(words)), random.randint(1, int(0.3 * len(words)) + 1)))
    return " ".join(f"{random.choice(MARKS)} {w}" if place in places else w for place, w in enumerate(words))


def aeda(examples: Sequence[Example], copies: int, random: Random) -> list[Example]:
    return [replace(e, text=punctuate(e.text, random)) for e in examples for _ in range(copies)]


def ease(
    examples: Sequence[Example],
    labeller: Labeller,
    taxonomy: Taxonomy,
    swap: Callable[[Example], str] | None = None,
) -> list[Example]:
    """EASE (Rahman et al. 2023): the sentences of longer posts, each labelled by a model.

    Short sentences, and those that the model is unsure of, are sifted out. `swap` replaces synonyms, as in
    EASE-S; a swap that changes the model's verdict is undone.
    """
    units = [
        Example(f"{example.id}.{number}", sentence.strip(), example.language, example.source)
        for example in examples
        if len(sentences := list(segment(example.language, example.text))) > 1
        for number, sentence in enumerate(sentences)
        if len(sentence.split()) >= _SHORTEST_UNIT
    ]
    scores = labeller(units)
    yes = scores[SEXIST.name][:, 1]
    if swap:
        swapped = [replace(unit, text=swap(unit)) for unit in units]
        same = (labeller(swapped)[SEXIST.name][:, 1] >= 0.5) == (yes >= 0.5)
        units = [new if kept else old for old, new, kept in zip(units, swapped, same, strict=True)]
    sure = np.flatnonzero(np.maximum(yes, 1 - yes) >= _SURE)
    return [_labelled(units[row], {name: t[row] for name, t in scores.items()}, taxonomy) for row in sure]


def _labelled(unit: Example, scores: Mapping[str, np.ndarray], taxonomy: Taxonomy) -> Example:
    names = list(scores) if scores[SEXIST.name][1] >= 0.5 else [SEXIST.name]
    hard = {}
    for name in names:
        needed = min(scores[name].max(), 0.5 if taxonomy[name].multiple else 1)
        hard[name] = tuple(
            label for label, p in zip(taxonomy[name].labels, scores[name], strict=True) if p >= needed
        )
    return replace(unit, targets={name: tuple(scores[name].tolist()) for name in names}, hard=hard)


def synonyms(examples: Sequence[Example], spec: Encoder) -> dict[tuple[str, str], str]:
    """By language and word: the pairs of the posts' words that are each other's nearest in the encoder."""
    encoder, tokenizer = load_encoder(Encoder(name=spec.name, revision=spec.revision))
    found: dict[tuple[str, str], str] = {}
    for language in sorted({example.language for example in examples}):
        counts = Counter(word for e in examples if e.language == language for word in _WORD.findall(e.text))
        common = (word for word, _ in counts.most_common(_COMMONEST_WORDS))
        pieces = {word: tokenizer.encode(f" {word}", add_special_tokens=False).ids for word in common}
        if len(words := [word for word, ids in pieces.items() if len(ids) == 1]) > 1:
            table = encoder.embeddings.word_embeddings.weight[[pieces[word][0] for word in words]]
            vectors = torch.nn.functional.normalize(table - table.mean(dim=0), dim=1)
            nearest = (vectors @ vectors.T).fill_diagonal_(-1).argmax(dim=1).tolist()
            found |= {(language, words[a]): words[b] for a, b in enumerate(nearest) if nearest[b] == a}
    return found


def with_synonyms(
    example: Example, known: Mapping[tuple[str, str], str], share: float, random: Random
) -> str:
    def swap(word: regex.Match[str]) -> str:
        return known.get((example.language, word[0]), word[0]) if random.random() < share else word[0]

    return _WORD.sub(swap, example.text)
