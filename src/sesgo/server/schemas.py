"""What the API accepts and answers."""

import json
import re
from itertools import islice
from typing import Any

from fastapi import HTTPException
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from sesgo.records import Evidence, Status

MAX_TEXTS = 1_000
MAX_REQUEST_BYTES = 32 * 2**20

_EXPECTED = 'Send {"texts": ["..."]} in UTF-8, with "explain": true for evidence.'
# A JSON string, even an unfinished one, or any other character that is not white space.
_TOKEN = re.compile(rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"?|\S', re.DOTALL)
_MAX_TOKENS = 6 * MAX_TEXTS


class Texts(BaseModel):
    """Posts to judge."""

    model_config = ConfigDict(strict=True, extra="forbid")

    texts: list[str | None] = Field(max_length=MAX_TEXTS, description="A null is an empty post.")
    explain: bool = Field(False, description="Add the phrases that carry each sexist verdict.")


class Result(BaseModel):
    """The result for one post. Unless `status` is `ok`, `sexist` and `score` are null."""

    model_config = ConfigDict(extra="forbid")

    id: str | None
    text: str = Field(description="The post, or an image's caption.")
    status: Status
    language: str | None
    sexist: bool | None
    score: float | None = Field(ge=0, le=1, description="The calibrated probability that it is sexist.")
    labels: dict[str, str | list[str]] = Field(description="For a sexist post, each task's label.")
    scores: dict[str, dict[str, float]] = Field(description="Probabilities, assuming that it is sexist.")
    evidence: list[Evidence]
    model: str
    views: dict[str, dict[str, Any]] = Field({}, description="For a model that votes, each voter's scores.")


class Results(BaseModel):
    """One result for each post, in order."""

    results: list[Result]


class Health(BaseModel):
    """The server is answering, with this model."""

    status: str
    model: str
    threshold: float = Field(description="Posts at or above this score are flagged.")
    meaning: str = Field(description='What "sexist" means to this model.')
    images: bool = Field(description="Whether the server can read images.")


class Problem(BaseModel):
    """Why a request was refused. It never quotes the request."""

    detail: str


def parse_texts(body: bytes) -> Texts:
    # Parsing 32 MB of "[]," would stall every caller for seconds and take a gigabyte.
    if len(body) > _MAX_TOKENS and next(islice(_TOKEN.finditer(body), _MAX_TOKENS, None), None):
        raise HTTPException(422, f"The body is not a list of at most {MAX_TEXTS:,} texts. {_EXPECTED}")
    try:
        # Pydantic's own parser refuses half a surrogate pair, which posts cut by JavaScript often end with.
        return Texts.model_validate(json.loads(body))
    except ValidationError as error:
        first = error.errors()[0]
        if first["type"] == "extra_forbidden" or not first["loc"]:
            raise HTTPException(422, f"The body has another shape or an unknown field. {_EXPECTED}") from None
        raise HTTPException(422, f"{'.'.join(map(str, first['loc']))}: {first['msg']}. {_EXPECTED}") from None
    except ValueError, RecursionError:
        raise HTTPException(400, f"The body is not JSON. {_EXPECTED}") from None
