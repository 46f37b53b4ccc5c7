"""EXIST 2023 to 2025 (Plaza et al.): English and Spanish tweets and memes, with six votes each."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sesgo.benchmarks.exist2021 import HINT
from sesgo.benchmarks.exist_gold import NO, UNKNOWN, Gold, gold_from_votes, official_labels
from sesgo.benchmarks.runs import read_run
from sesgo.errors import InputError
from sesgo.records import Example, Vote
from sesgo.taxonomy import EXIST_MEMES, EXIST_TWEETS, SEXIST, Taxonomy

_FILE_ENDINGS = {"train": "training", "holdout": "training", "dev": "dev", "test": "test_clean"}
_ANNOTATOR_KEYS = {
    "id": "annotators",
    "gender": "gender_annotators",
    "age": "age_annotators",
    "ethnicity": "ethnicities_annotators",
    "study_level": "study_levels_annotators",
    "country": "countries_annotators",
}


@dataclass(frozen=True)
class Medium:
    """Tweets or memes. Their files have the same names, and differ in their keys."""

    name: str
    taxonomy: Taxonomy
    own_key: str
    text_key: str
    task_names: Mapping[int, tuple[str, ...]]
    """For each year, the organisers' names for the taxonomy's tasks. 2023 had 2024's."""
    holdout: tuple[str, ...]
    """The last digits of the training ids that are held out."""

    def files(self, root: Path, split: str) -> dict[Path, dict[str, Any]]:
        """The files of this medium and split under `root`, with their items."""
        pattern = f"EXIST202[345]_{_FILE_ENDINGS[split]}.json"
        paths = [root] if root.is_file() and root.match(pattern) else sorted(root.rglob(pattern))
        found = {path: _items(path) for path in paths}
        return {path: items for path, items in found.items() if self.own_key in next(iter(items.values()))}

    def read(self, root: Path, split: str) -> Iterator[Example]:
        """Labels come from the organisers' gold files where they are at hand, or else from the votes."""
        files = self.files(root, split)
        if not files:
            raise InputError(f"{root} has no EXIST2025_{_FILE_ENDINGS[split]}.json of {self.name}. {HINT}")
        (path, items), *others = files.items()
        if others:
            raise InputError(f"{root} has {self.name} twice: {path} and {others[0][0]}. Name one folder.")
        published = self._published_gold(root, split)
        for id, item in items.items():
            if split != "holdout" or id.endswith(self.holdout):
                try:
                    yield self._example(id, item, published.get(id, Gold()), path.parent)
                except KeyError, TypeError, ValueError, IndexError, AttributeError:
                    raise InputError(
                        f"{path}: item {id[:20]} lacks a field or has an unknown label. "
                        "Use the file as the organisers published it."
                    ) from None

    def _published_gold(self, root: Path, split: str) -> dict[str, Gold]:
        pattern = f"EXIST202[45]_{_FILE_ENDINGS[split]}_task*_gold_*.json"
        paths = root.rglob(pattern) if root.is_dir() else root.parent.glob(f"golds/{pattern}")
        tasks = {
            name: task
            for names in self.task_names.values()
            for name, task in zip(names, self.taxonomy.names, strict=True)
        }
        golds: dict[str, Gold] = {}
        for path in sorted(paths):
            if task := tasks.get(path.stem.split("_task")[1].split("_gold")[0]):
                for id, value in read_run(path).values.items():
                    gold = golds.setdefault(id, Gold())
                    if isinstance(value, dict):
                        gold.soft[task] = value
                    else:
                        gold.hard[task] = (value,) if isinstance(value, str) else tuple(value)
        return golds

    def _answers(self, item: Mapping[str, Any]) -> dict[str, list[list[str]]]:
        """For each task, each annotator's labels."""
        answers = {}
        for names in self.task_names.values():
            for name, task in zip(names, self.taxonomy.tasks, strict=True):
                if given := item.get(f"labels_task{name}"):
                    lists = ([answer] if isinstance(answer, str) else answer for answer in given)
                    answers[task.name] = [[NO if label == "-" else label for label in own] for own in lists]
                    if set().union(*answers[task.name]) - {UNKNOWN, *official_labels(task)}:
                        raise ValueError(name)
        return answers

    def _example(self, id: str, item: Mapping[str, Any], published: Gold, folder: Path) -> Example:
        answers = self._answers(item)
        voted = gold_from_votes(answers, self.taxonomy)
        targets, noes = {}, {}
        for name, shares in (voted.soft | published.soft).items():
            noes[name] = shares[NO]
            whole = 1 if name == SEXIST.name else 1 - shares[NO]
            if whole > 0:
                labels = self.taxonomy[name].labels
                targets[name] = tuple(min(1.0, shares[label.upper()] / whole) for label in labels)
        votes = tuple(
            Vote(
                {trait: item[key][voter] for trait, key in _ANNOTATOR_KEYS.items() if key in item},
                self._own_labels({name: tuple(given[voter]) for name, given in answers.items()}),
            )
            for voter in range(len(answers.get(SEXIST.name) or item.get(_ANNOTATOR_KEYS["gender"], ())))
        )
        hard = self._own_labels(voted.hard | published.hard)
        image = folder / item["path_memes"] if "path_memes" in item else None
        source = f"exist-{self.name}"
        return Example(id, item[self.text_key], item["lang"], source, targets, hard, votes, image, noes)

    def _own_labels(self, official: Mapping[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
        """Our names for the labels, in our order. NO and UNKNOWN are no answer to a task about kinds."""
        own = {
            name: tuple(label for label in self.taxonomy[name].labels if label.upper() in labels)
            for name, labels in official.items()
        }
        return {name: labels for name, labels in own.items() if labels}


TWEETS = Medium(
    "tweets", EXIST_TWEETS, "tweet", "tweet", {2024: ("1", "2", "3"), 2025: ("1_1", "1_2", "1_3")}, ("0",)
)
MEMES = Medium(
    "memes", EXIST_MEMES, "meme", "text", {2024: ("4", "5", "6"), 2025: ("2_1", "2_2", "2_3")}, ("0", "5")
)


def _items(path: Path) -> dict[str, Any]:
    try:
        items = json.loads(path.read_bytes())
    except ValueError:
        items = None
    if not (items and isinstance(items, dict) and all(isinstance(item, dict) for item in items.values())):
        raise InputError(
            f"{path} is not a JSON object of items. Use the file as the organisers published it."
        )
    return items
