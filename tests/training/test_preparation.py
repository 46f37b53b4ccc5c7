"""What a member learns from: votes, shuffles, translations and added posts."""

import json
from collections import Counter
from random import Random

import numpy as np
import pytest
import sentencepiece
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from sesgo import Detector, benchmarks, recipes
from sesgo.errors import InputError, ModelError
from sesgo.recipes.members import Encoder, Translation
from sesgo.records import Example, Vote
from sesgo.taxonomy import EXIST_TWEETS
from sesgo.training import additions
from sesgo.training.corpus import Corpus, stratified
from sesgo.training.preparation import balanced, prepared, selected
from sesgo.training.translation import translated
from sesgo.training.votes import as_voted


@given(st.lists(st.text("abc", min_size=1), min_size=1, max_size=30), st.integers())
def test_aeda_puts_marks_before_up_to_a_third_of_the_words(words, seed):
    result = additions.punctuate(" ".join(words), Random(seed)).split(" ")
    assert [word for word in result if word not in additions.MARKS] == words and result[-1] == words[-1]
    assert 1 <= len(result) - len(words) <= int(0.3 * len(words)) + 1


def test_steps_are_seeded_aim_at_their_classes_and_see_no_held_out_post(invented, tmp_path):
    recipe = recipes.load("habib-2-hard", [f"translation.file={invented / 'translations.csv'}"])
    corpus, member = Corpus(recipe, invented), recipe.members["es"]
    sets = corpus.available(member)
    first, again, other = (prepared(member, sets, EXIST_TWEETS, s, Detector, tmp_path) for s in (0, 0, 1))
    assert first == again != other
    posts = first["exist-tweets"]
    assert {post.language for post in posts} == {"es"}
    copies, expected = Counter(post.id for post in posts), {(): 1, ("direct",): 2}
    assert all(
        copies[post.id] == expected.get(post.hard.get("intention", ()), 4) for post in sets["exist-tweets"]
    )
    held_out = corpus.development["exist-tweets"] + benchmarks.load("exist-tweets", invented, "dev")
    assert not {post.id for post in held_out} & set(copies)


def test_a_held_out_meme_without_a_caption_is_not_trained_on(invented, tmp_path):
    memes = json.loads((invented / "exist-memes" / "EXIST2024_training.json").read_text())
    (tmp_path / "EXIST2024_training.json").write_text(
        json.dumps({id: meme | {"text": ""} for id, meme in memes.items()})
    )
    recipe = recipes.load("mmici-meme-image")
    corpus = Corpus(recipe, tmp_path)
    trained = {meme.id for meme in corpus.available(recipe.members["image-sexist"])["exist-memes"]}
    held_out = corpus.development["exist-memes"] + benchmarks.load("exist-memes", tmp_path, "holdout")
    assert trained == set(memes) - {meme.id for meme in held_out} and len(held_out) > 10


@pytest.mark.parametrize(
    ("name", "data", "split"),
    [("exist-best-2021", "exist2021", "test"), ("exist-best-memes", "exist-memes", "holdout")],
)
def test_nothing_is_tuned_on_a_copy_of_a_reported_post(shared, name, data, split):
    recipe = recipes.load(name, ["text.lowercase=true"])
    tuned = {recipe.text(e.text) for e in Corpus(recipe, shared / "research").development[data]}
    assert len(tuned) > 200
    assert not tuned & {recipe.text(e.text) for e in benchmarks.load(data, shared / "research", split)} - {""}


def test_ease_labels_each_sentence_anew_and_sifts_out_short_and_unsure_ones():
    text = "Here comes a long, nasty one. Here comes a long, kind one. So short. This one may be either."

    def labeller(units):
        yes = [0.9 if "nasty" in unit.text else 0.6 if "either" in unit.text else 0.1 for unit in units]
        return {"sexist": np.column_stack([1 - np.array(yes), yes])}

    def swap(unit):
        return unit.text.replace("nasty", "mean").replace("kind", "nice")

    units = additions.ease([Example("7", text, "en", "")], labeller, EXIST_TWEETS, swap)
    assert [(unit.text.split()[-2], unit.hard["sexist"]) for unit in units] == [
        ("nasty", ("yes",)),
        ("nice", ("no",)),
    ]


def test_synonyms_are_mutual_neighbours_in_a_real_encoder():
    words = "large huge table tables quickly rapidly banana"
    found = additions.synonyms(
        [Example("", words, "en", "")], Encoder(name="sentence-transformers/all-MiniLM-L6-v2")
    )
    assert (found["en", "large"], found["en", "rapidly"]) == ("huge", "quickly")
    assert ("en", "banana") not in found


