"""Single values on their way into and out of files."""

import json
import math
import re
from collections.abc import Mapping
from datetime import date, time
from typing import Any

_HALF_PAIR = re.compile("[\ud800-\udfff]")
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def well_formed(text: str) -> str:
    """Text that UTF-8 can hold. Half a surrogate pair, which JSON allows, becomes U+FFFD; offsets stay."""
    return text if text.isascii() else _HALF_PAIR.sub("\ufffd", text)


def plain(value: Any) -> Any:
    """The nearest value that JSON can hold: dates in ISO 8601, NaN as None."""
    match value:
        case None | str() | int():
            return value
        case float():
            return value if math.isfinite(value) else None
        case Mapping():
            return {str(key): plain(item) for key, item in value.items()}
        case list() | tuple():
            return [plain(item) for item in value]
        case date() | time():
            return value.isoformat()
        case bytes():
            return value.decode(errors="backslashreplace")
    return str(value)


def to_json(value: Any) -> str:
    """Strict JSON on one line."""
    try:
        return _encode(value)
    except TypeError, ValueError:
        return _encode(plain(value))


def json_line(value: Any) -> bytes:
    """One line of a JSON Lines file."""
    return f"{well_formed(to_json(value))}\n".encode()


def as_text(value: Any) -> str:
    """A cell as text: "" for a missing value, 17 for the 17.0 of a spreadsheet, JSON for a nested one."""
    if not isinstance(value, str):
        value = plain(value)
        if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
            value = int(value)
        if not isinstance(value, str):
            value = "" if value is None else to_json(value)
    return well_formed(value)


def guard(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unguard(text: str) -> str:
    """A cell of a CSV file that Sesgo wrote, without the apostrophe that kept it from being a formula."""
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text
