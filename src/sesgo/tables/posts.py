"""Records as posts."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

from sesgo.errors import InputError
from sesgo.records import Post, Status
from sesgo.tables.columns import ID_COLUMNS, TEXT_COLUMNS, find_column, missing_column, reach
from sesgo.tables.rows import read_records
from sesgo.tables.source import Broken, Record, Tally
from sesgo.tables.values import as_text

_PATIENCE = 1000
"""How many records may lack a column before the file is taken not to have it."""

_ROUNDED = re.compile(r"\d([.,]\d+)?[eE]\+\d+")


def read_posts(
    path: str | PathLike[str],
    *,
    text_column: str | None = None,
    id_column: str | None = None,
    id_prefix: str = "",
    tally: Tally | None = None,
) -> Iterator[Post]:
    """One post for each record of a file, or of standard input for `-`.

    A bad record gives a post with a status. A cut file gives the posts before the cut, then an `InputError`.
    In a file without ids, a post's id is `id_prefix` and the record's number, from 1. Where others have
    ids, a record without one gets `#` before its number, so that it cannot be taken for another.
    """
    tally = tally or Tally()
    reader = _Reader(text_column, id_column)
    records = read_records(Path(path), reader.text_names, tally)
    first, failure = reader.look_ahead(records, path)
    has_ids = any(isinstance(record, Record) and reader.to_post(record).id for record in first)
    for number, record in enumerate(chain(first, records), 1):
        post = reader.to_post(record)
        if post.id is None:
            post = replace(post, id=f"{id_prefix}{'#' * has_ids}{number}")
        else:
            has_ids = True
            tally.rounded_ids += bool(_ROUNDED.fullmatch(post.id))
        yield post
    if failure:
        raise failure


class _Reader:
    """Takes the text and the id from each record."""

    def __init__(self, text_column: str | None, id_column: str | None) -> None:
        self.text_names = (text_column,) if text_column else TEXT_COLUMNS
        self._id_names = (id_column,) if id_column else ID_COLUMNS
        self._needs_id = bool(id_column)

    def look_ahead(
        self, records: Iterator[Record | Broken], path: object
    ) -> tuple[list[Record | Broken], InputError | None]:
        """The records up to the first good one, and any error met on the way. Without a good one, raise."""
        first: list[Record | Broken] = []
        lacking = self.text_names
        columns: dict[str, None] = {}
        try:
            for record in records:
                first.append(record)
                if isinstance(record, Record):
                    post = self.to_post(record)
                    if post.status is not Status.UNREADABLE:
                        if post.id is not None or not self._needs_id:
                            return first, None
                        lacking = self._id_names
                    columns |= dict.fromkeys(_paths(record.values))
                if len(first) == _PATIENCE:
                    break
        except InputError as failure:
            return first, failure
        if any(isinstance(record, Record) for record in first):
            raise missing_column("Standard input" if str(path) == "-" else path, lacking, columns)
        if first and not any(isinstance(record, Broken) and record.too_long for record in first):
            raise InputError(f"{path} has no record that can be read. Check its format and its quotes.")
        return first, None

    def to_post(self, record: Record | Broken) -> Post:
        """The post in a record. Its id is None if the record has none."""
        if isinstance(record, Broken):
            return Post(as_text(record.raw), status=Status.TOO_LONG if record.too_long else Status.UNREADABLE)
        fields = dict(record.values)
        has_id, id_ = _take(fields, record, self._id_names)
        has_text, text = _take(fields, record, self.text_names)
        status = Status.OK if has_text else Status.UNREADABLE
        return Post(text, id_.strip() if has_id else None, status, fields)


def _take(fields: dict[str, Any], record: Record, names: tuple[str, ...]) -> tuple[bool, str]:
    """Whether a record has one of `names`, and its value, which leaves `fields`."""
    if column := find_column(record.values, names):
        if isinstance(record.values[column], dict | list):
            return False, ""
        fields.pop(column, None)
        return True, as_text(record.values[column])
    if "." not in names[0]:
        return False, ""
    value = reach(record.values, names[0].removeprefix(record.path))
    return (False, "") if value is None or isinstance(value, dict | list) else (True, as_text(value))


def _paths(value: Any, depth: int = 0) -> Iterator[str]:
    """The dotted names under which a record holds values."""
    for key, item in value.items():
        inner = item[0] if isinstance(item, list) and item else item
        if isinstance(inner, dict) and inner and depth < 4:
            yield from (f"{key}.{path}" for path in _paths(inner, depth + 1))
        else:
            yield key
