import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from sesgo.decision import Decision, probabilities
from sesgo.decision.fitting import fit_exit, fit_platt, fit_temperature, fit_threshold
from sesgo.metrics.classification import calibration_error, confusion, macro_f1
from sesgo.taxonomy import EDOS, EXIST_TWEETS


@given(st.floats(0.1, 3), st.floats(-2, 2))
def test_platt_scaling_recovers_the_true_line(scale, shift):
    odds = np.random.default_rng(0).normal(0, 4, 5000)
    fitted = fit_platt(odds, 1 / (1 + np.exp(-scale * odds - shift)))
    assert (fitted.scale, fitted.shift[1]) == pytest.approx((scale, shift), abs=0.1)


def test_temperature_undoes_overconfidence_and_reweighting_lifts_rare_classes():
    task = EDOS["category"]
    logits = np.random.default_rng(0).normal(size=(500, 4))
    prior = np.array([0.64, 0.16, 0.16, 0.04])
    fitted = fit_temperature(
        probabilities(2 * logits, task), probabilities(logits, task), task, prior=prior, reweight=0.5
    )
    assert fitted.scale == pytest.approx(0.5)
    assert fitted(np.full((1, 4), 0.25), task)[0] == pytest.approx(np.array([1, 2, 2, 4]) / 9)


def test_the_threshold_falls_in_the_gap_between_the_classes():
    scores = np.r_[np.linspace(0, 0.2, 90), np.linspace(0.4, 1, 10)]
    assert fit_threshold(scores, scores > 0.3, ["a"] * 100) == pytest.approx(0.3, abs=0.06)


@given(st.integers(0, 1000), st.floats(0, 0.2))
def test_an_exit_loses_no_more_than_its_share_in_any_group(seed, miss):
    random = np.random.default_rng(seed)
    early, flagged, groups = random.random(300), random.random(300) < 0.4, random.choice(["en", "es"], 300)
    bound = fit_exit(early, flagged, list(groups), miss=miss)
    assert bound > 0
    assert all((early[flagged & (groups == group)] < bound).mean() <= miss for group in ("en", "es"))


def test_a_type_is_chosen_inside_the_category():
    scores = {task.name: dict.fromkeys(task.labels, 0.0) for task in EDOS.tasks}
    scores["category"]["animosity"] = 0.6
    scores["type"] |= {"incitement": 0.4, "stereotype": 0.35, "casual-slur": 0.25}
    assert Decision().labels(scores, EDOS) == {"category": "animosity", "type": "stereotype"}


def test_a_task_with_several_labels_always_gets_one():
    scores = {task.name: dict.fromkeys(task.labels, 0.1) for task in EXIST_TWEETS.tasks}
    scores["category"]["objectification"] = 0.3
    assert Decision().labels(scores, EXIST_TWEETS)["category"] == ["objectification"]


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=1))
def test_macro_f1_agrees_with_scikit_learn(pairs):
    gold, predicted = np.array(pairs).T
    assert macro_f1(confusion(gold, predicted, 5)) == pytest.approx(
        f1_score(gold, predicted, average="macro")
    )


def test_calibration_error_weighs_each_bin_by_its_posts():
    gold, scores = np.array([1, 0, 0, 0]), np.array([0.95, 0.95, 0.05, 0.05])
    assert calibration_error(gold, scores) == pytest.approx(0.5 * 0.45 + 0.5 * 0.05)
