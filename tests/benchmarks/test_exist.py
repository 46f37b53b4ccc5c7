import json
import shutil

import pytest

from sesgo import InputError
from sesgo.benchmarks import load
from sesgo.benchmarks.exist_gold import gold_from_votes
from sesgo.taxonomy import EXIST_TWEETS

ITEM = {
    "lang": "en",
    "tweet": "So bossy",
    "gender_annotators": list("FFFMMM"),
    "labels_task1": ["YES"] * 4 + ["NO"] * 2,
    "labels_task2": ["DIRECT"] * 3 + ["UNKNOWN", "-", "-"],
    "labels_task3": [["OBJECTIFICATION", "SEXUAL-VIOLENCE"]] + [["OBJECTIFICATION"]] * 3 + [["-"]] * 2,
}


def test_kinds_count_only_the_votes_that_found_the_post_sexist(tmp_path):
    (tmp_path / "EXIST2023_training.json").write_text(json.dumps({"200001": ITEM}))
    (example,) = load("exist-tweets", tmp_path, "train")
    assert example.hard == {"sexist": ("yes",), "intention": ("direct",), "category": ("objectification",)}
    assert example.targets["sexist"] == pytest.approx((1 / 3, 2 / 3))
    assert example.targets["intention"] == pytest.approx((1, 0, 0))
    assert example.targets["category"] == pytest.approx((0, 0, 1, 0.25, 0))
    assert (example.votes[5].annotator, example.votes[5].labels) == ({"gender": "M"}, {"sexist": ("no",)})


def test_ties_follow_the_organisers_rules():
    split = {"sexist": [["YES"]] * 3 + [["NO"]] * 3, "intention": [["DIRECT"]] * 3 + [["NO"]] * 3}
    assert gold_from_votes(split, EXIST_TWEETS).hard == {}
    even = {"sexist": [["YES"]] * 6, "intention": [["REPORTED"], ["DIRECT"]] * 3}
    assert gold_from_votes(even, EXIST_TWEETS).hard["intention"] == ("REPORTED",)


@pytest.mark.parametrize("content", ["{", "[]", json.dumps({"200001": ITEM | {"labels_task1": ["MAYBE"]}})])
def test_a_damaged_file_is_named(tmp_path, content):
    (tmp_path / "EXIST2024_dev.json").write_text(content)
    with pytest.raises(InputError, match=r"EXIST2024_dev\.json"):
        load("exist-tweets", tmp_path, "dev")


@pytest.mark.parametrize(
    ("name", "file", "split"),
    [
        ("exist-tweets", "exist_tweets/EXIST2025_dev.json", "dev"),
        ("exist-memes", "exist_memes/EXIST2024_training.json", "train"),
    ],
)
def test_gold_rebuilt_from_votes_equals_the_official_gold(shared, tmp_path, name, file, split):
    path = shared / "research" / file
    shutil.copy(path, tmp_path / path.name)
    rebuilt = load(name, tmp_path, split)
    items = json.loads(path.read_bytes())
    voteless = {
        id: {k: v for k, v in item.items() if not k.startswith("labels")} for id, item in items.items()
    }
    (tmp_path / path.name).write_text(json.dumps(voteless))
    shutil.copytree(path.parent / "golds", tmp_path / "golds")
    official = load(name, tmp_path, split)
    assert sum(len(example.hard) == 3 for example in official) > 300
    for ours, theirs in zip(rebuilt, official, strict=True):
        assert ours.hard == theirs.hard
        # One official file is rounded to ten decimals.
        assert ours.targets == {
            name: pytest.approx(shares, abs=1e-9) for name, shares in theirs.targets.items()
        }


@pytest.mark.parametrize(
    ("name", "split", "posts", "labelled"),
    [
        ("exist2021", "train", 6977, 6977),
        ("exist2021", "test", 4368, 4368),
        ("exist-tweets", "train", 6920, 6064),
        ("exist-tweets", "test", 2076, 0),
        ("exist-memes", "holdout", 808, 687),
        ("mt-geneval", "test", 2400, 2400),
    ],
)
def test_each_set_is_found_whole_among_the_others(shared, name, split, posts, labelled):
    examples = load(name, shared, split)
    assert (len(examples), sum(bool(example.hard) for example in examples)) == (posts, labelled)
