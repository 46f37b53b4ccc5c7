"""Decide whether a post can be judged."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from sesgo.bundle import Manifest
from sesgo.errors import InputError
from sesgo.records import MAX_CHARACTERS, Example, Post, Status
from sesgo.runtime.pictures import Picture, as_picture
from sesgo.text.language import LANGUAGES, identify

_DELETED = frozenset({"[deleted]", "[removed]", "[deleted by user]", "[ removed by reddit ]"})


class Screened(NamedTuple):
    status: Status
    language: str | None = None
    text: str = ""
    """The normalised text of a post that can be judged."""


def screen(post: Post, model: Manifest) -> Screened:
    if post.status is not Status.OK:
        return Screened(post.status)
    if model.sees_pictures and not isinstance(post, Picture):
        return Screened(Status.UNREADABLE)
    if len(post.text) > MAX_CHARACTERS:
        return Screened(Status.TOO_LONG)
    if post.text.strip().lower() in _DELETED:
        return Screened(Status.DELETED)
    text = model.normalizer(post.text) if model.reads_text else ""
    if not text and not model.sees_pictures:
        return Screened(Status.EMPTY)
    language = post.language
    if language not in LANGUAGES:
        language = identify(model.normalizer.prose(text), model.languages) if text else model.languages[0]
    return Screened(Status.OK if language in model.languages else Status.UNSUPPORTED_LANGUAGE, language, text)


def effort(post: Post) -> int:
    """Roughly the work of judging a post, in characters. A picture fills any batch on its own."""
    return MAX_CHARACTERS if isinstance(post, Picture) else len(post.text) + 20


def with_caption(post: Post) -> Post:
    """A picture's caption as a post. Any other post is returned as it is."""
    if not isinstance(post, Picture):
        return post
    from sesgo.runtime.ocr import read_caption

    return read_caption(post)


def example_post(example: Example, *, with_picture: bool) -> Post:
    """A benchmark's post, with its own language and annotators."""
    if with_picture and example.image is None:
        raise InputError(
            f"The model looks at pictures, and {example.source} has none. Give it EXIST's memes."
        )
    post = as_picture(example.image) if with_picture and example.image else Post("")
    if post.status is not Status.OK:
        raise InputError(f"{example.image} is too large. Replace it with a smaller copy.")
    panel = tuple(vote.annotator for vote in example.votes)
    return replace(post, id=example.id, text=example.text, language=example.language, panel=panel)


def as_post(text: object) -> Post:
    """A post from a value of a list or a data frame's column, where a missing value is an empty post."""
    if isinstance(text, str):
        return Post(str(text))
    # None, NaN, and pandas' NA and NaT, without importing pandas.
    if text is None or str(text) in ("nan", "<NA>", "NaT"):
        return Post("")
    if isinstance(text, int | float):  # A spreadsheet's reader turns a post such as "100" into a number.
        return Post(str(text))
    raise InputError(f"A post must be a string, not {type(text).__name__}.")


def as_posts(texts: Iterable[object]) -> Iterator[Post]:
    # Each of these can be iterated, but gives letters, keys or column names.
    if isinstance(texts, str | bytes | Mapping) or getattr(texts, "ndim", 1) != 1:
        raise InputError(
            f"Expected a list or a column of texts, not a {type(texts).__name__}. For one text, use predict."
        )
    return map(as_post, texts)
