"""Each part of the published networks, against its formula."""

import math
from random import Random

import numpy as np
import pytest
import torch
import torch.nn.functional as F
import transformers
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import TfidfTransformer

from sesgo import recipes
from sesgo.errors import ModelError
from sesgo.recipes.members import Encoder
from sesgo.runtime import sessions
from sesgo.taxonomy import EXIST_MEMES
from sesgo.text import Normalizer
from sesgo.text.lexicon import CATEGORIES, Lexicon
from sesgo.training import frozen, pooling
from sesgo.training.batches import pad
from sesgo.training.graphs import write_graph
from sesgo.training.heads import Factorization
from sesgo.training.losses import by_uncertainty, class_confusion
from sesgo.training.masking import UNSCORED, masked
from sesgo.training.members import build
from sesgo.training.word_vectors import load_word_vectors

POOLS = {
    "cnn": lambda: pooling.Convolutions(8, 4),
    "lstm": lambda: pooling.Recurrent(8, 4),
    "attention": lambda: pooling.Attention(8),
    "peaks": lambda: pooling.Peaks(8),
}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_class_confusion_equals_the_published_value():
    logits = torch.tensor([[2.0, 0, -1], [0, 1, 0], [1, 1, 3], [0, 0, 0]], dtype=torch.float64)
    assert class_confusion(logits).item() == pytest.approx(0.6283814841, abs=1e-9)


def test_uncertainty_settles_at_the_log_of_each_loss_and_skips_a_task_without_labels():
    variances = torch.tensor([math.log(2), 0.0, 5.0], requires_grad=True)
    total = by_uncertainty(torch.tensor([2.0, 3.0, 0.0]), variances)
    total.backward()
    assert total.item() == pytest.approx(1 + math.log(2) + 3)
    assert variances.grad.tolist() == pytest.approx([0, -2, 0], abs=1e-6)


def test_the_text_cnn_is_three_convolutions_with_their_maxima():
    cnn, hidden = POOLS["cnn"](), torch.randn(2, 6, 8)
    cnn.bias.data.normal_()
    kernels = cnn.taps.weight.view(12, 4, 8).split([3, 4, 5])
    expected = [
        F.conv1d(F.pad(hidden.mT, (0, len(kernel) - 1)), kernel.permute(1, 2, 0), bias).relu().amax(dim=2)
        for kernel, bias in zip(kernels, cnn.bias, strict=True)
    ]
    assert torch.allclose(cnn(hidden, None), torch.cat(expected, dim=1), atol=1e-5)


def test_task_attention_weighs_tokens_by_a_softmax_of_their_scores():
    attention, hidden = POOLS["attention"](), torch.randn(3, 8)
    scores = [
        attention.query.weight[0] @ (attention.key.weight @ h + attention.key.bias).tanh() for h in hidden
    ]
    assert torch.allclose(
        attention(hidden[None], None)[0], torch.stack(scores).softmax(0) @ hidden, atol=1e-6
    )


