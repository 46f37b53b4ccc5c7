"""What the first release saved still opens, and gives what it gave then."""

import json
from pathlib import Path

import pytest

from sesgo import Detector
from sesgo.tables import read_results

SAVED = Path(__file__).parent / "format1"


def test_a_model_gives_the_same_results():
    detector = Detector(SAVED / "model")
    assert detector.bundle.manifest.format == 1
    for then in read_results(SAVED / "model-results.jsonl"):
        now = detector.predict(then.text)
        assert (now.status, now.sexist, now.labels) == (then.status, then.sexist, then.labels)
        assert now.score == pytest.approx(then.score, abs=0.005)


def test_results_open_whole():
    records = list(map(json.loads, (SAVED / "results.jsonl").read_text(encoding="utf-8").splitlines()))
    assert any(record["evidence"] for record in records)
    for name in ("results.jsonl", "results.csv"):
        assert [result.to_dict() for result in read_results(SAVED / name)] == records


def test_a_label_sheet_gives_the_same_estimate(run):
    now = json.loads(run("estimate", SAVED / "results.csv", SAVED / "sheet.csv", "--json").stdout)
    then = json.loads((SAVED / "estimate.json").read_bytes())
    assert all(now[key] == pytest.approx(then[key]) for key in ("prevalence", "low", "high"))
