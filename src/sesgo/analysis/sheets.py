"""Label sheets: written blind, and read back as people return them.

Two columns tie a sheet to its scan. `key` is a post's place in the census with two check digits. `sheet` is a
stamp such as `sesgo1-3fa9c2d10b-n400-seed0`: the format, the scan's fingerprint, the rows and the seed. Both
start with a letter, so that a spreadsheet leaves them alone. Format 1 fixes the order of the census, its
fingerprint and the cuts between strata.
"""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from sesgo.analysis.census import Census, take_census, text_hash
from sesgo.analysis.strata import allocate, draw
from sesgo.benchmarks.labelled import LABEL_COLUMNS, read_answer
from sesgo.errors import InputError
from sesgo.tables import (
    TEXT_COLUMNS,
    as_text,
    find_column,
    output_format,
    read_results,
    read_rows,
    unguard,
    write_rows,
)
from sesgo.tables.columns import MissingColumnError

FORMAT = 1
COLUMNS = ("key", "id", "text", "sexist", "sheet")

Blank = Literal["skip", "no"]
"""What an empty answer means."""

_NAMES = {"key": ("key", "clave"), "text": TEXT_COLUMNS, "sexist": LABEL_COLUMNS, "sheet": ("sheet", "hoja")}
_STAMP = re.compile(r"sesgo(\d{1,9})-(.*)")
_DRAW = re.compile(r"([0-9a-f]+)-n(\d{1,12})-seed(\d{1,40})")
_KEY = re.compile(r"k(\d{1,12})\d\d")
_TICK = "x"


@dataclass(frozen=True)
class Labels:
    """The answers on a sheet."""

    places: np.ndarray
    """The places in the census of the posts that have an answer."""
    sexist: np.ndarray
    drawn: int
    """The posts that were drawn, those left blank or removed included."""
    seeds: list[int]


class _Row(NamedTuple):
    key: str
    text: str
    sexist: str
    sheet: str


def write_sheet(results: Path, output: Path, size: int, *, seed: int = 0) -> tuple[Census, int]:
    """Draw `size` scored posts, or all if there are fewer. Gives the census and the number of rows."""
    if size < 1 or seed < 0:
        raise InputError("A sample needs at least one post, and a seed of 0 or more.")
    output_format(output)
    if output.exists() and output.stat().st_size and not _is_untouched(output):
        raise InputError(
            f"{output} exists and is not an unfilled sheet. Remove it, or write to another file."
        )
    census = take_census(results)
    if not census.scored:
        raise InputError(f"{results} has no scored posts to draw from.")
    places = draw(census.strata, allocate(census.strata, census.scores, size), np.random.default_rng(seed))
    stamp = f"sesgo{FORMAT}-{census.fingerprint}-n{len(places)}-seed{seed}"
    rows = {int(census.records[place]): {"key": _key(place), "sheet": stamp} for place in places}
    for position, result in enumerate(read_results(results)):
        if position in rows:
            rows[position] |= {"id": result.id or "", "text": result.text}
    if not all("text" in row for row in rows.values()):
        raise InputError(f"{results} is read twice, and did not stay the same. Give a file, not a pipe.")
    write_rows(output, rows.values(), columns=COLUMNS)
    return census, len(rows)


def _key(place: int) -> str:
    """The check digits, as in an IBAN, show a mistyped digit or two that changed places."""
    return f"k{place}{98 - place * 100 % 97:02}"


def _is_untouched(path: Path) -> bool:
    try:
        rows = list(read_rows(path, expect=["sheet"]))
    except InputError:
        return False
    return all(tuple(row) == COLUMNS and not as_text(row["sexist"]) for row in rows)


def read_sheet(path: Path, census: Census, *, blank: Blank | None = None) -> Labels:
    """The answers on a sheet, or on several pasted together. Raises for a sheet of another scan."""
    rows = _read_rows(path)
    draws = {stamp: _read_stamp(stamp, path, census) for stamp in {row.sheet for row in rows}}
    places = [_read_key(row, path, census) for row in rows]
    _check_alignment(rows, places, path, census)
    answers: dict[int, bool] = {}
    for place, row in zip(places, rows, strict=True):
        answer = _read_answer(row, path)
        if answer is not None and answers.setdefault(place, answer) != answer:
            raise InputError(f"{path} answers both yes and no for the key {row.key}. Keep one of its rows.")
    kept = Counter(stamp for stamp, _ in {(row.sheet, row.key) for row in rows})
    removed = sum(max(size - kept[stamp], 0) for stamp, (size, _) in draws.items())
    drawn = len(set(places)) + removed
    if not answers:
        raise InputError(f"{path} has no answers yet. Write yes or no in its sexist column.")
    if blank is None:
        _check_blanks(answers, drawn, {row.sexist == _TICK for row in rows if row.sexist}, path)
    elif blank == "no":
        if removed:
            raise InputError(f"{path} lacks {removed:,} of its rows. Put them back to count blanks as no.")
        answers = dict.fromkeys(places, False) | answers
    seeds = sorted({seed for _, seed in draws.values()})
    return Labels(np.array(list(answers)), np.array(list(answers.values())), drawn, seeds)


