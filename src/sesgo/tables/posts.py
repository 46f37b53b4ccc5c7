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
from sesgo.tables.columns import ID_COLUMNS, TEXT_COLUMNS, find_column, fold, missing_column, reach
from sesgo.tables.exports import extract, recognise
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
    authors: bool = False,
    id_prefix: str = "",
    tally: Tally | None = None,
) -> Iterator[Post]:
    """One post for each record of a file, or of standard input for `-`.

    A bad record gives a post with a status. A cut file gives the posts before the cut, then an `InputError`.
    In a file without ids, a post's id is `id_prefix` and the record's number, from 1. Where others have
    ids, a record without one gets `#` before its number, so that it cannot be taken for another.

    A platform's export is recognised. Its posts carry `time` and `channel`, and `author` if `authors` is
    set; its likes and notices are only counted, in `tally`.
    """
    tally = tally or Tally()
    reader = _Reader(text_column, id_column, tally, authors=authors)
    records = read_records(Path(path), reader.text_names, tally)
    first, failure = reader.look_ahead(records, path)
    has_ids = any(post and post.id for post in map(reader.to_post, first))
    for number, record in enumerate(chain(first, records), 1):
        post = reader.to_post(record)
        if post is None:
            tally.not_posts += 1
            continue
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

    def __init__(
        self, text_column: str | None, id_column: str | None, tally: Tally, *, authors: bool
    ) -> None:
        self.text_names = (text_column,) if text_column else TEXT_COLUMNS
        self._id_names = (id_column,) if id_column else ID_COLUMNS
        self._needs_id = bool(id_column)
        self._authors = authors
        self._tally = tally
        self._is_guessing = not text_column
        self._is_export = False

    def look_ahead(
        self, records: Iterator[Record | Broken], path: object
    ) -> tuple[list[Record | Broken], InputError | None]:
        """The records up to the first good one, and any error met on the way. Without a good one, raise."""
        first: list[Record | Broken] = []
        lacking: tuple[str, ...] = self.text_names
        columns: dict[str, None] = {}
        try:
            for record in records:
                first.append(record)
                if isinstance(record, Record):
                    post = self.to_post(record)
                    if post is None:
                        return first, None
                    if post.status is not Status.UNREADABLE or (self._is_export and self._is_guessing):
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

    def to_post(self, record: Record | Broken) -> Post | None:
        """The post in a record, if it is one. Its id is None if the record has none."""
        # An export's odd records name their authors as the others do, so their contents are not carried.
        if isinstance(record, Broken):
            status = Status.TOO_LONG if record.too_long else Status.UNREADABLE
            return Post("" if self._is_export else as_text(record.raw), status=status)
        if layout := recognise(record):
            self._is_export = True
            return self._with_named_columns(extract(record, layout, authors=self._authors), record)
        fields = dict(record.values)
        id_, text = _take(fields, record, self._id_names), _take(fields, record, self.text_names)
        if self._is_guessing and (column := find_column(record.values, TEXT_COLUMNS)) and text:
            if text.isdecimal() and fold(column).endswith("s"):  # "comments" often holds a count.
                fields, text = {**fields, column: record.values[column]}, None
            else:
                self._tally.text_columns.add(column)
        status = Status.UNREADABLE if text is None else Status.OK
        return Post(text or "", id_ and id_.strip(), status, {} if self._is_export else fields)

    def _with_named_columns(self, post: Post | None, record: Record) -> Post | None:
        """An export's post, with the id and the text from the columns that the user named, if any."""
        if post and self._needs_id:
            post = replace(post, id=_take({}, record, self._id_names))
        if post and not self._is_guessing:
            text = _take({}, record, self.text_names)
            missing = Status.DELETED if post.status is Status.DELETED else Status.UNREADABLE
            post = replace(post, text=text or "", status=missing if text is None else Status.OK)
        return post


def _take(fields: dict[str, Any], record: Record, names: tuple[str, ...]) -> str | None:
    """A record's value under one of `names`, which leaves `fields`. None if it has no such value."""
    if column := find_column(record.values, names):
        if isinstance(record.values[column], dict | list):
            return None
        fields.pop(column, None)
        return as_text(record.values[column])
    value = reach(record.values, names[0].removeprefix(record.path)) if "." in names[0] else None
    return None if value is None or isinstance(value, dict | list) else as_text(value)


def _paths(value: Any, depth: int = 0) -> Iterator[str]:
    """The dotted names under which a record holds values."""
    for key, item in value.items():
        inner = item[0] if isinstance(item, list) and item else item
        if isinstance(inner, dict) and inner and depth < 4:
            yield from (f"{key}.{path}" for path in _paths(inner, depth + 1))
        else:
            yield key
