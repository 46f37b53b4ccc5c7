"""Seeded simulations of the whole design. With `-s` they print the figures in docs/prevalence.md."""

from functools import cache
from itertools import product
from math import comb
from statistics import NormalDist

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sesgo.analysis.intervals import exact_bounds, share_of_both, stratified_total
from sesgo.analysis.strata import FLAGGED, STRATA, allocate, draw, stratify

POSTS, RUNS = 100_000, 4000
RATES, LABELS = (0.005, 0.01, 0.04, 0.1, 0.3), (100, 400, 1000)
MODELS = {
    # Recall, false alarms, and the share of sexist posts that look like any other to the model.
    "good": (0.95, 0.01, 0),
    "realistic": (0.75, 0.05, 0),
    "blind spot": (0.99, 0.05, 0.25),
    "poor": (0.4, 0.2, 0),
    "chance": (0.05, 0.05, 0),
    "inverted": (0.05, 0.5, 0),
}


@cache
def population(model, rate):
    """Scores are normal in log-odds, and are not calibrated for the rate."""
    recall, false_alarms, unseen = MODELS[model]
    rng = np.random.default_rng(0)
    sexist = np.arange(POSTS) < round(rate * POSTS)
    centres = [NormalDist().inv_cdf(share) for share in (recall, false_alarms)]
    signal = rng.normal(np.where(sexist & (rng.random(POSTS) >= unseen), *centres))
    scores = (1 / (1 + np.exp(-2 * signal))).round(4)
    strata = stratify(scores, scores >= 0.5)
    return (
        scores,
        strata,
        np.bincount(strata, minlength=STRATA),
        np.bincount(strata[sexist], minlength=STRATA),
    )


def simulate(model, rate, labels):
    scores, strata, sizes, truth = population(model, rate)
    labelled = allocate(strata, scores, labels)
    positives = np.random.default_rng(1).hypergeometric(truth, sizes - truth, labelled, (RUNS, STRATA))
    return positives, labelled, sizes, truth


def covered(bounds, truth):
    return np.mean((bounds.low <= truth) & (truth <= bounds.high))


def widths(model, rate, labels):
    """The mean width of our interval, and of the exact one from a plain random sample."""
    *sample, truth = simulate(model, rate, labels)
    ours = stratified_total(*sample)
    plain = np.random.default_rng(2).hypergeometric(truth.sum(), POSTS - truth.sum(), labels, RUNS)
    low, high = exact_bounds(plain, labels, POSTS)
    return np.mean(ours.high - ours.low) / POSTS, np.mean(high - low) / POSTS


@pytest.mark.parametrize("model", MODELS)
def test_the_interval_covers_the_true_rate_whatever_the_model(model):
    coverage = []
    for rate, labels in product(RATES, LABELS):
        *sample, truth = simulate(model, rate, labels)
        coverage.append(covered(stratified_total(*sample), truth.sum()))
    ours, plain = widths(model, 0.04, 400)
    print(
        f"\n{model}: lowest {min(coverage):.1%}, mean {np.mean(coverage):.1%}, width {ours:.2%} / {plain:.2%}"
    )
    assert min(coverage) >= 0.94


def test_a_realistic_model_narrows_the_interval_by_a_tenth_or_more():
    for rate in RATES:
        print(
            f"\n{rate:.1%}",
            *("{:.2%} / {:.2%}".format(*widths("realistic", rate, n)) for n in LABELS),
            sep=" | ",
        )
    ours, plain = widths("realistic", 0.04, 400)
    assert ours <= 0.9 * plain


@pytest.mark.parametrize("rate", [0.01, 0.04, 0.3])
def test_the_intervals_of_precision_and_recall_cover_too(rate):
    positives, labelled, sizes, truth = simulate("realistic", rate, 400)
    found, missed = (stratified_total(positives[:, s], labelled[s], sizes[s]) for s in (FLAGGED, ~FLAGGED))
    assert covered(found, truth[FLAGGED].sum()) >= 0.94
    assert covered(share_of_both(found, missed), truth[FLAGGED].sum() / truth.sum()) >= 0.94


@pytest.mark.parametrize("share", [0.02, 0.3])
def test_a_group_with_a_rate_of_its_own_is_covered_even_if_some_strata_have_no_labels(share):
    _, all_labelled, all_sizes, _ = simulate("realistic", 0.04, 400)
    sizes, truth = (np.rint(counts * share).astype(int) for counts in population("blind spot", 0.1)[2:])
    rng = np.random.default_rng(3)
    coverage = []
    for labelled in rng.hypergeometric(sizes, all_sizes - sizes, all_labelled, (20, STRATA)):
        positives = rng.hypergeometric(truth, sizes - truth, labelled, (200, STRATA))
        coverage.append(covered(stratified_total(positives, labelled, sizes), truth.sum()))
    assert np.mean(coverage) >= 0.94


def test_no_positives_still_leave_an_upper_limit():
    bounds = stratified_total(np.zeros(2, int), np.array([80, 20]), np.array([9000, 1000]))
    assert bounds.value == bounds.low == 0
    assert 400 < bounds.high < 500


def test_a_huge_population_gives_the_clopper_pearson_interval():
    low, high = exact_bounds(np.array([0, 16]), 400, 10**9)
    assert low / 1e9 == pytest.approx([0, 0.0230], abs=1e-4)
    assert high / 1e9 == pytest.approx([1 - 0.025 ** (1 / 400), 0.0641], abs=1e-4)


@given(st.lists(st.integers(0, 37), min_size=3, max_size=3).map(sorted).filter(lambda counts: counts[1]))
def test_exact_bounds_hold_every_total_that_neither_tail_rules_out(counts):
    found, labelled, size = counts

    def tail(total, outcomes):
        return sum(comb(total, k) * comb(size - total, labelled - k) for k in outcomes) / comb(size, labelled)

    tails = range(found + 1), range(found, labelled + 1)
    kept = [total for total in range(size + 1) if min(tail(total, side) for side in tails) > 0.025]
    assert exact_bounds(np.array(found), labelled, size) == (kept[0], kept[-1])


@given(st.lists(st.sampled_from([0, 0.01, 0.2, 0.5, 0.9, 1]), min_size=1, max_size=60), st.integers(1, 80))
def test_a_draw_has_the_size_asked_for_and_reaches_every_stratum(scores, size):
    scores = np.array(scores, dtype=float)
    strata = stratify(scores, scores >= 0.5)
    chosen = draw(strata, allocate(strata, scores, size), np.random.default_rng(0))
    assert len(set(chosen)) == len(chosen) == min(size, len(scores))
    assert len(set(strata[chosen])) == min(size, len(set(strata)))
    assert (FLAGGED[strata] == (scores >= 0.5)).all()
