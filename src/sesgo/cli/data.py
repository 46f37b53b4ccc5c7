"""`sesgo data`."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(help="Fetch labelled data.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def get(
    name: Annotated[str, typer.Argument(help="The data set: edos or hurtlex.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The folder; data/NAME by default.")
    ] = None,
    url: Annotated[
        str | None, typer.Option(help="A mirror's address of the file, or of HurtLex's folder.")
    ] = None,
) -> None:
    """Download an openly available data set from its authors, and verify its checksum."""
    from sesgo.benchmarks.downloads import NOTICES, download

    name = name.lower()
    for path in download(name, output or Path("data", name), url=url):
        typer.echo(path)
    if name in NOTICES:
        typer.echo(NOTICES[name], err=True)
