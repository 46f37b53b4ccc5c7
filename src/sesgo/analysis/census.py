"""The results of a scan, reduced in one pass to a few numbers a post."""

from array import array
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from itertools import chain, islice
from pathlib import Path

import numpy as np

from sesgo.analysis.groups import Groups, GroupsBuilder
from sesgo.analysis.strata import stratify
from sesgo.analysis.timeline import UNITS, Timeline, TimelineBuilder, find_time_column
from sesgo.errors import InputError
from sesgo.records import Prediction, Status
from sesgo.tables import as_text, find_column, read_results
from sesgo.tables.columns import missing_column, reach

LANGUAGE = "language"

_HEAD = 1000
"""How many results are searched for a time column."""


@dataclass(frozen=True)
class Columns:
    """Which of the input's columns to read."""

    by: Sequence[str] = ()
    """Columns to group by, besides the language. `month` and the other periods come from the time column."""
    time: str | None = None
    """The time column, if it should not be guessed."""
    date_order: str | None = None
    """dmy, mdy or ymd, for dates that do not show their order."""


@dataclass(frozen=True)
class Census:
    """Counts of all results, and arrays with one entry for each scored post.

    The entries are sorted by a hash of id and text. So a post's place is the same in any copy of the results,
    however it is sorted or saved, and says nothing of its score. Stored sheets rely on this order.
    """

    path: Path
    statuses: Counter[Status]
    models: list[str]
    fingerprint: str
    """Equal for two files only if they have the same scored posts, scores and verdicts."""
    records: np.ndarray
    """Each post's position in the file."""
    texts: np.ndarray
    """Each post's `text_hash`."""
    scores: np.ndarray
    flagged: np.ndarray
    groups: dict[str, Groups]
    timeline: Timeline | None

    @property
    def scored(self) -> int:
        return len(self.scores)

    @property
    def unscored(self) -> int:
        return self.statuses.total() - self.scored

    @cached_property
    def strata(self) -> np.ndarray:
        return stratify(self.scores, self.flagged)


def text_hash(text: str) -> int:
    """64 bits that stand for a text."""
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest(), "little")


def take_census(
    path: Path,
    columns: Columns | None = None,
    *,
    timeline: bool = False,
    visit: Callable[[Prediction], None] | None = None,
) -> Census:
    """Read results. Times are read for `timeline` or a period in `columns`. `visit` sees each scored post."""
    columns = columns or Columns()
    results = read_results(path)
    head = list(islice(results, _HEAD))
    reader = _ColumnReader(path, columns, head, timeline=timeline)
    statuses: Counter[Status] = Counter()
    models: dict[str, None] = {}
    records, texts, ids, scores, flagged = array("q"), array("Q"), array("Q"), array("d"), array("b")
    for position, result in enumerate(chain(head, results)):
        statuses[result.status] += 1
        models[result.model] = None
        if result.status is not Status.OK:
            continue
        if not isinstance(result.score, int | float) or not 0 <= result.score <= 1 or result.sexist is None:
            raise InputError(
                f"{path}: record {position + 1:,} has no verdict, or no score from 0 to 1. "
                "Give the results as `sesgo scan` wrote them."
            )
        records.append(position)
        texts.append(text_hash(result.text))
        ids.append(text_hash(result.id or ""))
        scores.append(result.score)
        flagged.append(bool(result.sexist))
        reader.add(result)
        if visit:
            visit(result)
    order = np.lexsort([np.asarray(key) for key in (flagged, scores, texts, np.bitwise_xor(ids, texts))])
    ordered = [np.asarray(column)[order] for column in (ids, texts, scores, flagged)]
    fingerprint = blake2b(digest_size=5)
    for column in (*ordered[:2], np.rint(ordered[2] * 1e6), ordered[3]):
        fingerprint.update(column.astype("<u8").tobytes())
    return Census(
        path,
        statuses,
        list(models),
        fingerprint.hexdigest(),
        np.asarray(records)[order],
        ordered[1],
        ordered[2],
        ordered[3].astype(bool),
        *reader.build(order),
    )


class _ColumnReader:
    """Collects the groups and the time of each scored post."""

    def __init__(self, path: Path, columns: Columns, head: list[Prediction], *, timeline: bool) -> None:
        self._path, self._columns = path, columns
        self._known = dict.fromkeys(name for result in head for name in result.fields)
        self._found: set[str] = set()
        self._languages = GroupsBuilder()
        asked = [name for name in columns.by if name.lower() != LANGUAGE]
        self._periods = [n.lower() for n in asked if n.lower() in UNITS and not find_column(self._known, [n])]
        self._builders = {name: GroupsBuilder() for name in asked if name.lower() not in self._periods}
        self._times = None
        wants_time = timeline or self._periods
        if wants_time and (column := columns.time or find_time_column([result.fields for result in head])):
            self._times = TimelineBuilder(column)

    def add(self, result: Prediction) -> None:
        self._languages.add(result.language or "")
        for name, builder in self._builders.items():
            builder.add(self._cell(result, name).strip())
        if self._times:
            self._times.add(self._cell(result, self._times.column))

    def _cell(self, result: Prediction, name: str) -> str:
        fields = result.fields
        column = name if name in fields else find_column(fields, (name, name.removeprefix("input_")))
        value = fields[column] if column else reach(fields, name)
        if column or value is not None:
            self._found.add(name)
        return as_text(value)

    def build(self, order: np.ndarray) -> tuple[dict[str, Groups], Timeline | None]:
        groups = {LANGUAGE: self._languages.build(order)}
        if not len(order):
            return groups, None
        for name in (*self._builders, *([self._times.column] if self._times else [])):
            if name not in self._found:
                raise missing_column(self._path, [name], [LANGUAGE, *self._known])
        groups |= {name: builder.build(order) for name, builder in self._builders.items()}
        timeline = self._times.build(order, self._columns.date_order, self._path) if self._times else None
        if timeline:
            groups |= {unit: timeline.periods(unit) for unit in self._periods}
        elif self._periods or (self._times and self._columns.time):
            where = f"The column {self._times.column!r} of {self._path}" if self._times else self._path
            raise InputError(f"{where} has no dates that can be read. Name their column with --time-column.")
        return groups, timeline
