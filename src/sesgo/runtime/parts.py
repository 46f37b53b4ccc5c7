"""The sources of a post's vector: text and image encoders, a lexicon, and its annotators."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import cast

import numpy as np

from sesgo.bundle import Part
from sesgo.errors import InputError
from sesgo.records import Panel, Post
from sesgo.runtime.engine import INPUT, Tokens, batches
from sesgo.runtime.panels import describe
from sesgo.runtime.pictures import Picture
from sesgo.runtime.sessions import open_session
from sesgo.text.lexicon import Lexicon

FOR_ANNOTATORS = ("traits", "sentence")
"""These parts give a row for each annotator of each post, and the others a row for each post."""


@dataclass(frozen=True)
class Batch:
    """Normalised passages, with the post and the panel of each."""

    texts: Sequence[str]
    languages: Sequence[str]
    posts: Sequence[Post] = ()
    panels: Sequence[Panel] = ()
    vectors: dict[Part, np.ndarray] = field(default_factory=dict)
    """What is known so far, as members may share a part."""

    @property
    def annotators(self) -> list[Mapping[str, str]]:
        return [annotator for panel in self.panels for annotator in panel]


Source = Callable[[Batch], np.ndarray]


def open_part(folder: Path, part: Part) -> Source:
    path = folder / part.file
    match part.kind:
        case "text":
            encode = _text_encoder(path, folder / part.tokenizer)
            return lambda batch: encode(batch.texts)
        case "sentence":
            encode = _text_encoder(path, folder / part.tokenizer)
            remembered = lru_cache(maxsize=4096)(lambda sentence: encode([sentence])[0])
            return lambda batch: np.array([remembered(describe(each)) for each in batch.annotators])
        case "traits":
            known = json.loads(path.read_bytes())
            return lambda batch: np.array(
                [[each.get(trait) == value for trait, value in known] for each in batch.annotators],
                np.float32,
            )
        case "lexicon":
            lexicon = Lexicon(**json.loads(path.read_bytes()))
            return lambda batch: lexicon.vectors(batch.texts, batch.languages)
        case "image":
            return _image_encoder(path)


def _text_encoder(graph: Path, tokenizer: Path) -> Callable[[Sequence[str]], np.ndarray]:
    session, tokens = open_session(graph), Tokens(tokenizer)

    def encode(texts: Sequence[str]) -> np.ndarray:
        vectors: dict[int, np.ndarray] = {}
        for rows, ids in tokens.groups(texts):
            for batch in batches(ids):
                vectors.update(zip(rows[batch], session.run(None, {INPUT: ids[batch]})[0], strict=True))
        return np.array([vectors[row] for row in range(len(texts))])

    return encode


def _image_encoder(graph: Path) -> Source:
    from sesgo.runtime.frames import UnusableImageError, square

    session = open_session(graph)
    side = session.get_inputs()[0].shape[1]

    def encode(batch: Batch) -> np.ndarray:
        pictures = cast("Sequence[Picture]", batch.posts)
        vectors = {}
        for checksum, picture in {picture.checksum: picture for picture in pictures}.items():
            try:
                pixels = np.asarray(square(picture.data, side))
            except UnusableImageError:  # Only in training: a `Detector` gives such a post its status first.
                raise InputError(f"The picture of {picture.id} is broken or too large. Replace it.") from None
            vectors[checksum] = session.run(None, {INPUT: pixels[None]})[0][0]
        return np.array([vectors[picture.checksum] for picture in pictures])

    return encode
