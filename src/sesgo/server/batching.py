"""Judge the posts of many callers together, behind a bounded queue."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from itertools import islice
from math import ceil

from starlette.requests import ClientDisconnect

from sesgo.records import Post, Prediction
from sesgo.runtime import Detector
from sesgo.runtime.posts import effort

_BATCH_EFFORT = 16_000


class BusyError(Exception):
    """The server holds as much work as it may."""


@dataclass(slots=True)
class _Piece:
    """Posts of one request that go into the same batch."""

    posts: list[Post]
    effort: int
    explain: bool
    answer: asyncio.Future[list[Prediction]]


class Batcher:
    """No post waits for a batch to fill: a batch is what arrived while the workers were busy.

    Use it from one event loop. `on_batch` is given the predictions of each batch.
    """

    def __init__(
        self, detector: Detector, *, workers: int, capacity: int, on_batch: Callable[[list[Prediction]], None]
    ) -> None:
        self.posts = 0
        """The posts of all requests that were accepted and are not yet answered."""
        self._detector = detector
        self._workers = self._idle = workers
        self._capacity = capacity
        self._on_batch = on_batch
        self._pool = ThreadPoolExecutor(workers)
        self._waiting: deque[_Piece] = deque()
        self._running = 0

    async def judge(
        self, posts: Sequence[Post], *, explain: bool, is_abandoned: Callable[[], Awaitable[bool]]
    ) -> list[Prediction]:
        """Predictions in order. Raises `BusyError` at once if the posts do not fit in the queue."""
        if self.posts + len(posts) > self._capacity:
            raise BusyError
        self.posts += len(posts)
        try:
            predictions: list[Prediction] = []
            pieces = _cut(posts, explain)
            # A long request queues a few pieces at a time, so that short ones can pass it.
            while turn := list(islice(pieces, self._workers)):
                if predictions and await is_abandoned():
                    raise ClientDisconnect
                self._waiting += turn
                self._dispatch()
                answers = [piece.answer for piece in turn]
                for part in await asyncio.gather(*answers) if turn[1:] else [await answers[0]]:
                    predictions += part
            return predictions
        finally:
            self.posts -= len(posts)

    def close(self) -> None:
        """Drop what is waiting, and let the batches in hand end."""
        self._waiting.clear()
        self._pool.shutdown()

    def _dispatch(self) -> None:
        while self._idle and self._waiting:
            batch = self._take()
            self._idle -= 1
            self._running += len(batch)
            posts = [post for piece in batch for post in piece.posts]
            work = partial(self._detector.predict_batch, posts, explain=batch[0].explain)
            done = asyncio.get_running_loop().run_in_executor(self._pool, work)
            done.add_done_callback(partial(self._finish, batch))

    def _take(self) -> list[_Piece]:
        """The oldest piece and others of its kind, but no more than one worker's share of the callers."""
        share = ceil((len(self._waiting) + self._running) / self._workers)
        batch, passed = [self._waiting.popleft()], []
        room = _BATCH_EFFORT - batch[0].effort
        while self._waiting and len(batch) < share and self._waiting[0].effort <= room:
            piece = self._waiting.popleft()
            if piece.explain == batch[0].explain:
                batch.append(piece)
                room -= piece.effort
            else:
                passed.append(piece)
        self._waiting.extendleft(reversed(passed))
        return batch

    def _finish(self, batch: list[_Piece], done: asyncio.Future[list[Prediction]]) -> None:
        self._idle += 1
        self._running -= len(batch)
        self._dispatch()
        error = done.exception()
        predictions = iter([] if error else done.result())
        for piece in batch:
            own = list(islice(predictions, len(piece.posts)))
            if piece.answer.cancelled():
                continue
            if error:
                piece.answer.set_exception(error)
            else:
                piece.answer.set_result(own)
        if not error:
            self._on_batch(done.result())


def _cut(posts: Sequence[Post], explain: bool) -> Iterator[_Piece]:
    loop = asyncio.get_running_loop()
    start = filled = 0
    for end, post in enumerate(posts, 1):
        filled += effort(post)
        if filled >= _BATCH_EFFORT or end == len(posts):
            yield _Piece(list(posts[start:end]), filled, explain, loop.create_future())
            start, filled = end, 0
