"""Showing how far a scan has come."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

_LOG_SECONDS = 30


@contextmanager
def show_progress(measure: Callable[[], tuple[int, float]], *, bar: bool) -> Iterator[Callable[[], None]]:
    """Give a function to call after each post. `measure` returns the posts done and the share of the input.

    With `bar`, a bar is drawn on standard error; otherwise a line goes there now and then, as suits a log.
    """
    with _draw_bar() if bar else _write_lines() as (show, interval):
        due = monotonic() + interval

        def tick() -> None:
            nonlocal due
            if monotonic() >= due:
                show(*measure())
                due = monotonic() + interval

        yield tick


@contextmanager
def _write_lines() -> Iterator[tuple[Callable[[int, float], None], float]]:
    def show(posts: int, share: float) -> None:
        print(f"{posts:,} posts" + (f" ({share:.0%})" if share else ""), file=sys.stderr)

    yield show, _LOG_SECONDS


@contextmanager
def _draw_bar() -> Iterator[tuple[Callable[[int, float], None], float]]:
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as progress:
        task = progress.add_task("0 posts", total=None)

        def show(posts: int, share: float) -> None:
            # The reader is ahead of the model, so the bar stops short of full until the scan ends.
            progress.update(
                task, description=f"{posts:,} posts", total=1.01 if share else None, completed=share
            )

        yield show, 0.1
