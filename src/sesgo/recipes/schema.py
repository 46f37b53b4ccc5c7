"""What a recipe may say. Unknown keys are errors."""

from typing import Annotated, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from sesgo.taxonomy import TAXONOMIES
from sesgo.text import Normalizer

Share = Annotated[float, Field(ge=0, le=1)]
Language = Literal["en", "es"]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class Data(Strict):
    """Which posts of one data set to use."""

    split: Literal["train", "holdout", "dev"] = "train"
    languages: tuple[Language, ...] = ("en", "es")
    limit: Annotated[int, Field(ge=0)] | None = None
    """Draw at most this many posts."""
    draw: Literal["random", "hard"] = "random"
    """`hard` takes the sexist posts, and favours others that a linear model finds suspicious."""
    per_epoch: Annotated[float, Field(gt=0, le=1)] = 1.0
    """Each epoch takes the sexist posts, and a fresh draw of this share of the others."""
    weight: PositiveFloat = 1.0
    """How much each post counts in the loss."""
    teacher: Share = 0.0
    """The teacher's share of a labelled post's targets. Above 0, it also labels the unlabelled posts."""


class Augment(Strict):
    """A change made to a share of the training posts, afresh in each epoch."""

    kind: Literal["noise", "context"]
    share: Share


class Lora(Strict):
    rank: PositiveInt = 16
    alpha: PositiveInt = 32


class Encoder(Strict):
    """A pretrained BERT, RoBERTa or XLM-R, by Hugging Face name or folder."""

    name: str
    revision: str | None = None
    pooling: Literal["mean", "first"] = "mean"
    dropout: Share | None = None
    """Dropout between layers, with none inside attention; by default the encoder's own."""
    frozen_layers: Annotated[int, Field(ge=0)] = 0
    """Lower layers that do not learn. They run once a post, and their output is cached."""
    train_words: bool = False
    lora: Lora | None = None
    vocabulary: PositiveInt | None = None
    """Prune a SentencePiece vocabulary to this size."""
    exits: tuple[PositiveInt, ...] = ()
    """Layers after which a clearly harmless post may leave."""
    smooth: bool = False
    """Even out a large encoder's outlying channels before rounding to int8, at some cost in speed."""


class Head(Strict):
    """One task's output and loss."""

    weight: NonNegativeFloat = 1.0
    targets: Literal["soft", "hard"] = "soft"
    dropout: Share = 0.1
    sum_of: str | None = None
    """Add up the scores of this child task, in place of having weights."""


class Schedule(Strict):
    epochs: PositiveInt = 3
    batch_size: PositiveInt = 32
    learning_rate: PositiveFloat = 5e-5
    head_learning_rate: PositiveFloat | None = None
    layer_decay: Share = 1.0
    """Each layer learns this much more slowly than the one above."""
    warmup: Share = 0.06
    weight_decay: NonNegativeFloat = 0.01
    max_tokens: Annotated[int, Field(ge=4, le=512)] = 128
    exit_weight: NonNegativeFloat = 0.3
    """How much each early exit counts in the loss."""


class Member(Strict):
    """One network, and how it is trained."""

    data: dict[str, Data] = Field(min_length=1)
    augment: tuple[Augment, ...] = ()
    encoder: Encoder
    heads: dict[str, Head] = Field(min_length=1)
    schedule: Schedule = Schedule()
    languages: dict[Language, PositiveFloat] = Field(default={"en": 1.0, "es": 1.0}, min_length=1)
    """The languages that it reads, with its weight among the members for each."""


class Tuning(Strict):
    """What is fitted on development data."""

    data: dict[str, Data] = Field(min_length=1)
    calibrate_on: tuple[str, ...] = ()
    """The sets whose rate of sexism the scores should match; by default all."""
    reweight: Share = 0.5
    """Each class's score is divided by its training share to this power, which helps rare classes."""
    exit_miss: Share = 0.002
    """The share of flagged posts, in each language, that one early exit may lose."""


class Adaptation(Strict):
    """A recipe that starts from a saved model and a user's labelled file."""

    name: str = ""
    """By default, that of the folder in which it is saved."""
    description: str
    base: str
    text_column: str | None = None
    label_column: str | None = None
    precision: Annotated[float, Field(gt=0, le=1)] | None = None
    recall: Annotated[float, Field(gt=0, le=1)] | None = None


class Recipe(Strict):
    """A model. In its TOML file, the keys of `Member` at the top level are every member's defaults."""

    name: str
    description: str
    source: str = ""
    departures: tuple[str, ...] = ()
    limits: tuple[str, ...] = ()
    """What the model card should warn of."""
    taxonomy: str = "edos"
    seed: Annotated[int, Field(ge=0)] = 0
    text: Normalizer = Normalizer()
    teacher: str | None = None
    members: dict[Annotated[str, Field(pattern=r"^[\w-]+$")], Member] = Field(min_length=1)
    tuning: Tuning

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.taxonomy not in TAXONOMIES:
            raise ValueError(f"taxonomy must be one of: {', '.join(TAXONOMIES)}")
        taxonomy = TAXONOMIES[self.taxonomy]
        for member in self.members.values():
            if unknown := set(member.heads) - set(taxonomy.names):
                raise ValueError(f"no task is named {min(unknown)!r}; use {', '.join(taxonomy.names)}")
            for name, head in member.heads.items():
                if head.sum_of and not (head.sum_of in member.heads and taxonomy[head.sum_of].parent == name):
                    raise ValueError(f"heads.{name}.sum_of must name the head of a child task")
            if self.teacher is None and any(data.teacher for data in member.data.values()):
                raise ValueError("a data set asks for a teacher, and the recipe names none")
            if any(data.split != "train" for data in member.data.values()):
                raise ValueError("only a train split can be trained on")
            exits = member.encoder.exits
            if exits and (len(self.members) > 1 or min(exits) <= member.encoder.frozen_layers):
                raise ValueError("encoder.exits need a single member, and must lie above the frozen layers")
        for language in ("en", "es"):
            heads = {task for m in self.members.values() if language in m.languages for task in m.heads}
            if missing := set(taxonomy.names) - heads:
                raise ValueError(f"no member has a {min(missing)!r} head for {language!r} posts")
        if unknown := set(self.tuning.calibrate_on) - set(self.tuning.data):
            raise ValueError(f"tuning.calibrate_on names {min(unknown)!r}, which is not in tuning.data")
        return self
