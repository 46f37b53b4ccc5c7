"""Cross-translation: each training post is added in the other language, with its labels."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import torch
import transformers
from accelerate import PartialState
from tqdm import tqdm

from sesgo.errors import InputError, RecipeError
from sesgo.recipes.members import Language, Translation
from sesgo.records import Example
from sesgo.tables import read_posts
from sesgo.training.encoders import loading
from sesgo.training.memo import digest, remembered

_BATCH = 16
_MAX_TOKENS = 256


def translated(examples: Sequence[Example], into: Language, spec: Translation, cache: Path) -> list[Example]:
    """Those of the examples that are in another language, in this one."""
    foreign = [example for example in examples if example.language != into]
    if spec.file:
        texts = _from_file(foreign, Path(spec.file))
    elif into in spec.into:
        path = cache / f"translations-{digest(spec.into[into])}.jsonl"
        originals = [example.text for example in foreign]
        work = partial(_by_marian, name=spec.into[into], setting=marian_setting(into))
        texts = [row["text"] for row in remembered(path, list(map(digest, originals)), originals, work)]
    else:
        raise RecipeError(f"translation names neither a file nor a model that writes {into!r}.")
    pairs = zip(foreign, texts, strict=True)
    return [replace(example, text=text, language=into) for example, text in pairs if text.strip()]


def marian_setting(into: str) -> str:
    """What to set when a translator cannot be loaded."""
    return f"translation=false, translation.file=FILE or translation.into.{into}"


def _from_file(examples: Sequence[Example], path: Path) -> list[str]:
    texts = {post.id: post.text for post in read_posts(path, id_column="id")}
    if missing := [example.id for example in examples if example.id not in texts]:
        raise InputError(f"{path} has no translation for {len(missing):,} posts, such as id {missing[0]}.")
    return [texts[example.id] for example in examples]


def _by_marian(texts: list[str], *, name: str, setting: str) -> Iterator[dict[str, str]]:
    with loading(name, setting):
        model: Any = transformers.MarianMTModel.from_pretrained(name).to(PartialState().device)
        tokenizer = transformers.MarianTokenizer.from_pretrained(name)
    for start in tqdm(range(0, len(texts), _BATCH), "Translating", unit="batch", mininterval=2, delay=2):
        batch = tokenizer(
            texts[start : start + _BATCH],
            padding=True,
            truncation=True,
            max_length=_MAX_TOKENS,
            return_tensors="pt",
        ).to(model.device)
        with torch.no_grad():
            ids = model.generate(**batch, do_sample=False, max_length=2 * batch.input_ids.shape[1] + 8)
        yield from ({"text": text} for text in tokenizer.batch_decode(ids, skip_special_tokens=True))
