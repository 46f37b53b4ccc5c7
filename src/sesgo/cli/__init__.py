"""The `sesgo` command. Each command imports its libraries when it runs, to keep `--help` quick."""

import sys

import typer

from sesgo.cli import check, evaluate, scan, train
from sesgo.errors import SesgoError

app = typer.Typer(
    help="Find sexism in English and Spanish posts and memes.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,  # They would print local variables, and so posts.
    rich_markup_mode=None,
)
app.command()(check.check)
app.command()(scan.scan)
app.command()(train.train)
app.command()(train.recipes)
app.command()(evaluate.evaluate)


def main() -> None:
    """Run a command. A failure ends with one plain message and a non-zero status."""
    try:
        app(prog_name="sesgo")
    except (SesgoError, OSError) as error:
        print(f"sesgo: {error}", file=sys.stderr)
        sys.exit(1)
