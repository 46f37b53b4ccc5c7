"""CSV and its relatives, as people save them."""

import csv
import re
from collections import deque
from collections.abc import Collection, Iterator
from itertools import islice
from typing import NamedTuple

from sesgo.tables.columns import find_column, find_header, label_cells, missing_column, name_columns
from sesgo.tables.source import MAX_RECORD, OVERSIZED, Broken, Record, Source, incomplete

HEADER_ROWS = 100
"""How far down a header may be."""

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\uffff"
# A line, which goes on while a short quoted cell does: a column's name may hold a line break.
_HEADING_LINE = re.compile(
    r'(?=[\s\S])(?:(?<![^,;\t|\r\n])"[^"]{0,200}"(?![^,;\t|\r\n])|[^\r\n])*+(?:\r\n?|\n)?'
)


class Heading(NamedTuple):
    """The first lines of a file, each split in the way that suits it best."""

    lines: list[str]
    separators: list[str]
    rows: list[list[str]]


def split_heading(source: Source, names: Collection[str]) -> Heading:
    """Split each of the first lines at the separator that reveals one of `names`, or else the most cells."""
    lines = [match[0] for match in islice(_HEADING_LINE.finditer(source.peek(100_000)), HEADER_ROWS)]
    heading = Heading(lines, [], [])
    for line in lines:
        flat = [re.sub("[\r\n]+", " ", line.rstrip("\r\n"))]
        splits = {s: next(csv.reader(flat, delimiter=s, skipinitialspace=True)) for s in _SEPARATORS}
        best = max(splits, key=lambda s: (bool(find_column(splits[s], names)), len(splits[s])))
        heading.separators.append(best)
        heading.rows.append(splits[best])
    return heading


def read_delimited(source: Source, names: Collection[str]) -> Iterator[Record | Broken]:
    """The rows below the one that names one of `names`."""
    lines, separators, rows = split_heading(source, names)
    position = find_header(rows, names)
    if position is None:
        source.finish()
        raise missing_column(source.name, names, likely_header(rows))
    header, line = rows[position], lines[position].rstrip("\r\n")
    source.skip(sum(map(len, lines[: position + 1])))
    # The commas of a one-column file belong to its posts.
    separator = separators[position] if len(header) > 1 else _NO_SEPARATOR
    body = source.lines()
    if line.endswith(" ") and f" {separator}" not in line:
        body = (text and re.sub(r" (?=[\r\n]*\Z)", "", text) for text in body)
    columns = name_columns(header)
    spaced = line.count(f"{separator} ") == len(header) - 1 > 0
    for cells in _Rows(body, source.name, separator, len(header), spaced=spaced):
        if isinstance(cells, Broken):
            yield cells
        elif cells != header or len(header) == 1:  # Files that were joined repeat their header.
            yield Record(label_cells(columns, cells))


def likely_header(rows: list[list[str]]) -> list[str]:
    """The first row that is as wide as most rows are, to be listed when no row has the wanted name."""
    filled = [row for row in rows if any(row)]
    widths = [len(row) for row in filled]
    return max(filled, key=lambda row: (widths.count(len(row)), len(row), all(row)), default=[])


class _Rows:
    """Splits lines into rows. A stray quote spoils only its own line: those it swallowed are read again."""

    def __init__(
        self, lines: Iterator[str | None], name: str, separator: str, width: int, *, spaced: bool
    ) -> None:
        self._lines, self._name, self._separator, self._width = lines, name, separator, width
        self._spaced = spaced
        self._again: deque[str | None] = deque()
        self._taken: list[str] = []
        self._ended = False
        csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD))

    def __iter__(self) -> Iterator[list[str] | Broken]:
        all_full = None
        while (cells := self._next_row()) is not None:
            if isinstance(cells, Broken):
                yield cells
            elif any(map(str.strip, cells[self._width :])):
                yield Broken("has more cells than the header", "".join(self._taken).rstrip("\r\n"))
            elif any(map(str.strip, cells)) or (self._width == 1 and self._taken[0].startswith('"')):
                full = len(cells) >= self._width
                if all_full and not full and self._is_unfinished():
                    raise incomplete(self._name)
                all_full = full and all_full is not False
                yield cells

    def _next_row(self) -> list[str] | Broken | None:
        self._taken = []
        reader = csv.reader(
            self._feed(), delimiter=self._separator, skipinitialspace=self._spaced, strict=True
        )
        try:
            cells = next(reader, None)
        except csv.Error:
            return self._first_line_alone()
        if cells is None:
            return None if self._ended else OVERSIZED
        # Many programs write tabs without quoting, so two stray quotes can enclose whole rows.
        if len(self._taken) > 1 and self._separator == "\t" and all(map(self._is_whole_row, self._taken)):
            return self._first_line_alone()
        return cells

    def _feed(self) -> Iterator[str]:
        """The lines of one row, stopping short where the row would be too large."""
        size, self._ended = 0, False
        while size <= MAX_RECORD:
            line = self._again.popleft() if self._again else next(self._lines, "")
            if not line:
                self._ended = line == ""
                if line is None and self._taken:
                    self._again.appendleft(None)
                return
            self._taken.append(line)
            size += len(line)
            yield line

    def _first_line_alone(self) -> list[str] | Broken:
        first, *rest = self._taken
        if self._ended and self._is_unfinished() and not (rest and self._is_whole_row(rest[-1])):
            raise incomplete(self._name)
        self._again.extendleft(reversed(rest))
        self._taken = [first]
        line = first.rstrip("\r\n")
        return line.split(self._separator) if self._is_whole_row(line) else Broken("has a stray quote", line)

    def _is_whole_row(self, line: str) -> bool:
        return line.count(self._separator) + 1 == self._width

    def _is_unfinished(self) -> bool:
        return not self._taken[-1].endswith(("\n", "\r"))
