"""Spread a stream of work over the cores, in order and in flat memory."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache

# Chunks start small, so that a short list uses every core and the first results come soon.
# They grow because a large chunk holds more texts of the same length, which run as one batch.
_FIRST_CHUNK = 1_000
_LARGEST_CHUNK = 64_000


@cache
def cores() -> int:
    """The cores that this process may use, within its affinity and its container's CPU limit."""
    from loky import cpu_count

    return cpu_count()


def map_chunks[Item, Result](
    work: Callable[[list[Item]], list[Result]],
    items: Iterable[Item],
    *,
    size: Callable[[Item], int],
    threads: int,
) -> Iterator[Result]:
    """Apply `work` to chunks of items. If `items` raises, the results of all earlier items come first."""
    pending: deque[tuple[Future[list[Result]], list[Item]]] = deque()
    pool = ThreadPoolExecutor(threads)
    failure: list[Exception] = []
    try:
        for chunk in chunks(items, size, threads, failure):
            pending.append((pool.submit(work, chunk), chunk))
            while pending and (len(pending) > threads + 1 or pending[0][0].done()):
                yield from pending.popleft()[0].result()
        # The chunks that have not begun are cut finer, so that the cores finish together.
        rest: list[Item] = []
        while pending and pending[-1][0].cancel():
            rest[:0] = pending.pop()[1]
        step = len(rest) // (2 * threads) + 1
        last = [pool.submit(work, rest[start : start + step]) for start in range(0, len(rest), step)]
        for future in [*(future for future, _ in pending), *last]:
            yield from future.result()
    finally:
        pool.shutdown(cancel_futures=True)
    if failure:
        raise failure[0]


def chunks[Item](
    items: Iterable[Item], size: Callable[[Item], int], threads: int, failure: list[Exception]
) -> Iterator[list[Item]]:
    """Lists of items, for so many threads. If `items` raises, they end, and `failure` gets the error."""
    chunk: list[Item] = []
    filled = total = 0
    try:
        for item in items:
            chunk.append(item)
            filled += size(item)
            if filled >= min(max(_FIRST_CHUNK, total // threads), _LARGEST_CHUNK):
                yield chunk
                chunk, filled, total = [], 0, total + filled
    except Exception as error:
        failure.append(error)
    if chunk:
        yield chunk
