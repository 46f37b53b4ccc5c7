"""`sesgo score`."""

from pathlib import Path
from typing import Annotated

import typer

from sesgo.cli.options import Json


def score(
    gold: Annotated[Path, typer.Argument(help="A gold file, or the labelled data of EDOS or EXIST 2021.")],
    run: Annotated[Path, typer.Argument(help="A run in the organisers' format.")],
    language: Annotated[str | None, typer.Option(help="Score only EXIST's en or es items.")] = None,
    as_json: Json = False,
) -> None:
    """Score an EXIST or EDOS run with the official metrics."""
    import json

    from sesgo.analysis import scoring

    report = scoring.score(gold, run, language=language and language.lower())
    for warning in report["warnings"]:
        typer.echo(f"warning: {warning}", err=True)
    typer.echo(json.dumps(report) if as_json else scoring.describe(report))
