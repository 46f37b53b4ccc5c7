"""The application in this process, over the real model, which a test can hold still to fill the queue."""

import asyncio
import json
from threading import Event

import pytest

from sesgo import Detector

pytest.importorskip("fastapi", reason="needs the serve extra")

from sesgo.server import create_app


class HeldDetector(Detector):
    def __init__(self):
        super().__init__(threads=1, threshold=0)
        self.go, self.batches = Event(), []

    def predict_batch(self, posts, *, explain=False):
        assert self.go.wait(60)
        self.batches.append([post.text for post in posts])
        if "fail on this" in self.batches[-1]:
            raise ValueError(self.batches[-1])
        return super().predict_batch(posts, explain=explain)


@pytest.fixture
def held():
    detector = HeldDetector()
    yield detector
    detector.go.set()


async def start(app, texts, *, padding=0, leaves=False, **options):
    """Begin a request and let it reach the queue. The task gives the status, headers and body."""
    body = json.dumps({"texts": texts, **options}).encode() + b" " * padding
    incoming, sent = asyncio.Queue(), []
    incoming.put_nowait({"type": "http.request", "body": body})
    if leaves:
        incoming.put_nowait({"type": "http.disconnect"})
    headers = [(b"host", b"localhost"), (b"content-type", b"application/json")]
    scope = {"type": "http", "method": "POST", "path": "/v1/predict", "query_string": b"", "headers": headers}

    async def send(message):
        sent.append(message)

    async def call():
        await app(scope, incoming.get, send)
        return sent[0]["status"], dict(sent[0]["headers"]), json.loads(sent[1]["body"])

    task = asyncio.create_task(call())
    await asyncio.sleep(0)
    return task


def test_requests_that_wait_together_share_a_batch_and_keep_their_own_options(held):
    async def scenario():
        app = create_app(held)
        tasks = [await start(app, [f"post {n}"], explain=n == 2) for n in range(5)]
        held.go.set()
        return [body["results"][0] for *_, body in await asyncio.gather(*tasks)]

    results = asyncio.run(scenario())
    assert held.batches == [["post 0"], ["post 1", "post 3", "post 4"], ["post 2"]]
    assert results == [Detector(threshold=0).predict(f"post {n}", explain=n == 2).to_dict() for n in range(5)]


@pytest.mark.parametrize(("posts", "padding"), [(1000, 0), (1, 31 * 2**20)], ids=["posts", "bytes"])
def test_a_full_queue_refuses_at_once_and_recovers(held, posts, padding):
    async def scenario():
        app = create_app(held)
        accepted = [await start(app, [""] * posts, padding=padding) for _ in range(4)]
        code, headers, _ = await (await start(app, [""], padding=padding))
        assert (code, headers[b"retry-after"], held.batches) == (429, b"1", [])
        held.go.set()
        await asyncio.gather(*accepted)
        accepted.append(await start(app, [""] * posts, padding=padding))
        assert [code for code, *_ in await asyncio.gather(*accepted)] == [200] * 5

    asyncio.run(scenario())


def test_a_short_request_passes_a_long_one(held):
    async def scenario():
        app = create_app(held)
        tasks = [await start(app, [" " * 20_000] * 5), await start(app, ["short"])]
        held.go.set()
        await asyncio.gather(*tasks)

    asyncio.run(scenario())
    assert (held.batches[1], len(held.batches)) == (["short"], 6)


def test_a_long_request_is_dropped_when_its_caller_leaves(held):
    async def scenario():
        held.go.set()
        await (await start(create_app(held), [" " * 20_000] * 5, leaves=True))

    asyncio.run(scenario())
    assert len(held.batches) == 1


def test_a_failure_is_logged_without_the_post_and_the_server_goes_on(held, caplog):
    async def scenario():
        app = create_app(held)
        held.go.set()
        return [(await (await start(app, [text])))[0] for text in ("fail on this", "hello")]

    assert asyncio.run(scenario()) == [500, 200]
    assert "ValueError" in caplog.text
    assert "fail on this" not in caplog.text
