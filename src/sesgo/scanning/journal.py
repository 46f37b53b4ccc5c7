"""The results of an unfinished scan, kept so that it can resume."""

import json
import os
import shutil
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, suppress
from hashlib import blake2b
from itertools import chain
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from sesgo.errors import InputError
from sesgo.records import Post
from sesgo.scanning.paths import PARTIAL
from sesgo.tables import json_line, output_format, write_results
from sesgo.taxonomy import Taxonomy

_DIGEST = 8


class Journal:
    """A folder beside the output, with each result so far and a checksum of the post and settings behind it.

    A result is used again only if its checksum matches the post that is read in its place. So no file's date
    is trusted, standard input can resume, and a crash may tear either file at any byte.
    """

    def __init__(self, output: Path, settings: str) -> None:
        self.folder = output.with_name(output.name + PARTIAL)
        self.discarded = False
        """Whether earlier results were dropped because the input or the settings had changed."""
        self._output = output
        self._key = blake2b(settings.encode()).digest()
        self._results_path = self.folder / "results"
        self._waiting: deque[bytes] = deque()
        self._kept_posts = self._kept_bytes = 0
        self._is_writing = self._is_published = False

    def __enter__(self) -> Self:
        digests = self.folder / "digests"
        if self.folder.exists() and not (self.folder.is_dir() and (digests.exists() or self._is_bare())):
            raise InputError(f"{self.folder} is in the way, and is not an unfinished scan. Move it.")
        self.folder.mkdir(exist_ok=True)
        with ExitStack() as stack:
            try:
                stack.enter_context(FileLock(self.folder / "lock", timeout=0))
            except Timeout:
                raise InputError(
                    f"Another scan is writing {self._output}. Wait for it, or stop it."
                ) from None
            self._digests = stack.enter_context(digests.open("a+b"))
            self._results = stack.enter_context(self._results_path.open("a+b"))
            self._stack = stack.pop_all()
        for draft in self.folder.glob(".sesgo-*"):  # Left by a kill while the output was being written.
            shutil.rmtree(draft)
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):  # On a full disk, closing fails as the writing did.
            self._stack.close()
        if self._is_published or not (self._results_path.exists() and self._results_path.stat().st_size):
            shutil.rmtree(self.folder)

    def _is_bare(self) -> bool:
        return all(path.name == "lock" for path in self.folder.iterdir())

    def resume(self, posts: Iterable[Post], on_kept: Callable[[dict[str, Any]], None]) -> Iterator[Post]:
        """The posts that still need a result. The others' records go to `on_kept`."""
        remaining = iter(posts)
        self._digests.seek(0)
        self._results.seek(0)
        for post in remaining:
            digest, line = self._digests.read(_DIGEST), self._results.readline()
            record = _parse(line)
            if record is None or digest != self._digest(post):
                self.discarded = record is not None and len(digest) == _DIGEST
                return self._remember(chain([post], remaining))
            self._kept_posts += 1
            self._kept_bytes += len(line)
            on_kept(record)
        return remaining

    def _remember(self, posts: Iterable[Post]) -> Iterator[Post]:
        for post in posts:
            self._waiting.append(self._digest(post))
            yield post

    def _digest(self, post: Post) -> bytes:
        return blake2b(repr(post).encode(), digest_size=_DIGEST, key=self._key).digest()

    def append(self, record: dict[str, Any]) -> None:
        """Add the result of the next post that `resume` gave."""
        self._drop_stale()
        self._digests.write(self._waiting.popleft())
        self._results.write(json_line(record))
        self._kept_posts += 1
        if self._kept_posts % 64 == 0:  # Left alone, this buffer would lag a thousand posts behind.
            self._digests.flush()

    def _drop_stale(self) -> None:
        # Not done until there is something to write, so that a mistyped command costs no work.
        if not self._is_writing:
            for file, size in (
                (self._results, self._kept_bytes),
                (self._digests, self._kept_posts * _DIGEST),
            ):
                file.truncate(size)
                file.seek(size)
            self._is_writing = True

    def __iter__(self) -> Iterator[dict[str, Any]]:
        with self._results_path.open("rb") as file:
            yield from map(json.loads, file)

    def publish(self, taxonomy: Taxonomy) -> None:
        """Turn the results into the output file, which appears in one step."""
        self._drop_stale()
        self._digests.close()
        self._results.close()
        finished = self._results_path
        if output_format(self._output) != "jsonl":
            finished = self.folder / f"output{self._output.suffix}"
            write_results(finished, self, taxonomy)
        with finished.open("ab") as file:
            os.fsync(file.fileno())
        if self._output.exists():
            shutil.copymode(self._output, finished)
        finished.replace(self._output)
        self._is_published = True


def _parse(line: bytes) -> dict[str, Any] | None:
    try:
        return json.loads(line) if line.endswith(b"\n") else None
    except ValueError:
        return None
