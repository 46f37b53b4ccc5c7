"""Time a call, or a whole `sesgo` process."""

import subprocess
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from sesgo.tables import json_line

SESGO = [sys.executable, "-m", "sesgo"]


def seconds(call: Callable[..., object], *arguments: object) -> float:
    start = perf_counter()
    call(*arguments)
    return perf_counter() - start


def time_command(*arguments: str) -> float:
    return seconds(lambda: subprocess.run([*SESGO, *arguments], capture_output=True, check=True))


def time_scan(texts: Sequence[str], model: str, *options: str) -> float:
    with TemporaryDirectory() as folder:
        path = Path(folder, "posts.jsonl")
        path.write_bytes(b"".join(json_line({"text": text}) for text in texts))
        return time_command("scan", str(path), "--model", model, *options)
