import json
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sesgo import benchmarks
from sesgo.benchmarks.exist import MEMES
from sesgo.benchmarks.exist_gold import gold_from_votes
from sesgo.decision import contrast
from sesgo.decision.answers import Hard, Soft
from sesgo.records import Example
from sesgo.taxonomy import EXIST_MEMES, EXIST_TWEETS, SEXIST

INTENTION, CATEGORY = EXIST_TWEETS.tasks[1:]
share = st.floats(0, 1)


def kinds(task, *scores):
    return dict(zip(task.labels, scores, strict=True))


@given(share, share, share, share)
def test_snapped_weights_are_sixths_that_add_up_and_stay_near(score, direct, reported, judgemental):
    chances = kinds(INTENTION, direct, reported, judgemental)
    plain, snapped = (Soft(snap=snap)(score, chances, INTENTION) for snap in (None, 6))
    assert sum(plain.values()) == pytest.approx(1) == sum(snapped.values())
    assert all(weight == round(6 * weight) / 6 for weight in snapped.values())
    assert all(abs(plain[label] - snapped[label]) < 1 / 6 for label in plain)


def test_where_several_labels_can_hold_each_snaps_alone():
    weights = Soft(snap=6)(0.9, kinds(CATEGORY, 1, 0.9, 0.3, 0.05, 0), CATEGORY)
    assert [6 * weight for weight in weights.values()] == pytest.approx([1, 5, 5, 2, 0, 0])


def test_a_hard_answer_needs_its_votes_or_else_is_no():
    split = kinds(INTENTION, 0.45, 0.35, 0.2)
    assert Hard(cuts=dict.fromkeys(INTENTION.labels, 0.4167))(0.8, split, INTENTION) == ["no"]
    assert (Hard()(0.8, split, INTENTION), Hard()(0.6, split, INTENTION)) == (["direct"], ["no"])
    cuts, chances = dict.fromkeys(CATEGORY.labels, 0.25), kinds(CATEGORY, 0.6, 0.5, 0.4, 0, 0)
    assert Hard(cuts=cuts)(0.5, chances, CATEGORY) == list(CATEGORY.labels[:2])
    assert Hard(cuts, gated=True)(0.3, chances, CATEGORY) == [CATEGORY.labels[0]]
    assert Hard(cuts)(0.3, chances, CATEGORY) == ["no"]


def test_tuning_finds_the_threshold_at_which_the_gold_turns():
    random, examples, judged = Random(0), [], []
    for _ in range(150):
        score, label = random.random(), random.choice(INTENTION.labels)
        hard = {"sexist": ("yes",), "intention": (label,)} if score >= 0.6 else {"sexist": ("no",)}
        examples.append(Example("", "", "en", "", {"sexist": (1 - score, score)}, hard))
        judged.append((score, dict.fromkeys(INTENTION.labels, 0.1) | {label: 0.8}))
    threshold, rules = contrast.fit_hard(examples, {INTENTION: judged}, {"intention": np.ones(3) / 3}, None)
    assert threshold == pytest.approx(0.6, abs=0.03) and rules["intention"].gated


@pytest.mark.parametrize("number", [1, 2, 3])
def test_the_measures_equal_those_of_the_score_command(run, shared, tmp_path, number):
    task, folder, random = EXIST_TWEETS.tasks[number - 1], shared / "research" / "exist_tweets", Random(0)
    examples = benchmarks.load("exist-tweets", folder, "dev")
    judged = [(random.random(), {label: random.random() for label in task.labels}) for _ in examples]
    hard = [[SEXIST.labels[j[0] > 0.5]] if task == SEXIST else Hard()(*j, task) for j in judged]
    soft = [Soft()(*own, task) for own in judged]
    values = {
        "hard": [[label.upper() for label in own] if task.multiple else own[0].upper() for own in hard],
        "soft": [{label.upper(): weight for label, weight in own.items()} for own in soft],
    }
    ours = {
        "hard": contrast.icm_norm(examples, hard, task),
        "soft": contrast.icm_soft_norm(examples, soft, task),
    }
    for kind, own in values.items():
        records = [
            {"test_case": "EXIST2024", "id": e.id, "value": v} for e, v in zip(examples, own, strict=True)
        ]
        (tmp_path / "run.json").write_text(json.dumps(records))
        gold = folder / "golds" / f"EXIST2024_dev_task{number}_gold_{kind}.json"
        assert json.loads(run("score", gold, tmp_path / "run.json", "--json").stdout)[
            "icm_norm"
        ] == pytest.approx(ours[kind], abs=1e-9)


@pytest.mark.parametrize("number", [0, 1, 2])
def test_the_votes_on_memes_score_1_against_themselves_although_some_are_skipped(shared, number):
    task, examples = EXIST_MEMES.tasks[number], benchmarks.load("exist-memes", shared / "research", "holdout")
    (items,) = MEMES.files(shared / "research", "holdout").values()
    golds = [
        gold_from_votes(MEMES._answers(items[e.id]), EXIST_MEMES).soft.get(task.name, {}) for e in examples
    ]
    assert contrast.icm_soft_norm(examples, golds, task) == pytest.approx(1)
