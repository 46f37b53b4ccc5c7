"""Learning from labels: of texts through an encoder, or of ready vectors."""

from collections.abc import Sequence
from random import Random

import numpy as np
import torch
from torch import Tensor, nn

from sesgo.recipes.members import Member
from sesgo.records import Example
from sesgo.taxonomy import SEXIST, Taxonomy
from sesgo.text import Normalizer
from sesgo.training.augment import augmented
from sesgo.training.batches import Feed, States, plan
from sesgo.training.heads import Factorization, Heads, Logits
from sesgo.training.losses import by_uncertainty, class_confusion, task_loss
from sesgo.training.network import Network
from sesgo.training.targets import Lessons
from sesgo.training.trainer import Course


class Supervised(Course):
    def __init__(self, lessons: Lessons, member: Member, taxonomy: Taxonomy) -> None:
        super().__init__()
        self._lessons, self._member, self._taxonomy = lessons, member, taxonomy
        self.posts = sum(count for _, count in lessons.pools)
        terms = len(member.heads) + sum(bool(head.confusion) for head in member.heads.values())
        self.log_variances = nn.Parameter(torch.zeros(terms)) if member.schedule.uncertainty else None

    def _tables(self, tables: dict[str, np.ndarray], rows: list[int]) -> dict[str, Tensor]:
        return {k: torch.tensor(t[rows], dtype=torch.float32, device=self.device) for k, t in tables.items()}

    def _loss(self, outputs: Sequence[Logits], rows: list[int], others: Sequence[Tensor] = ()) -> Tensor:
        """Each task's loss, at each early exit and at the top, joined with any others."""
        targets, weights = (
            self._tables(self._lessons.targets, rows),
            self._tables(self._lessons.weights, rows),
        )
        shares = [self._member.schedule.exit_weight] * (len(outputs) - 1) + [1.0]
        terms = [
            torch.stack(
                [
                    share
                    * head.weight
                    * task_loss(own[name], targets[name], weights[name], self._taxonomy[name])
                    for share, own in zip(shares, outputs, strict=True)
                ]
            ).sum()
            for name, head in self._member.heads.items()
        ]
        losses = torch.stack([*terms, *others])
        return losses.sum() if self.log_variances is None else by_uncertainty(losses, self.log_variances)


class TextCourse(Supervised):
    """`unlabelled` are the posts for Minimum Class Confusion."""

    def __init__(
        self,
        network: Network,
        lessons: Lessons,
        member: Member,
        taxonomy: Taxonomy,
        normalizer: Normalizer,
        unlabelled: Sequence[Example] = (),
        states: States | None = None,
    ) -> None:
        super().__init__(lessons, member, taxonomy)
        self.network, self._normalizer = network, normalizer
        self._feed = Feed(network, member.schedule.max_tokens, states)
        self._unlabelled = self._feed.encode(
            [normalizer(example.text) for example in unlabelled], [example.language for example in unlabelled]
        )

    def plan(self, size: int, random: Random) -> list[list[int]]:
        texts = [self._normalizer(text) for text in augmented(self._lessons, self._member.augment, random)]
        self._encoded = self._feed.encode(texts, [example.language for example in self._lessons.examples])
        self._feed.keep(self._encoded + self._unlabelled)
        batches = plan(
            {row: len(self._encoded[row].ids[0]) for row in self._lessons.epoch(random)}, size, random
        )
        if self._member.unlabelled:
            lengths = {row: len(post.ids[0]) for row, post in enumerate(self._unlabelled)}
            self._unlabelled_batches = plan(lengths, self._member.unlabelled.batch_size, random)
        return batches

    def forward(self, rows: list[int]) -> Tensor:
        with self.fast():
            outputs = self.network(*self._feed([self._encoded[row] for row in rows]))
        return self._loss(outputs, rows, self._confusions() if self._member.unlabelled else ())

    def _confusions(self) -> list[Tensor]:
        rows = self._unlabelled_batches[torch.randint(len(self._unlabelled_batches), ())]
        with self.fast():
            logits = self.network(*self._feed([self._unlabelled[row] for row in rows]))[-1]
        heads = self._member.heads.items()
        return [head.confusion * class_confusion(logits[name]) for name, head in heads if head.confusion]


class VectorCourse(Supervised):
    network: Heads | Factorization

    def __init__(
        self,
        network: Heads | Factorization,
        vectors: np.ndarray,
        lessons: Lessons,
        member: Member,
        taxonomy: Taxonomy,
    ) -> None:
        super().__init__(lessons, member, taxonomy)
        self.network, self._vectors = network, torch.tensor(vectors)

    def plan(self, size: int, random: Random) -> list[list[int]]:
        return plan(dict.fromkeys(self._lessons.epoch(random), 0), size, random)

    def forward(self, rows: list[int]) -> Tensor:
        vectors = self._vectors[rows].to(self.device)
        if isinstance(self.network, Heads):
            with self.fast():
                logits = self.network.answer(vectors)
            return self._loss([logits], rows)
        targets, weights = (
            self._tables(self._lessons.targets, rows),
            self._tables(self._lessons.weights, rows),
        )
        # A vote for "sexist" that names no kind has no number.
        known = torch.maximum(targets[SEXIST.name][:, 0], weights[self.network.spoken[-1]])
        return ((self.network(vectors) - self.network.code(targets)).square() * known).mean()
