"""A model of parts, and records with views, as release 0.2.0 saved them."""

import json
from pathlib import Path

import pytest

from sesgo import Detector
from sesgo.tables import read_results

SAVED = Path(__file__).parent / "format2"
THEN = json.loads((SAVED / "results.jsonl").read_bytes())


def test_a_model_gives_the_same_views():
    detector = Detector(SAVED / "model")
    assert detector.bundle.manifest.format == 2
    now = detector.predict_image(SAVED / "meme.png")
    assert (now.sexist, now.score) == (THEN["sexist"], pytest.approx(THEN["score"], abs=0.005))
    scores = {name: view["score"] for name, view in THEN["views"].items()}
    assert {name: view["score"] for name, view in now.views.items()} == pytest.approx(scores, abs=0.005)


@pytest.mark.parametrize("name", ["results.jsonl", "results.csv"])
def test_results_open_whole(name):
    assert [result.to_dict() for result in read_results(SAVED / name)] == [THEN]
