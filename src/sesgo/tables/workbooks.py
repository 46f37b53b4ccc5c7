"""Reading and writing spreadsheets, past their limits on rows and cells."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from sesgo.errors import InputError
from sesgo.tables.columns import find_header, label_cells, missing_column, name_columns
from sesgo.tables.delimited import HEADER_ROWS, likely_header
from sesgo.tables.source import Record, Tally
from sesgo.tables.values import as_text, plain

SHEET_ROWS = 1_048_576
_SHEET_COLUMNS = 16_384
_CELL = 32_767  # UTF-16 units, of which an emoji takes two.
_CONTINUED = re.compile(r"(.*) \(continued \d+\)", re.DOTALL)


def read_workbook(path: Path, names: Collection[str], tally: Tally) -> Iterator[Record]:
    """The rows of every visible sheet whose header names one of `names`."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    found, largest = False, (0, list[str]())
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            visible = [s.name for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
            for done, name in enumerate(visible):
                sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
                if not sheet.height:
                    continue
                heading = [list(map(as_text, row)) for row in islice(sheet.iter_rows(), HEADER_ROWS)]
                position = find_header(heading, names)
                if position is None:
                    largest = max(largest, (sheet.height, likely_header(heading)))
                    continue
                found = True
                rows = _label(name_columns(heading[position]), islice(sheet.iter_rows(), position + 1, None))
                for number, row in enumerate(rows, 1):
                    tally.share_read = (done + number / sheet.height) / len(visible)
                    yield Record(row)
    except CalamineError as error:
        raise InputError(
            f"{path} is incomplete, locked by a password or not a spreadsheet. Save it again as xlsx or CSV."
        ) from error
    if not found:
        raise missing_column(path, names, largest[1])


def _label(columns: list[str], rows: Iterable[list[Any]]) -> Iterator[dict[str, Any]]:
    matches = filter(None, map(_CONTINUED.fullmatch, columns))
    continued = [(match[0], match[1]) for match in matches if match[1] in columns]
    for cells in rows:
        if any(not isinstance(cell, str) or cell.strip() for cell in cells):
            row = label_cells(columns, [_read_cell(cell) for cell in cells])
            for part, whole in continued:
                if rest := as_text(row.pop(part)):
                    row[whole] = as_text(row[whole]) + rest
            yield row


def _read_cell(cell: Any) -> Any:
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() and abs(cell) < 1e15 else cell
    return plain(cell)


def split_cell(text: str) -> list[str]:
    """Text in pieces that each fit a cell."""
    if len(text) > _CELL // 2 and len(text.encode("utf-16-le")) > 2 * _CELL:
        return [p for i in range(0, len(text), _CELL // 2) for p in split_cell(text[i : i + _CELL // 2])]
    # XlsxWriter takes <r>...</r> for its own rich-text markup, and would copy it unescaped.
    return [text[:-1], text[-1]] if text.startswith("<r>") and text.endswith("</r>") else [text]


def write_workbook(path: Path, columns: Mapping[str, int], rows: Iterable[Mapping[str, Any]]) -> None:
    """Write rows, going on in another sheet when one is full. `columns` gives the cells that each needs."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    header = [
        f"{name} (continued {n})" if n else name for name, cells in columns.items() for n in range(cells)
    ]
    if len(header) > _SHEET_COLUMNS:
        raise InputError(
            f"xlsx holds {_SHEET_COLUMNS:,} columns, not {len(header):,}. Write JSON Lines instead."
        )
    places = {name: place for place, name in enumerate(header)}
    workbook = Workbook(path, {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True})
    bold, wrapped = workbook.add_format({"bold": True}), workbook.add_format({"text_wrap": True})

    def add_sheet() -> Any:
        sheet = workbook.add_worksheet()
        sheet.freeze_panes(1, 0)
        if "text" in places:
            sheet.set_column(places["text"], places["text"], 80, wrapped)
        for place, name in enumerate(header):
            sheet.write_string(0, place, " ".join(split_cell(as_text(name))), bold)
        return sheet

    sheet, line = add_sheet(), 0
    for row in rows:
        line += 1
        if line == SHEET_ROWS:
            sheet, line = add_sheet(), 1
        for name, value in row.items():
            if isinstance(value, bool):
                sheet.write_boolean(line, places[name], value)
            elif isinstance(value, int | float) and abs(value) < 1e15:  # Excel keeps 15 digits.
                sheet.write_number(line, places[name], value)
            elif text := as_text(value):
                for place, piece in enumerate(split_cell(text), places[name]):
                    sheet.write_string(line, place, piece)
    try:
        workbook.close()
    except FileCreateError as error:
        raise error.args[0] from None  # The OSError, such as a full disk.
