"""Fit a pretrained vocabulary to English and Spanish posts."""

import json
import unicodedata
from collections import Counter
from collections.abc import Sequence

import regex
import torch
from tokenizers import Tokenizer
from torch import Tensor

from sesgo.errors import RecipeError

_EMOJI = regex.compile(r"\p{Extended_Pictographic}")
_BASIC = regex.compile(r"▁|▁?[ -ÿ]|\p{Extended_Pictographic}|<\w+>|</s>")
_OUR_LETTERS = regex.compile(r"(?i)▁?[a-záéíóúüñ]+")


def add_emoji(tokenizer: Tokenizer, words: Tensor) -> Tensor:
    """Give each emoji that the tokenizer lacks a token, whose vector is that of its Unicode name.

    `words` is the (tokens, width) embedding table; the result has a row for each token.
    """

    def ids(text: str) -> list[int]:
        return tokenizer.encode(text, add_special_tokens=False).ids

    unknown = {tokenizer.token_to_id(token) for token in ("<unk>", "[UNK]")}
    candidates = _EMOJI.findall("".join(map(chr, [*range(0x2000, 0x3000), *range(0x1F000, 0x1FB00)])))
    missing = [emoji for emoji in candidates if unicodedata.name(emoji, "") and unknown & set(ids(emoji))]
    vectors = [words[ids(unicodedata.name(emoji).lower())].mean(dim=0, keepdim=True) for emoji in missing]
    known = words[: tokenizer.get_vocab_size()]
    tokenizer.add_tokens(missing)
    return torch.cat([known, *vectors])


def prune(
    tokenizer: Tokenizer, words: Tensor, texts: Sequence[str], *, size: int, lowercase: bool
) -> tuple[Tokenizer, Tensor]:
    """Keep single characters, then the pieces that the texts use, then the commonest in our alphabet."""
    table = json.loads(tokenizer.to_str())
    if table["model"]["type"] != "Unigram":
        raise RecipeError("encoder.vocabulary needs a SentencePiece unigram vocabulary, as XLM-R has.")
    pieces = table["model"]["vocab"]
    uses = Counter(id for encoding in tokenizer.encode_batch_fast(list(texts)) for id in encoding.ids)

    def priority(id: int) -> tuple[bool, int, bool, float]:
        piece, score = pieces[id]
        ours = bool(_OUR_LETTERS.fullmatch(piece)) and (piece.islower() or not lowercase)
        return bool(_BASIC.fullmatch(piece)), uses[id], ours, score

    # Sorting keeps the special tokens at the start, where the post-processor expects them.
    kept = sorted(sorted(range(len(pieces)), key=priority, reverse=True)[:size])
    table["model"]["vocab"] = [pieces[id] for id in kept]
    renumbered = {old: new for new, old in enumerate(kept)}
    table["added_tokens"] = [
        t | {"id": renumbered[t["id"]]} for t in table["added_tokens"] if t["id"] in renumbered
    ]
    return Tokenizer.from_str(json.dumps(table)), words[kept]
