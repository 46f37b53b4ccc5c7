"""What every request passes through: who may ask, the headers of each answer, and failures."""

import logging
import re
import traceback
from collections.abc import Collection
from secrets import compare_digest
from time import perf_counter

from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sesgo.server.batching import BusyError
from sesgo.server.metrics import Metrics

OPEN_PATHS = frozenset({"/", "/page.css", "/page.js", "/icon.svg", "/healthz", "/openapi.json"})
"""These need no API key. They take no post and tell nothing of other callers."""

_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; connect-src 'self'; "
        b"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'",
    ),
    (b"x-content-type-options", b"nosniff"),
    (b"cache-control", b"no-store"),
]
_PORT = re.compile(r":\d+\Z")
_log = logging.getLogger("sesgo.server")


class Guard:
    """ASGI middleware. `hosts` are the names that the Host header may give; None allows any."""

    def __init__(
        self, app: ASGIApp, *, hosts: Collection[str] | None, api_key: str | None, metrics: Metrics
    ) -> None:
        self._app = app
        self._hosts = hosts
        self._key = None if api_key is None else api_key.encode()
        self._metrics = metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        start, code = perf_counter(), 0

        async def send_with_headers(message: Message) -> None:
            nonlocal code
            if message["type"] == "http.response.start":
                code = message["status"]
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        refusal = self._refuse(scope) or await self._answer(scope, receive, send_with_headers)
        if refusal and not code:
            await refusal(scope, receive, send_with_headers)
        self._metrics.count_request(
            getattr(scope.get("route"), "path", "other"), code, perf_counter() - start
        )

    def _refuse(self, scope: Scope) -> JSONResponse | None:
        headers = dict(scope["headers"])
        # A web page can reach loopback by pointing its own name there, but it cannot forge this header.
        host = _PORT.sub("", headers.get(b"host", b"").decode("latin-1").lower())
        if self._hosts is not None and host not in self._hosts:
            return _problem(400, f"The Host header must be one of: {', '.join(sorted(self._hosts))}.")
        if self._key is not None and scope["path"] not in OPEN_PATHS:
            scheme, _, key = headers.get(b"authorization", b"").partition(b" ")
            if scheme.lower() != b"bearer" or not compare_digest(key.strip(), self._key):
                advice = "This server needs its API key. Send the header Authorization: Bearer KEY."
                return _problem(401, advice, {"www-authenticate": "Bearer"})
        return None

    async def _answer(self, scope: Scope, receive: Receive, send: Send) -> JSONResponse | None:
        try:
            await self._app(scope, receive, send)
        except BusyError:
            return _problem(429, "The server's queue is full. Try again in a moment.", {"retry-after": "1"})
        except ClientDisconnect:
            return _problem(499, "The caller left.")  # Only the metrics see it.
        except Exception as error:
            # The exception's message might quote a post, so only its type and place are logged.
            frames = "".join(traceback.format_tb(error.__traceback__))
            _log.error("A request failed with %s:\n%s", type(error).__name__, frames)
            return _problem(500, "The server failed. Its log says where.")
        return None


def _problem(code: int, detail: str, headers: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"detail": detail}, code, headers)
