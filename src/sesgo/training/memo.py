"""Results that are worked out once, however often a run is started."""

import hashlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any


def digest(*values: object, length: int = 16) -> str:
    """A short name for values whose `repr` is the same in every run."""
    return hashlib.sha256(" ".join(map(str, values)).encode(errors="replace")).hexdigest()[:length]


def remembered[Item](
    path: Path,
    keys: Sequence[str],
    items: Sequence[Item],
    work: Callable[[list[Item]], Iterable[Mapping[str, Any]]],
) -> list[Mapping[str, Any]]:
    """A JSON object for each item. `work` gets those whose keys are not yet in the file."""
    lines = path.read_text(encoding="utf-8").split("\n") if path.exists() else []
    # A killed run may leave half a line.
    known = dict(filter(None, map(_parsed, lines)))
    if new := {key: item for key, item in zip(keys, items, strict=True) if key not in known}:
        with path.open("a", encoding="utf-8") as file:
            for key, value in zip(new, work(list(new.values())), strict=True):
                known[key] = value
                file.write("\n" + json.dumps([key, value]))
    return [known[key] for key in keys]


def _parsed(line: str) -> Any:
    try:
        return json.loads(line)
    except ValueError:
        return None
