"""Change a recipe's table."""

import tomllib
from collections.abc import Collection, Mapping
from dataclasses import fields
from functools import reduce
from typing import Any

from sesgo.errors import RecipeError
from sesgo.recipes.members import Encoder, Head, Member, Meme, Schedule
from sesgo.recipes.schema import Recipe, Tuning
from sesgo.text import Normalizer

_KEYS = {key for kind in (Recipe, Tuning, Member, Encoder, Head, Schedule, Meme) for key in kind.model_fields}
_KEYS |= {field.name for field in fields(Normalizer)}


def parse(setting: str) -> dict[str, Any]:
    key, equals, value = setting.partition("=")
    for line in (setting, f"{key}='{value}'") if equals else ():  # A bare word is a string.
        try:
            return tomllib.loads(line)
        except tomllib.TOMLDecodeError:
            continue
    raise RecipeError(f"Cannot read the setting {setting!r}. Write it like schedule.epochs=2.")


def merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        if isinstance(value, dict) and isinstance(base.get(key), dict):
            value = merge(base[key], value)
        merged[key] = value
    if "name" in changes and "revision" in base and "revision" not in changes:
        del merged["revision"]  # It was the revision of the encoder that has been replaced.
    return merged


def only(table: Mapping[str, Any], keys: Collection[str]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if key in keys}


def check_removals(change: Mapping[str, Any], table: Mapping[str, Any], path: str = "") -> None:
    """`false` must take away a key that the recipe has or could have, so that a misspelt one is an error."""
    for key, value in change.items():
        # A member's key may stand at the top, or in any member.
        places = [table, *(() if path else filter(None, table["members"].values()))]
        found = [place[key] for place in places if key in place]
        if isinstance(value, dict):
            inner = reduce(merge, (own for own in found if isinstance(own, dict)), dict[str, Any]())
            check_removals(value, inner, f"{path}{key}.")
        elif value is False and not found and (key not in _KEYS or path.startswith("grid.")):
            raise RecipeError(f"The recipe has no {path}{key} to take away. Check the setting.")


def without_false(table: dict[str, Any]) -> dict[str, Any]:
    """TOML has no null, so `false` takes a key away."""
    return {k: without_false(v) if isinstance(v, dict) else v for k, v in table.items() if v is not False}
