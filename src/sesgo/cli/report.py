"""`sesgo report`."""

from pathlib import Path
from typing import Annotated

import typer

from sesgo.cli.estimate import Blank, By, DateOrder, TimeColumn
from sesgo.cli.options import Model
from sesgo.cli.sample import Results


def report(
    results: Results,
    output: Annotated[Path, typer.Option("--output", "-o", help="The .html file to write.")],
    by: By = None,
    sheet: Annotated[
        Path | None, typer.Option(help="A labelled sheet from `sesgo sample`, to show prevalence.")
    ] = None,
    no_text: Annotated[
        bool, typer.Option("--no-text", help="Leave out all posts and ids, for sharing.")
    ] = False,
    top: Annotated[int, typer.Option(help="How many flagged posts to show.")] = 25,
    time_column: TimeColumn = None,
    date_order: DateOrder = None,
    blank: Blank = None,
    model: Model = "small",
) -> None:
    """Write one self-contained page of charts and flagged posts.

    If the scan had no --explain, --model finds the evidence of the posts that are shown.
    """
    from sesgo.analysis.census import Columns
    from sesgo.analysis.report import write_report

    columns = Columns(by or (), time_column, date_order)
    census = write_report(
        results, output, columns, sheet=sheet, blank=blank, top=0 if no_text else top, model=model
    )
    note = (
        "" if census.timeline else " No dates were found for a time chart; --time-column names their column."
    )
    typer.echo(f"Wrote {output} from {census.statuses.total():,} results.{note}", err=True)
