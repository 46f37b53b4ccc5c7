"""`sesgo train` and `sesgo recipes`."""

from pathlib import Path
from typing import Annotated

import typer

from sesgo.errors import needs_extra


def train(
    recipe: Annotated[str, typer.Argument(help="A name from `sesgo recipes`, or a TOML file.")],
    data: Annotated[Path, typer.Option(help="The folder that holds the recipe's data sets.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to save the model in.")],
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting of the recipe.")
    ] = None,
    checkpoints: Annotated[Path | None, typer.Option(help="Keep checkpoints in this folder.")] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, help="For a trial: use this many posts of each set.")
    ] = None,
) -> None:
    """Train a recipe and save the model. Run the same command again to resume."""
    from sesgo import recipes

    loaded = recipes.load(recipe, settings or ())
    with needs_extra("train"):
        from sesgo.training import run

    if manifest := run.train(loaded, data, output, checkpoints=checkpoints, limit=limit):
        for name, scores in manifest.development.items():
            print(f"{name}: " + ", ".join(f"{task} {score:.3f}" for task, score in scores.items()))
        typer.echo(f"Those are macro-F1 scores on development data. The model is in {output}.", err=True)


def recipes() -> None:
    """List the recipes that come with Sesgo."""
    from sesgo.recipes import load, names

    for name in names():
        print(f"{name:<12} {load(name).description}")
