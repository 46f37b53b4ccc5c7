"""Dates as people and programs write them, in English and Spanish.

Only a whole column tells whether 03/04/2024 is in March, so a cell is read in every order that fits it and
the choice is made at the end. dateutil would decide cell by cell.
"""

import re
from collections.abc import Sequence
from datetime import date, datetime, timedelta
from functools import lru_cache

import numpy as np

from sesgo.errors import InputError
from sesgo.tables.columns import fold

ORDERS = ("dmy", "mdy", "ymd")

_NAMES = (
    *("january enero", "february febrero", "march marzo", "april abril", "may mayo", "june junio"),
    *("july julio", "august agosto", "september septiembre setiembre", "october octubre"),
    *("november noviembre", "december diciembre"),
)
_MONTHS = {
    name[:size]: month
    for month, names in enumerate(_NAMES, 1)
    for name in names.split()
    for size in (3, 4, 10)
}
_CLOCK = re.compile(
    r"(?<!\d)(\d\d?):\d\d(?::\d\d(?:[.,]\d+)?)?\s*(?:([ap])\.?\s?m\b\.?)?\s*(?:z\b|utc|gmt)?\s*(?:[+-]\d\d?:?(?:\d\d)?)?"
)
_NUMBER = re.compile(r"\d+(?:[.,]\d+)?(?:e\+?\d\d?)?")
_COMPACT = re.compile(r"((?:19|20)\d\d)([01]\d)([0-3]\d)(?:t?([0-2]\d)\d{4}z?)?")
_EPOCH, _EXCEL_EPOCH = datetime(1970, 1, 1), datetime(1899, 12, 30)


def split_stamp(cell: str) -> tuple[str, int]:
    """The date in a cell, still as text, and the hour. Both are as written: no time zone is applied."""
    text = cell.strip().lower() if len(cell) <= 80 else ""
    if clock := _CLOCK.search(text):
        hour = int(clock[1]) % 12 + 12 * (clock[2] == "p") if clock[2] else int(clock[1]) % 24
        return f"{text[: clock.start()]} {text[clock.end() :]}", hour
    if compact := _COMPACT.fullmatch(text):
        return "-".join(compact.groups()[:3]), int(compact[4] or 0) % 24
    if is_number(text) and (moment := _from_count(float(text.replace(",", ".")))):
        return moment.date().isoformat(), moment.hour
    return text, 0


def is_number(cell: str) -> bool:
    """Whether a cell is a bare number, which only its column's name can show to be a time."""
    return bool(_NUMBER.fullmatch(cell.strip().lower()))


def _from_count(count: float) -> datetime | None:
    """A spreadsheet's days, or seconds down to nanoseconds since 1970."""
    if 20_000 < count < 73_000:
        return _EXCEL_EPOCH + timedelta(days=count, seconds=0.5)
    seconds = (count / unit for unit in (1, 1e3, 1e6, 1e9))
    return next((_EPOCH + timedelta(seconds=s) for s in seconds if 1e8 < s < 4e9), None)


@lru_cache(maxsize=4096)
def readings(text: str) -> tuple[date | None, ...]:
    """The day that a date without a clock names, in each of `ORDERS`."""
    numbers = re.findall(r"\d+", text)
    # The last name, because "mar" is also Tuesday.
    months = [_MONTHS[word] for word in map(fold, re.findall(r"[^\W\d_]+", text)) if word in _MONTHS]
    match numbers, [len(number) == 4 for number in numbers], months:
        case [year], [True], [*_, month]:
            return (_day(year, month, 1),) * 3
        case [year, day], [True, False], [*_, month]:
            return (_day(year, month, day),) * 3
        case [day, year], _, [*_, month]:
            return (_day(year, month, day),) * 3
        case [year], [True], [] if text.strip() == year:
            return (_day(year, 1, 1),) * 3
        case ([year, part], [True, False], []) | ([part, year], [False, True], []) if len(text.strip()) <= 7:
            return (_day(year, part, 1),) * 3
        case [year, part, day], [True, False, False], _:
            return (_day(year, part, day),) * 3
        case [first, second, last], [False, False, _], _:
            return _day(last, second, first), _day(last, first, second), _day(first, second, last)
    return (None,) * 3


def _day(year: str, month: int | str, day: int | str) -> date | None:
    number = int(year)
    if len(year) == 2:
        number += 2000 if number < 69 else 1900
    try:
        return date(number, int(month), int(day)) if 1900 <= number < 2100 else None
    except ValueError, OverflowError:
        return None


def resolve(texts: Sequence[str], order: str | None, where: str) -> np.ndarray:
    """The days of a column's distinct dates, NaT where there is none. Without `order`, they must show it."""
    table = np.array([readings(text) for text in texts], dtype="datetime64[D]").reshape(-1, len(ORDERS))
    if order:
        return table[:, ORDERS.index(order)]
    unread = np.isnat(table)
    dated = ~unread.all(axis=1)
    fitting = [table[:, place] for place in range(len(ORDERS)) if not unread[dated, place].any()]
    # 13/03/24 also reads as a day of 2013. That is believed only where it brings the dates closer together.
    if len(fitting) > 1 and dated.any() and not unread[dated, -1].any():
        spans = [np.ptp(days[dated]) for days in fitting]
        fitting = fitting if spans[-1] < min(spans[:-1]) else fitting[:-1]
    if fitting and all(np.array_equal(days, fitting[0], equal_nan=True) for days in fitting):
        return fitting[0]
    problem = "can be read in more than one order" if fitting else "do not all follow one order"
    raise InputError(
        f"{where} has dates that {problem} of day, month and year, as 03/04/2024 may be in April or March. "
        "Add --date-order dmy, mdy or ymd."
    )
