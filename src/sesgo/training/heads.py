"""From a post's vector to each task's logits."""

from collections.abc import Mapping
from itertools import pairwise

import torch
from accelerate.utils import reduce
from torch import Tensor, nn

from sesgo.recipes.members import Member
from sesgo.taxonomy import SEXIST, Task, Taxonomy

Logits = dict[str, Tensor]

_SURE = 1e-6


class Heads(nn.Module):
    """`attended` is the width of the further vector that a head with attention takes."""

    def __init__(self, width: int, member: Member, taxonomy: Taxonomy, attended: int = 0) -> None:
        super().__init__()
        self.centre = nn.Parameter(torch.zeros(width)) if member.encoder.centre else None
        self.tasks = sorted(member.heads, key=lambda name: taxonomy.names.index(name.partition(":")[0]))
        self.spoken = [name for name in self.tasks if not member.heads[name].silent]
        # When `sexist` is a sum, its child's head is one softmax over "no" and the child's labels.
        self._joint = member.heads[SEXIST.name].sum_of if SEXIST.name in member.heads else None
        self._sums: dict[str, tuple[str, list[list[int]]]] = {}
        # Names get a suffix, as a module cannot have a child called "type".
        self.heads = nn.ModuleDict()
        for name, head in member.heads.items():
            labels = taxonomy[name].labels
            if not head.sum_of:
                sizes = [width + attended * head.attention, *head.hidden]
                self.heads[f"{name}_head"] = nn.Sequential(
                    *(part for shape in pairwise(sizes) for part in (nn.Linear(*shape), nn.ReLU())),
                    nn.Dropout(head.dropout),
                    nn.Linear(sizes[-1], len(labels) + (name == self._joint)),
                )
            elif name != SEXIST.name:
                within = list(enumerate(taxonomy[head.sum_of].within))
                self._sums[name] = head.sum_of, [[i for i, p in within if p == label] for label in labels]

    def answer(self, vector: Tensor, attended: Mapping[str, Tensor] | None = None) -> Logits:
        if self.centre is not None:
            if self.training and not self.centre.any():
                self.centre.data = reduce(vector.detach().float().mean(dim=0))  # Over all processes.
            vector = vector - self.centre
        logits = {}
        for key, head in self.heads.items():
            own = torch.cat([vector, attended[key]], dim=1) if attended and key in attended else vector
            logits[key.removesuffix("_head")] = head(own).float()
        if self._joint:
            no, logits[self._joint] = logits[self._joint][:, 0], logits[self._joint][:, 1:]
            logits[SEXIST.name] = torch.stack([no, logits[self._joint].logsumexp(dim=1)], dim=1)
        for name, (child, groups) in self._sums.items():
            logits[name] = torch.stack([logits[child][:, group].logsumexp(dim=1) for group in groups], dim=1)
        return {name: logits[name] for name in self.tasks}


class Factorization(nn.Module):
    """A factorization machine (Rendle 2010) that predicts an annotator's answer as one number.

    "No" is 0 and the labels count from 1. Where several can hold, "no" is bit 0 and the labels are the
    further bits, in alphabetical order.
    """

    def __init__(self, width: int, factors: int, member: Member, taxonomy: Taxonomy) -> None:
        super().__init__()
        self.spoken = [name for name in taxonomy.names if name in member.heads]
        self._task: Task = taxonomy[self.spoken[-1]]
        labels = self._task.labels[1:] if self._task == SEXIST else self._task.labels
        codes = [0, *range(1, len(labels) + 1)]
        if self._task.multiple:
            codes = [1, *(2 ** (1 + sorted(labels).index(label)) for label in labels)]
        self.largest = sum(codes) if self._task.multiple else max(codes)
        self.codes = nn.Buffer(torch.tensor(codes, dtype=torch.float32))
        self.linear = nn.Linear(width, 1)
        self.factors = nn.Parameter(torch.randn(width, factors) * 0.05)

    def forward(self, vector: Tensor) -> Tensor:
        """The number, as a share of the largest."""
        x = vector / vector.shape[1] ** 0.5
        pairs = (x @ self.factors).square() - x.square() @ self.factors.square()
        return self.linear(x)[:, 0] + pairs.sum(dim=1) / 2

    def code(self, targets: Mapping[str, Tensor]) -> Tensor:
        """What `forward` should give for these answers."""
        no, yes = targets[SEXIST.name].split(1, dim=1)
        kinds = yes if self._task == SEXIST else yes * targets[self._task.name]
        return torch.cat([no, kinds], dim=1) @ self.codes / self.largest

    def answer(self, vector: Tensor) -> Logits:
        number = (self(vector).clamp(0, 1) * self.largest)[:, None]
        if self._task.multiple:
            bits = (number.round() / self.codes).floor() % 2
            yes = (1 - bits[:, :1]) * bits[:, 1:].amax(dim=1, keepdim=True)
            kinds = bits[:, 1:].clamp(_SURE, 1 - _SURE).logit()
        else:  # The number is shared between its two neighbours, so a mean of answers keeps the mean number.
            shares = (1 - (number - self.codes).abs()).clamp(min=_SURE)
            yes, kinds = 1 - shares[:, :1], shares[:, 1:].log()
        sexist = torch.cat([1 - yes, yes], dim=1).clamp(min=_SURE).log()
        return {self._task.name: kinds} | {SEXIST.name: sexist}
