"""`sesgo audit`."""

from typing import Annotated

import typer

from sesgo.cli.options import Json, ModelArgument, Threshold


def audit(
    model: ModelArgument,
    failures: Annotated[
        bool, typer.Option("--failures", help="List the failed cases. Some are offensive.")
    ] = False,
    threshold: Threshold = None,
    as_json: Json = False,
) -> None:
    """Test a model's behaviour on negations, reports, slang and more, in both languages."""
    import json

    from sesgo.analysis import audit as suite
    from sesgo.runtime import Detector

    report = suite.audit(Detector(model, threshold=threshold))
    if as_json:
        typer.echo(
            json.dumps({name: part for name, part in report.items() if failures or name != "failures"})
        )
    else:
        typer.echo(suite.describe(report, failures=failures))
