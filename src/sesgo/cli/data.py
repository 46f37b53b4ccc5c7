"""`sesgo data`."""

from pathlib import Path
from typing import Annotated

import typer

app = typer.Typer(help="Fetch labelled data.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def get(
    name: Annotated[str, typer.Argument(help="The data set, such as edos.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="The folder; data/NAME by default.")
    ] = None,
    url: Annotated[str | None, typer.Option(help="The file's address on a mirror.")] = None,
) -> None:
    """Download an openly available data set from its authors, and verify its checksum."""
    from sesgo.benchmarks.downloads import download

    name = name.lower()
    typer.echo(download(name, output or Path("data", name), url=url))
