"""`sesgo serve`."""

import os
import sys
from typing import Annotated

import typer

from sesgo.cli.options import Model, Threshold


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free port.")] = 8000,
    host: Annotated[
        str, typer.Option(help="Any address but loopback needs a key in SESGO_API_KEY.")
    ] = "127.0.0.1",
    model: Model = "small",
    threshold: Threshold = None,
) -> None:
    """Run the HTTP API and its web page."""
    from sesgo.runtime import Detector
    from sesgo.server import Listener
    from sesgo.server.listener import KEY_VARIABLE

    listener = Listener(host, port, api_key=os.environ.get(KEY_VARIABLE))
    detector = Detector(model, threshold=threshold)
    print(f"Serving {detector.name} at {listener.url} (Ctrl-C stops it)", file=sys.stderr)
    listener.serve(detector)
