"""Recipes: one TOML file a system, over one schema."""

import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from sesgo.errors import RecipeError
from sesgo.recipes.schema import Adaptation, Member, Recipe

_FOLDER = Path(__file__).parent


def names() -> list[str]:
    """The recipes that come with the package."""
    return sorted(path.stem for path in _FOLDER.glob("*.toml"))


def load(recipe: str, settings: Iterable[str] = (), **options: object) -> Recipe | Adaptation:
    """Read a recipe by name or path, then apply `key.path=value` settings and any options but None."""
    table = _read(recipe, Path())
    for change in [
        *map(_parse, settings),
        {key: value for key, value in options.items() if value is not None},
    ]:
        # A setting for all members wins over what each says for itself.
        if shared := {key: value for key, value in change.items() if key in Member.model_fields}:
            table = _merge(table, {"members": dict.fromkeys(table.get("members", ()), shared)})
        table = _merge(table, change)
    try:
        if "base" in table:
            return Adaptation.model_validate(table)
        return Recipe.model_validate({"name": Path(recipe).stem} | _with_members(table))
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}".lstrip(": ") for e in error.errors())
        raise RecipeError(f"Recipe {recipe} is not valid. {'; '.join(problems)}.") from None


def _with_members(table: dict[str, Any]) -> dict[str, Any]:
    """Move a member's keys from the top level into each member."""
    defaults = {key: value for key, value in table.items() if key in Member.model_fields}
    members = table.get("members") or {"main": {}}
    if isinstance(members, dict):
        members = _merge(dict.fromkeys(members, defaults), members)
    return {key: value for key, value in table.items() if key not in defaults} | {"members": members}


def _read(recipe: str, beside: Path, children: tuple[Path, ...] = ()) -> dict[str, Any]:
    path = (_FOLDER / f"{recipe}.toml" if recipe in names() else beside / recipe).resolve()
    if not path.is_file():
        raise RecipeError(f"There is no recipe {recipe!r}. Give a TOML file or one of: {', '.join(names())}.")
    if path in children:
        raise RecipeError(f"Recipe {recipe} extends itself.")
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise RecipeError(f"{path} is not valid TOML: {error}.") from None
    parent = table.pop("extends", None)
    return _merge(_read(str(parent), path.parent, (*children, path)), table) if parent else table


def _parse(setting: str) -> dict[str, Any]:
    key, equals, value = setting.partition("=")
    for line in (setting, f"{key}='{value}'") if equals else ():  # A bare word is a string.
        try:
            return tomllib.loads(line)
        except tomllib.TOMLDecodeError:
            continue
    raise RecipeError(f"Cannot read the setting {setting!r}. Write it like schedule.epochs=2.")


def _merge(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in changes.items():
        if isinstance(value, dict) and isinstance(base.get(key), dict):
            value = _merge(base[key], value)
        merged[key] = value
    if "name" in changes and "revision" in base and "revision" not in changes:
        del merged["revision"]  # It was the revision of the encoder that has been replaced.
    return merged
