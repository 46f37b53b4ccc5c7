"""The one normaliser, used in training and in inference."""

import html
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, Literal

import regex

from sesgo.text.disguises import CHARACTERS, SPELLING, Step

_ENTITY = regex.compile(r"&(?:amp|lt|gt|quot|apos|#39);")
# The bracketed forms are how EDOS masks links and users.
_LINK = regex.compile(r"(?i)(?:https?://|\bwww\.)[^\s<>\"]+|\[URL\]")
_MENTIONS = regex.compile(r"(?:(?:(?<![\w@])@\w+|(?<![\w/])/?u/[\w-]+|\[USER\]) *)+(?<! )")
_HASHTAG = regex.compile(r"#(?=\w*\p{L})(\w+)")
_WORD_BREAK = regex.compile(r"_+|(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})")
_LONGEST_SEGMENTED = 60
"""The longest hashtag that is split by word frequencies, which takes time in proportion to its square."""
_DROPPED = {
    "words": regex.compile(r"(?<!\S)[^\p{L}\s]+(?!\S)|(?<!\S)(?=[^\s\d]*+\d)\S+"),
    "characters": regex.compile(r"[^\p{L}\d\s.,;:!?¡¿'\"]+|(?<=([.,!?]))\1+"),
}
_SPACES = regex.compile(r"^ +| +$|( ) +")


@dataclass(frozen=True)
class Aligned:
    """Normalised text, and where each of its characters came from."""

    text: str
    origins: list[tuple[int, int]]

    def original(self, start: int, end: int) -> tuple[int, int]:
        """The span of the user's text behind a non-empty span of the normalised text."""
        return self.origins[start][0], self.origins[end - 1][1]


@dataclass(frozen=True)
class Normalizer:
    """Settings travel with a model. A change in the output for the same settings is a new `version`."""

    version: Literal[1] = 1
    lowercase: bool = False
    link: str = "http"
    mention: str = "@user"
    """What stands for one mention, or for several in a row."""
    segment: bool = False
    """Split a hashtag without capitals too, by English word frequencies."""
    drop: Literal["words", "characters"] | None = None
    """Drop the words that are not alphabetic, or the characters beyond letters, digits and punctuation."""
    raw: bool = False
    """Change nothing but odd characters and spacing."""

    def __call__(self, text: str) -> str:
        for pattern, replace in self._steps(text):
            text = pattern.sub(replace, text)
        return self._cased(text)

    def align(self, text: str) -> Aligned:
        """Normalise, keeping offsets."""
        origins = [(index, index + 1) for index in range(len(text))]
        for step in self._steps(text):
            text, origins = _apply(step, text, origins)
        return Aligned(self._cased(text), origins)

    def prose(self, normalized: str) -> str:
        """Normalised text without its placeholders, which belong to no language."""
        return normalized.replace(self._cased(self.link), "").replace(self._cased(self.mention), "")

    def _cased(self, text: str) -> str:
        return text.lower() if self.lowercase else text

    def _steps(self, text: str) -> tuple[Step, ...]:
        plain = text.isascii() and text.isprintable()
        return self._word_steps if plain else CHARACTERS + self._word_steps

    @cached_property
    def _word_steps(self) -> tuple[Step, ...]:
        spaces: Step = (_SPACES, lambda match: match[1] or "")
        if self.raw:
            return (spaces,)
        return (
            (_ENTITY, lambda match: html.unescape(match[0])),
            (_LINK, lambda _: f" {self.link} "),
            (_MENTIONS, lambda _: self.mention),
            (_HASHTAG, lambda match: " " + self._hashtag_words(match[1])),
            *SPELLING,
            *([(_DROPPED[self.drop], lambda _: " ")] if self.drop else []),
            spaces,
        )

    def _hashtag_words(self, hashtag: str) -> str:
        words = _WORD_BREAK.sub(" ", hashtag)
        # The segmenter would drop accented letters.
        if self.segment and words.isascii() and words.isalpha() and len(words) <= _LONGEST_SEGMENTED:
            return " ".join(_segmenter().segment(words))
        return words


@cache
def _segmenter() -> Any:
    from wordsegment import Segmenter

    segmenter = Segmenter()
    segmenter.load()
    return segmenter


def _apply(step: Step, text: str, origins: list[tuple[int, int]]) -> tuple[str, list[tuple[int, int]]]:
    pattern, replace = step
    pieces: list[str] = []
    moved: list[tuple[int, int]] = []
    done = 0
    for match in pattern.finditer(text):
        start, end = match.span()
        new = replace(match)
        pieces += text[done:start], new
        moved += origins[done:start]
        moved += (
            origins[start:end] if new == match[0] else [(origins[start][0], origins[end - 1][1])] * len(new)
        )
        done = end
    return "".join(pieces) + text[done:], moved + origins[done:]