@pytest.fixture
def marian(tmp_path):
    folder = tmp_path / "marian"
    folder.mkdir()
    texts = [example.text for example in benchmarks.load("written", folder, "dev")]
    with (folder / "pieces.spm").open("wb") as file:
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(texts), model_writer=file, vocab_size=200, minloglevel=2
        )
    pieces = sentencepiece.SentencePieceProcessor(str(folder / "pieces.spm"))
    (folder / "vocab.json").write_text(
        json.dumps({pieces.id_to_piece(n): n for n in range(200)} | {"<pad>": 200})
    )
    transformers.MarianTokenizer(
        *[str(folder / "pieces.spm")] * 2, str(folder / "vocab.json")
    ).save_pretrained(folder)
    sizes = {
        f"{side}_{key}": size
        for side in ("encoder", "decoder")
        for key, size in (("layers", 1), ("ffn_dim", 16), ("attention_heads", 2))
    }
    config = transformers.MarianConfig(
        vocab_size=201,
        d_model=16,
        pad_token_id=200,
        decoder_start_token_id=200,
        eos_token_id=2,
        init_std=1.0,
        **sizes,
    )
    torch.manual_seed(0)
    transformers.MarianMTModel(config).save_pretrained(folder)
    return folder


def test_marian_translates_the_other_languages_posts_once(marian, tmp_path):
    posts = [Example("1", "Good morning", "en", "", hard={"sexist": ("no",)}), Example("2", "Hola", "es", "")]
    spec = Translation(into={"es": str(marian)})
    (new,) = translated(posts, "es", spec, tmp_path)
    assert (new.id, new.language, new.hard) == ("1", "es", posts[0].hard) and new.text != posts[0].text
    (marian / "model.safetensors").unlink()
    assert translated(posts, "es", spec, tmp_path) == [new]
    with pytest.raises(ModelError, match="--set translation=false"):
        translated([Example("3", "Good night", "en", "")], "es", spec, tmp_path)


def test_a_file_of_translations_must_cover_every_post(tmp_path):
    (tmp_path / "t.csv").write_text("ID;Text\n1;Buenos días\n", encoding="cp1252")
    posts, spec = (
        [Example(id, "Good morning", "en", "") for id in "12"],
        Translation(file=str(tmp_path / "t.csv")),
    )
    assert translated(posts[:1], "es", spec, tmp_path)[0].text == "Buenos días"
    with pytest.raises(InputError, match="such as id 2"):
        translated(posts, "es", spec, tmp_path)


def test_a_group_has_its_own_majority_and_no_hard_label_in_a_tie():
    yes = {"sexist": ("yes",), "intention": ("direct",), "category": ("objectification",)}
    answers = [
        ("F", "46+", yes),
        ("F", "18-22", yes),
        ("F", "23-45", {"sexist": ("no",)}),
        ("M", "46+", {"sexist": ("no",)}),
    ]
    post = Example("", "", "en", "", votes=tuple(Vote({"gender": g, "age": a}, own) for g, a, own in answers))
    women, men, older = (
        as_voted([post], t, EXIST_TWEETS)[0] for t in ({"gender": "F"}, {"gender": "M"}, {"age": "46+"})
    )
    assert (women.hard, men.hard, older.hard) == (yes, {"sexist": ("no",)}, {})
    assert women.targets["sexist"] == pytest.approx((1 / 3, 2 / 3))
    assert not as_voted([post], {"country": "Peru"}, EXIST_TWEETS)


def test_a_balanced_set_has_as_many_posts_without_the_label(invented):
    posts = [e for e in benchmarks.load("exist-tweets", invented, "train") if "category" in e.targets]
    shares = [
        post.targets["category"][2]
        for post in balanced(posts, EXIST_TWEETS, "category:objectification", Random(0))
    ]
    assert (
        sum(share >= 0.5 for share in shares)
        == len(shares) / 2
        == sum(p.targets["category"][2] >= 0.5 for p in posts)
    )


def test_the_shuffles_are_stratified_and_differ(shared):
    def shuffle(number):
        recipe = recipes.load("xrcnn", [f"tuning.data.exist2021.shuffle={number}"])
        return Corpus(recipe, shared / "research").development["exist2021"]

    first, fifth = shuffle(1), shuffle(5)
    # A tenth is 698 posts, less the copies of test posts.
    assert (len(first), len(fifth)) == (693, 692) and first != fifth
    posts, recipe = benchmarks.load("exist2021", shared / "research", "train"), recipes.load("xrcnn")
    tenth = stratified(posts, recipe.tuning.data["exist2021"], recipe.labels, recipe.seed)
    assert len(tenth) == 698 and {post.id for post in first} <= {post.id for post in tenth}
    whole = Counter(post.hard.get("category") for post in posts)
    for label, count in Counter(post.hard.get("category") for post in tenth).items():
        assert count == pytest.approx(whole[label] / 10, abs=1)


def test_unlabelled_posts_are_those_that_the_selector_calls_sexist(invented, tmp_path):
    settings = [
        f"members.main.unlabelled.{each}"
        for each in ("selector=small", "batch_size=2", "data.guest=false", "data.goemotions=false")
    ]
    recipe = recipes.load("edos-mt3", settings)
    chosen = selected(recipe.members["main"].unlabelled, Corpus(recipe, invented), Detector, tmp_path)["edos"]
    assert len(chosen) > 5 and np.mean([post.hard["sexist"] == ("yes",) for post in chosen]) > 0.9
