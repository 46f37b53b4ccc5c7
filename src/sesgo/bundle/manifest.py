"""What a saved model says about itself."""

from collections.abc import Sequence
from typing import Any, Literal, Self

from pydantic import Field

from sesgo.decision import Decision
from sesgo.recipes.schema import Strict
from sesgo.taxonomy import Taxonomy
from sesgo.text import Normalizer


class Stage(Strict):
    """One ONNX graph. The first takes token ids; a later one takes the `hidden` output of the one before."""

    file: str
    exit_below: float = 0.0
    """A post whose uncalibrated score is below this skips the later stages."""


class SavedMember(Strict):
    name: str
    tokenizer: str
    stages: tuple[Stage, ...]
    languages: dict[str, float]


class DataUse(Strict):
    """A data set that the model learned from."""

    name: str
    credit: str
    terms: str
    posts: int


class Manifest(Strict):
    format: Literal[1] = 1
    name: str
    taxonomy: Taxonomy
    normalizer: Normalizer
    members: tuple[SavedMember, ...]
    decision: Decision = Decision()
    data: tuple[DataUse, ...] = ()
    recipe: dict[str, Any] = Field(default_factory=dict)
    """The recipe as it was run, settings included."""
    development: dict[str, dict[str, float]] = Field(default_factory=dict)
    """Each task's macro-F1 on each development set."""
    checksums: dict[str, str] = Field(default_factory=dict)
    """The SHA-256 of each file that the model needs."""

    def with_stages(self, stages: Sequence[Stage]) -> Self:
        """A model of one member, with other stages."""
        (member,) = self.members
        return self.model_copy(update={"members": (member.model_copy(update={"stages": tuple(stages)}),)})
