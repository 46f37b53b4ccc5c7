"""The routes of the API and the page."""

from collections.abc import AsyncIterator, Callable, Collection, Sequence
from contextlib import asynccontextmanager, closing
from importlib import import_module
from importlib.metadata import version
from importlib.resources import files
from typing import Any

from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from sesgo.errors import SesgoError
from sesgo.records import Post
from sesgo.runtime import Detector
from sesgo.runtime.pictures import MAX_IMAGE_BYTES, as_picture
from sesgo.runtime.posts import as_post
from sesgo.server.batching import Batcher
from sesgo.server.bodies import Bodies
from sesgo.server.guard import OPEN_PATHS, Guard
from sesgo.server.metrics import Metrics
from sesgo.server.schemas import MAX_REQUEST_BYTES, MAX_TEXTS, Health, Problem, Results, Texts, parse_texts
from sesgo.tables import json_line

LOOPBACK_HOSTS = frozenset({"localhost", "127.0.0.1", "[::1]"})

_QUEUED_TEXTS = 4 * MAX_TEXTS
_QUEUED_IMAGES = 16
_QUEUED_BYTES = 4 * MAX_REQUEST_BYTES
_PAGE = {
    "/": ("page.html", "text/html"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
    "/icon.svg": ("icon.svg", "image/svg+xml"),
}
_REFUSALS = {
    400: "The body is not JSON, or the Host header is not allowed.",
    401: "The API key is missing or wrong.",
    408: "The body took too long to arrive.",
    413: "The body is too large.",
    415: "The Content-Type is wrong.",
    422: "The request has the wrong shape.",
    429: "The queue is full. Try again after the seconds in Retry-After.",
}


def create_app(
    detector: Detector, *, hosts: Collection[str] | None = LOOPBACK_HOSTS, api_key: str | None = None
) -> FastAPI:
    """The server as an ASGI application. `hosts` are the allowed Host headers, without ports; None is any."""
    metrics, bodies = Metrics(), Bodies(_QUEUED_BYTES)
    # An image takes as long as a thousand texts, so images queue apart and get half of the workers.
    texts = Batcher(detector, workers=detector.threads, capacity=_QUEUED_TEXTS, on_batch=metrics.count_batch)
    images = Batcher(
        detector, workers=max(1, detector.threads // 2), capacity=_QUEUED_IMAGES, on_batch=metrics.count_batch
    )
    metrics.queued.labels("text").set_function(lambda: texts.posts)
    metrics.queued.labels("image").set_function(lambda: images.posts)
    no_images = _why_no_images()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with closing(texts), closing(images):
            yield

    app = FastAPI(
        title="Sesgo",
        summary="Find sexism in English and Spanish posts and memes.",
        version=version("sesgo"),
        lifespan=lifespan,
        docs_url=None,  # Both viewers load their scripts from other hosts.
        redoc_url=None,
        redirect_slashes=False,
        # FastAPI's own telemetry can hand bodies to an exporter named in the environment.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.add_middleware(Guard, hosts=hosts, api_key=api_key, metrics=metrics)

    @app.post("/v1/predict", **_documented("application/json", Texts.model_json_schema(), _REFUSALS))
    async def predict(request: Request) -> Response:
        """Judge up to 1,000 texts, 32 MB in all."""
        _require_type(request, "application/json")
        async with bodies.read(request, limit=MAX_REQUEST_BYTES) as body:
            asked = parse_texts(body)
            return await _judge(texts, [as_post(text) for text in asked.texts], request, asked.explain)

    binary = {"type": "string", "format": "binary"}
    refusals = _REFUSALS | {501: "The server lacks the `images` extra."}

    @app.post("/v1/predict/image", **_documented("application/octet-stream", binary, refusals))
    async def predict_image(request: Request, explain: bool = False) -> Response:
        """Judge the caption of one image of up to 25 MB. The body is the file itself."""
        if no_images:
            raise HTTPException(501, no_images)
        _require_type(request, "application/octet-stream", "image/")
        async with bodies.read(request, limit=MAX_IMAGE_BYTES) as body:
            return await _judge(images, [as_picture(body)], request, explain)

    @app.get("/healthz")
    async def health() -> Health:
        """Answers even while the queue is full."""
        return Health(
            status="ok",
            model=detector.name,
            threshold=detector.threshold,
            meaning=detector.taxonomy.meaning,
            images=not no_images,
        )

    @app.get("/metrics", include_in_schema=False)
    async def prometheus() -> Response:
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    @app.exception_handler(RequestValidationError)
    async def refuse_query(request: Request, _: Exception) -> Response:
        return _json({"detail": "The query's explain must be true or false."}, 422)

    for path, (name, media_type) in _PAGE.items():
        app.get(path, include_in_schema=False)(_static(name, media_type))
    if api_key is not None:
        _document_key(app.openapi())
    return app


async def _judge(batcher: Batcher, posts: Sequence[Post], request: Request, explain: bool) -> Response:
    predictions = await batcher.judge(posts, explain=explain, is_abandoned=request.is_disconnected)
    return _json({"results": [prediction.to_dict() for prediction in predictions]})


def _json(value: object, code: int = 200) -> Response:
    return Response(json_line(value), code, media_type="application/json")


def _require_type(request: Request, *allowed: str) -> None:
    # Another site's page cannot send these types without the server's consent, so it cannot spend its time.
    if not request.headers.get("content-type", "").lower().startswith(allowed):
        raise HTTPException(415, f"Send the body itself, not a form, with Content-Type: {allowed[0]}.")


def _why_no_images() -> str | None:
    try:
        import_module("sesgo.runtime.ocr")
    except SesgoError as error:
        return str(error)
    return None


def _static(name: str, media_type: str) -> Callable[[], Any]:
    content = (files(__package__) / "static" / name).read_bytes()

    async def page() -> Response:
        return Response(content, media_type=media_type)

    return page


def _documented(media_type: str, schema: dict[str, Any], refusals: dict[int, str]) -> dict[str, Any]:
    """OpenAPI for a route that reads its own body, which FastAPI would parse before any limit is checked."""
    return {
        "response_model": Results,
        "responses": {code: {"model": Problem, "description": why} for code, why in refusals.items()},
        "openapi_extra": {"requestBody": {"required": True, "content": {media_type: {"schema": schema}}}},
    }


def _document_key(openapi: dict[str, Any]) -> None:
    openapi["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    for path in openapi["paths"].keys() - OPEN_PATHS:
        for operation in openapi["paths"][path].values():
            operation["security"] = [{"key": []}]
