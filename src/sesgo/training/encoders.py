"""Load pretrained models and their tokenizers."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import transformers
from tokenizers import Tokenizer
from torch import nn
from transformers.utils.hub import cached_file

from sesgo.errors import ModelError
from sesgo.recipes.members import Encoder
from sesgo.training.vocabulary import add_emoji, prune
from sesgo.training.word_vectors import ENDINGS, load_word_vectors

_FAMILIES = ("bert", "roberta", "xlm-roberta")


@contextmanager
def loading(name: str, setting: str) -> Iterator[None]:
    """Quietly load a pretrained model, or say which setting names another."""
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()  # It would list the pre-training head's unused weights.
    try:
        yield
    except (OSError, ValueError) as error:
        raise ModelError(
            f"Cannot load {name!r}: {str(error).splitlines()[0]} "
            f"To train with another, add --set {setting}=NAME_OR_FOLDER."
        ) from error
    finally:
        transformers.logging.set_verbosity(verbosity)


def check_reachable(spec: Encoder, setting: str) -> None:
    if not spec.name.endswith(ENDINGS):
        with loading(spec.name, setting):
            transformers.AutoConfig.from_pretrained(spec.name, revision=spec.revision)


def load_encoder(
    spec: Encoder, texts: Sequence[str] = (), *, lowercase: bool = False
) -> tuple[Any, Tokenizer]:
    """The encoder in float32. A pruned vocabulary is fitted to the normalised `texts`."""
    if spec.name.endswith(ENDINGS):
        return load_word_vectors(Path(spec.name), spec.vocabulary)
    dropout: dict[str, Any] = {"hidden_dropout_prob": spec.dropout, "attention_probs_dropout_prob": 0.0}
    with loading(spec.name, "encoder.name"):
        model = transformers.AutoModel.from_pretrained(
            spec.name,
            revision=spec.revision,
            dtype="float32",
            # The fused kernel's backward pass is several times slower on short posts.
            attn_implementation="eager",
            **({} if spec.dropout is None else dropout),
        )
        if model.config.model_type not in _FAMILIES or model.config.hidden_act != "gelu":
            raise ModelError(
                f"{spec.name} is not one of the supported encoders: {', '.join(_FAMILIES)}, with GELU."
            )
        tokenizer = load_tokenizer(spec, model.config)
    words = model.embeddings.word_embeddings.weight.detach()
    if spec.vocabulary:
        tokenizer, words = prune(tokenizer, words, texts, size=spec.vocabulary, lowercase=lowercase)
    model.embeddings.word_embeddings = nn.Embedding.from_pretrained(add_emoji(tokenizer, words))
    tokenizer.encode_special_tokens = True
    return model, tokenizer


def load_tokenizer(spec: Encoder, config: Any) -> Tokenizer:
    """It pads nothing, and cuts a text to the positions that the encoder has."""
    # The file itself comes first: AutoTokenizer would rebuild it as the kind that goes with the architecture.
    path = cached_file(
        spec.name, "tokenizer.json", revision=spec.revision, _raise_exceptions_for_missing_entries=False
    )
    if path:
        tokenizer = Tokenizer.from_file(str(path))
    else:
        tokenizer = transformers.AutoTokenizer.from_pretrained(
            spec.name, revision=spec.revision
        ).backend_tokenizer
        if (
            tokenizer.get_vocab_size() < config.vocab_size / 2
        ):  # Without its files, it has special tokens alone.
            raise ValueError("It has no tokenizer.")
    tokenizer.no_padding()
    # RoBERTa numbers its positions from 2.
    tokenizer.enable_truncation(
        min(512, config.max_position_embeddings - 2 * ("roberta" in config.model_type))
    )
    return tokenizer


def load_masking_head(spec: Encoder) -> nn.Module:
    """The layers with which the encoder guesses hidden tokens. Only those that it lacks will learn."""
    with loading(spec.name, "encoder.name"):
        model, report = transformers.AutoModelForMaskedLM.from_pretrained(
            spec.name, revision=spec.revision, dtype="float32", output_loading_info=True
        )
    for name, weight in model.named_parameters():
        weight.requires_grad_(name in report["missing_keys"])
    return model.cls if model.config.model_type == "bert" else model.lm_head
