"""Choose the posts that a member learns from."""

import zlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import chain
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedShuffleSplit

from sesgo import benchmarks
from sesgo.errors import InputError, RecipeError
from sesgo.recipes.members import Data, Member
from sesgo.recipes.schema import Development, Recipe
from sesgo.records import Example
from sesgo.taxonomy import SEXIST, TAXONOMIES, Taxonomy
from sesgo.text import Normalizer
from sesgo.training.votes import as_voted

Sets = dict[str, list[Example]]
"""Examples by the name of their data set."""


class Corpus:
    """A recipe's data. `limit` caps every set, for a trial run."""

    def __init__(self, recipe: Recipe, root: Path, *, limit: int | None = None) -> None:
        if not root.exists():
            raise InputError(f"{root} does not exist.")
        self.root, self._recipe, self._limit = root, recipe, limit
        self._taxonomy = TAXONOMIES[recipe.taxonomy]
        self._split = cache(lambda name, split: benchmarks.load(name, root, split))
        forms = {Normalizer(lowercase=True), replace(recipe.text, lowercase=True)}
        self._keys = cache(lambda text: {normalize(text) for normalize in forms} - {""})
        """Posts that share a key are copies."""

    @cached_property
    def development(self) -> Sets:
        """In the languages that the model reads, and without copies of posts that are kept for reporting."""
        sets = {}
        read = {language for member in self._recipe.saved.values() for language in member.languages}
        for name, data in self._recipe.tuning.data.items():
            labelled = [example for example in self._load(name, data) if SEXIST.name in example.targets]
            if data.split == "train" and labelled:
                held_out = {example.id for example in self._held_out(name)}
                labelled = [example for example in labelled if example.id not in held_out]
                labelled = stratified(labelled, data, self._taxonomy, self._recipe.seed)
            barred = self._all_keys(self._held_out(name, but=data.split))
            labelled = [e for e in labelled if e.language in read and not self._keys(e.text) & barred]
            if drawn := self._draw(name, data, labelled, np.ones(len(labelled))):
                sets[name] = drawn
        if not sets:
            raise InputError(f"{self.root} has no labelled development posts for tuning.data.")
        return sets

    def available(self, member: Member) -> Sets:
        """Every post of the member's sets that it can learn from, with the labels that it should learn."""
        tasks = member.targets
        sets = {}
        for name, data in member.data.items():
            examples = self._load(name, data, any_language=bool(member.translation))
            if member.voters is not None:
                examples = as_voted(examples, {str(k): v for k, v in member.voters.items()}, self._taxonomy)
            sets[name] = [example for example in examples if data.teacher or has_gold(example, tasks)]
        sets = self._unseen(sets, by_picture=member.sees_pictures)
        if not any(sets.values()):
            votes = f" with votes from annotators like {member.voters}" if member.voters is not None else ""
            raise InputError(
                f"{self.root} has no training posts of {', '.join(member.data)}{votes}, in "
                f"{' or '.join(member.languages)}, for {' or '.join(tasks)}. Give other data, or take that "
                "member out of the recipe, with --set members.NAME=false or --set grid.AXIS.ENTRY=false."
            )
        return sets

    def unlabelled(self, data: Mapping[str, Data]) -> Sets:
        """A draw of training posts, whether or not they have labels."""
        sets = self.draw(data, self._unseen({name: self._load(name, own) for name, own in data.items()}))
        if not any(sets.values()):
            raise InputError(f"{self.root} has no unlabelled posts of {', '.join(data)}. Give other data.")
        return sets

    def _unseen(self, sets: Sets, *, by_picture: bool = False) -> Sets:
        """Each post once, without copies of any post that is held out."""
        names = [*self.development, *(name for name, examples in sets.items() if examples)]
        held_out = [*map(self._held_out, names), *self.development.values()]
        barred = self._all_keys(chain.from_iterable(held_out))
        seen: set[object] = {example.image for own in held_out for example in own if example.image}
        unseen: Sets = {name: [] for name in sets}
        for name, examples in sets.items():
            for example in examples:
                keys = self._keys(example.text)
                own = {example.image} if by_picture else keys
                if own and not keys & barred and seen.isdisjoint(own):
                    unseen[name].append(example)
                    seen |= own
        return unseen

    def draw(self, data: Mapping[str, Data], available: Sets) -> Sets:
        """The posts to train on, within each set's limit."""
        hard = [name for name, own in data.items() if own.draw == "hard" and available[name]]
        suspicion = _suspicion(available, hard) if hard else {}
        return {
            name: self._draw(name, data[name], examples, suspicion.get(name, np.ones(len(examples))))
            for name, examples in available.items()
        }

    def uses_holdout(self, name: str) -> bool:
        """A recipe's own slice replaces the usual one, unless that is all there is to report on."""
        tuned, splits = self._recipe.tuning.data.get(name), benchmarks.DATA_SETS[name].held_out
        return tuned is not None and tuned.split == "train" and "holdout" in splits and len(splits) > 1

    def _all_keys(self, examples: Iterable[Example]) -> set[str]:
        return {key for example in examples for key in self._keys(example.text)}

    def _held_out(self, name: str, *, but: str | None = None) -> list[Example]:
        skipped = (but, "holdout" if self.uses_holdout(name) else None)
        splits = (split for split in benchmarks.DATA_SETS[name].held_out if split not in skipped)
        return [example for split in splits for example in self._split(name, split)]

    def _load(self, name: str, data: Data, *, any_language: bool = False) -> list[Example]:
        if data.limit == 0:
            return []
        examples = self._split(name, data.split)
        if benchmarks.DATA_SETS[name].taxonomy != self._taxonomy:
            raise RecipeError(f"{name} does not have the labels of the taxonomy {self._recipe.taxonomy!r}.")
        return [example for example in examples if any_language or example.language in data.languages]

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
    model = LogisticRegression(alpha=1 / 3, max_iter=1000)
    model.fit(words.fit_transform([e.text for e in labelled]), [is_sexist(e) for e in labelled])
    return {
        name: model.predict_proba(words.transform([example.text for example in sets[name]]))[:, 1] ** 1.5
        + 1e6 * np.array([is_sexist(example) for example in sets[name]])
        for name in wanted
    }


def is_sexist(example: Example) -> bool:
    return example.targets.get(SEXIST.name, (1, 0))[1] >= 0.5


def has_gold(example: Example, tasks: Mapping[str, str]) -> bool:
    """Whether a post has the hard or soft gold that one of these tasks is trained on."""
    return any(task in (example.hard if kind == "hard" else example.targets) for task, kind in tasks.items())


def stratified(
    examples: Sequence[Example], data: Development, taxonomy: Taxonomy, seed: int
) -> list[Example]:
    """The validation side of a shuffle, stratified by the tasks that have one answer."""
    strata = [str([e.hard.get(task.name) for task in taxonomy.tasks if not task.multiple]) for e in examples]
    counts = Counter(strata)
    commonest = counts.most_common(1)[0][0]
    strata = [each if counts[each] * data.share >= 1 else commonest for each in strata]
    shuffles = StratifiedShuffleSplit(data.shuffle, test_size=data.share, random_state=seed)
    *_, (_, rows) = shuffles.split(strata, strata)
    return [examples[row] for row in sorted(rows)]
