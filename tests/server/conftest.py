import json
import os
import re
import subprocess
import sys
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from io import BytesIO

import pytest


class Client:
    """Talks to a server that a test started on loopback."""

    def __init__(self, port):
        self.port = port
        self.url = f"http://127.0.0.1:{port}"

    def connect(self):
        return closing(HTTPConnection("127.0.0.1", self.port, timeout=60))

    def send(self, path, body=None, **headers):
        headers = {"content-type": "application/json"} | {k.replace("_", "-"): v for k, v in headers.items()}
        with self.connect() as connection:
            connection.request("GET" if body is None else "POST", path, body, headers)
            response = connection.getresponse()
            response.text = response.read().decode()
        if response.headers["content-type"] == "application/json":
            response.json = json.loads(response.text)
        return response

    def predict(self, texts, **options):
        return self.send("/v1/predict", json.dumps({"texts": texts, **options}))


@contextmanager
def _serve(*arguments, key=None):
    pytest.importorskip("fastapi", reason="needs the serve extra")
    environment = {name: value for name, value in os.environ.items() if name != "SESGO_API_KEY"}
    environment |= {"SESGO_API_KEY": key} if key else {}
    command = [sys.executable, "-m", "sesgo", "serve", "--port", "0", *arguments]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, env=environment, **pipes) as process:
        try:
            greeting = process.stdout.readline()
            address = re.search(r"http://127\.0\.0\.1:(\d+)", greeting)
            assert address, greeting
            client = Client(int(address[1]))
            client.process, client.key = process, key
            yield client
        finally:
            process.kill()


@pytest.fixture(scope="session")
def serve():
    """Start `sesgo serve` for the length of a `with` block."""
    return _serve


@pytest.fixture(scope="session")
def server():
    """A server that flags every post, so that labels and evidence appear whatever the model thinks."""
    with _serve("--threshold", "0") as client:
        yield client


@pytest.fixture(scope="session")
def locked_server():
    """A server with an API key, and a threshold that a harmless post does not reach."""
    with _serve("--threshold", "1", key="a-key-for-these-tests") as client:
        yield client


@pytest.fixture(scope="session")
def meme():
    """A caption, and a PNG file that shows it."""
    pytest.importorskip("rapidocr", reason="needs the images extra")
    from PIL import Image, ImageDraw, ImageFont

    caption, image, file = "Women cannot drive", Image.new("RGB", (300, 70), "white"), BytesIO()
    ImageDraw.Draw(image).text((20, 20), caption, "black", ImageFont.load_default(26))
    image.save(file, "PNG")
    return caption, file.getvalue()
