"""Batches of posts of similar length."""

from collections.abc import Mapping, Sequence
from random import Random
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from sesgo.training.network import Network
from sesgo.training.tower import Tower

_POOL = 40
"""Batches' worth of posts sorted together. More would pad less, but repeat the same batches in each epoch."""


def plan(lengths: Mapping[int, int], size: int, random: Random) -> list[list[int]]:
    """Every row once, in shuffled batches."""
    order = random.sample(list(lengths), len(lengths))
    batches = []
    for start in range(0, len(order), size * _POOL):
        pool = sorted(order[start : start + size * _POOL], key=lengths.__getitem__)
        batches += [pool[first : first + size] for first in range(0, len(pool), size)]
    random.shuffle(batches)
    return batches


def pad(rows: Sequence[Tensor], device: torch.device) -> tuple[Tensor, Tensor]:
    """Rows padded at the end, and a (posts, tokens) mask of what is real."""
    padded = pad_sequence(list(rows), batch_first=True)
    mask = torch.arange(padded.shape[1]) < torch.tensor([len(row) for row in rows])[:, None]
    return padded.to(device), mask.to(device)


class Encoded(NamedTuple):
    """One post as a network takes it."""

    ids: tuple[tuple[int, ...], ...]
    """Its tokens, for each of the network's encoders."""
    words: np.ndarray | None
    """Its lexicon vector."""


States = dict[tuple[int, ...], Tensor]
"""The output of an encoder's frozen layers, by a post's tokens."""


class Feed:
    """Makes a network's inputs: token ids or, when lower layers are frozen, their remembered output.

    `states` may come from a network with the same frozen layers in its first encoder.
    """

    def __init__(self, network: Network, max_tokens: int = 512, states: States | None = None) -> None:
        self._network, self._limit = network, max_tokens
        self._states = [{} if states is None else states, *({} for _ in network.towers[1:])]

    def encode(self, texts: Sequence[str], languages: Sequence[str]) -> list[Encoded]:
        """Normalised texts. A long one keeps its start and its closing token."""
        tokens = [
            [
                (*e.ids[:-1][: self._limit - 1], e.ids[-1])
                for e in tower.tokenizer.encode_batch_fast(list(texts))
            ]
            for tower in self._network.towers
        ]
        lexicon = self._network.lexicon
        words = lexicon.vectors(texts, languages) if lexicon else [None] * len(texts)
        return list(map(Encoded, zip(*tokens, strict=True), words, strict=True))

    def __call__(self, posts: Sequence[Encoded]) -> tuple[Any, ...]:
        """The arguments of `Network.forward`."""
        first, *paired = (
            _inputs(tower, states, [post.ids[place] for post in posts])
            for place, (tower, states) in enumerate(zip(self._network.towers, self._states, strict=True))
        )
        words = None
        if self._network.lexicon:
            words = torch.tensor(np.array([post.words for post in posts]), device=first[0].device)
        return *first, next(iter(paired), None), words

    def keep(self, posts: Sequence[Encoded]) -> None:
        """Forget every post but these."""
        kept = {ids for post in posts for ids in post.ids}
        for states in self._states:
            for ids in states.keys() - kept:
                del states[ids]


def _inputs(tower: Tower, states: States, tokens: Sequence[tuple[int, ...]]) -> tuple[Tensor, Tensor]:
    device = tower.embeddings.word_embeddings.weight.device
    if not tower.frozen:
        return pad([torch.tensor(ids) for ids in tokens], device)
    if new := [ids for ids in tokens if ids not in states]:
        with torch.no_grad():
            lower = tower.lower(*pad([torch.tensor(ids) for ids in new], device)).half().cpu()
        states |= {ids: own[: len(ids)].clone() for ids, own in zip(new, lower, strict=True)}
    return pad([states[ids].float() for ids in tokens], device)
