"""Reading a post from a platform's record, as its layout describes."""

import re
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from functools import cache
from html.parser import HTMLParser
from string import Formatter
from typing import Any

from sesgo.records import Post, Status
from sesgo.tables.columns import reach
from sesgo.tables.platforms import LAYOUTS, Layout
from sesgo.tables.source import Record
from sesgo.tables.values import as_text

_SIGNS = [(sign.split(), layout) for layout in LAYOUTS.values() for sign in layout.signs]


def recognise(record: Record) -> Layout | None:
    """The layout of a record from a platform's export."""
    for paths, layout in _SIGNS:
        if record.parent is not None or layout.in_tables:
            for path in paths:
                if _get(record, path) is None:
                    break
            else:
                return layout
    return None


def extract(record: Record, layout: Layout, *, authors: bool) -> Post | None:
    """The post in a record, or None if the record is not a post."""
    if not layout.text or _matches(record, layout.not_post.items()):
        return None
    fields: dict[str, Any] = {"time": _to_utc(_fill(record, layout.time))}
    if layout.channel:
        fields["channel"] = _fill(record, layout.channel) or None
    if authors and layout.author:
        fields["author"] = _fill(record, layout.author) or None
    fields |= {key: record.values[key] for key in layout.keep if key in record.values}
    original = _original(record, layout.original) if layout.original else None
    text = (original and _fill(original, layout.text)) or _fill(record, layout.text)
    status = Status.UNREADABLE if text is None else Status.OK
    if _matches(record, layout.deleted.items()):
        status = Status.DELETED
    return Post(text or "", _fill(record, layout.id) or None, status, fields)


def _get(record: Record, path: str) -> Any:
    if path[0] == "^":
        return reach(record.parent, path[1:])
    return reach(record.values, path) if "." in path else record.values.get(path)


def _matches(record: Record, patterns: Iterable[tuple[str, str]]) -> bool:
    return any(re.fullmatch(pattern, as_text(_get(record, path))) for path, pattern in patterns)


def _fill(record: Record, templates: Iterable[str]) -> str | None:
    """The first template with no empty part. Otherwise "" if one's parts all exist, or None."""
    fallback = None
    for parts in map(_parse, templates):
        values = [_get(record, path) for _, path, _ in parts]
        if None not in values:
            texts = [decode(value) for (_, _, decode), value in zip(parts, values, strict=True)]
            if all(texts):
                return "".join(before + text for (before, _, _), text in zip(parts, texts, strict=True))
            fallback = ""
    return fallback


@cache
def _parse(template: str) -> list[tuple[str, str, Callable[[Any], str]]]:
    parts = Formatter().parse(template)
    return [(before, str(path), _DECODERS[str(encoding)]) for before, path, encoding, _ in parts]


def _original(record: Record, path: str) -> Record | None:
    value = _get(record, path)
    if isinstance(value, list):  # X API v2 refers to it; it is inline, or in the page's `includes`.
        value = next((entry for entry in value if reach(entry, "type") == "retweeted"), None)
        included = _get(record, "^includes.tweets")
        if value and isinstance(included, list):
            value = next((post for post in included if reach(post, "id") == value.get("id")), value)
    return Record(value) if isinstance(value, dict) else None


def _to_utc(stamp: str | None) -> str | None:
    """ISO 8601 in UTC, from that, X's own format or a count since 1970."""
    if not stamp:
        return None
    try:
        if re.fullmatch(r"[\d.e+]+", stamp):
            seconds = float(stamp)
            time = datetime.fromtimestamp(seconds / 1e6 if seconds > 1e14 else seconds, UTC)
        elif stamp[0].isalpha():
            from email.utils import parsedate_to_datetime

            time = parsedate_to_datetime(stamp)
        else:
            time = datetime.fromisoformat(stamp)
        time = time.astimezone(UTC) if time.tzinfo else time
    except ValueError, OverflowError, OSError:
        return None
    return time.replace(tzinfo=None).isoformat(timespec="seconds") + "Z"


def _entities(value: Any) -> str:
    # Only the three that are escaped: html.unescape would also turn a link's `&copy=2` into `©=2`.
    return as_text(value).replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")


def _selftext(value: Any) -> str:
    return "" if value in ("[deleted]", "[removed]") else _entities(value)


def _pieces(value: Any) -> str:
    pieces = value if isinstance(value, list) else [value]
    return "".join(as_text(piece.get("text") if isinstance(piece, dict) else piece) for piece in pieces)


class _HtmlText(HTMLParser):
    """Inline tags add no space, since Mastodon splits a link over several."""

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[str] = []

    def handle_data(self, data: str) -> None:
        self.parts.append(data)

    def handle_starttag(self, tag: str, attrs: object) -> None:
        if tag in ("br", "li"):
            self.parts.append("\n")

    def handle_endtag(self, tag: str) -> None:
        if re.fullmatch("p|div|blockquote|pre|ul|ol|h[1-6]", tag):
            self.parts.append("\n\n")


def _html(value: Any) -> str:
    parser = _HtmlText()
    # The parser asserts on a malformed marked section; as text it is harmless.
    parser.feed(as_text(value).replace("<![", "&lt;!["))
    parser.close()
    return "".join(parser.parts).strip()


_DECODERS = {"": as_text, "entities": _entities, "selftext": _selftext, "pieces": _pieces, "html": _html}
