import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, f1_score

from sesgo.metrics.icm import icm, icm_soft
from sesgo.metrics.labels import bootstrap, percentile_interval, wilson_interval

LABELS = ["NO", "A", "B", "C"]
label_sets = st.frozensets(st.sampled_from(LABELS), min_size=1)
weights = st.dictionaries(st.sampled_from(LABELS), st.sampled_from([0, 0.25, 0.5, 1]), min_size=1)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=2, max_size=30))
def test_accuracy_and_macro_f1_equal_scikit_learns(pairs):
    gold, said = np.array(pairs).T
    (found,) = bootstrap(np.eye(4, dtype=bool)[gold], [np.eye(4, dtype=bool)[said]])
    assert found["accuracy"][0] == pytest.approx(accuracy_score(gold, said))
    assert found["macro_f1"][0] == pytest.approx(f1_score(gold, said, average="macro"))


def test_the_interval_of_an_accuracy_is_the_binomials():
    gold = np.eye(2, dtype=bool)[np.arange(1000) % 2]
    (found,) = bootstrap(gold, [np.vstack([gold[:800], ~gold[800:]])])
    margin = 1.96 * (0.8 * 0.2 / 1000) ** 0.5
    assert percentile_interval(found["accuracy"]) == pytest.approx([0.8 - margin, 0.8 + margin], abs=0.003)


def test_wilsons_interval_has_its_textbook_values():
    assert wilson_interval(0, 10) == pytest.approx([0, 0.2775], abs=1e-4)
    assert wilson_interval(5, 10) == pytest.approx([0.2366, 0.7634], abs=1e-4)


@given(st.lists(st.tuples(label_sets, label_sets), min_size=1, max_size=12))
def test_no_hard_run_beats_the_gold_and_an_empty_one_scores_its_negative(pairs):
    gold, run = zip(*pairs, strict=True)
    best = icm(gold, gold, LABELS[1:]).score
    assert icm(gold, run, LABELS[1:]).score <= best + 1e-12
    assert icm(gold, [frozenset()] * len(gold), LABELS[1:]).score == pytest.approx(-best)


@given(st.lists(st.tuples(weights, weights), min_size=1, max_size=12))
def test_soft_scores_ignore_key_order_and_written_zeros(pairs):
    gold, run = zip(*pairs, strict=True)
    full = [{label: item.get(label, 0) for label in reversed(LABELS[1:])} | item for item in run]
    assert icm_soft(gold, full, LABELS[1:]) == pytest.approx(icm_soft(gold, run, LABELS[1:]))
