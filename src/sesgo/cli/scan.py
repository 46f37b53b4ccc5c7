"""`sesgo scan`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from sesgo.cli.options import Model, Threshold
from sesgo.errors import InputError


def scan(
    inputs: Annotated[
        list[Path], typer.Argument(metavar="INPUT...", help="Files, folders, or - for standard input.")
    ],
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="A .jsonl, .csv, .xlsx or .parquet file, in place of standard output."
        ),
    ] = None,
    text_column: Annotated[
        str | None, typer.Option(help="The column that holds the post; a.b.c reaches into JSON.")
    ] = None,
    id_column: Annotated[str | None, typer.Option(help="The column that holds the post's id.")] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Add the phrases that carry each verdict.")
    ] = False,
    authors: Annotated[
        bool, typer.Option("--authors", help="Keep each post's author when reading a platform's export.")
    ] = False,
    model: Model = "small",
    threshold: Threshold = None,
) -> None:
    """Judge every post in files, folders or a stream.

    Reads CSV, TSV, JSON, JSON Lines, plain text, xlsx and Parquet, also gzip or zstd compressed, and exports
    of Reddit, X, Discord, Telegram, Mastodon and Bluesky, and the captions of images. With -o, a scan that
    was stopped resumes when the same command is run again.
    """
    from sesgo.scanning import Scan

    job = Scan(inputs, output, text_column=text_column, id_column=id_column, authors=authors, explain=explain)

    from sesgo.runtime import Detector

    try:
        job.run(Detector(model, threshold=threshold))
    except KeyboardInterrupt:
        advice = " Run the same command again to resume." if output else ""
        print(f"sesgo: Stopped after {job.summary.posts:,} posts.{advice}", file=sys.stderr)
        raise typer.Exit(130) from None
    if job.summary.posts or not job.summary.failures:
        print(job.summary.describe(), file=sys.stderr)
    if job.summary.failures:
        raise InputError("\n".join(job.summary.failures))
