"""Batches of posts of similar length."""

from collections.abc import Mapping, Sequence
from random import Random

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from sesgo.training.network import Network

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


class Inputs:
    """Gives a batch's token ids or, when lower layers are frozen, their remembered output."""

    def __init__(self, network: Network, device: torch.device) -> None:
        self._network, self._device = network, device
        self._states: dict[tuple[int, ...], Tensor] = {}

    def __call__(self, tokens: Sequence[tuple[int, ...]]) -> tuple[Tensor, Tensor]:
        if not self._network.frozen:
            return pad([torch.tensor(ids) for ids in tokens], self._device)
        if new := [ids for ids in tokens if ids not in self._states]:
            with torch.no_grad():
                states = self._network.lower(*pad([torch.tensor(ids) for ids in new], self._device))
            self._states |= {ids: own[: len(ids)].half().cpu() for ids, own in zip(new, states, strict=True)}
        return pad([self._states[ids].float() for ids in tokens], self._device)

    def keep(self, tokens: Sequence[tuple[int, ...]]) -> None:
        """Forget every post but these."""
        self._states = {ids: self._states[ids] for ids in tokens if ids in self._states}
