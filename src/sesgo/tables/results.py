"""Predictions to result files and back.

A flat table has the record's plain fields, a column for each task's label, a `task.label` column for each
score, `evidence` and any `views` as JSON, and `model`. Every column after `model` is the user's.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any

from sesgo.errors import InputError
from sesgo.records import Evidence, Prediction, Status
from sesgo.tables.columns import MissingColumnError
from sesgo.tables.rows import format_of, read_rows
from sesgo.tables.values import as_text, unguard
from sesgo.tables.writers import output_format, write_rows
from sesgo.taxonomy import SEXIST, Taxonomy

_FIRST = ("id", "text", "status", "language", "sexist", "score")
_LAST = ("evidence", "model")
_VIEWS = "views"
_CLASH = "input_"
_TRUTH = {"true": True, "false": False, "verdadero": True, "falso": False, "": None}


def write_results(
    path: str | PathLike[str], records: Iterable[Mapping[str, Any]], taxonomy: Taxonomy
) -> None:
    """Write records from `Prediction.to_dict` in the format of the path's ending, as `write_rows` does."""
    if output_format(Path(path)) == "jsonl":
        write_rows(path, records)
    else:
        rows = _FlatRows(list(records) if isinstance(records, Iterator) else records, taxonomy)
        write_rows(path, rows, columns=rows.columns)


class _FlatRows:
    def __init__(self, records: Iterable[Mapping[str, Any]], taxonomy: Taxonomy) -> None:
        tasks = [task for task in taxonomy.tasks if task.name != SEXIST.name]
        scores = [f"{task.name}.{label}" for task in tasks for label in task.labels]
        judged = (record for record in records if record["score"] is not None)
        views = [_VIEWS] if _VIEWS in next(judged, {}) else []
        self.columns = (*_FIRST, *(_label_column(task.name) for task in tasks), *scores, *views, *_LAST)
        self._records = records

    def __iter__(self) -> Iterator[dict[str, Any]]:
        ours = frozenset(name.casefold() for name in self.columns)
        for record in self._records:
            row = {name: record[name] for name in (*_FIRST, "model")}
            row["evidence"] = record["evidence"] or None
            if _VIEWS in record:
                row[_VIEWS] = record[_VIEWS]
            for task, label in record["labels"].items():
                row[_label_column(task)] = label
            for task, scores in record["scores"].items():
                for label, score in scores.items():
                    row[f"{task}.{label}"] = score
            for name, value in record.get("fields", {}).items():
                row[_CLASH + name if _clashes(name, ours) else name] = value
            yield row


def _label_column(task: str) -> str:
    return f"{task}_label" if task in _FIRST + _LAST else task


@lru_cache(maxsize=4096)
def _clashes(name: str, ours: frozenset[str]) -> bool:
    """Whether a user's column needs the prefix. So does `input_score`, to tell it from `score`."""
    return name.casefold() in ours or (name.startswith(_CLASH) and _clashes(name.removeprefix(_CLASH), ours))


def read_results(path: str | PathLike[str]) -> Iterator[Prediction]:
    """The predictions in a file that `sesgo scan` wrote, in any of its formats."""
    is_csv = format_of(Path(path)) == "csv"
    table = None
    number = 0
    try:
        for number, row in enumerate(read_rows(path, expect=["sexist"]), 1):  # noqa: B007
            if isinstance(row.get("scores"), dict) and isinstance(row.get("labels"), dict):
                yield Prediction.from_dict(row)
                continue
            if is_csv:
                row = {unguard(name): unguard(cell) for name, cell in row.items()}
            table = table or _FlatTable(list(row))
            yield table.to_prediction(row)
    except (KeyError, TypeError, ValueError) as error:
        if isinstance(error, InputError) and not isinstance(error, MissingColumnError):
            raise
        what = f": record {number:,} is not a result" if number > 1 else " does not hold results"
        raise InputError(f"{path}{what} of Sesgo. Give a file that `sesgo scan` wrote.") from None


class _FlatTable:
    def __init__(self, header: list[str]) -> None:
        ours = header[: header.index("model") + 1]
        scores = [(name, *name.split(".", 1)) for name in ours if "." in name]
        self._tasks: dict[str, list[tuple[str, str]]] = {}
        for name, task, label in scores:
            self._tasks.setdefault(task, []).append((label, name))
        known = {*_FIRST, *_LAST, *map(_label_column, self._tasks), *(name for name, *_ in scores)}
        self._has_views = _VIEWS in ours
        known |= {_VIEWS} & set(ours)
        folded = frozenset(name.casefold() for name in known)
        self._fields = {
            name: name.removeprefix(_CLASH) if _clashes(name, folded) else name
            for name in header
            if name not in known
        }

    def to_prediction(self, row: Mapping[str, Any]) -> Prediction:
        labels: dict[str, str | list[str]] = {}
        scores = {}
        for task, columns in self._tasks.items():
            if label := as_text(row[_label_column(task)]):
                labels[task] = json.loads(label) if label.startswith(('["', "[]")) else label
            if row[columns[0][1]] not in (None, ""):
                scores[task] = {label: _number(row[name]) for label, name in columns}
        return Prediction(
            id=as_text(row["id"]),
            text=as_text(row["text"]),
            status=Status(row["status"]),
            model=as_text(row["model"]),
            language=row["language"] or None,
            sexist=_TRUTH[as_text(row["sexist"]).lower()],
            score=None if row["score"] in (None, "") else _number(row["score"]),
            labels=labels,
            scores=scores,
            evidence=tuple(Evidence(**span) for span in json.loads(row["evidence"]))
            if row["evidence"]
            else (),
            fields={name: row[column] for column, name in self._fields.items()},
            views=json.loads(row[_VIEWS]) if self._has_views and row[_VIEWS] else {},
        )


def _number(cell: Any) -> float:
    try:
        return float(cell)
    except ValueError:
        return float(cell.replace(",", "."))  # Saved again by a Spanish spreadsheet.


def is_results(path: Path) -> bool:
    """Whether a file holds the results of a scan, if only of a scan that found no posts."""
    try:
        if next(read_results(path), None) is None:
            if format_of(path) in ("json", "jsonl"):
                return False
            for name in _FIRST + _LAST:
                next(read_rows(path, expect=[name]), None)
    except InputError:
        return False
    return path.stat().st_size > 0
