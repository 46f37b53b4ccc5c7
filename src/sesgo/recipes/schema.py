"""What a recipe may say about a whole model. Unknown keys are errors."""

from dataclasses import replace
from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from sesgo.ensemble import Rule
from sesgo.recipes.members import Data, Member, Name, Share, Strict
from sesgo.taxonomy import SEXIST, TAXONOMIES, Taxonomy
from sesgo.text import Normalizer


class Development(Data):
    """Development posts. Those of the train split are a stratified share of it, left out of training."""

    share: Annotated[float, Field(gt=0, lt=1)] = 0.1
    shuffle: PositiveInt = 1
    """Which of the seed's successive shuffles to take."""


class Tuning(Strict):
    """What is fitted on development data, and what is set in its place."""

    data: dict[str, Development] = Field(min_length=1)
    goal: Literal["f1", "exist", "none"] = "f1"
    """`exist` also tunes each task's answers for EXIST's measures. `none` keeps the networks' own scores."""
    threshold: Share | None = None
    answers: dict[str, Share | Literal["likeliest"]] = Field(default_factory=dict)
    """For a task, the chance that a label needs in a hard EXIST run."""
    gated: bool = False
    """Whether, under `answers`, the verdict alone decides "no"."""
    snap: PositiveInt | None = None
    """Round the weights of a soft EXIST run to this many votes."""
    search: Literal["f1", "cross-entropy"] | None = None
    """Search the members' weights in each language for this measure of the `sexist` task."""
    calibrate_on: tuple[str, ...] = ()
    """The sets whose rate of sexism the scores should match; by default all."""
    reweight: Share = 0.5
    """Each class's score is divided by its training share to this power, which helps rare classes."""
    exit_miss: Share | tuple[Share, ...] = 0.002
    """The share of flagged posts, in each language, that an early exit may lose; or one share for each."""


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
    seed: NonNegativeInt = 0
    text: Normalizer = Normalizer()
    teacher: str | None = None
    members: dict[Name, Member] = Field(min_length=1)
    ensemble: Rule = "mean"
    """How the members' views become one answer."""
    tuning: Tuning

    @property
    def saved(self) -> dict[str, Member]:
        """The members that are part of the model."""
        return {name: member for name, member in self.members.items() if not member.helper}

    @property
    def labels(self) -> Taxonomy:
        """The tasks that the model answers."""
        whole = TAXONOMIES[self.taxonomy]
        names = {name.partition(":")[0] for member in self.saved.values() for name in _spoken(member)}
        return replace(whole, tasks=tuple(task for task in whole.tasks if task.name in names))

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.taxonomy not in TAXONOMIES:
            raise ValueError(f"taxonomy must be one of: {', '.join(TAXONOMIES)}")
        for member in self.members.values():
            _check_heads(member, TAXONOMIES[self.taxonomy])
            labels = [label for task in TAXONOMIES[self.taxonomy].tasks for label in task.labels]
            if unknown := {label for step in member.augment for label in step.only} - set(labels):
                raise ValueError(f"augment's `only` names {min(unknown)!r}; use {', '.join(labels)}")
            if self.teacher is None and any(data.teacher for data in member.data.values()):
                raise ValueError("a data set asks for a teacher, and the recipe names none")
            if member.encoder.exits and len(self.members) > 1:
                raise ValueError("encoder.exits need a single member")
            shares = self.tuning.exit_miss
            if (
                member.encoder.exits
                and isinstance(shares, tuple)
                and len(shares) != len(member.encoder.exits)
            ):
                raise ValueError("tuning.exit_miss must be one share, or a list as long as encoder.exits")
            if any(self.members[name].consults for name in member.consults if name in self.members):
                raise ValueError("a member that labels or selects posts cannot consult another")
        self._check_coverage()
        if unknown := set(self.tuning.calibrate_on) - set(self.tuning.data):
            raise ValueError(f"tuning.calibrate_on names {min(unknown)!r}, which is not in tuning.data")
        if unknown := set(self.tuning.answers) - set(TAXONOMIES[self.taxonomy].names[1:]):
            raise ValueError(f"tuning.answers names {min(unknown)!r}, which is not a task about kinds")
        has_views = any(m.view or (m.meme and m.meme.annotator) for m in self.saved.values())
        if self.ensemble != "mean" and not has_views:
            raise ValueError(f"the ensemble {self.ensemble!r} needs members with a `view`, or annotators")
        if self.tuning.search and has_views:
            raise ValueError("tuning.search cannot weigh members that have a `view`")
        if self.ensemble in ("softmax", "cuts") and len(self.labels.tasks) > 2:
            raise ValueError(f"the ensemble {self.ensemble!r} takes one task beside `sexist`")
        return self

    def _check_coverage(self) -> None:
        """Each language that the model reads needs an answer to every label."""
        tasks = self.labels.tasks
        needed = [SEXIST, *tasks, *(TAXONOMIES[self.taxonomy][t.parent] for t in tasks if t.parent)]
        for language in {each for member in self.saved.values() for each in member.languages} or {"en"}:
            heads = {name for m in self.saved.values() if language in m.languages for name in _spoken(m)}
            for task in needed:
                if task.name not in heads and not heads >= {f"{task.name}:{label}" for label in task.labels}:
                    raise ValueError(f"no member has a {task.name!r} head for {language!r} posts")


def _spoken(member: Member) -> list[str]:
    return [name for name, head in member.heads.items() if not head.silent]


def _check_heads(member: Member, taxonomy: Taxonomy) -> None:
    binary = {f"{task.name}:{label}" for task in taxonomy.tasks[1:] for label in task.labels}
    if unknown := set(member.heads) - set(taxonomy.names) - binary:
        raise ValueError(f"no task is named {min(unknown)!r}; use {', '.join(taxonomy.names)}")
    for name, head in member.heads.items():
        if head.sum_of:
            child = taxonomy[head.sum_of] if head.sum_of in member.heads else SEXIST
            if child == SEXIST or child.multiple or member.heads[child.name].sum_of:
                raise ValueError(f"heads.{name}.sum_of must name the head of a child task, with one answer")
            if name not in (SEXIST.name, child.parent):
                raise ValueError(f"heads.{name}.sum_of must name the head of a child task")
        if head.confusion and taxonomy[name].multiple:
            raise ValueError(f"heads.{name}.confusion needs a task with one answer")
