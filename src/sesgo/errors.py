"""Exceptions. Messages say where, what and what next, and never quote a post."""

from collections.abc import Iterator
from contextlib import contextmanager


class SesgoError(Exception):
    """A failure that the user can act on."""


class InputError(SesgoError, ValueError):
    """A file, text or option cannot be used."""


class ModelError(SesgoError):
    """A saved model is missing, damaged or cannot be built."""


class RecipeError(SesgoError):
    """A recipe is unknown or invalid."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import of an optional library into the command that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise SesgoError(
            f"This needs the {extra!r} extra ({error.name} is missing). "
            f'In your clone of Sesgo, run: pip install ".[{extra}]"'
        ) from error
