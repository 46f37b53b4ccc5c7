"""What a recipe may say about one network. Unknown keys are errors."""

from typing import Annotated, Literal, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

Share = Annotated[float, Field(ge=0, le=1)]
Language = Literal["en", "es"]
Trait = Literal["gender", "age", "ethnicity", "study_level", "country"]
Name = Annotated[str, Field(pattern=r"^[\w-]+$")]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, defer_build=True)


class Data(Strict):
    """Which posts of one data set to use."""

    split: Literal["train", "holdout", "dev"] = "train"
    languages: tuple[Language, ...] = ("en", "es")
    limit: NonNegativeInt | None = None
    """Draw at most this many posts."""
    draw: Literal["random", "hard"] = "random"
    """`hard` takes the sexist posts, and favours others that a linear model finds suspicious."""
    per_epoch: Annotated[float, Field(gt=0, le=1)] = 1.0
    """Each epoch takes a fresh draw of this share of the posts that are not sexist."""
    sexist_per_epoch: Annotated[float, Field(gt=0, le=1)] = 1.0
    """The same for the sexist posts."""
    weight: PositiveFloat = 1.0
    """How much each post counts in the loss."""
    teacher: Share = 0.0
    """The teacher's share of a labelled post's targets. Above 0, it also labels the unlabelled posts."""
    remix: Annotated[float, Field(ge=0, le=100)] = 0.0
    """For each post, add up to this many made of pieces of the set's posts, for the teacher to label."""

    @model_validator(mode="after")
    def _can_label_its_remixes(self) -> Self:
        if self.remix and not self.teacher:
            raise ValueError("remixed posts have no labels, so `remix` needs a `teacher` share above 0")
        return self


class Augment(Strict):
    """`noise` and `context` change a share of the posts afresh in each epoch. The others add posts, once."""

    kind: Literal["noise", "context", "aeda", "ease"]
    share: Share = 1.0
    only: tuple[str, ...] = ()
    """For `aeda` and `ease`: take only posts with one of these gold labels."""
    copies: PositiveInt = 1
    """For `aeda`: new posts for each post."""
    labeller: str | None = None
    """For `ease`: another member or a saved model, which labels the sentences."""
    synonyms: Share = 0.0
    """For `ease`: the share of a sentence's words to swap."""

    @model_validator(mode="after")
    def _has_its_labeller(self) -> Self:
        if (self.kind == "ease") != (self.labeller is not None):
            raise ValueError("an `ease` step needs a labeller, and no other step takes one")
        return self


class Translation(Strict):
    """Adds the training posts of the other language, translated."""

    into: dict[Language, str] = {}
    """For each language, the Marian model that writes it, by name or folder."""
    file: str | None = None
    """A table of ready translations to use in their place: each post's `id`, and its new `text`."""


class Lora(Strict):
    rank: PositiveInt = 16
    alpha: PositiveInt = 32


class Encoder(Strict):
    """A pretrained BERT, RoBERTa or XLM-R by Hugging Face name or folder, or a file of word vectors."""

    name: str
    revision: str | None = None
    pooling: Literal["mean", "first", "pooler", "cnn", "lstm"] = "mean"
    last_layers: PositiveInt = 1
    """Join each token's vectors from this many of the top layers before pooling."""
    units: PositiveInt = 128
    """The filters of each width in `cnn`, or the size of each direction in `lstm`."""
    dropout: Share | None = None
    """Dropout between layers, with none inside attention; by default the encoder's own."""
    centre: bool = False
    """Subtract the first batch's mean vector. XLM-R's vectors are otherwise too alike to learn from."""
    layers: PositiveInt | None = None
    """Use no more than this many of the encoder's layers."""
    frozen_layers: NonNegativeInt | Annotated[float, Field(gt=0, lt=1)] = 0
    """The number or share of lower layers that do not learn. Their output is cached."""
    train_words: bool = False
    lora: Lora | None = None
    vocabulary: PositiveInt | None = None
    """Prune a SentencePiece vocabulary, or a file of word vectors, to this size."""
    exits: tuple[NonNegativeInt, ...] = ()
    """Layers after which a clearly harmless post may leave; 0 is before the first."""
    smooth: bool = False
    """Even out a large encoder's outlying channels before rounding to int8, at some cost in speed."""
    static: bool = False
    """Fix most int8 scales in advance. It is a fifth faster, and too coarse for a large encoder."""


class Head(Strict):
    """One task's output and loss."""

    weight: NonNegativeFloat = 1.0
    targets: Literal["soft", "hard"] = "soft"
    hidden: tuple[PositiveInt, ...] = ()
    """The sizes of dense layers before the output."""
    dropout: Share = 0.1
    attention: bool = False
    """Join the pooled vector with this task's own attention over the tokens."""
    sum_of: str | None = None
    """Add up the scores of this child task, in place of having weights."""
    silent: bool = False
    """Train this head, and leave its answer to other members."""
    balanced: bool = False
    """For a head of one label: train on as many posts without it as with it."""
    confusion: NonNegativeFloat = 0.0
    """The weight of Minimum Class Confusion on the unlabelled posts."""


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
    uncertainty: bool = False
    """Weigh each loss by its learned uncertainty."""


