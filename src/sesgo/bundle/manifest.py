"""What a saved model says about itself."""

from collections.abc import Sequence
from typing import Any, Literal, Self

from pydantic import Field

from sesgo.decision import Decision
from sesgo.ensemble import Rule
from sesgo.recipes.members import Strict
from sesgo.taxonomy import Taxonomy
from sesgo.text import Normalizer


class Stage(Strict):
    """One ONNX graph. The first takes token ids; a later one takes the `hidden` output of the one before."""

    file: str
    exit_below: float = 0.0
    """A post whose uncalibrated score is below this skips the later stages."""


class Part(Strict):
    """One source of a post's vector."""

    kind: Literal["text", "lexicon", "image", "traits", "sentence"]
    """`traits` is an annotator's traits one-hot, and `sentence` is a text encoder's view of them."""
    file: str
    tokenizer: str = ""


class SavedMember(Strict):
    """A network: a tokenizer with stages, or else parts whose joined vectors go into a `head` graph."""

    name: str
    tokenizer: str = ""
    stages: tuple[Stage, ...] = ()
    parts: tuple[Part, ...] = ()
    head: str = ""
    languages: dict[str, float]
    view: str | None = None


class DataUse(Strict):
    """A data set that the model learned from."""

    name: str
    credit: str
    terms: str
    posts: int
    with_holdout: bool = False
    """Whether it learned from the `holdout` slice too."""


class Manifest(Strict):
    format: Literal[1, 2, 3] = 3
    name: str
    taxonomy: Taxonomy
    normalizer: Normalizer
    members: tuple[SavedMember, ...]
    ensemble: Rule = "mean"
    panel: tuple[dict[str, str], ...] = ()
    """The annotators to answer for when none are given."""
    traits: tuple[tuple[str, str], ...] = ()
    """Each trait and value that an annotator had in training."""
    decision: Decision = Decision()
    data: tuple[DataUse, ...] = ()
    recipe: dict[str, Any] = Field(default_factory=dict)
    """The recipe as it was run, settings included."""
    development: dict[str, dict[str, float]] = Field(default_factory=dict)
    """Each task's macro-F1 on each development set."""
    checksums: dict[str, str] = Field(default_factory=dict)
    """The SHA-256 of each file that the model needs."""

    @property
    def languages(self) -> list[str]:
        return sorted({name for member in self.members for name, own in member.languages.items() if own})

    @property
    def reads_text(self) -> bool:
        return any(m.stages or any(part.kind == "text" for part in m.parts) for m in self.members)

    @property
    def sees_pictures(self) -> bool:
        return any(part.kind == "image" for member in self.members for part in member.parts)

    def with_stages(self, stages: Sequence[Stage]) -> Self:
        """A model of one member, with other stages."""
        (member,) = self.members
        return self.model_copy(update={"members": (member.model_copy(update={"stages": tuple(stages)}),)})

    def without_exits(self) -> Self:
        return self.with_stages([Stage(file=stage.file) for stage in self.members[0].stages])
