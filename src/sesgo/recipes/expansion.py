"""Spell out the members that a recipe's table gives by a grid and by defaults."""

from collections.abc import Mapping
from functools import reduce
from itertools import product
from typing import Any

from sesgo.recipes.members import Member
from sesgo.recipes.settings import merge, only
from sesgo.taxonomy import TAXONOMIES


def with_members(table: dict[str, Any]) -> dict[str, Any]:
    """Add a member for each way to take one entry from every axis of the grid, and then for each label."""
    members = {}
    axes = [
        [(name, entry) for name, entry in axis.items() if entry is not False]
        for axis in (table.get("grid") or {}).values()
        if axis is not False
    ]
    for entries in product(*axes) if axes else ():
        name, member = "-".join(name for name, _ in entries), dict(reduce(merge, (e for _, e in entries)))
        if task := member.pop("each_label", None):
            heads = member.pop("heads", {})
            for label in TAXONOMIES[table.get("taxonomy", "edos")][task].labels:
                members[f"{name}-{label}"] = member | {"heads": {f"{task}:{label}": heads.get(task, {})}}
        else:
            members[name] = member
    return only(table, table.keys() - {"grid"}) | {"members": merge(members, table.get("members") or {})}


def with_defaults(table: dict[str, Any]) -> dict[str, Any]:
    """Move a member's keys from the top level into each member."""
    defaults, members = only(table, Member.model_fields), table["members"] or {"main": {}}
    members = merge(dict.fromkeys(members, defaults), members)
    return only(table, table.keys() - defaults.keys()) | {"members": members}


def for_member(setting: dict[str, Any], member: Mapping[str, Any]) -> dict[str, Any]:
    """A setting for every encoder reaches a member's second one too."""
    return (
        setting | {"paired": setting["encoder"]} if "encoder" in setting and member.get("paired") else setting
    )
