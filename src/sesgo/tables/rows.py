"""Any supported file as records."""

import re
from collections.abc import Collection, Iterator
from os import PathLike
from pathlib import Path
from typing import Any

from sesgo.errors import InputError
from sesgo.tables.columns import ID_COLUMNS, TEXT_COLUMNS, find_column, find_header, looks_like_names
from sesgo.tables.delimited import read_delimited, split_heading
from sesgo.tables.documents import looks_like_json, read_json
from sesgo.tables.parquet import read_parquet
from sesgo.tables.source import OVERSIZED, Broken, Record, Source, Tally, open_source
from sesgo.tables.workbooks import read_workbook

_FORMATS = {
    **dict.fromkeys((".csv", ".tsv", ".tab"), "csv"),
    **dict.fromkeys((".jsonl", ".ndjson"), "jsonl"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xls", ".ods"), "workbook"),
    ".json": "json",
    ".parquet": "parquet",
    ".txt": "text",
}
_COMPRESSED = (".gz", ".zst", ".bz2", ".xz")
_ARCHIVED_TWEETS = re.compile(r"(tweets?|note-tweet)(-part\d+)?\.js")
_BINARY = re.compile("[\0-\x08\x0e-\x1a\ufffd]")


def format_of(path: Path) -> str | None:
    """The format that a file's name states, under any compression."""
    inner = Path(path.stem) if path.suffix.lower() in _COMPRESSED else path
    return _FORMATS.get(inner.suffix.lower())


def is_table_name(path: Path) -> bool:
    """Whether a file found in a folder should be read for posts."""
    if path.stem.lower() in ("readme", "license"):
        return False
    is_dump = path.suffix.lower() in _COMPRESSED and not Path(path.stem).suffix  # Reddit's RC_2024-01.zst
    return bool(format_of(path) or is_dump or _ARCHIVED_TWEETS.fullmatch(path.name))


def read_rows(path: str | PathLike[str], *, expect: Collection[str]) -> Iterator[dict[str, Any]]:
    """The rows of any supported table, by column name. The header is the row that names one of `expect`.

    Cells of a CSV file are strings; other formats keep their numbers and booleans, so see `as_text`. A JSON
    record has only its own keys. A record that cannot be parsed is an error.
    """
    for number, record in enumerate(read_records(Path(path), expect, Tally()), 1):
        if isinstance(record, Broken):
            raise InputError(f"{path}: record {number:,} {record.problem}. Mend it or remove it.")
        yield record.values


def read_records(path: Path, names: Collection[str], tally: Tally) -> Iterator[Record | Broken]:
    """Every record of a file, or of standard input for `-`. Without a known ending, the content decides."""
    kind = format_of(path)
    try:
        if kind == "workbook":
            yield from read_workbook(path, names, tally)
        elif kind == "parquet":
            yield from read_parquet(path, names, tally)
        else:
            with open_source(path, tally) as source:
                yield from _read_text(source, kind, names)
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check the path.") from None
    except IsADirectoryError:
        raise InputError(f"{path} is a folder. Name a file in it.") from None


def _read_text(source: Source, kind: str | None, names: Collection[str]) -> Iterator[Record | Broken]:
    head = source.peek(4096)
    if (
        head.startswith(("PK\x03\x04", "PAR1\x15", "%PDF-"))
        or len(_BINARY.findall(head)) > 8 + len(head) / 20
    ):
        raise InputError(
            f"{source.name} is not text. Sesgo reads CSV, JSON, JSON Lines and plain text, "
            "and files whose names end in .xlsx or .parquet. Unpack an archive first."
        )
    if kind in ("json", "jsonl") or (kind != "csv" and looks_like_json(head)):
        return read_json(source, names, lines=kind == "jsonl")
    if head.strip() and (kind == "csv" or tuple(names) != TEXT_COLUMNS or _has_header(source)):
        return read_delimited(source, names)
    lines = (line for line in source.lines() if line is None or line.strip())
    return (OVERSIZED if line is None else Record({"text": line.rstrip("\r\n")}) for line in lines)


def _has_header(source: Source) -> bool:
    """Whether text of no stated format is a table, rather than one post a line."""
    names = TEXT_COLUMNS + ID_COLUMNS
    rows = split_heading(source, names).rows
    position = find_header(rows, names)
    if position is None or not looks_like_names(rows[position]):
        return False
    header = rows[position]
    if len(header) == 1:
        return position == 0 and bool(find_column(header, TEXT_COLUMNS))
    below = [len(row) >= len(header) for row in rows[position + 1 :] if any(row)]
    if position == 0 and find_column(header, ID_COLUMNS):
        return True
    return 2 * sum(below) > len(below) and (position == 0 or len(below) > position / 2)
