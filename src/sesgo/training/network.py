"""A member's encoder or pair of encoders, with a head for each task."""

from collections.abc import Sequence
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from sesgo.recipes.members import Encoder, Member
from sesgo.taxonomy import Taxonomy
from sesgo.text.lexicon import CATEGORIES, Lexicon
from sesgo.training.heads import Heads, Logits
from sesgo.training.pooling import Attention, Peaks, Pool, pool_for
from sesgo.training.tower import Tower, top


class Readout(Heads):
    """Pools (posts, tokens, width) states, joins any other vectors, and gives each task's logits."""

    def __init__(self, pool: Pool, tokens: int, others: int, member: Member, taxonomy: Taxonomy) -> None:
        super().__init__(pool.width + others, member, taxonomy, attended=tokens)
        self.pool = pool
        self.attention = nn.ModuleDict(
            {f"{name}_head": Attention(tokens) for name, head in member.heads.items() if head.attention}
        )

    def forward(self, hidden: Tensor, mask: Tensor | None = None, others: Sequence[Tensor] = ()) -> Logits:
        vector = torch.cat([self.pool(hidden, mask), *others], dim=1)
        return self.answer(vector, {key: own(hidden, mask) for key, own in self.attention.items()})


class Partner(Tower):
    """The second encoder of a pair."""

    def __init__(self, encoder: Any, tokenizer: Tokenizer, spec: Encoder) -> None:
        super().__init__(encoder, tokenizer, spec)
        self.pool = pool_for(encoder, spec)

    def forward(self, inputs: Tensor, mask: Tensor) -> Tensor:
        return self.pool(top(self.states(inputs, mask), self.spec.last_layers), mask)


class Network(Tower):
    def __init__(
        self,
        encoder: Any,
        tokenizer: Tokenizer,
        member: Member,
        taxonomy: Taxonomy,
        partner: Partner | None = None,
        lexicon: Lexicon | None = None,
    ) -> None:
        super().__init__(encoder, tokenizer, member.encoder)
        self.partner, self.lexicon = partner, lexicon
        others = (partner.pool.width if partner else 0) + (len(CATEGORIES) if lexicon else 0)
        pools: dict[int, Pool] = {depth: Peaks(self.width) for depth in sorted(self.spec.exits)}
        pools[len(self.layers)] = pool_for(encoder, self.spec)
        tokens = self.width * self.spec.last_layers
        self.readouts = nn.ModuleDict(
            {str(depth): Readout(pool, tokens, others, member, taxonomy) for depth, pool in pools.items()}
        )

    @property
    def towers(self) -> list[Tower]:
        return [self, self.partner] if self.partner else [self]

    def forward(
        self,
        inputs: Tensor,
        mask: Tensor,
        paired: tuple[Tensor, Tensor] | None = None,
        words: Tensor | None = None,
    ) -> list[Logits]:
        """The logits at each exit and at the top. `paired` is the partner's input; `words` the lexicon's."""
        states = self.states(inputs, mask)
        others = [self.partner(*paired)] if self.partner and paired else []
        others += [] if words is None else [words]
        return [
            readout(top(states[: int(depth) - self.frozen + 1], self.spec.last_layers), mask, others)
            for depth, readout in self.readouts.items()
        ]
