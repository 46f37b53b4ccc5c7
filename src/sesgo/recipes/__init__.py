"""Recipes: one TOML file a system, over one schema."""

import tomllib
from collections.abc import Collection, Iterable, Mapping
from functools import reduce
from itertools import product
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from sesgo.errors import RecipeError
from sesgo.recipes.members import Member
from sesgo.recipes.schema import Adaptation, Recipe
from sesgo.taxonomy import TAXONOMIES

_FOLDER = Path(__file__).parent


def names() -> list[str]:
    """The recipes that come with the package."""
    return sorted(path.stem for path in _FOLDER.glob("*.toml"))


def load(recipe: str, settings: Iterable[str] = (), **options: object) -> Recipe | Adaptation:
    """Read a recipe by name or path, then apply `key.path=value` settings and any options but None."""
    table = _read(recipe, Path())
    changes = [*map(_parse, settings), {key: value for key, value in options.items() if value is not None}]
    try:
        if "base" in (whole := reduce(_merge, changes, table)):
            return Adaptation.model_validate(whole)
        table = _with_members(reduce(_merge, (_only(c, {"grid", "taxonomy"}) for c in changes), table))
        for change in changes:
            # A setting for all members wins over what each says for itself.
            if shared := _only(change, Member.model_fields):
                members = {name: _for_member(shared, own) for name, own in table["members"].items() if own}
                table = _merge(table, {"members": members})
            table = _merge(table, _only(change, change.keys() - {"grid"}))
        return Recipe.model_validate({"name": Path(recipe).stem} | _without_false(_with_defaults(table)))
    except ValidationError as error:
        # The members of a grid share their faults, so each is named once.
        problems = {(e["loc"][-1:], e["msg"]): e["loc"] for e in reversed(error.errors())}
        found = (f"{'.'.join(map(str, at))}: {fault}".lstrip(": ") for (_, fault), at in problems.items())
        raise RecipeError(f"Recipe {recipe} is not valid. {'; '.join(found)}.") from None
    except (AttributeError, TypeError, LookupError):
        raise RecipeError(
            f"Recipe {recipe} is not valid. `members` and each axis of `grid` must hold a table for each "
            "name, and `each_label` must name a task."
        ) from None


def _only(table: Mapping[str, Any], keys: Collection[str]) -> dict[str, Any]:
    return {key: value for key, value in table.items() if key in keys}


def _for_member(setting: dict[str, Any], member: Mapping[str, Any]) -> dict[str, Any]:
    """A setting for every encoder reaches a member's second one too."""
    return (
        setting | {"paired": setting["encoder"]} if "encoder" in setting and member.get("paired") else setting
    )


def _with_members(table: dict[str, Any]) -> dict[str, Any]:
    """Add a member for each way to take one entry from every axis of the grid, and then for each label."""
    members = {}
    axes = [
        [(name, entry) for name, entry in axis.items() if entry is not False]
        for axis in (table.get("grid") or {}).values()
        if axis is not False
    ]
    for entries in product(*axes) if axes else ():
        name, member = "-".join(name for name, _ in entries), dict(reduce(_merge, (e for _, e in entries)))
        if task := member.pop("each_label", None):
            heads = member.pop("heads", {})
            for label in TAXONOMIES[table.get("taxonomy", "edos")][task].labels:
                members[f"{name}-{label}"] = member | {"heads": {f"{task}:{label}": heads.get(task, {})}}
        else:
            members[name] = member
    return _only(table, table.keys() - {"grid"}) | {"members": _merge(members, table.get("members") or {})}


def _with_defaults(table: dict[str, Any]) -> dict[str, Any]:
    """Move a member's keys from the top level into each member."""
    defaults, members = _only(table, Member.model_fields), table["members"] or {"main": {}}
    members = _merge(dict.fromkeys(members, defaults), members)
    return _only(table, table.keys() - defaults.keys()) | {"members": members}


def _without_false(table: dict[str, Any]) -> dict[str, Any]:
    """TOML has no null, so `false` takes a key away."""
    return {k: _without_false(v) if isinstance(v, dict) else v for k, v in table.items() if v is not False}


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
