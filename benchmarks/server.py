"""Compare `sesgo serve` under 32 clients with `sesgo scan`, on the same posts, and watch its memory.

    python benchmarks/server.py posts.csv --requests 100000

Each client sends one post a request over a connection that it keeps open. The clients write HTTP by hand,
because they share the cores with the server and a client library would cost more than the server does.
"""

import argparse
import asyncio
import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from statistics import quantiles
from time import perf_counter

import psutil
from timing import SESGO, time_scan

from sesgo.tables import read_posts

CLIENTS = 32
WARM_UP = 64
MEMORY_SAMPLES = 10
LENGTH = re.compile(rb"content-length: (\d+)")


@contextmanager
def start_server(model: str) -> Iterator[tuple[psutil.Process, int]]:
    """A server of our own on loopback, and its port."""
    command = [*SESGO, "serve", "--port", "0", "--model", model]
    environment = {name: value for name, value in os.environ.items() if name != "SESGO_API_KEY"}
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as server:
        try:
            greeting = server.stderr.readline()
            if not (address := re.search(r"http://127\.0\.0\.1:(\d+)", greeting)):
                sys.exit(f"The server did not start: {greeting}")
            yield psutil.Process(server.pid), int(address[1])
        finally:
            server.terminate()


def as_request(text: str) -> bytes:
    body = json.dumps({"texts": [text]}).encode()
    head = b"POST /v1/predict HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\n"
    return b"%bcontent-length: %d\r\n\r\n%b" % (head, len(body), body)


async def drive(server: psutil.Process, port: int, requests: list[bytes]) -> tuple[list[float], list[int]]:
    """Send every request. Returns the seconds of each, and the server's memory at even steps."""
    remaining = iter(requests)
    latencies: list[float] = []
    memory = [server.memory_info().rss]
    step = max(1, len(requests) // MEMORY_SAMPLES)

    async def client() -> None:
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        for request in remaining:
            start = perf_counter()
            writer.write(request)
            head = await reader.readuntil(b"\r\n\r\n")
            if not head.startswith(b"HTTP/1.1 200"):
                raise RuntimeError(f"The server answered {head.splitlines()[0].decode()}.")
            await reader.readexactly(int(LENGTH.search(head)[1]))
            latencies.append(perf_counter() - start)
            if len(latencies) % step == 0:
                memory.append(server.memory_info().rss)
        writer.close()

    await asyncio.gather(*(client() for _ in range(CLIENTS)))
    return latencies, memory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("posts", type=Path, help="any file that sesgo scan reads")
    parser.add_argument("--requests", type=int, default=10_000, help="posts are repeated to reach it")
    parser.add_argument("--text-column")
    parser.add_argument("--model", default="small")
    options = parser.parse_args()
    if options.requests < WARM_UP:
        parser.error(f"--requests must be at least {WARM_UP}")

    posts = read_posts(options.posts, text_column=options.text_column)
    texts = list(islice(cycle(post.text for post in posts), options.requests))
    requests = [as_request(text) for text in texts]
    start_up, scan = time_scan(texts[:1], options.model), time_scan(texts, options.model)
    with start_server(options.model) as (server, port):
        asyncio.run(drive(server, port, requests[:WARM_UP]))
        start, spent, own = perf_counter(), sum(server.cpu_times()[:2]), sum(os.times()[:2])
        latencies, memory = asyncio.run(drive(server, port, requests))
        serve = perf_counter() - start
        spent, own = sum(server.cpu_times()[:2]) - spent, sum(os.times()[:2]) - own

    count, percentiles = len(texts), quantiles(latencies, n=100)
    print(f"{count:,} posts, {len(set(texts)):,} distinct; {CLIENTS} clients")
    print(f"scan:    {count / scan:,.0f} posts a second, with {start_up:.1f} s of start-up")
    print(f"serve:   {count / serve:,.0f} posts a second")
    print(f"ratio:   {scan / serve:.0%} of the whole scan")
    if scan > 2 * start_up:  # Otherwise the difference is mostly noise.
        print(f"         {(scan - start_up) / serve:.0%} of the scan without its start-up")
    print(f"latency: median {percentiles[49] * 1000:.0f} ms, 99th percentile {percentiles[98] * 1000:.0f} ms")
    print(f"CPU:     server {spent / count * 1000:.2f} ms a post, clients {own / count * 1000:.2f} ms")
    print(f"memory:  {', '.join(str(size >> 20) for size in memory)} MB, from first request to last")


if __name__ == "__main__":
    main()
