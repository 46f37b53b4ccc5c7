"""JSON and JSON Lines of any size, as records.

The standard decoder parses each record; this module only walks the lists around them. ijson would do the
walking, but it stops for good at one bad record, and alters or rejects half a surrogate pair.
"""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from sesgo.errors import InputError
from sesgo.tables.columns import ID_COLUMNS, find_column, reach
from sesgo.tables.source import MAX_RECORD, OVERSIZED, Broken, Record, Source, incomplete

_LISTS = frozenset(
    {"messages", "chats", "left_chats", "orderedItems", "statuses", "feed", "children"}
    | {"data", "items", "records", "results", "rows", "posts", "tweets", "comments", "texts"}
)
"""Keys under which exports and APIs keep their records."""

_CHAT_LISTS = ("chats.list.", "left_chats.list.")  # Telegram's other `list`s hold contacts and sessions.
_CONTEXT = ("includes", "errors")  # X's pages also hold the posts that their records refer to.

_SCRIPT = re.compile(r"\s*window\.YTD\.[\w.]+\s*=")
_OPENING = re.compile(rf'{_SCRIPT.pattern}|\s*(\{{\s*["}}]|\[\s*([{{"]|\]\s*\Z))')
_GAP = re.compile(r"[\s,:\ufeff]*")
_TOKEN = re.compile(r'\\.|["\[\]{},\\]', re.DOTALL)
_INVALID = Broken("is not valid JSON")
_decoder = json.JSONDecoder(parse_constant=lambda _: None, strict=False)


def looks_like_json(head: str) -> bool:
    """Whether the first characters of a file open a JSON document."""
    return bool(_OPENING.match(head))


def read_json(source: Source, names: Collection[str], *, lines: bool) -> Iterator[Record | Broken]:
    """The records of a document, or of one document a line. `lines` is what the file's name suggests."""
    if script := _SCRIPT.match(source.peek(200)):
        source.skip(script.end())  # X's archive assigns its JSON to a variable.
    walker = _Walker(source, names)
    first, *rest = re.split("[\r\n]+", source.peek(2**20).lstrip(), maxsplit=2)
    is_spread = first.startswith("[") or first.rstrip().endswith(("{", "["))
    if not is_spread and ((rest and rest[0].startswith("{")) or (lines and not first.endswith(","))):
        return walker.read_lines()
    return walker.read_documents()


