"""The HTTP server and its page. Needs the `serve` extra."""

from sesgo.errors import needs_extra

with needs_extra("serve"):
    from sesgo.server.app import create_app
    from sesgo.server.listener import Listener

__all__ = ["Listener", "create_app"]
