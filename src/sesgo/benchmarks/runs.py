"""Read runs and golds in the organisers' formats."""

import csv
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from sesgo.benchmarks import edos, exist2021
from sesgo.benchmarks.files import rows
from sesgo.errors import InputError
from sesgo.taxonomy import SEXIST

Format = Literal["EXIST", "EXIST 2021", "EDOS"]
Value = str | list[str] | dict[str, float]

_FIELDS = {"test_case", "id", "value"}
_LARGEST_WEIGHT = 1e100
_EDOS_COLUMNS = {"sexist": "label_sexist", "category": "label_category", "type": "label_vector"}


@dataclass
class Run:
    """A run or a gold: one value an id, with labels as the organisers write them."""

    path: Path
    format: Format
    test_case: str = ""
    values: dict[str, Any] = field(default_factory=dict)
    repeated: list[str] = field(default_factory=list)
    """Ids that came again. The first value is kept."""

    def add(self, pairs: Iterable[tuple[str, Value]]) -> Run:
        for id, value in pairs:
            if id in self.values:
                self.repeated.append(id)
            else:
                self.values[id] = value
        if not self.values:
            raise InputError(f"{self.path} has no items to score.")
        return self

    @property
    def labels(self) -> set[str]:
        values = self.values.values()
        return {
            label for value in values if value for label in ([value] if isinstance(value, str) else value)
        }


def read_run(path: Path, *, answered_by: Run | None = None) -> Run:
    """A run or gold, whose content shows its format.

    A labelled EDOS or EXIST 2021 data file is a gold too, for the task and split of the run `answered_by`.
    """
    if not path.is_file():
        raise InputError(f"{path} is not a file. Name one run or gold file.")
    content = path.read_bytes()
    head = content[:200].decode(json.detect_encoding(content), errors="ignore").lstrip()
    try:
        if head.startswith(("[", "{")):
            return _read_json(path, content)
        if head.startswith("test_case") and answered_by:
            return Run(path, "EXIST 2021").add(_exist2021_data(path, answered_by))
        if head.lstrip('"').startswith("EXIST2021"):
            return Run(path, "EXIST 2021").add(_exist2021_run(path, content))
    except UnicodeError, csv.Error:
        raise InputError(f"{path} is damaged or is not UTF-8. Write it again as UTF-8.") from None
    return Run(path, "EDOS").add(_edos(path, answered_by))


def _read_json(path: Path, content: bytes) -> Run:
    try:
        records = json.loads(content)
    except json.JSONDecodeError as error:
        raise InputError(f"{path} is not valid JSON at line {error.lineno}: {error.msg}.") from None
    except ValueError, RecursionError:
        records = None
    if not isinstance(records, list):
        raise InputError(
            f"{path} is not a run or gold: a JSON array of objects with test_case, id and value."
        )
    for number, record in enumerate(records, 1):
        if problem := _problem(record):
            raise InputError(f"{path}: record {number:,} {problem}.")
    cases = {record["test_case"] for record in records}
    if len(cases) > 1:
        raise InputError(f"{path} has more than one test_case. Score each in a file of its own.")
    if len({type(record["value"]) for record in records if record["value"]}) > 1:
        raise InputError(f"{path} mixes kinds of value. Use only labels, only lists or only weights.")
    return Run(path, "EXIST", "".join(cases)).add((record["id"], record["value"]) for record in records)


def _problem(record: Any) -> str | None:
    if not isinstance(record, dict) or record.keys() != _FIELDS:
        return "must have exactly the fields test_case, id and value"
    if not (isinstance(record["id"], str) and isinstance(record["test_case"], str)):
        return "must have its id and test_case in quotes, as strings"
    value = record["value"]
    if isinstance(value, dict):
        if not all(
            type(weight) in (float, int) and abs(weight) < _LARGEST_WEIGHT for weight in value.values()
        ):
            return "has a weight that is not a finite number"
    elif not (isinstance(value, str) or (isinstance(value, list) and all(type(v) is str for v in value))):
        return "must have a label, a list of labels or an object of weights as its value"
    return None


def _exist2021_run(path: Path, content: bytes) -> Iterator[tuple[str, str]]:
    lines = content.decode(json.detect_encoding(content)).splitlines()
    for number, row in enumerate(csv.reader(lines, delimiter="\t"), 1):
        if cells := [cell.strip() for cell in row if cell.strip()]:
            if len(cells) != 3:
                raise InputError(
                    f"{path}: line {number:,} must be EXIST2021, an id and a label, between tabs."
                )
            yield cells[1], cells[2]


def _exist2021_data(path: Path, run: Run) -> Iterator[tuple[str, str]]:
    kinds = run.labels & set(exist2021.OFFICIAL_LABELS["category"][1:])
    column = "task2" if kinds or run.path.name.startswith("task2") else "task1"
    return ((row["id"], row[column]) for row in rows(path, ["id", column]))


def _edos(path: Path, run: Run | None) -> Iterator[tuple[str, str]]:
    # Slow to import, next to scoring a JSON run.
    from sesgo.tables import as_text, find_column, read_rows
    from sesgo.tables.columns import MissingColumnError

    try:
        table = list(read_rows(path, expect=["rewire_id"]))
    except MissingColumnError:
        raise InputError(
            f"{path} is in none of the organisers' formats: a JSON array (EXIST 2024 and 2025), lines that "
            "start with EXIST2021 from the first on, or a table with a rewire_id column (EDOS)."
        ) from None
    if not table:
        return
    id = find_column(table[0], ["rewire_id"], source=path) or ""
    names = ["label", "label_pred"] if run else ["label_pred", "label"]
    if run and {"split", *_EDOS_COLUMNS.values()} <= table[0].keys():
        task = max(_EDOS_COLUMNS, key=lambda name: len(run.labels & set(edos.OFFICIAL_LABELS[name])))
        names = [_EDOS_COLUMNS[task]]
        splits = {row["split"] for row in table if row[id] in run.values} or {"test"}
        table = [r for r in table if r["split"] in splits and (task == SEXIST.name or r[names[0]] != "none")]
    for row in table:
        yield as_text(row.get(id)).strip(), as_text(row[find_column(row, names, source=path) or ""]).strip()
