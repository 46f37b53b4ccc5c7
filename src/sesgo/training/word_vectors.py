"""A file of word vectors, such as fastText's `.vec`, as an encoder without layers."""

from itertools import islice
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import torch
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from torch import Tensor, nn
from xopen import xopen

from sesgo.errors import ModelError

ENDINGS = (".vec", ".vec.gz")
_COMMONEST = 200_000
_UNKNOWN = "<unk>"


class Words(nn.Module):
    def __init__(self, vectors: Tensor) -> None:
        super().__init__()
        self.word_embeddings, self.dropout = nn.Embedding.from_pretrained(vectors), nn.Dropout(0)

    def forward(self, input_ids: Tensor) -> Tensor:
        return self.word_embeddings(input_ids)


def load_word_vectors(path: Path, size: int | None) -> tuple[SimpleNamespace, Tokenizer]:
    """The file's first words, which fastText makes the commonest. Any other word's vector is zero."""
    vectors: dict[str, np.ndarray] = {}
    try:
        with xopen(path, encoding="utf-8-sig", threads=0) as file:
            for line in islice(file, (size or _COMMONEST) + 1):
                word, *numbers = line.rstrip().split(" ")
                if len(numbers) > 1:  # The first line may give the table's shape.
                    vectors.setdefault(word, np.array(numbers, np.float32))
        vectors.pop(_UNKNOWN, None)
        table = torch.tensor(np.stack(list(vectors.values())))
    except OSError as error:
        raise ModelError(
            f"Cannot read the word vectors {path}: {error.strerror}. Add --set encoder.name=FILE.vec."
        ) from None
    except ValueError, EOFError:
        raise ModelError(
            f"{path} is not a file of word vectors. Each line must hold a word and its numbers, with spaces."
        ) from None
    tokenizer = Tokenizer(models.WordLevel({w: id for id, w in enumerate([_UNKNOWN, *vectors])}, _UNKNOWN))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    # An empty text still needs a token.
    tokenizer.post_processor = processors.TemplateProcessing(f"$A {_UNKNOWN}", special_tokens=[(_UNKNOWN, 0)])
    encoder = SimpleNamespace(
        config=SimpleNamespace(hidden_size=table.shape[1]),
        embeddings=Words(torch.cat([torch.zeros_like(table[:1]), table])),
        encoder=SimpleNamespace(layer=nn.ModuleList()),
        pooler=None,
    )
    return encoder, tokenizer
