"""A user's own labelled posts, in any table."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from sesgo.benchmarks.edos import OFFICIAL_LABELS
from sesgo.errors import InputError
from sesgo.records import Example
from sesgo.tables import ID_COLUMNS, TEXT_COLUMNS, as_text, find_column, read_rows, unguard
from sesgo.tables.columns import fold
from sesgo.taxonomy import EDOS, SEXIST, Task, Taxonomy

LABEL_COLUMNS = ("sexist", "sexista", "label", "etiqueta", "label_sexist", "is_sexist", "sexism", "sexismo")

_COLUMNS = {
    "id": ID_COLUMNS,
    "language": ("language", "lang", "idioma"),
    "source": ("source", "fuente", "platform", "plataforma"),
    "split": ("split",),
    "category": ("category", "categoría", "label_category"),
    "type": ("type", "tipo", "label_vector"),
}
_MOST_CATEGORIES = 40
_YES = ("yes", "y", "sí", "s", "1", "true", "t", "verdadero", "sexist", "sexista")
_NO = ("no", "n", "0", "false", "f", "falso", "not sexist", "non-sexist", "no sexista")
_ANSWERS = dict.fromkeys(map(fold, _YES), True) | dict.fromkeys(map(fold, _NO), False)
_LANGUAGES = {"english": "en", "ingles": "en", "spanish": "es", "espanol": "es", "castellano": "es"}


def read_answer(cell: object) -> bool | None:
    """Yes or no as people type it, in English or Spanish; None for a blank. Anything else is a ValueError."""
    text = as_text(cell).strip()
    if not text:
        return None
    # Folding drops punctuation, and would take -1 for 1 and "yes?" for yes.
    key = fold(text) if text[0].isalpha() and "?" not in text else re.sub(r"[.,]0+$", "", text)
    if key not in _ANSWERS:
        raise ValueError("neither yes nor no")
    return _ANSWERS[key]


def read_labelled(
    path: Path, taxonomy: Taxonomy, *, text_column: str | None = None, label_column: str | None = None
) -> dict[str, list[Example]]:
    """A file's examples, by the value of its `split` column or under "". A blank label is unlabelled.

    A column named after another task is read if it holds any of that task's labels.
    """
    columns, cells = _cells(path, taxonomy, text_column, label_column)
    spellings = {task: _spellings(task) for task in taxonomy.tasks[1:]}
    spellings = {
        task: known
        for task, known in spellings.items()
        if any(part in known for row in cells for part in _parts(row[task.name], task))
    }
    splits: dict[str, list[Example]] = {}
    for number, row in enumerate(cells, 1):
        hard = _labels(row, spellings, taxonomy, f"{path}, record {number:,}", columns)
        targets = {
            name: tuple(float(label in own) for label in taxonomy[name].labels) for name, own in hard.items()
        }
        language = row["language"].strip().lower()
        example = Example(
            row["id"] or str(number),
            unguard(row["text"]),
            _LANGUAGES.get(fold(language), language),
            row["source"].strip(),
            targets,
            hard,
        )
        splits.setdefault(row["split"].strip().lower(), []).append(example)
    return splits


def with_own_categories(
    path: Path, taxonomy: Taxonomy, *, text_column: str | None = None, label_column: str | None = None
) -> Taxonomy:
    """`taxonomy`, unless the file gives its sexist posts other categories: then those are the only kinds."""
    columns, cells = _cells(path, taxonomy, text_column, label_column)
    task = Task("category", ())
    found: dict[str, str] = {}
    for number, row in enumerate(cells, 1):
        if _labels(row, {}, taxonomy, f"{path}, record {number:,}", columns).get(SEXIST.name) == ("yes",):
            for spelling in _parts(row[task.name], task):
                found.setdefault(spelling, row[task.name].strip())
    known = _spellings(taxonomy[task.name]) if task.name in taxonomy.names else {}
    if found.keys() <= known.keys():
        return taxonomy
    if len(found) > _MOST_CATEGORIES:
        raise InputError(
            f"{path} has {len(found):,} different values in its {columns[task.name]!r} column, and at most "
            f"{_MOST_CATEGORIES} categories can be learned. Merge some, or rename the column."
        )
    return Taxonomy(taxonomy.meaning, (SEXIST, Task(task.name, tuple(sorted(found.values())))))


def _cells(
    path: Path, taxonomy: Taxonomy, text_column: str | None, label_column: str | None
) -> tuple[dict[str, str | None], list[dict[str, str]]]:
    """The file's name for each column that we read, and its rows under our names."""
    texts = (text_column,) if text_column else TEXT_COLUMNS
    rows = list(read_rows(path, expect=texts))
    if not rows:
        raise InputError(f"{path} has no posts.")
    header = dict.fromkeys(name for row in rows for name in row)
    wanted = {name: (name,) for name in taxonomy.names[1:]} | _COLUMNS
    columns = {name: find_column(header, names) for name, names in wanted.items()} | {
        "text": find_column(header, texts, source=path),
        SEXIST.name: find_column(header, (label_column,) if label_column else LABEL_COLUMNS, source=path),
    }
    return columns, [
        {name: as_text(row.get(column or "")) for name, column in columns.items()} for row in rows
    ]


def _spellings(task: Task) -> dict[str, str]:
    official = OFFICIAL_LABELS[task.name] if task in EDOS.tasks else task.labels
    return {
        fold(name): label
        for names in (task.labels, official)
        for name, label in zip(names, task.labels, strict=True)
    }


def _parts(cell: str, task: Task) -> Sequence[str]:
    parts = cell.replace(";", ",").replace("|", ",").split(",") if task.multiple else [cell]
    return [fold(part) for part in parts if part.strip().lower() not in ("", "-", "none")]


def _labels(
    row: Mapping[str, str],
    spellings: Mapping[Task, Mapping[str, str]],
    taxonomy: Taxonomy,
    where: str,
    columns: Mapping[str, str | None],
) -> dict[str, tuple[str, ...]]:
    try:
        sexist = read_answer(row[SEXIST.name])
    except ValueError:
        raise InputError(
            f"{where}: the {columns[SEXIST.name]!r} cell is neither yes nor no. "
            "Write yes, no, sí, 1, 0, true or false, or leave it empty."
        ) from None
    hard: dict[str, tuple[str, ...]] = {} if sexist is None else {SEXIST.name: (SEXIST.labels[sexist],)}
    for task, known in spellings.items() if sexist else ():
        parts = _parts(row[task.name], task)
        if not all(part in known for part in parts):
            raise InputError(
                f"{where}: the {columns[task.name]!r} cell has an unknown label. "
                f"Leave it empty, or use: {', '.join(task.labels)}."
            )
        if parts:
            hard[task.name] = tuple(dict.fromkeys(known[part] for part in parts))
    for task in reversed(taxonomy.tasks):
        if task.parent and task.name in hard:
            implied = (task.within[task.labels.index(hard[task.name][0])],)
            if hard.setdefault(task.parent, implied) != implied:
                raise InputError(
                    f"{where}: its {task.name} lies in the {task.parent} {implied[0]}, "
                    "not in the one given. Correct one of them."
                )
    return hard
