"""Read request bodies within limits of size, time and total memory."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import HTTPException, Request

from sesgo.server.batching import BusyError

_SECONDS_TO_ARRIVE = 60


class Bodies:
    """Keeps the bodies of all requests in hand within `budget` bytes."""

    def __init__(self, budget: int) -> None:
        self._free = budget

    @asynccontextmanager
    async def read(self, request: Request, *, limit: int) -> AsyncIterator[bytes]:
        """The request's body, which counts against the budget until the block ends."""
        declared = int(request.headers.get("content-length", 0))
        self._check(declared, declared, limit)
        # Bytes count as they arrive, so that a caller who sends none holds no room.
        size = 0
        chunks = []
        try:
            try:
                async with asyncio.timeout(_SECONDS_TO_ARRIVE):
                    async for chunk in request.stream():
                        self._check(size + len(chunk), len(chunk), limit)
                        self._free -= len(chunk)
                        size += len(chunk)
                        chunks.append(chunk)
            except TimeoutError:
                raise HTTPException(408, f"The body took over {_SECONDS_TO_ARRIVE} s to arrive.") from None
            body = b"".join(chunks)
            chunks.clear()
            yield body
        finally:
            self._free += size

    def _check(self, size: int, more: int, limit: int) -> None:
        if size > limit:
            raise HTTPException(413, f"The body is over {limit >> 20} MB. Send less at a time.")
        if more > self._free:
            raise BusyError
