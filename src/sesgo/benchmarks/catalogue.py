"""The data sets that a recipe can name."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from sesgo.benchmarks import edos, exist, exist2021, mt_geneval, open_sets, own_sets
from sesgo.errors import InputError
from sesgo.records import Example
from sesgo.taxonomy import EDOS, EXIST_2021, EXIST_MEMES, EXIST_TWEETS, Taxonomy


@dataclass(frozen=True)
class DataSet:
    read: Callable[[Path, str], Iterable[Example]]
    """Takes the user's data folder and a split."""
    splits: tuple[str, ...]
    credit: str
    terms: str
    taxonomy: Taxonomy = EDOS
    blind: bool = False
    """Whether the test split comes as a separate file without labels, which a user may not have."""

    @property
    def held_out(self) -> list[str]:
        """The splits that training must stay clear of."""
        return [split for split in self.splits if split != "train" and not (self.blind and split == "test")]


_GUEST = "Guest et al. (2021)"
_OFFENDES = "Plaza-del-Arco et al. (2021)"
_WRITTEN = "Model-written for Sesgo"
_EXIST_TERMS = "The EXIST organisers', on registration"

DATA_SETS = {
    "edos": DataSet(edos.read, ("train", "dev", "test"), "Kirk et al. (2023)", "CC0"),
    "guest": DataSet(open_sets.guest, ("train", "test"), _GUEST, "MIT"),
    "guest-passages": DataSet(open_sets.guest_passages, ("train",), _GUEST, "MIT"),
    "convabuse": DataSet(open_sets.convabuse, ("train",), "Cercas Curry et al. (2021)", "CC BY 4.0"),
    "toxigen": DataSet(open_sets.toxigen, ("train",), "Hartvigsen et al. (2022)", "MIT, CDLA-Permissive-2.0"),
    "goemotions": DataSet(open_sets.goemotions, ("train", "dev"), "Demszky et al. (2020)", "CC BY 4.0"),
    "offendes": DataSet(own_sets.offendes, ("train",), _OFFENDES, "Apache-2.0"),
    "offendes-labelled": DataSet(
        own_sets.offendes_labelled, ("train", "dev"), f"{_OFFENDES}; model-labelled by Sesgo", "Apache-2.0"
    ),
    "written": DataSet(own_sets.written, ("train", "dev"), _WRITTEN, "Apache-2.0"),
    "written-extra": DataSet(own_sets.written_extra, ("train", "dev"), _WRITTEN, "Apache-2.0"),
    "written-varied": DataSet(own_sets.written_varied, ("train", "dev"), _WRITTEN, "Apache-2.0"),
    "written-long": DataSet(own_sets.written_long, ("train", "dev"), _WRITTEN, "Apache-2.0"),
    # `holdout` is a slice of `train`, for choosing settings. The trainer leaves it out of training.
    "exist2021": DataSet(
        exist2021.read,
        ("train", "holdout", "test"),
        "Rodríguez-Sánchez et al. (2021)",
        _EXIST_TERMS,
        EXIST_2021,
    ),
    "exist-tweets": DataSet(
        exist.TWEETS.read,
        ("train", "holdout", "dev", "test"),
        "Plaza et al. (2023)",
        _EXIST_TERMS,
        EXIST_TWEETS,
        blind=True,
    ),
    "exist-memes": DataSet(
        exist.MEMES.read,
        ("train", "holdout", "test"),
        "Plaza et al. (2024)",
        _EXIST_TERMS,
        EXIST_MEMES,
        blind=True,
    ),
    "mt-geneval": DataSet(mt_geneval.read, ("test",), "Currey et al. (2022)", "CC BY-SA 3.0"),
}


def load(name: str, root: Path, split: str) -> list[Example]:
    """One split of a data set, from the folder that holds it at any depth."""
    if name not in DATA_SETS:
        raise InputError(f"There is no data set {name!r}. Choose one of: {', '.join(DATA_SETS)}.")
    if split not in DATA_SETS[name].splits:
        raise InputError(
            f"{name} has no {split!r} split. Choose one of: {', '.join(DATA_SETS[name].splits)}."
        )
    return list(DATA_SETS[name].read(root, split))
