"""Further pre-training with whole-word masking (Cui et al. 2019)."""

from collections.abc import Sequence
from random import Random
from typing import Any

import torch
import torch.nn.functional as F
from tokenizers import Encoding
from torch import Tensor, nn

from sesgo.errors import RecipeError
from sesgo.recipes.members import Pretraining
from sesgo.training.batches import pad, plan
from sesgo.training.tower import Tower
from sesgo.training.trainer import Course

MASKED_SHARE = 0.15
UNSCORED = -100


def masked(
    encoding: Encoding, mask_id: int, vocabulary: int, limit: int, random: Random
) -> tuple[list[int], list[int]]:
    """A post's tokens with 15% of its words hidden, and the target at each place.

    As in BERT, a chosen token becomes the mask 8 times in 10, and otherwise a random token or itself.
    Tokens beyond `vocabulary` are our added emoji, which the pretrained head cannot predict.
    """
    kept = [*range(min(len(encoding), limit) - 1), len(encoding) - 1]
    ids, words = list(map(encoding.ids.__getitem__, kept)), list(map(encoding.word_ids.__getitem__, kept))
    choices = sorted({word for word in words if word is not None})
    chosen = set(random.sample(choices, min(len(choices), max(1, round(MASKED_SHARE * len(choices))))))
    targets = [UNSCORED] * len(ids)
    for place, (id, word) in enumerate(zip(ids, words, strict=True)):
        if word in chosen and id < vocabulary:
            targets[place] = id
            ids[place] = random.choices([mask_id, random.randrange(vocabulary), id], [8, 1, 1])[0]
    return ids, targets


class MaskingCourse(Course):
    """Trains the weights of a tower that fine-tuning will. `head` guesses tokens from its states."""

    network: Tower

    def __init__(self, tower: Tower, head: Any, texts: Sequence[str], spec: Pretraining) -> None:
        super().__init__()
        self.network, self.head = tower, head
        self._vocabulary = [m.out_features for m in head.modules() if isinstance(m, nn.Linear)][-1]
        ids = (tower.tokenizer.token_to_id(token) for token in ("<mask>", "[MASK]"))
        if (mask_id := next((id for id in ids if id is not None), None)) is None:
            raise RecipeError(f"{tower.spec.name} has no mask token. Add --set pretraining=false.")
        self._mask_id, self._limit = mask_id, spec.schedule.max_tokens
        self._encodings = tower.tokenizer.encode_batch(list(texts)) * spec.copies
        self.posts = len(self._encodings)

    def plan(self, size: int, random: Random) -> list[list[int]]:
        self._seed = random.random()
        return plan(dict(enumerate(map(len, self._encodings))), size, random)

    def forward(self, rows: list[int]) -> Tensor:
        pairs = [
            masked(
                self._encodings[row], self._mask_id, self._vocabulary, self._limit, Random(self._seed + row)
            )
            for row in rows
        ]
        (ids, mask), (targets, _) = (
            pad([torch.tensor(p[side]) for p in pairs], self.device) for side in (0, 1)
        )
        scored = mask & (targets != UNSCORED)
        with self.fast():
            logits = self.head(self.network.states(ids, mask)[-1][scored])
        return F.cross_entropy(logits.float(), targets[scored], reduction="sum") / scored.sum().clamp(min=1)
