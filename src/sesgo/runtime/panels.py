"""The annotators that a meme model answers for."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import get_args

from sesgo.errors import InputError
from sesgo.recipes.members import Trait
from sesgo.records import Panel

TRAITS: tuple[str, ...] = get_args(Trait)
_MOST = 100
_GENDERS = {"F": "female", "M": "male"}
_PHRASES = {
    "age": " aged {}",
    "ethnicity": ", of {} ethnicity",
    "study_level": ", with a {}",
    "country": ", and located in {}",
}


def describe(annotator: Mapping[str, str]) -> str:
    """The sentence that Jimenez-Martinez et al. (2024) give a text encoder."""
    details = (phrase.format(annotator[trait]) for trait, phrase in _PHRASES.items() if trait in annotator)
    return f"A {_GENDERS.get(annotator.get('gender', ''), 'person')}{''.join(details)}"


def read_panel(path: Path) -> list[dict[str, object]]:
    """A table with a row for each annotator, and a column for each trait."""
    from sesgo.tables import as_text, read_rows

    rows = islice(read_rows(path, expect=TRAITS), _MOST + 1)
    return [{key: as_text(cell) for key, cell in row.items()} for row in rows]


def checked_panel(annotators: Iterable[Mapping[str, object]], known: Sequence[tuple[str, str]]) -> Panel:
    """A user's panel, spelled as the model's training data was. `known` are the traits that it has seen."""
    panel = []
    for number, annotator in enumerate(annotators, 1):
        if number > _MOST:
            raise InputError(f"A panel holds at most {_MOST} annotators.")
        traits = {}
        for key, cell in annotator.items():
            trait, value = _fold(key).replace(" ", "_"), _fold("" if cell is None else cell)
            if trait not in TRAITS:
                raise InputError(f"A panel has no trait {key!r}. Use: {', '.join(TRAITS)}.")
            choices = {_fold(own): own for name, own in known if name == trait}
            if trait == "gender":
                choices |= {word: code for code, word in _GENDERS.items()}
            if value and choices and value not in choices:
                raise InputError(
                    f"The model has not seen annotator {number}'s {trait}. "
                    f"Use one of: {', '.join(dict.fromkeys(choices.values()))}."
                )
            if value and choices:
                traits[trait] = choices[value]
        panel.append(traits)
    if not panel:
        raise InputError("The panel is empty. Give at least one annotator.")
    return tuple(panel)


def _fold(cell: object) -> str:
    return str(cell).strip().casefold().replace("’", "'")