class Pretraining(Strict):
    """Further pre-training with whole-word masking, before any label is seen."""

    data: dict[str, Data] = Field(min_length=1)
    copies: PositiveInt = 1
    """How often an epoch takes each post, with other words masked each time."""
    schedule: Schedule = Schedule()


class Unlabelled(Strict):
    """Posts for the heads' `confusion` loss: those of `data` that `selector` calls sexist."""

    data: dict[str, Data] = Field(min_length=1)
    selector: str
    """Another member or a saved model."""
    limit: PositiveInt | None = None
    batch_size: PositiveInt = 16


class Meme(Strict):
    """A network over frozen vectors: of the caption (from the member's encoder), picture and annotator."""

    inputs: tuple[Literal["text", "image"], ...] = Field(min_length=1)
    image_encoder: str | None = None
    """A CLIP, ViT or DINOv2; by default the member's encoder."""
    annotator: Literal["traits", "sentence"] | None = None
    """One-hot traits, or the vector of a sentence about them. The network then answers for each annotator."""
    factors: PositiveInt | None = None
    """Use a factorization machine of this rank in place of the heads' layers."""


class Member(Strict):
    """One network, and how it is trained."""

    data: dict[str, Data] = Field(min_length=1)
    voters: dict[Trait, str] | None = None
    """Take the labels from the votes of the annotators who have these traits; `{}` is all of them."""
    translation: Translation | None = None
    augment: tuple[Augment, ...] = ()
    encoder: Encoder
    paired: Encoder | None = None
    """A second encoder, whose pooled vector joins the first's."""
    lexicon: str | None = None
    """`hurtlex` to find HurtLex among the data, or its folder. Its TF-IDF joins the pooled vector."""
    meme: Meme | None = None
    start: str | None = None
    """A saved model whose adapters this member starts from, if they fit its encoder."""
    pretraining: Pretraining | None = None
    unlabelled: Unlabelled | None = None
    heads: dict[str, Head] = Field(min_length=1)
    """By task, or by `task:label` for a binary head."""
    schedule: Schedule = Schedule()
    languages: dict[Language, PositiveFloat] = Field(default={"en": 1.0, "es": 1.0})
    """The languages that it reads, with its weight among the members for each."""
    helper: bool = False
    """Whether it only labels or selects posts for other members, and is not saved."""
    view: Name | None = None
    """Members with the same view are averaged into one voter, whose scores each record shows."""

    @property
    def is_assembled(self) -> bool:
        """Whether its heads take vectors from several sources."""
        return bool(self.paired or self.lexicon or self.meme)

    @property
    def targets(self) -> dict[str, str]:
        """For each task that it has a head for, whether it learns the `hard` or the `soft` gold."""
        return {name.partition(":")[0]: head.targets for name, head in self.heads.items()}

    @property
    def sees_pictures(self) -> bool:
        return self.meme is not None and "image" in self.meme.inputs

    @property
    def image_encoder(self) -> Encoder:
        return (
            Encoder(name=self.meme.image_encoder) if self.meme and self.meme.image_encoder else self.encoder
        )

    @property
    def consults(self) -> list[str]:
        """The members or saved models that label or select its posts."""
        selector = [self.unlabelled.selector] if self.unlabelled else []
        return [step.labeller for step in self.augment if step.labeller] + selector

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        heads, encoder = self.heads.values(), self.encoder
        attends = any(head.attention for head in heads)
        faults = {
            "encoder.exits and heads with attention cannot go with paired, lexicon or meme": (
                self.is_assembled and (encoder.exits or attends)
            ),
            "encoder.exits cannot go with attention or last_layers": (
                encoder.exits and (attends or encoder.last_layers > 1)
            ),
            "a meme network takes no paired, lexicon, pretraining, unlabelled, translation or augment": (
                self.meme
                and any([self.paired, self.lexicon, self.pretraining, self.unlabelled, self.translation])
            )
            or (self.meme and self.augment),
            "unlabelled posts and a head's confusion go together": (
                any(head.confusion for head in heads) != bool(self.unlabelled)
            ),
            "start cannot go with pretraining or meme": self.start and (self.pretraining or self.meme),
            "pretraining needs the encoder's whole vocabulary": self.pretraining and encoder.vocabulary,
            "a balanced head must be the member's only one, and of one label": (
                any(head.balanced for head in heads) and (len(heads) > 1 or ":" not in min(self.heads))
            ),
            "a factorization machine answers `sexist` and at most one other task, for each annotator": (
                self.meme
                and self.meme.factors
                and not (self.meme.annotator and "sexist" in self.heads and len(heads) <= 2)
            ),
            "only a train split can be trained on": any(
                data.split != "train"
                for part in (self, self.pretraining, self.unlabelled)
                for data in (part.data.values() if part else ())
            ),
        }
        if fault := next((message for message, found in faults.items() if found), None):
            raise ValueError(fault)
        return self
