"""`sesgo sample`."""

from pathlib import Path
from typing import Annotated

import typer

Results = Annotated[Path, typer.Argument(help="A file that `sesgo scan` wrote.")]


def sample(
    results: Results,
    output: Annotated[Path, typer.Option("--output", "-o", help="The sheet to write: .csv or .xlsx.")],
    size: Annotated[int, typer.Option("--size", "-n", help="How many posts to draw.")] = 400,
    seed: Annotated[int, typer.Option(help="The same seed draws the same sheet.")] = 0,
) -> None:
    """Draw a blind sheet of posts to label, for `sesgo estimate`.

    The sample is stratified by score and shuffled, and shows nothing of the model's opinion.
    """
    from sesgo.analysis.sheets import write_sheet

    census, rows = write_sheet(results, output, size, seed=seed)
    typer.echo(
        f"Wrote {rows:,} of {census.scored:,} scored posts to {output}. Write yes or no in its sexist "
        "column, keep the other columns, and give it to `sesgo estimate` with these results.",
        err=True,
    )
