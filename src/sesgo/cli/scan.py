"""`sesgo scan`."""

import re
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from sesgo.cli.options import Model, Threshold
from sesgo.errors import InputError

_ADDRESS = re.compile(r"auto|local|(ray://)?[^/\\]+:\d+")


class ScanCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Typer has no option whose value may be left out, as the address of `--ray` may."""
        followed = zip(args, [*args[1:], ""], strict=False)
        filled = ["--ray=local" if a == "--ray" and not _ADDRESS.fullmatch(b) else a for a, b in followed]
        return super().parse_args(ctx, filled)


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
    panel: Annotated[
        Path | None, typer.Option(help="For a meme model: a table of the annotators to answer for.")
    ] = None,
    ray: Annotated[
        str | None,
        typer.Option(metavar="[ADDRESS]", help="Run on the Ray cluster at HOST:PORT, or on a new local one."),
    ] = None,
) -> None:
    """Judge every post in files, folders or a stream.

    Reads CSV, TSV, JSON, JSON Lines, plain text, xlsx and Parquet, also gzip or zstd compressed, and exports
    of Reddit, X, Discord, Telegram, Mastodon and Bluesky, and the captions of images. With -o, a scan that
    was stopped resumes when the same command is run again.
    """
    from sesgo.scanning import Scan

    job = Scan(
        inputs,
        output,
        text_column=text_column,
        id_column=id_column,
        authors=authors,
        explain=explain,
        ray=ray,
    )

    from sesgo.runtime import Detector
    from sesgo.runtime.panels import read_panel

    try:
        job.run(Detector(model, threshold=threshold, panel=read_panel(panel) if panel else None))
    except KeyboardInterrupt:
        advice = " Run the same command again to resume." if output else ""
        print(f"sesgo: Stopped after {job.summary.posts:,} posts.{advice}", file=sys.stderr)
        raise typer.Exit(130) from None
    if job.summary.posts or not job.summary.failures:
        print(job.summary.describe(), file=sys.stderr)
    if job.summary.failures:
        raise InputError("\n".join(job.summary.failures))
