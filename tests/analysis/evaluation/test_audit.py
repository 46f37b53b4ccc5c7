import json
from statistics import fmean

import pytest

from sesgo import Detector
from sesgo.analysis.audit import audit, describe
from sesgo.benchmarks.audit_cases import audit_cases


def test_a_model_that_flags_everything_is_at_chance(run, edos_model):
    report = json.loads(run("audit", edos_model, "--threshold", 0, "--json").stdout)
    assert [own["balanced_accuracy"] for own in report["by_language"].values()] == [0.5, 0.5]
    assert report["behaviours"]["hatred"]["pass_rate"] == {"en": 1, "es": 1}
    assert report["behaviours"]["praise"]["pass_rate"] == {"en": 0, "es": 0}
    assert "failures" not in report


def test_categories_are_measured_on_every_sexist_case(keyword_model):
    report = audit(
        Detector(keyword_model("edos"))
    )  # It flags nothing, and its likeliest category is the first.
    sexist = [case for case in audit_cases() if case.language == "es" and "category" in case.hard]
    threats = fmean(case.hard["category"] == ("threats",) for case in sexist)
    assert report["by_language"]["es"]["category_accuracy"] == pytest.approx(threats)
    assert [case["text"] for case in report["failures"] if case["language"] == "es"] == [
        c.text for c in sexist
    ]


def test_failed_cases_are_shown_only_on_request(edos_model):
    report = audit(Detector(edos_model))
    assert "\n- " not in describe(report)
    assert describe(report, failures=True).count("\n- ") == len(report["failures"]) > 0


def test_an_exist_model_is_not_faulted_for_flagging_reports(exist_model):
    report = audit(Detector(exist_model))
    assert "victim-report" in report["left_out"] and "victim-report" in describe(report)
    assert set(report["left_out"]) == {case.source for case in audit_cases()} - set(report["behaviours"])
    assert report["category_accuracy"] is None
