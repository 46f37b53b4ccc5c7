"""HurtLex (Bassignana et al. 2018) as a vector: a TF-IDF weight for each of its categories."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import regex

CATEGORIES = "ps rci pa ddf ddp dmc is or an asm asf pr om qas cds re svp".split()  # noqa: SIM905
_WORD = regex.compile(r"\w+")


@dataclass(frozen=True)
class Lexicon:
    phrases: Mapping[str, Mapping[str, Sequence[int]]]
    """For each language, each phrase's categories."""
    idf: Sequence[float] = (1.0,) * len(CATEGORIES)

    @classmethod
    def of(cls, entries: Iterable[tuple[str, str, str]]) -> Self:
        """From rows of language, lemma and category."""
        phrases: dict[str, dict[str, list[int]]] = {}
        for language, lemma, category in sorted(set(entries)):
            own = phrases.setdefault(language, {}).setdefault(" ".join(_WORD.findall(lemma.lower())), [])
            if CATEGORIES.index(category) not in own:
                own.append(CATEGORIES.index(category))
        return cls(phrases)

    def fitted(self, texts: Sequence[str], languages: Sequence[str]) -> Self:
        """With the smoothed inverse document frequencies of these posts."""
        posts = (self.counts(texts, languages) > 0).sum(axis=0)
        return replace(self, idf=(np.log((1 + len(texts)) / (1 + posts)) + 1).tolist())

    def counts(self, texts: Sequence[str], languages: Sequence[str]) -> np.ndarray:
        """(posts, categories) counts of the phrases that occur as whole words."""
        counts = np.zeros((len(texts), len(CATEGORIES)))
        for own, text, language in zip(counts, texts, languages, strict=True):
            words, known = _WORD.findall(text.lower()), self.phrases.get(language, {})
            for size in range(1, self._longest + 1):
                for start in range(len(words) - size + 1):
                    for category in known.get(" ".join(words[start : start + size]), ()):
                        own[category] += 1
        return counts

    def vectors(self, texts: Sequence[str], languages: Sequence[str]) -> np.ndarray:
        """Each row has length 1, or 0 if the post has no listed phrase."""
        weights = self.counts(texts, languages) * self.idf
        return (weights / np.linalg.norm(weights, axis=1, keepdims=True).clip(min=1e-12)).astype(np.float32)

    @cached_property
    def _longest(self) -> int:
        return max((phrase.count(" ") + 1 for own in self.phrases.values() for phrase in own), default=1)
