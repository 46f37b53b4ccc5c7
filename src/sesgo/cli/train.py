"""`sesgo train` and `sesgo recipes`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sesgo.cli.options import Json
from sesgo.errors import InputError, needs_extra

if TYPE_CHECKING:
    from sesgo.training.adaptation import Outcome


def train(
    recipe: Annotated[str, typer.Argument(help="A name from `sesgo recipes`, or a TOML file.")],
    data: Annotated[Path, typer.Option(help="The folder of the recipe's data sets; for adapt, your file.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder to save the model in.")],
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting of the recipe.")
    ] = None,
    checkpoints: Annotated[Path | None, typer.Option(help="Keep checkpoints in this folder.")] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, help="For a trial: use this many posts of each set.")
    ] = None,
    precision: Annotated[
        float | None, typer.Option(help="For adapt: set the threshold to reach this.")
    ] = None,
    recall: Annotated[float | None, typer.Option(help="For adapt: set the threshold to reach this.")] = None,
    text_column: Annotated[str | None, typer.Option(help="For adapt: the column of posts.")] = None,
    label_column: Annotated[
        str | None, typer.Option(help="For adapt: the column that says yes or no.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Train a recipe and save the model. Run the same command again to resume."""
    import json
    from dataclasses import asdict

    from sesgo.recipes import load
    from sesgo.recipes.schema import Adaptation

    loaded = load(
        recipe,
        settings or (),
        precision=precision,
        recall=recall,
        text_column=text_column,
        label_column=label_column,
    )
    if isinstance(loaded, Adaptation):
        if limit or checkpoints:
            raise InputError("Adapting takes neither --limit nor --checkpoints.")
        with needs_extra("train"):
            from sesgo.training.adaptation import adapt

        outcome = adapt(loaded, data, output)
        print(json.dumps(asdict(outcome)) if as_json else _describe(outcome))
    else:
        with needs_extra("train"):
            from sesgo.training import run

        if not (manifest := run.train(loaded, data, output, checkpoints=checkpoints, limit=limit)):
            return
        lines = (
            f"Macro-F1 on development data, {name}: "
            + ", ".join(f"{task} {f1:.3f}" for task, f1 in scores.items())
            for name, scores in manifest.development.items()
        )
        print(json.dumps(manifest.development) if as_json else "\n".join(lines))
    typer.echo(f"The model is in {output}.", err=True)


def recipes() -> None:
    """List the recipes that come with Sesgo."""
    from sesgo.recipes import load, names

    width = max(map(len, names()))
    for name in names():
        print(f"{name:<{width}}  {load(name).description}")


def _describe(outcome: Outcome) -> str:
    lines = [
        f"Held-out macro-F1, {outcome.posts:,} posts: {outcome.before:.3f} before, {outcome.after:.3f} after",
        "" if outcome.helped else "Adapting did not help, so the original weights decide what is sexist.",
        f"Held-out macro-F1 on your categories: {outcome.categories:.3f}."
        if outcome.categories is not None
        else "",
        f"Threshold {outcome.threshold:.4g}: precision {outcome.precision:.3f}, recall {outcome.recall:.3f}.",
        f"Left out {outcome.left_out:,} posts that cannot be judged." if outcome.left_out else "",
    ]
    return "\n".join(filter(None, lines))