@pytest.mark.parametrize("name", POOLS)
def test_a_pool_ignores_padding_and_exports_for_any_length(name, tmp_path):
    pool, posts = POOLS[name](), [torch.randn(1, 8), torch.randn(9, 8)]
    padded, mask = pad(posts, "cpu")
    expected = pool(padded + 9 * ~mask[..., None], mask).detach().numpy()

    class Unpadded(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.pool = pool

        def forward(self, input):
            return self.pool(input, None)

    write_graph(Unpadded(), torch.zeros(2, 5, 8), ["vector"], tmp_path / "pool.onnx")
    session = sessions.open_session(tmp_path / "pool.onnx")
    alone = [session.run(None, {"input": post[None].numpy()})[0][0] for post in posts]
    assert np.allclose(alone, expected, atol=1e-5)


def test_a_trace_serves_other_weights_and_no_other_shape(tmp_path):
    traces, sample = {}, torch.randn(2, 4)
    for last in (torch.nn.LeakyReLU(0.1), torch.nn.LeakyReLU(0.1), torch.nn.LeakyReLU(0.5)):
        module = torch.nn.Sequential(torch.nn.LayerNorm(4), torch.nn.Linear(4, 9), last)
        if traces:  # The first has a scale of ones and a bias of zeros, which could be folded away.
            for weight in module.parameters():
                torch.nn.init.normal_(weight)
        write_graph(module, sample, ["vector"], tmp_path / "graph.onnx", free=1, traces=traces)
        (found,) = sessions.open_session(tmp_path / "graph.onnx").run(None, {"input": sample.numpy()})
        assert np.allclose(found, module(sample).detach(), atol=1e-5)
    assert len(traces) == 2


def test_clips_vectors_are_those_that_transformers_gives(tiny_clip, tmp_path):
    spec, clip = Encoder(name=str(tiny_clip)), transformers.CLIPModel.from_pretrained(tiny_clip)
    parts = frozen.text_part(spec, tmp_path), frozen.image_part(spec, tmp_path)
    ids, pixels = torch.tensor([[0, 9, 700, 8, 1499]]), torch.randint(256, (1, 32, 32, 3), dtype=torch.uint8)
    processor = transformers.CLIPImageProcessor.from_pretrained(tiny_clip)
    expected = clip(ids, processor(pixels.numpy()[0], return_tensors="pt").pixel_values)
    for part, sample, own in zip(
        parts, (ids, pixels), (expected.text_embeds, expected.image_embeds), strict=True
    ):
        (found,) = sessions.open_session(tmp_path / part.file).run(None, {"input": sample.numpy()})
        assert np.allclose(found, own.detach() * own.shape[1] ** 0.5, atol=1e-4)


def test_the_last_layers_are_joined_for_each_token(encoder_of):
    recipe = recipes.load("xrcnn-linear", [f"encoder.name={encoder_of(3)}", "encoder.last_layers=2"])
    network, ids = build(recipe, "identification").eval(), pad([torch.tensor([0, 9, 8, 2])], "cpu")
    *_, below, top = network.states(*ids)
    expected = network.readouts["3"].heads["sexist_head"](torch.cat([below, top], dim=2).mean(dim=1))
    assert torch.allclose(network(*ids)[-1]["sexist"], expected, atol=1e-6)


def test_a_sum_for_sexist_makes_one_softmax_over_all_six_classes(encoder_of):
    readout = (
        build(recipes.load("xrcnn", [f"encoder.name={encoder_of(3)}"]), "categorisation").readouts["3"].eval()
    )
    vector = torch.randn(1, 384)
    logits = readout.answer(vector)
    no, yes = logits["sexist"].softmax(1)[0]
    joint = torch.cat([no[None], yes * logits["category"].softmax(1)[0]])
    assert torch.allclose(joint, readout.heads["category_head"](vector).softmax(1)[0], atol=1e-6)
    assert readout.spoken == ["category"]


def machine(task):
    return Factorization(6, 3, recipes.load(f"mmici-fm-{task}").members["main"], EXIST_MEMES)


def test_a_factorization_machine_adds_every_pair_of_features():
    model, vector = machine(4), torch.randn(6)
    x = vector / 6**0.5
    pairs = sum(model.factors[i] @ model.factors[j] * x[i] * x[j] for i in range(6) for j in range(i))
    assert model(vector[None]).item() == pytest.approx((model.linear(x) + pairs).item(), abs=1e-6)


@given(st.lists(st.booleans(), min_size=5, max_size=5))
def test_a_set_of_categories_comes_back_from_its_bits(labels):
    model, yes = machine(6), float(any(labels))
    code = model.code({"sexist": torch.tensor([[1 - yes, yes]]), "category": torch.tensor([labels]).float()})
    model.linear.bias.data = code
    logits = model.answer(torch.zeros(1, 6))
    assert (logits["category"][0] > 0).tolist() == labels and logits["sexist"].argmax() == yes
    if labels == [True, False, False, False, False]:
        assert code * 63 == pytest.approx(0b10)


@given(st.integers(), st.integers(4, 40))
def test_masking_hides_whole_words(tiny_tokenizer, seed, limit):
    encoding = tiny_tokenizer.encode("unbelievably extraordinary circumstances notwithstanding " * 5)
    ids, targets = masked(encoding, 4, 1500, limit, Random(seed))
    assert (len(ids), ids[0], ids[-1]) == (limit, 0, 2)
    places = range(1, limit - 1)
    words = {encoding.word_ids[place] for place in places if targets[place] != UNSCORED}
    assert len(words) == max(1, round(0.15 * len({encoding.word_ids[place] for place in places})))
    for place in places:
        assert (targets if encoding.word_ids[place] in words else ids)[place] == encoding.ids[place]


def test_the_lexicon_counts_whole_phrases_and_weighs_them_as_scikit_learn_does():
    entries = [
        ("en", "Bossy", "cds"),
        ("en", "bossy", "qas"),
        ("en", "old bat", "an"),
        ("es", "mandona", "cds"),
    ]
    texts, languages = (
        ["BOSSY, bossy old bat", "bossyboots mandona", "mandona", "bossy"],
        ["en", "en", "es", "en"],
    )
    lexicon = Lexicon.of(entries).fitted(texts, languages)
    counts = lexicon.counts(texts, languages)
    assert counts[:, [CATEGORIES.index(c) for c in ("cds", "qas", "an")]].tolist() == [
        [2, 2, 1],
        [0, 0, 0],
        [1, 0, 0],
        [1, 1, 0],
    ]
    assert np.allclose(lexicon.vectors(texts, languages), TfidfTransformer().fit_transform(counts).toarray())


@pytest.mark.parametrize(
    ("recipe", "expected"),
    [
        ("xrcnn", "<username> equal pay now for año nuevo yess!! <url>"),
        ("mmici-majority", "@USER equalpaynow for 2025 Año Nuevo :) yess!! HTTPURL"),
        ("habib-2-soft", "equalpaynow for 2025 Año Nuevo : yess!"),
        ("mmici-meme-text", "@ana #equalpaynow for 2025 #AñoNuevo :) yessss!!! https://t.co/x"),
    ],
)
def test_each_system_cleans_text_as_its_paper_says(recipe, expected):
    text, normalizer = (
        "@ana  #equalpaynow for 2025 #AñoNuevo :) yessss!!! https://t.co/x",
        recipes.load(recipe).text,
    )
    assert normalizer(text) == normalizer.align(text).text == expected != Normalizer()(text)


def test_word_vectors_are_read_with_or_without_their_header(tmp_path):
    for header in ("2 3\r\n", ""):
        (tmp_path / "w.vec").write_text(f"{header}niña 1 2 3 \r\ngirl 4 5 6\r\n\r\n", encoding="utf-8-sig")
        encoder, tokenizer = load_word_vectors(tmp_path / "w.vec", None)
        vectors = encoder.embeddings(torch.tensor(tokenizer.encode("girl, niña").ids))
        assert vectors[:3].tolist() == [[4, 5, 6], [0, 0, 0], [1, 2, 3]]
    (tmp_path / "w.vec").write_text("niña 1 2 3\ngirl 4 5\n")
    with pytest.raises(ModelError, match="not a file of word vectors"):
        load_word_vectors(tmp_path / "w.vec", None)
