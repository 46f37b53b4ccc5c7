from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sesgo.ensemble import combine, route, search_weights
from sesgo.taxonomy import EXIST_MEMES, EXIST_TWEETS, SEXIST


def only(*names, taxonomy=EXIST_TWEETS):
    return replace(taxonomy, tasks=(SEXIST, *(taxonomy[name] for name in names)))


def sexist(*scores):
    return np.array([[1 - score, score] for score in scores])


def voted(views, rule, taxonomy):
    """One post's scores, from each view's score and its scores for the taxonomy's last task."""
    members = [
        {f"v{n}/sexist": sexist(score)} | {f"v{n}/{taxonomy.names[-1]}": np.array([own]) for own in kinds}
        for n, (score, *kinds) in enumerate(views)
    ]
    return {
        key: table[0] for key, table in combine(members, np.ones((len(views), 1)), taxonomy, rule).items()
    }


def test_members_are_averaged_by_their_weight_for_each_language():
    weights = route([{"en": 3}, {"en": 1, "es": 1}], ["en", "es"])
    members = [{"sexist": sexist(1, np.nan)}, {"sexist": sexist(0.2, 0.4)}]
    assert combine(members, weights, only())["sexist"][:, 1] == pytest.approx([0.8, 0.4])


def test_binary_members_of_one_task_are_scaled_to_add_up():
    members = [{"sexist": sexist(1)}]
    for label, score in zip(EXIST_TWEETS["intention"].labels, (0.9, 0.3, 0.3), strict=True):
        members.append({f"intention:{label}": np.array([[score]])})
    assert combine(members, np.ones((4, 1)), only("intention"))["intention"][0] == pytest.approx(
        [0.6, 0.2, 0.2]
    )


@given(st.lists(st.integers(0, 100), min_size=1, max_size=7))
def test_a_vote_follows_the_majority_and_the_mean_breaks_a_tie(percents):
    score = voted([(each / 100,) for each in percents], "vote", only())["sexist"][1]
    lead = sum(1 if each >= 50 else -1 for each in percents)
    assert (round(score, 6) >= 0.5) == (lead > 0 if lead else sum(percents) >= 50 * len(percents))


def test_a_union_keeps_each_category_that_a_view_gives_with_a_sexist_verdict():
    views = [(0.9, [0.8, 0, 0, 0, 0]), (0.9, [0.1, 0.7, 0, 0, 0]), (0.2, [0.1, 0, 0.9, 0, 0])]
    assert (voted(views, "union", only("category"))["category"] >= 0.5).tolist() == [1, 1, 0, 0, 0]


def test_a_member_without_a_view_joins_every_view_that_is_present():
    members = [{"a/sexist": sexist(1, 1), "b/sexist": sexist(0, np.nan)}, {"sexist": sexist(0.5, 0.5)}]
    scores = combine(members, np.ones((2, 2)), only())
    assert scores["sexist"][:, 1] == pytest.approx([0.5, 0.75])
    assert scores["b/sexist"][:, 1] == pytest.approx([0.25, np.nan], nan_ok=True)


def test_a_softmax_is_over_the_counts_of_votes():
    views = [(0, [0.5, 0.5])] + [(1, [1, 0])] * 3 + [(1, [0, 1])] * 2
    scores = voted(views, "softmax", only("intention", taxonomy=EXIST_MEMES))
    joint = [scores["sexist"][0], *scores["sexist"][1] * scores["intention"]]
    assert joint == pytest.approx(np.exp([1, 3, 2]) / np.exp([1, 3, 2]).sum())


@pytest.mark.parametrize(("total", "answer"), [(4, 0), (5, 1), (8, 1), (9, 2)])
def test_the_mean_of_six_answers_is_cut_at_two_and_four_thirds(total, answer):
    views = [[(0, [0.5, 0.5]), (1, [1, 0]), (1, [0, 1])][(total + n) // 6] for n in range(6)]
    scores = voted(views, "cuts", only("intention", taxonomy=EXIST_MEMES))
    assert np.argmax([scores["sexist"][0], *scores["sexist"][1] * scores["intention"]]) == answer


def test_the_search_finds_the_best_weights_and_otherwise_keeps_the_start():
    members = np.eye(3)
    best = search_weights(members, np.ones(3), lambda mean: -np.abs(mean - [0.1, 0.7, 0.2]).sum())
    assert best == pytest.approx([0.1, 0.7, 0.2])
    assert search_weights(members, np.array([3, 1, 1]), lambda _: 0) == pytest.approx([0.6, 0.2, 0.2])


def test_the_search_leaves_most_weight_with_the_favoured_members():
    best = search_weights(np.eye(3), np.array([1, 1, 0.25]), lambda mean: mean[2] + mean[1] / 2)
    assert best == pytest.approx([0, 0.6, 0.4])
