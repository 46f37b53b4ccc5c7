"""`sesgo check`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sesgo.cli.options import Json, Model, Threshold
from sesgo.errors import InputError

if TYPE_CHECKING:
    from sesgo.records import Prediction

# A post must not be able to move the cursor or recolour the terminal.
_CONTROLS = dict.fromkeys([*range(0x20), *range(0x7F, 0xA0)], " ") | dict.fromkeys(range(0xD800, 0xE000), "?")


def check(
    texts: Annotated[
        list[str] | None, typer.Argument(metavar="[TEXT...]", help="One post in each argument.")
    ] = None,
    images: Annotated[
        list[Path] | None, typer.Option("--image", metavar="FILE", help="A meme, judged by its caption.")
    ] = None,
    model: Model = "small",
    threshold: Threshold = None,
    as_json: Json = False,
    explain: Annotated[bool, typer.Option(help="Show the phrases that carry a verdict.")] = True,
) -> None:
    """Judge a few posts, for a person to read."""
    if not texts and not images:
        raise InputError("There is nothing to check. Give a text in quotes, or --image FILE.")

    import json

    from sesgo.runtime import Detector
    from sesgo.runtime.pictures import as_picture
    from sesgo.runtime.posts import as_post

    posts = [*map(as_post, texts or ()), *map(as_picture, images or ())]
    for prediction in Detector(model, threshold=threshold).predict_posts(posts, explain=explain):
        if prediction.id and not as_json:
            typer.echo(f"{prediction.id.translate(_CONTROLS)}:")
        typer.echo(json.dumps(prediction.to_dict()) if as_json else _describe(prediction))


def _describe(prediction: Prediction) -> str:
    text = prediction.text.translate(_CONTROLS)
    if prediction.score is None:
        return f"{'not judged':<17}{text[:200]}\n{'':<17}status: {prediction.status}"
    for span in reversed(prediction.evidence):
        text = text[: span.start] + typer.style(text[span.start : span.end], reverse=True) + text[span.end :]
    verdict = typer.style("sexist    ", fg="red", bold=True) if prediction.sexist else "not sexist"
    details = [
        f"{task}: {label if isinstance(label, str) else ', '.join(label)}"
        for task, label in prediction.labels.items()
    ]
    if prediction.evidence:
        details.append(
            "evidence: " + ", ".join(f'"{e.text.translate(_CONTROLS)}"' for e in prediction.evidence)
        )
    return f"\n{'':<17}".join([f"{verdict} {prediction.score:.2f}  {text}", *details])
