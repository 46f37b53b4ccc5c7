"""Flat rows to CSV, xlsx, Parquet or JSON Lines."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sesgo.errors import InputError
from sesgo.tables.parquet import load_arrow, write_parquet
from sesgo.tables.values import as_text, guard, json_line
from sesgo.tables.workbooks import split_cell, write_workbook

OUTPUT_ENDINGS = {
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".csv": "csv",
    ".xlsx": "xlsx",
    ".parquet": "parquet",
}
_NEGATIVE = re.compile(r"-\d+(\.\d+)?")


def output_format(path: Path) -> str:
    """The format that `path` asks for. Call it before long work: it raises if the file cannot be written."""
    kind = OUTPUT_ENDINGS.get(path.suffix.lower())
    if kind is None:
        raise InputError(
            f"Cannot tell a format from {path}. End its name in .jsonl, .csv, .xlsx or .parquet."
        )
    if not path.parent.is_dir():
        raise InputError(f"The folder {path.parent} does not exist. Create it, or write elsewhere.")
    if kind == "parquet":
        load_arrow()
    return kind


def write_rows(
    path: str | PathLike[str], rows: Iterable[Mapping[str, Any]], *, columns: Sequence[str] = ()
) -> None:
    """Write rows in the format of the path's ending. The file appears, or is replaced, only once it is whole.

    The header is `columns`, then every other key of any row. Text never becomes a formula. To learn the
    columns, `rows` is read twice: memory stays flat for an iterable that starts afresh, not for an iterator.
    """
    path = Path(path)
    kind = output_format(path)
    if kind != "jsonl" and isinstance(rows, Iterator):
        rows = list(rows)
    with TemporaryDirectory(prefix=".sesgo-", dir=path.parent) as folder:
        draft = Path(folder, "draft")
        if kind == "jsonl":
            with draft.open("wb") as file:
                file.writelines(map(json_line, rows))
        elif kind == "csv":
            _write_csv(
                draft, list(dict.fromkeys(columns) | {name: None for row in rows for name in row}), rows
            )
        elif kind == "xlsx":
            write_workbook(draft, _count_cells(columns, rows), rows)
        else:
            write_parquet(draft, _choose_types(columns, rows), rows)
        draft.replace(path)


def _write_csv(path: Path, header: list[str], rows: Iterable[Mapping[str, Any]]) -> None:
    # Without the byte-order mark, Excel misreads every accent.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(guard(as_text(name)) for name in header)
        writer.writerows([_csv_cell(name, row.get(name)) for name in header] for row in rows)


def _csv_cell(name: str, value: Any) -> object:
    if value is None or (type(value) in (int, float) and value == value):
        return value
    text = as_text(value)
    return text if name != "text" and _NEGATIVE.fullmatch(text) else guard(text)


def _count_cells(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> dict[str, int]:
    cells = dict.fromkeys(columns, 1)
    for row in rows:
        for name, value in row.items():
            needed = 1 if value is None or isinstance(value, float) else len(split_cell(as_text(value)))
            if needed > cells.get(name, 0):
                cells[name] = needed
    return cells


def _choose_types(columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> dict[str, type]:
    """For each column, the narrowest type that loses none of its values."""
    seen: dict[str, set[object]] = defaultdict(set, {name: set() for name in columns})
    for row in rows:
        for name, value in row.items():
            if type(value) is int and abs(value) > 2**53:
                seen[name].add("long" if abs(value) < 2**63 else str)
            else:
                seen[name].add(type(value))
    holds: dict[type, set[object]] = {bool: {bool}, int: {int, "long"}, float: {int, float}}
    found = {name: types - {type(None)} for name, types in seen.items()}
    return {
        name: next((k for k in holds if types and types <= holds[k]), str) for name, types in found.items()
    }
