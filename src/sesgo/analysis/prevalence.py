"""How much of a scan is sexist, from a labelled sample of it."""

from dataclasses import asdict, dataclass
from typing import Any, Self

import numpy as np

from sesgo.analysis.census import Census
from sesgo.analysis.groups import Groups
from sesgo.analysis.intervals import Bounds, share_of_both, stratified_total
from sesgo.analysis.sheets import Labels
from sesgo.analysis.strata import FLAGGED, STRATA


@dataclass(frozen=True)
class Share:
    """A fraction and its 95% interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, bounds: Bounds, whole: float = 1) -> Self:
        return cls(*(float(np.clip(part / whole, 0, 1)) for part in bounds))


@dataclass(frozen=True)
class GroupRates:
    """The counts of one group of scored posts, and its prevalence if any of them has a label."""

    name: str
    posts: int
    flagged: int
    labelled: int
    positives: int
    prevalence: Share | None

    @property
    def flag_rate(self) -> float:
        return self.flagged / self.posts if self.posts else 0.0

    def to_dict(self) -> dict[str, Any]:
        counts = asdict(self) | {"flag_rate": self.flag_rate}
        return counts | _flat(self.prevalence, "prevalence", "")


@dataclass(frozen=True)
class Estimate:
    """What a labelled sheet says about a scan. Precision and recall are None where the labels cannot tell."""

    overall: GroupRates
    precision: Share | None
    recall: Share | None
    groups: dict[str, list[GroupRates]]
    strata: list[GroupRates]
    unscored: int
    drawn: int
    seeds: list[int]
    models: list[str]

    def to_dict(self) -> dict[str, Any]:
        overall = self.overall.to_dict()
        del overall["name"]
        return {
            **_flat(self.overall.prevalence, "prevalence", ""),
            **_flat(self.precision, "precision", "precision_"),
            **_flat(self.recall, "recall", "recall_"),
            **overall,
            "unscored": self.unscored,
            "drawn": self.drawn,
            "groups": {column: [t.to_dict() for t in rates] for column, rates in self.groups.items()},
            "strata": [stratum.to_dict() for stratum in self.strata],
        }


def _flat(share: Share | None, name: str, prefix: str) -> dict[str, float | None]:
    values = (share.value, share.low, share.high) if share else (None,) * 3
    return dict(zip((name, f"{prefix}low", f"{prefix}high"), values, strict=True))


def estimate(census: Census, labels: Labels, *, most_groups: int = 100) -> Estimate:
    """Prevalence among the scored posts and in each group, with the model's precision and recall."""
    everything = Groups(["all"], np.zeros(census.scored, dtype=np.int32))
    (sizes,), (labelled,), (positives,) = _cells(census, labels, everything)
    guesses = _guesses(positives, labelled)
    found, missed = (
        stratified_total(positives[side], labelled[side], sizes[side], guesses=guesses[side])
        for side in (FLAGGED, ~FLAGGED)
    )
    has_precision = labelled[FLAGGED].any()
    has_recall = positives.any() and all(labelled[s].any() or not sizes[s].any() for s in (FLAGGED, ~FLAGGED))
    names = ["not flagged, lower scores", "not flagged, higher scores", "flagged, lower scores"]
    strata = Groups([*names, "flagged, higher scores"], census.strata, ordered=True).largest(STRATA)
    return Estimate(
        count_groups(census, everything, labels)[0],
        Share.of(found, sizes[FLAGGED].sum()) if has_precision else None,
        Share.of(share_of_both(found, missed)) if has_recall else None,
        {
            name: count_groups(census, groups.largest(most_groups), labels)
            for name, groups in census.groups.items()
        },
        count_groups(census, strata, labels),
        census.unscored,
        labels.drawn,
        labels.seeds,
        census.models,
    )


def count_groups(census: Census, groups: Groups, labels: Labels | None = None) -> list[GroupRates]:
    """Count each group. Within a stratum, a group's labelled posts are a random sample of its posts."""
    sizes, labelled, positives = _cells(census, labels, groups)
    guesses = _guesses(positives.sum(axis=0), labelled.sum(axis=0)) if labels else 0.0
    return [
        GroupRates(
            name,
            int(size.sum()),
            int(size[FLAGGED].sum()),
            int(seen.sum()),
            int(yes.sum()),
            Share.of(stratified_total(yes, seen, size, guesses=guesses), size.sum()) if seen.any() else None,
        )
        for name, size, seen, yes in zip(groups.names, sizes, labelled, positives, strict=True)
    ]


def _cells(census: Census, labels: Labels | None, groups: Groups) -> list[np.ndarray]:
    """The posts, the labels and the positives, each as (groups, strata)."""
    cells = groups.codes.astype(np.int64) * STRATA + census.strata
    labelled = cells[labels.places] if labels else cells[:0]
    parts = (cells, labelled, labelled[labels.sexist] if labels else labelled)
    return [np.bincount(part, minlength=len(groups.names) * STRATA).reshape(-1, STRATA) for part in parts]


def _guesses(positives: np.ndarray, labelled: np.ndarray) -> np.ndarray:
    """Each stratum's rate, or that of its neighbours if it has no labels."""
    seen = np.flatnonzero(labelled)
    return np.interp(np.arange(STRATA), seen, positives[seen] / labelled[seen])
