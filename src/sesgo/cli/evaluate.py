"""`sesgo evaluate`."""

from pathlib import Path
from typing import Annotated

import typer

from sesgo.cli.options import Json, ModelArgument, Threshold

SetName = Annotated[str | None, typer.Option("--set", help="The data set to use, if --data holds several.")]


def evaluate(
    model: ModelArgument,
    data: Annotated[Path, typer.Option(help="A benchmark's file or folder, or your own labelled file.")],
    name: SetName = None,
    split: Annotated[
        str | None, typer.Option(help="By default the test split, or dev if test has no labels.")
    ] = None,
    against: Annotated[str | None, typer.Option(help="Another model, to compare on the same posts.")] = None,
    text_column: Annotated[
        str | None, typer.Option(help="The column of your file that holds the posts.")
    ] = None,
    label_column: Annotated[
        str | None, typer.Option(help="The column of your file that says yes or no.")
    ] = None,
    threshold: Threshold = None,
    as_json: Json = False,
) -> None:
    """Measure a model on labelled posts."""
    import json

    from sesgo.analysis import evaluation, evaluation_text
    from sesgo.benchmarks.selection import select
    from sesgo.runtime import Detector

    detector = Detector(model, threshold=threshold)
    selection = select(
        data, detector.taxonomy, name=name, split=split, text_column=text_column, label_column=label_column
    )
    report = evaluation.evaluate(detector, selection, against=Detector(against) if against else None)
    typer.echo(json.dumps(report) if as_json else evaluation_text.describe(report))
