"""Choose the posts that a member learns from."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from sesgo import benchmarks
from sesgo.errors import InputError, RecipeError
from sesgo.recipes.schema import Data, Member, Recipe
from sesgo.records import Example
from sesgo.taxonomy import SEXIST, TAXONOMIES

Sets = dict[str, list[Example]]
"""Examples by the name of their data set."""


class Corpus:
    """A recipe's data. `limit` caps every set, for a trial run."""

    def __init__(self, recipe: Recipe, root: Path, *, limit: int | None = None) -> None:
        if not root.exists():
            raise InputError(f"{root} does not exist.")
        self._recipe, self._root, self._limit = recipe, root, limit

    @cached_property
    def development(self) -> Sets:
        sets = {}
        for name, data in self._recipe.tuning.data.items():
            labelled = [example for example in self._load(name, data) if SEXIST.name in example.targets]
            if drawn := self._draw(name, data, labelled, np.ones(len(labelled))):
                sets[name] = drawn
        if not sets:
            raise InputError(f"{self._root} has no labelled development posts for tuning.data.")
        return sets

    def available(self, member: Member) -> Sets:
        """Every usable post of the member's sets, once each. A copy of a held-out post is not usable."""
        normalize = replace(self._recipe.text, lowercase=True)
        seen = {""} | {normalize(example.text) for example in self._held_out(member)}
        sets: Sets = {}
        for name, data in member.data.items():
            sets[name] = []
            for example in self._load(name, data):
                if example.targets or data.teacher:
                    if (text := normalize(example.text)) not in seen:
                        sets[name].append(example)
                    seen.add(text)
        if not any(sets.values()):
            raise InputError(f"{self._root} has no training posts for: {', '.join(member.data)}.")
        return sets

    def draw(self, member: Member, available: Sets) -> Sets:
        """The posts to train on, within each set's limit."""
        hard = [name for name, data in member.data.items() if data.draw == "hard" and available[name]]
        suspicion = _suspicion(available, hard) if hard else {}
        return {
            name: self._draw(name, member.data[name], examples, suspicion.get(name, np.ones(len(examples))))
            for name, examples in available.items()
        }

    def _held_out(self, member: Member) -> list[Example]:
        return [
            example
            for name, data in (self._recipe.tuning.data | member.data).items()
            if data.limit != 0 and name in benchmarks.DATA_SETS
            for split in benchmarks.DATA_SETS[name].held_out
            for example in benchmarks.load(name, self._root, split)
        ] + [example for examples in self.development.values() for example in examples]

    def _load(self, name: str, data: Data) -> list[Example]:
        if data.limit == 0:
            return []
        examples = benchmarks.load(name, self._root, data.split)
        if benchmarks.DATA_SETS[name].taxonomy != TAXONOMIES[self._recipe.taxonomy]:
            raise RecipeError(f"{name} does not have the labels of the taxonomy {self._recipe.taxonomy!r}.")
        return [example for example in examples if example.language in data.languages]

    def _draw(self, name: str, data: Data, examples: list[Example], chances: np.ndarray) -> list[Example]:
        if self._limit is not None:
            chances = np.ones(len(examples))
        count = min(limit for limit in (data.limit, self._limit, len(examples)) if limit is not None)
        random = np.random.default_rng([self._recipe.seed, zlib.crc32(name.encode())])
        # The Gumbel trick: a weighted draw without replacement.
        keys = np.log(chances) + random.gumbel(size=len(examples))
        return [examples[index] for index in sorted(np.argsort(-keys)[:count])]


def _suspicion(sets: Mapping[str, Sequence[Example]], wanted: Sequence[str]) -> dict[str, np.ndarray]:
    """A linear model's score for each post; a sexist post's is high enough for it to be drawn first."""
    labelled = [example for examples in sets.values() for example in examples if example.targets]
    if len({is_sexist(example) for example in labelled}) < 2:
        return {}
    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, strip_accents="unicode")
    model = LogisticRegression(C=3, solver="liblinear", random_state=0)
    model.fit(words.fit_transform([e.text for e in labelled]), [is_sexist(e) for e in labelled])
    return {
        name: model.predict_proba(words.transform([example.text for example in sets[name]]))[:, 1] ** 1.5
        + 1e6 * np.array([is_sexist(example) for example in sets[name]])
        for name in wanted
    }


def is_sexist(example: Example) -> bool:
    return example.targets.get(SEXIST.name, (1, 0))[1] >= 0.5
