"""The `sesgo` command. Each command imports its libraries when it runs, to keep `--help` quick."""

import sys

import typer

from sesgo.cli import (
    audit,
    check,
    data,
    estimate,
    evaluate,
    report,
    sample,
    scan,
    score,
    serve,
    submit,
    train,
)
from sesgo.errors import SesgoError

app = typer.Typer(
    help="Find sexism in English and Spanish posts and memes.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,  # They would print local variables, and so posts.
    rich_markup_mode=None,
)
app.command()(check.check)
app.command(cls=scan.ScanCommand)(scan.scan)
app.command()(report.report)
app.command()(sample.sample)
app.command()(estimate.estimate)
app.command()(serve.serve)
app.command()(train.train)
app.command()(train.recipes)
app.command()(evaluate.evaluate)
app.command()(audit.audit)
app.command()(score.score)
app.command()(submit.submit)
app.add_typer(data.app, name="data")


def main() -> None:
    """Run a command. A failure ends with one plain message and a non-zero status."""
    # A thread that returns from the model would otherwise wait up to 5 ms for another to leave Python.
    sys.setswitchinterval(0.0002)
    try:
        app(prog_name="sesgo")
    except (SesgoError, OSError) as error:
        print(f"sesgo: {error}", file=sys.stderr)
        sys.exit(1)
