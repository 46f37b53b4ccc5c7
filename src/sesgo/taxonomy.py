"""Labels and their hierarchies."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Task:
    """One question about a post. Every task but `SEXIST` assumes that the post is sexist."""

    name: str
    labels: tuple[str, ...]
    multiple: bool = False
    """Whether several labels can hold at once."""
    parent: str | None = None
    """The task whose labels contain this task's labels."""
    within: tuple[str, ...] = ()
    """For each label, the label of `parent` that contains it."""


SEXIST = Task("sexist", ("no", "yes"))


@dataclass(frozen=True)
class Taxonomy:
    """A meaning of "sexist", and the tasks that go with it. Parents come before their children."""

    meaning: str
    tasks: tuple[Task, ...]

    def __getitem__(self, name: str) -> Task:
        """A task by name. `task:label` is the question whether that one label holds."""
        whole, _, label = name.partition(":")
        task = {task.name: task for task in self.tasks}[whole]
        return Task(name, (label,), multiple=True) if label else task

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(task.name for task in self.tasks)


_EDOS_TYPES = {
    "threat-of-harm": "threats",
    "incitement": "threats",
    "descriptive-attack": "derogation",
    "aggressive-attack": "derogation",
    "dehumanisation": "derogation",
    "casual-slur": "animosity",
    "stereotype": "animosity",
    "backhanded-compliment": "animosity",
    "condescension": "animosity",
    "mistreatment": "prejudiced-discussion",
    "systemic-discrimination": "prejudiced-discussion",
}

EDOS = Taxonomy(
    "The post itself demeans or threatens women, trans women included, because of their gender. "
    "Reporting or condemning sexism is not sexist.",
    (
        SEXIST,
        Task("category", tuple(dict.fromkeys(_EDOS_TYPES.values()))),
        Task("type", tuple(_EDOS_TYPES), parent="category", within=tuple(_EDOS_TYPES.values())),
    ),
)

_EXIST_MEANING = "The post is sexist itself, describes a sexist situation or criticises sexist behaviour."
_EXIST_CATEGORIES = (
    "ideological-inequality",
    "stereotyping-dominance",
    "objectification",
    "sexual-violence",
    "misogyny-non-sexual-violence",
)
_EXIST_CATEGORY = Task("category", _EXIST_CATEGORIES, multiple=True)

EXIST_2021 = Taxonomy(_EXIST_MEANING, (SEXIST, Task("category", _EXIST_CATEGORIES)))
EXIST_TWEETS = Taxonomy(
    _EXIST_MEANING, (SEXIST, Task("intention", ("direct", "reported", "judgemental")), _EXIST_CATEGORY)
)
EXIST_MEMES = Taxonomy(
    _EXIST_MEANING, (SEXIST, Task("intention", ("direct", "judgemental")), _EXIST_CATEGORY)
)

TAXONOMIES = {"edos": EDOS, "exist2021": EXIST_2021, "exist-tweets": EXIST_TWEETS, "exist-memes": EXIST_MEMES}
