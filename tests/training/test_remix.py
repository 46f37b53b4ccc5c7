from itertools import pairwise
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sesgo import benchmarks, recipes
from sesgo.errors import RecipeError
from sesgo.records import Example
from sesgo.taxonomy import EDOS
from sesgo.training.preparation import prepared
from sesgo.training.remix import remixed
from sesgo.training.scoring import ask
from sesgo.training.targets import lessons


def posts(language, words):
    texts = st.lists(st.sampled_from(words), max_size=12).map(" ".join)
    return st.lists(
        texts.map(lambda text: Example("1", text, language, "set", {"sexist": (0, 1)})), max_size=8
    )


@given(posts("en", "abc"), posts("es", "xyz"), st.integers())
def test_remixes_are_new_unlabelled_and_of_one_language(english, spanish, seed):
    new = remixed(english + spanish, 3, Random(seed))
    assert new == remixed(english + spanish, 3, Random(seed))
    assert len({e.text for e in new} - {e.text for e in english + spanish}) == len(new)
    assert len(new) <= 3 * len(english + spanish)
    for example in new:
        assert not example.targets
        assert set() < set(example.text.split()) <= set("abc" if example.language == "en" else "xyz")


def test_posts_are_cut_spliced_at_a_shared_word_and_swapped_between_the_same_neighbours():
    texts = ["my old cat sat on the mat", "your old dog sat by a door"]
    new = {e.text for e in remixed([Example("1", text, "en", "set") for text in texts], 200, Random(0))}
    assert {"cat sat on the", "my old cat sat by a door", "your old cat sat by a door"} <= new
    known = {pair for text in texts for pair in pairwise(text.split())}
    assert {pair for text in new for pair in pairwise(text.split())} <= known


def test_the_teacher_alone_labels_a_remix(tiny_recipe, detector, tmp_path):
    settings = ["teacher=small", "data.written.teacher=0.1", "data.written.remix=2"]
    member = recipes.load(tiny_recipe, settings).members["main"]
    examples = benchmarks.load("written", tmp_path, "train")[:40]
    sets = prepared(member, {"written": examples}, EDOS, 0, None, tmp_path)
    assert sets["written"][:40] == examples and 80 < len(sets["written"]) <= 120
    targets = lessons(member, sets, EDOS, detector, tmp_path).targets["sexist"]
    assert targets[40:] == pytest.approx(ask(detector, sets["written"][40:], tmp_path)["sexist"])


def test_a_remix_without_a_teacher_is_refused(tiny_recipe):
    with pytest.raises(RecipeError, match="`remix` needs a `teacher`"):
        recipes.load(tiny_recipe, ["data.written.remix=2"])
