"""`sesgo estimate`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from sesgo.cli.options import Json
from sesgo.cli.sample import Results

By = Annotated[
    list[str] | None,
    typer.Option(help="A column to group by, or hour, day, week, month or year. May be repeated."),
]
TimeColumn = Annotated[str | None, typer.Option(help="The column that says when a post was written.")]
DateOrder = Annotated[
    Literal["dmy", "mdy", "ymd"] | None,
    typer.Option(help="How to read dates such as 03/04/2024, if they do not show it.", case_sensitive=False),
]
Blank = Annotated[
    Literal["skip", "no"] | None,
    typer.Option(
        help="What a blank answer means. By default it is skipped, unless only sexist rows seem marked."
    ),
]


def estimate(
    results: Results,
    sheet: Annotated[Path, typer.Argument(help="The sheet from `sesgo sample`, with its answers.")],
    by: By = None,
    blank: Blank = None,
    time_column: TimeColumn = None,
    date_order: DateOrder = None,
    as_json: Json = False,
) -> None:
    """Estimate how much of a scan is sexist, with a 95% interval, from a labelled sheet."""
    import json

    from sesgo.analysis import prevalence
    from sesgo.analysis.census import Columns, take_census
    from sesgo.analysis.prevalence_text import describe, methods
    from sesgo.analysis.sheets import read_sheet

    census = take_census(results, Columns(by or (), time_column, date_order))
    found = prevalence.estimate(census, read_sheet(sheet, census, blank=blank))
    typer.echo(json.dumps(found.to_dict() | {"methods": methods(found)}) if as_json else describe(found))
