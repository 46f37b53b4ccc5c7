"""Bind an address safely, and serve on it until stopped."""

import signal
import socket
from contextlib import suppress
from ipaddress import ip_address

import uvicorn

from sesgo.errors import InputError
from sesgo.runtime import Detector
from sesgo.server.app import LOOPBACK_HOSTS, create_app

KEY_VARIABLE = "SESGO_API_KEY"
_SHORTEST_KEY = 16
_SHUTDOWN_SECONDS = 25


class Listener:
    """A bound socket. On loopback the Host header is checked; any other address needs `api_key`."""

    def __init__(self, host: str, port: int, *, api_key: str | None = None) -> None:
        if api_key is not None and (
            len(api_key) < _SHORTEST_KEY or not all("!" <= c <= "~" for c in api_key)
        ):
            raise InputError(
                f"{KEY_VARIABLE} must be at least {_SHORTEST_KEY} ASCII characters, without spaces. "
                "Make one with: openssl rand -hex 24"
            )
        try:
            # IPv4 first: "localhost" may also name an IPv6 address that a container cannot bind.
            family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
            is_loopback = ip_address(address[0]).is_loopback
            if not is_loopback and api_key is None:
                raise InputError(
                    f"Other machines could reach {host}, so it needs an API key. "
                    f"Set {KEY_VARIABLE}, or leave out --host."
                )
            self._socket = socket.create_server(address, family=family)
        except (OSError, UnicodeError) as error:
            raise InputError(
                f"Cannot listen on {host}, port {port}: {error}. Choose another --host or --port."
            ) from error
        # Connections inherit this. Without it, each answer's body waits for its headers to be acknowledged.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        name = f"[{host}]" if ":" in host else host.lower()
        self.url = f"http://{name}:{self._socket.getsockname()[1]}"
        self._hosts = LOOPBACK_HOSTS | {name} if is_loopback else None
        self._api_key = api_key

    def serve(self, detector: Detector) -> None:
        """Answer until SIGINT or SIGTERM, then finish the requests in hand. Call it on the main thread."""
        config = uvicorn.Config(
            create_app(detector, hosts=self._hosts, api_key=self._api_key),
            ws="none",
            log_level="warning",
            access_log=False,  # A caller may put a post in a URL.
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        )
        # Once it has shut down, uvicorn raises the signal again.
        previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            with self._socket, suppress(KeyboardInterrupt):
                uvicorn.Server(config).run([self._socket])
        finally:
            signal.signal(signal.SIGTERM, previous)
