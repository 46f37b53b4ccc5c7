"""A file or standard input as a stream of text."""

import codecs
import io
import os
import re
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from sesgo.errors import InputError

MAX_RECORD = 16 * 2**20
"""The most characters in one record."""

STDIN = Path("-")
_BLOCK = 2**16
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_NOT_ASCII = re.compile(rb"[\x80-\xff]|\A.?\0")  # An early NUL is UTF-16 without its byte-order mark.


class Record(NamedTuple):
    """One row or JSON object."""

    values: dict[str, Any]
    parent: Mapping[str, Any] | None = None
    """The JSON object whose list holds this record, or an empty one. None for a row of a table."""
    path: str = ""
    """The keys that lead to that list, as `a.b.`."""


class Broken(NamedTuple):
    """A record that cannot be parsed."""

    problem: str
    raw: str = ""
    too_long: bool = False


OVERSIZED = Broken("is over the limit of 16 MB", too_long=True)


@dataclass
class Tally:
    """What a reader has seen besides posts. It is updated as the reading goes on."""

    share_read: float = 0.0
    """How much of the current file has been read, from 0 to 1."""
    text_columns: set[str] = field(default_factory=set)
    """The columns that were taken to hold the posts, where none was named."""
    not_posts: int = 0
    """Likes, follows, system notices and the like in a platform's export."""
    rounded_ids: int = 0
    """Ids such as 1.23E+18, which a spreadsheet damaged before the file reached us."""


def incomplete(name: object) -> InputError:
    """The error for a file that ends too soon."""
    return InputError(f"{name} is incomplete or damaged: it cannot be read to its end. Get the file again.")


class Source:
    """Text with look-ahead. If the input is cut, the error waits until all before the cut has been taken."""

    def __init__(self, name: str, blocks: Iterator[str]) -> None:
        self.name = name
        self._blocks = blocks
        self._text = ""
        self._position = 0
        self._failure: InputError | None = None

    def peek(self, size: int) -> str:
        """The next `size` characters, or as many as remain."""
        missing = self._position + size - len(self._text)
        if missing > 0:
            blocks = []
            try:
                while missing > 0 and (block := next(self._blocks, None)) is not None:
                    blocks.append(block)
                    missing -= len(block)
            except InputError as failure:
                self._failure = failure
            if blocks:
                self._text, self._position = "".join([self._text[self._position :], *blocks]), 0
        return self._text[self._position : self._position + size]

    def skip(self, size: int) -> None:
        """Move past characters that `peek` has shown."""
        self._position += size

    def finish(self) -> None:
        """Raise if the input was cut."""
        if self._failure:
            raise self._failure

    def lines(self) -> Iterator[str | None]:
        """The remaining lines with their ends. None stands for a line over `MAX_RECORD`."""
        pieces: list[str] = []
        size = 0
        while block := self.peek(_BLOCK):
            if block.endswith("\r") and self.peek(_BLOCK + 1).endswith("\n"):
                block = self.peek(_BLOCK + 1)
            self.skip(len(block))
            # Unlike str.splitlines, this does not split at U+2028 and its like.
            for piece in io.StringIO(block, newline=""):
                size += len(piece)
                if size <= MAX_RECORD:
                    pieces.append(piece)
                if piece[-1] in "\r\n":
                    yield "".join(pieces) if size <= MAX_RECORD else None
                    pieces, size = [], 0
        self.finish()
        if size:
            yield "".join(pieces) if size <= MAX_RECORD else None


@contextmanager
def open_source(path: Path, tally: Tally) -> Iterator[Source]:
    """Open a file, compressed or not, or standard input for `-`."""
    from xopen import xopen

    name = "Standard input" if path == STDIN else str(path)
    with ExitStack() as stack:
        file = sys.stdin.buffer if path == STDIN else stack.enter_context(path.open("rb"))
        size = os.fstat(file.fileno()).st_size if file.seekable() else 0
        stream = xopen(file, "rb", threads=0)

        def blocks() -> Iterator[bytes]:
            for block in _read_blocks(stream, name):
                tally.share_read = file.tell() / size if size else 0.0
                yield block

        yield Source(name, _decode(blocks()))


def _read_blocks(stream: Any, name: str) -> Iterator[bytes]:
    block = b""
    try:
        # Small reads, because a decompressor that meets a cut drops the read that it was serving.
        while piece := stream.read1(4096):
            block += piece
            # A block ends between characters where it can, so that its encoding can be told.
            if len(block) >= (_BLOCK if block[-1] < 0x80 else 2 * _BLOCK):
                yield block
                block = b""
    except Exception as error:  # Each decompressor has its own.
        if isinstance(error, MemoryError) or getattr(error, "errno", None):
            raise
        yield block
        raise incomplete(name) from error
    yield block


def _decode(blocks: Iterator[bytes]) -> Iterator[str]:
    """The encoding is chosen at the first byte that is not ASCII, however late that comes."""
    decoder = None
    for block in blocks:
        if decoder is None and (first := _NOT_ASCII.search(block)):
            import chardet

            # A short sample: a single stray byte in it would rule out UTF-8 for the whole file.
            sample = block[first.start() // 4 * 4 :]
            encoding = chardet.detect(sample, max_bytes=512, include_encodings=_ENCODINGS)["encoding"]
            decoder = codecs.getincrementaldecoder(encoding or "utf-8")(errors="replace")
        yield decoder.decode(block) if decoder else block.decode("ascii")
    if decoder:
        yield decoder.decode(b"", final=True)
