"""`sesgo submit`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from sesgo.cli.evaluate import SetName
from sesgo.cli.options import ModelArgument, Threshold


def submit(
    model: ModelArgument,
    data: Annotated[Path, typer.Option(help="The file or folder of EDOS or EXIST, as published.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="Where to put the team's folder.")] = Path(),
    name: SetName = None,
    split: Annotated[str | None, typer.Option(help="By default the test split, if --data holds it.")] = None,
    year: Annotated[int | None, typer.Option(help="2024 or 2025; by default the data file's year.")] = None,
    team: Annotated[str, typer.Option(help="Letters, digits and hyphens.")] = "sesgo",
    run: Annotated[int, typer.Option(help="The run's number, 1 to 3.")] = 1,
    task: Annotated[str | None, typer.Option(help="Write only this task's runs, such as sexist.")] = None,
    kind: Annotated[
        Literal["hard", "soft"] | None, typer.Option(help="Write only runs of this kind.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace runs of the same number.")] = False,
    threshold: Threshold = None,
) -> None:
    """Write a model's runs for EDOS or EXIST, ready to hand in."""
    from sesgo.analysis import submission
    from sesgo.runtime import Detector

    written = submission.submit(
        Detector(model, threshold=threshold),
        data,
        output,
        name=name,
        split=split,
        year=year,
        team=team,
        run=run,
        task=task,
        kind=kind,
        overwrite=overwrite,
    )
    for warning in written.warnings:
        typer.echo(f"warning: {warning}", err=True)
    for path in written.runs + written.archives:
        typer.echo(path)
