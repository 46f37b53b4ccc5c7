"""Load a pretrained encoder and its tokenizer."""

from collections.abc import Sequence
from typing import Any

import transformers
from tokenizers import Tokenizer
from torch import nn
from transformers.utils.hub import cached_file

from sesgo.errors import ModelError
from sesgo.recipes.schema import Encoder
from sesgo.training.vocabulary import add_emoji, prune

_FAMILIES = ("bert", "roberta", "xlm-roberta")


def load_encoder(
    spec: Encoder, texts: Sequence[str] = (), *, lowercase: bool = False
) -> tuple[Any, Tokenizer]:
    """The encoder in float32. A pruned vocabulary is fitted to the normalised `texts`."""
    dropout: dict[str, Any] = {"hidden_dropout_prob": spec.dropout, "attention_probs_dropout_prob": 0.0}
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()  # It would list the pre-training head's unused weights.
    try:
        model = transformers.AutoModel.from_pretrained(
            spec.name,
            revision=spec.revision,
            dtype="float32",
            # The fused kernel's backward pass is several times slower on short posts.
            attn_implementation="eager",
            **({} if spec.dropout is None else dropout),
        )
        tokenizer = _tokenizer(spec)
    except (OSError, ValueError) as error:
        raise ModelError(
            f"Cannot load the encoder {spec.name!r}: {str(error).splitlines()[0]} "
            "To train on another, add --set encoder.name=NAME_OR_FOLDER."
        ) from error
    finally:
        transformers.logging.set_verbosity(verbosity)
    if model.config.model_type not in _FAMILIES or model.config.hidden_act != "gelu":
        raise ModelError(
            f"{spec.name} is not one of the supported encoders: {', '.join(_FAMILIES)}, with GELU."
        )

    tokenizer.no_padding()
    tokenizer.no_truncation()
    words = model.embeddings.word_embeddings.weight.detach()
    if spec.vocabulary:
        tokenizer, words = prune(tokenizer, words, texts, size=spec.vocabulary, lowercase=lowercase)
    model.embeddings.word_embeddings = nn.Embedding.from_pretrained(add_emoji(tokenizer, words))
    tokenizer.encode_special_tokens = True
    # RoBERTa numbers its positions from 2.
    tokenizer.enable_truncation(
        min(512, model.config.max_position_embeddings - 2 * (model.config.model_type != "bert"))
    )
    return model, tokenizer


def _tokenizer(spec: Encoder) -> Tokenizer:
    # The file itself: AutoTokenizer would rebuild it as the kind that usually goes with the architecture.
    path = cached_file(spec.name, "tokenizer.json", revision=spec.revision)
    return Tokenizer.from_file(str(path))