class _Walker:
    """Finds the records: the objects that have one of `names`, and their neighbours in the same lists."""

    def __init__(self, source: Source, names: Collection[str]) -> None:
        self._source, self._names = source, tuple(names)
        self._paths = [name for name in names if "." in name]

    def read_lines(self) -> Iterator[Record | Broken]:
        for line in self._source.lines():
            if line is None:
                yield OVERSIZED
            elif text := line.lstrip("\ufeff").strip():
                try:
                    value = _decoder.decode(text.removesuffix(","))
                except ValueError, RecursionError:
                    if text.startswith("{") and not text.endswith("}") and line[-1] not in "\r\n":
                        raise incomplete(self._source.name) from None
                    yield _INVALID._replace(raw=text)
                else:
                    yield from self._unpack(value, {}, "")

    def read_documents(self) -> Iterator[Record | Broken]:
        while opening := self._next_character():
            if opening not in "[{":
                raise InputError(
                    f"{self._source.name} holds something other than JSON. Check how it was saved."
                )
            try:
                yield from self._stream({}, "", top=True)
            except RecursionError:
                raise InputError(f"{self._source.name} is nested too deeply to hold posts.") from None
        self._source.finish()

    def _unpack(
        self, value: Any, parent: Mapping[str, Any], path: str, *, top: bool = False
    ) -> Iterator[Record]:
        """The records in a value that is in memory."""
        if not isinstance(value, dict):
            is_text = value is None or isinstance(value, str)
            name = "text" if "text" in self._names else self._names[0]
            yield Record({name: value} if is_text else {}, parent, path)
            return
        if top and (rows := self._transpose(value)):
            yield from map(Record, rows)
            return
        is_record = self._is_record(value, path)
        keys = [] if is_record and not top else [k for k in value if self._holds(k, value[k], path, top=top)]
        if is_record:  # An envelope may have a `message` of its own; a post's other members are not records.
            keys = [key for key in keys if key in _LISTS and isinstance(value[key], list)]
        if is_record or not keys:
            yield Record(value, parent, path)
        for key in keys:
            for item in value[key] if isinstance(value[key], list) else [value[key]]:
                yield from self._unpack(item, value, f"{path}{key}.")

    def _is_record(self, value: Any, path: str) -> bool:
        if not isinstance(value, dict):
            return False
        if key := find_column(value, self._names):
            return key not in _LISTS or not isinstance(value[key], list)
        return any(reach(value, name.removeprefix(path)) is not None for name in self._paths)

    def _holds(self, key: str, value: Any, path: str, *, top: bool = False) -> bool:
        """Whether the member `key` of an object holds records."""
        inner = f"{path}{key}."
        on_path = any(f"{name}.".startswith(inner) for name in self._paths)
        if key in _CONTEXT and not on_path:
            return False
        if isinstance(value, list):
            if on_path or key == "messages" or inner in _CHAT_LISTS:
                return True
            if key in _LISTS and (top or dict in map(type, value[:1])):
                return True
            return top and any(self._is_record(item, inner) for item in value[:100])
        if not isinstance(value, dict) or not (top or on_path or key in _LISTS):
            return False
        if self._is_record(value, inner):  # One post in an envelope, or a file of posts by their ids.
            return key.isdecimal() or (bool(find_column(value, ID_COLUMNS)) and not on_path)
        return any(self._holds(name, item, inner) for name, item in value.items())

    def _transpose(self, value: dict[str, Any]) -> list[dict[str, Any]]:
        """The rows of an object that holds whole columns, as pandas writes by default."""
        texts = value.get(find_column(value, self._names) or "")
        if not texts or not isinstance(texts, dict) or not all(map(str.isdecimal, texts)):
            return []
        if not all(isinstance(column, dict) for column in value.values()):
            return []
        return [{name: column.get(index) for name, column in value.items()} for index in texts]

    def _stream(
        self, parent: Mapping[str, Any], path: str, *, top: bool = False
    ) -> Iterator[Record | Broken]:
        """The records in the next value. An object is taken apart only if it is too large or is broken."""
        opening = self._next_character()
        if opening == "[":
            self._source.skip(1)
            while self._goes_on("]"):
                yield from self._stream(parent, path)
        elif not isinstance(value := self._decode(), Broken):
            yield from self._unpack(value, parent, path, top=top)
        elif opening == "{":
            yield from self._stream_members(value, path, top=top)
        else:
            self._skip_value()
            yield value

    def _stream_members(self, broken: Broken, path: str, *, top: bool) -> Iterator[Record | Broken]:
        members: dict[str, Any] = {}
        is_container = False
        self._source.skip(1)
        while self._goes_on("}"):
            key = self._decode()
            if not isinstance(key, str):
                self._skip_value()
                continue
            opening = self._next_character()
            is_list = key in _LISTS or f"{path}{key}." in _CHAT_LISTS or bool(self._paths)
            may_hold = (top or is_list) and key not in _CONTEXT and not self._is_record(members, path)
            if isinstance(value := self._decode(), Broken):
                if may_hold and opening in ("[", "{"):
                    is_container = True
                    yield from self._stream(members, f"{path}{key}.")
                else:
                    self._skip_value()
            elif may_hold and self._holds(key, value, path, top=top):
                is_container = True
                for item in value if isinstance(value, list) else [value]:
                    yield from self._unpack(item, members, f"{path}{key}.")
            elif len(members) < 1000:
                members[key] = value
        if not is_container:
            yield broken

    def _next_character(self) -> str:
        """Move past white space and punctuation, and show what follows. At the end, that is ""."""
        while ahead := self._source.peek(256):
            rest = _GAP.sub("", ahead, count=1)
            self._source.skip(len(ahead) - len(rest))
            if rest:
                return rest[0]
        return ""

    def _goes_on(self, closing: str) -> bool:
        character = self._next_character()
        if not character:
            raise incomplete(self._source.name)
        if character == closing:
            self._source.skip(1)
        return character != closing

    def _decode(self) -> Any:
        """Take the next value. If it is invalid or too large, stay where it starts and give a `Broken`."""
        size = 2**12
        while True:
            window = self._source.peek(size)
            is_last = len(window) < size
            try:
                value, end = _decoder.raw_decode(window)
            except json.JSONDecodeError as error:
                ran_out = error.msg.startswith("Unterminated string") or error.pos > size - 16
                if is_last or not ran_out:
                    return _INVALID
            except ValueError, RecursionError:
                return _INVALID
            else:
                if is_last or end < size - 16:  # A number at the window's edge may have more digits.
                    self._source.skip(end)
                    return value
            if size >= MAX_RECORD:
                return OVERSIZED
            size *= 8

    def _skip_value(self) -> None:
        """Move past a value that cannot be parsed, following only its quotes and brackets."""
        first = self._source.peek(1)
        self._source.skip(len(first))
        depth, quoted = int(first in ("[", "{")), first == '"'
        while window := self._source.peek(2**12):
            taken = len(window)
            for token in _TOKEN.finditer(window):
                mark = token[0]
                if mark == '"':
                    quoted = not quoted
                elif mark == "\\":  # What it escapes is in the next window.
                    taken = max(1, token.start())
                elif not quoted and not depth and mark in ",]}":
                    self._source.skip(token.start())
                    return
                elif not quoted:
                    depth += (mark in "[{") - (mark in "]}")
            self._source.skip(taken)
