"""Options that several commands share."""

from typing import Annotated

import typer

Model = Annotated[str, typer.Option("--model", "-m", help="small, large, or the folder of a saved model.")]
ModelArgument = Annotated[str, typer.Argument(help="small, large, or the folder of a saved model.")]
Threshold = Annotated[
    float | None,
    typer.Option(help="Flag posts at or above this score, in place of the model's own threshold."),
]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
