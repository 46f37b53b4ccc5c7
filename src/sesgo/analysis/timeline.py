"""When posts were written: the column that says so, and periods to count them in."""

import re
from array import array
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sesgo.analysis.dates import is_number, readings, resolve, split_stamp
from sesgo.analysis.groups import BLANK, Groups, GroupsBuilder
from sesgo.tables import as_text
from sesgo.tables.columns import fold

UNITS = ("hour", "day", "week", "month", "year")

_USUAL = (
    *("time", "createdat", "createdutc", "timestamp", "datetime", "fechayhora", "fechahora", "date", "fecha"),
    *("publishedat", "fechadepublicacion", "marcatemporal", "created"),
)
_HINT = re.compile(
    "time|date|fecha|hora|creat|cread|publi|posted|^(sent|when|day|dia|month|mes|year|ano|ts)$"
)
_OF_SOMETHING_ELSE = re.compile(
    "user|usuari|author|autor|account|cuenta|birth|nacim|edit|updat|actualiz|modif|retriev|scrap|collect"
)
_LONGEST_DAYS = {"hour": 3, "day": 92, "week": 400, "month": 8 * 366}


def find_time_column(rows: Sequence[Mapping[str, Any]]) -> str | None:
    """The column of these first rows that holds dates and has the likeliest name."""

    def rank(column: str) -> tuple[int, bool]:
        name = fold(column)
        return _USUAL.index(name) if name in _USUAL else len(_USUAL), not _HINT.search(name)

    def holds_dates(column: str) -> bool:
        cells = [cell for row in rows if (cell := as_text(row.get(column)))]
        named = _HINT.search(fold(column))
        dates = [
            any(readings(split_stamp(cell)[0]))
            # A version such as 1.2.24 also reads as a date.
            and bool(named or (not is_number(cell) and re.search(r"\d{4}|[:/]", cell)))
            for cell in cells[:: len(cells) // 50 + 1]
        ]
        return 2 * sum(dates) > len(dates)

    columns = dict.fromkeys(name for row in rows for name in row)
    candidates = [
        name for name in columns if name != "source_file" and not _OF_SOMETHING_ELSE.search(fold(name))
    ]
    return next(filter(holds_dates, sorted(candidates, key=rank)), None)


@dataclass(frozen=True)
class Timeline:
    """The hour of each post, or NaT. At least one post has one."""

    column: str
    hours: np.ndarray

    @property
    def dated(self) -> np.ndarray:
        return ~np.isnat(self.hours)

    def fitting_unit(self) -> str:
        """The shortest period of which a chart can show all."""
        hours = self.hours[self.dated].astype(int)
        units = (unit for unit, days in _LONGEST_DAYS.items() if np.ptp(hours) < 24 * days)
        return next((unit for unit in units if unit != "hour" or (hours % 24).any()), "year")

    def periods(self, unit: str) -> Groups:
        """Every period from the first post to the last, then the undated. A week is named for its Monday."""
        step = 7 if unit == "week" else 1
        kind = {"hour": "h", "day": "D", "week": "D", "month": "M", "year": "Y"}[unit]
        starts = self.hours[self.dated].astype(f"datetime64[{kind}]").astype(int)
        starts -= (starts + 3) % step  # 1970 began on a Thursday.
        every = np.arange(starts.min(), starts.max() + 1, step)
        names = np.datetime_as_string(every.astype(f"datetime64[{kind}]")).tolist()
        if unit == "hour":
            names = [f"{name.replace('T', ' ')}:00" for name in names]
        codes = np.full(len(self.hours), len(names), dtype=np.int32)
        codes[self.dated] = (starts - starts.min()) // step
        return Groups([*names, BLANK], codes, ordered=True)


class TimelineBuilder:
    """Takes one cell a post."""

    def __init__(self, column: str) -> None:
        self.column = column
        self._dates = GroupsBuilder()
        self._hours = array("b")

    def add(self, cell: str) -> None:
        text, hour = split_stamp(cell)
        self._dates.add(text if any(readings(text)) else "")
        self._hours.append(hour)

    def build(self, order: np.ndarray, date_order: str | None, source: object) -> Timeline | None:
        """The timeline with the posts rearranged into `order`, or None if no cell held a date."""
        dates = self._dates.build(order)
        days = resolve(dates.names, date_order, f"The column {self.column!r} of {source}")
        hours = days[dates.codes] + np.asarray(self._hours)[order].astype("timedelta64[h]")
        return None if np.isnat(hours).all() else Timeline(self.column, hours)
