"""Find the phrases that carry a verdict, by leaving each one out."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import regex

from sesgo.records import Evidence
from sesgo.text import Aligned

Span = tuple[int, int]

_WORD = regex.compile(r"[\w'*@]+|\p{Extended_Pictographic}")
_PHRASES = 8
"""Each phrase costs one more run of the model, so a passage is cut into no more than this."""
_PASSAGES = 3
_FAINT = 0.25
"""A phrase is left out of the evidence below this share of the strongest phrase's effect."""


def strongest_passages(spans: Sequence[Span], odds: np.ndarray, flagged: np.ndarray) -> list[int]:
    """The numbers of the most sexist passage, and of a few more flagged ones that do not overlap."""
    chosen: list[int] = []
    for index in np.argsort(-odds, kind="stable"):
        if chosen and (len(chosen) == _PASSAGES or not flagged[index]):
            break
        start, end = spans[index]
        if all(end <= spans[other][0] or spans[other][1] <= start for other in chosen):
            chosen.append(index)
    return chosen


def phrases(text: str, passage: Span) -> list[Span]:
    """Runs of words of about equal length, cut at punctuation where some is near."""
    words = [word.span() for word in _WORD.finditer(text, *passage)] or [passage]
    count = min(_PHRASES, len(words))
    cuts = {0, len(words)}
    for cut in (round(len(words) * part / count) for part in range(1, count)):
        near = (c for c in (cut, cut - 1, cut + 1) if 0 < c < len(words) and len(words) >= 2 * count)
        cuts.add(next((c for c in near if words[c][0] - words[c - 1][1] > 1), cut))
    return [(words[first][0], words[last - 1][1]) for first, last in pairwise(sorted(cuts))]


class Occlusion:
    """One post's passages with each phrase removed, and the evidence that their scores give."""

    def __init__(
        self, original: str, aligned: Aligned, passages: Sequence[Span], odds: Sequence[float]
    ) -> None:
        self._original, self._aligned = original, aligned
        text = aligned.text
        self._phrases: list[Span] = []
        self._before: list[float] = []
        self.texts: list[str] = []
        for (start, end), before in sorted(zip(passages, odds, strict=True)):
            for first, last in phrases(text, (start, end)):
                self._phrases.append((first, last))
                self._before.append(before)
                self.texts.append(" ".join(f"{text[start:first]} {text[last:end]}".split()))

    def evidence(self, after: np.ndarray) -> tuple[Evidence, ...]:
        """The evidence, in reading order, given the log-odds of each of `texts`."""
        effects = np.maximum(np.array(self._before) - after, 0)
        if not effects.any():  # No phrase matters alone, so together they carry the verdict.
            effects = np.ones(len(effects))
        effects[effects < _FAINT * effects.max()] = 0
        spans: list[tuple[int, int, float]] = []
        for phrase, weight in zip(self._phrases, (effects / effects.sum()).tolist(), strict=True):
            if not weight:
                continue
            start, end = self._aligned.original(*phrase)
            if spans and not self._original[spans[-1][1] : start].strip():
                start, _, earlier = spans.pop()
                weight += earlier
            spans.append((start, end, weight))
        return tuple(Evidence(start, end, self._original[start:end], round(w, 4)) for start, end, w in spans)
