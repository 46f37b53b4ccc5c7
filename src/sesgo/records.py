"""Values passed between stages."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

if TYPE_CHECKING:
    import numpy as np

MAX_CHARACTERS = 100_000
"""The longest post that is judged."""

SCORE_DIGITS = 4
"""Scores are rounded to this many decimals before they meet a threshold."""

type Scores = dict[str, np.ndarray]
"""For each task, a (posts, labels) array of probabilities.

A voter's own scores, where a model has voters, stand under `view/task`.
"""

type Panel = tuple[Mapping[str, str], ...]
"""The traits of some annotators: gender, age, ethnicity, study level and country."""


class Status(StrEnum):
    """Whether a post was judged, or why not."""

    OK = "ok"
    EMPTY = "empty"
    DELETED = "deleted"
    UNSUPPORTED_LANGUAGE = "unsupported_language"
    TOO_LONG = "too_long"
    UNREADABLE = "unreadable"


@dataclass(frozen=True, slots=True)
class Post:
    """One input record. A reader that already knows it cannot be judged gives the `status`."""

    text: str
    id: str | None = None
    status: Status = Status.OK
    fields: Mapping[str, Any] = field(default_factory=dict)
    language: str | None = None
    """Its language, where a benchmark says it."""
    panel: Panel = ()
    """The annotators to answer for, if the model answers for annotators."""


@dataclass(frozen=True, slots=True)
class Evidence:
    """A phrase that carries the verdict. Offsets are code points in the user's own text."""

    start: int
    end: int
    text: str
    weight: float
    """This phrase's share of the evidence; a post's weights sum to 1."""


@dataclass(frozen=True, slots=True)
class Prediction:
    """The result for one post. Unless `status` is `ok`, `sexist` and `score` are None."""

    id: str | None
    text: str
    status: Status
    model: str
    language: str | None = None
    sexist: bool | None = None
    score: float | None = None
    labels: Mapping[str, str | list[str]] = field(default_factory=dict)
    """For a sexist post, each task's label; a list where several can hold."""
    scores: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """Each task's probabilities, assuming that the post is sexist."""
    evidence: tuple[Evidence, ...] = ()
    fields: Mapping[str, Any] = field(default_factory=dict)
    """The input record's other columns."""
    views: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """For a model that votes, each voter's own `score` and `scores`."""

    def to_dict(self) -> dict[str, Any]:
        """The record as the command line and the server write it."""
        record = {
            "id": self.id,
            "text": self.text,
            "status": self.status.value,
            "language": self.language,
            "sexist": self.sexist,
            "score": self.score,
            "labels": self.labels,
            "scores": self.scores,
            "evidence": [
                {"start": e.start, "end": e.end, "text": e.text, "weight": e.weight} for e in self.evidence
            ],
            "model": self.model,
        }
        if self.views:
            record["views"] = self.views
        return record | {"fields": self.fields} if self.fields else record

    @classmethod
    def from_dict(cls, record: Mapping[str, Any]) -> Self:
        """The inverse of `to_dict`."""
        evidence = tuple(Evidence(**span) for span in record.get("evidence", ()))
        return cls(**{**record, "status": Status(record["status"]), "evidence": evidence})


@dataclass(frozen=True, slots=True)
class Example:
    """A post with gold labels."""

    id: str
    text: str
    language: str
    source: str
    targets: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    """For each labelled task, the share of votes for each label, in the taxonomy's order.

    Tasks other than `sexist` count only the votes that found the post sexist. A task with no gold is absent.
    """
    hard: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """For each task with a clear gold, its label or labels."""
    votes: tuple[Vote, ...] = ()
    """In a test set, these have their annotators and no labels."""
    image: Path | None = None
    noes: Mapping[str, float] = field(default_factory=dict)
    """For each task with votes, the share for "not sexist". They differ where an annotator skipped a task."""


@dataclass(frozen=True, slots=True)
class Vote:
    """One annotator's answers, and what is known of them (gender, age and so on)."""

    annotator: Mapping[str, str]
    labels: Mapping[str, tuple[str, ...]]
