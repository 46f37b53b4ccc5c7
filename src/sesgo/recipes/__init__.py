"""Recipes: one TOML file a system, over one schema."""

import tomllib
from collections.abc import Iterable
from functools import reduce
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from sesgo.errors import RecipeError
from sesgo.recipes.expansion import for_member, with_defaults, with_members
from sesgo.recipes.members import Member
from sesgo.recipes.schema import Adaptation, Recipe
from sesgo.recipes.settings import check_removals, merge, only, parse, without_false

_FOLDER = Path(__file__).parent


def names() -> list[str]:
    """The recipes that come with the package."""
    return sorted(path.stem for path in _FOLDER.glob("*.toml"))


def load(recipe: str, settings: Iterable[str] = (), **options: object) -> Recipe | Adaptation:
    """Read a recipe by name or path, then apply `key.path=value` settings and any options but None."""
    table = _read(recipe, Path())
    changes = [*map(parse, settings), {key: value for key, value in options.items() if value is not None}]
    try:
        if "base" in (whole := reduce(merge, changes, table)):
            return Adaptation.model_validate(whole)
        for change in changes:
            check_removals(change, with_members(table) | only(table, {"grid"}))
        table = with_members(reduce(merge, (only(c, {"grid", "taxonomy"}) for c in changes), table))
        for change in changes:
            # A setting for all members wins over what each says for itself.
            if shared := only(change, Member.model_fields):
                members = {name: for_member(shared, own) for name, own in table["members"].items() if own}
                table = merge(table, {"members": members})
            table = merge(table, only(change, change.keys() - {"grid"}))
        return Recipe.model_validate({"name": Path(recipe).stem} | without_false(with_defaults(table)))
    except ValidationError as error:
        # The members of a grid share their faults, so each is named once.
        problems = {(e["loc"][-1:], e["msg"]): e["loc"] for e in reversed(error.errors())}
        found = (f"{'.'.join(map(str, at))}: {fault}".lstrip(": ") for (_, fault), at in problems.items())
        raise RecipeError(f"Recipe {recipe} is not valid. {'; '.join(found)}.") from None
    except AttributeError, TypeError, LookupError:
        raise RecipeError(
            f"Recipe {recipe} is not valid. `members` and each axis of `grid` must hold a table for each "
            "name, and `each_label` must name a task."
        ) from None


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
    return merge(_read(str(parent), path.parent, (*children, path)), table) if parent else table