def _read_rows(path: Path) -> list[_Row]:
    rows = []
    try:
        records = list(read_rows(path, expect=_NAMES["key"]))
        header = dict.fromkeys(name for record in records for name in record)
        columns = [
            find_column(header, names, source=path if records and name != "text" else None)
            for name, names in _NAMES.items()
        ]
    except MissingColumnError as error:
        raise InputError(f"{error} Give a sheet from `sesgo sample`, with all its columns.") from None
    for number, record in enumerate(records, 1):
        key, text, sexist, sheet = (as_text(record.get(column or "")) for column in columns)
        row = _Row(key.strip().lower(), text, sexist.strip().lower(), sheet.strip().lower())
        if row.sheet and row.key:
            rows.append(row)
        elif (
            row.sheet or _KEY.fullmatch(row.key) or (row.text and row.sexist.isalpha())
        ):  # Not a total or a note.
            raise InputError(
                f"{path}: record {number:,} has an empty key or sheet cell. "
                "Restore it, or remove the row if it was not drawn by `sesgo sample`."
            )
    return rows


def _read_stamp(stamp: str, path: Path, census: Census) -> tuple[int, int]:
    """The size and the seed of the draw."""
    versioned = _STAMP.fullmatch(stamp)
    if versioned and int(versioned[1]) > FORMAT:
        raise InputError(
            f"{path} is a sheet of format {versioned[1]}, from a later Sesgo. Upgrade to read it."
        )
    parts = versioned and _DRAW.fullmatch(versioned[2])
    if not parts:
        raise InputError(
            f"{path} has a cell in its sheet column that `sesgo sample` did not write. Restore it."
        )
    if parts[1] != census.fingerprint:
        raise InputError(
            f"{path} was drawn from another scan than {census.path}: the posts, their ids, the model or the "
            "threshold differ. Give the results that it was drawn from."
        )
    return int(parts[2]), int(parts[3])


def _read_key(row: _Row, path: Path, census: Census) -> int:
    parts = _KEY.fullmatch(row.key)
    if not parts or _key(int(parts[1])) != row.key or int(parts[1]) >= census.scored:
        which = f"the key {row.key}" if parts else "a key"
        raise InputError(f"{path} has {which} that `sesgo sample` did not write. Restore that cell.")
    return int(parts[1])


def _check_alignment(rows: list[_Row], places: list[int], path: Path, census: Census) -> None:
    """A spreadsheet may damage a text, but only sorting part of the columns moves it to another key."""
    expected = census.texts[places].tolist()
    drawn = set(expected)
    for row, own in zip(rows, expected, strict=True):
        found = {text_hash(row.text), text_hash(unguard(row.text))}
        if own not in found and found & drawn:
            raise InputError(
                f"{path}: the key {row.key} stands beside the text of another row, as when only some columns "
                "are sorted. Undo that, and sort whole rows."
            )


def _read_answer(row: _Row, path: Path) -> bool | None:
    try:
        return row.sexist == _TICK or read_answer(row.sexist)
    except ValueError:
        raise InputError(
            f"{path}: the answer for the key {row.key} is neither yes nor no. "
            "Write yes, no, sí, 1, 0 or x, or leave it empty."
        ) from None


def _check_blanks(answers: dict[int, bool], drawn: int, ticks: set[bool], path: Path) -> None:
    """Many people mark only the sexist rows. Skipping the rest would give a prevalence near 100%."""
    yes = sum(answers.values())
    no, unanswered = len(answers) - yes, drawn - len(answers)
    if not no and ticks == {True, False}:
        raise InputError(
            f"{path} has both x and yes, but never no, so x may mean no. Write yes or no for it."
        )
    if unanswered and (not no or (yes > no and unanswered > len(answers))):
        raise InputError(
            f"{path} has {yes:,} yes, {no:,} no and {unanswered:,} rows blank or removed. "
            "Add --blank no if a blank means not sexist, or --blank skip if those rows were not read."
        )
