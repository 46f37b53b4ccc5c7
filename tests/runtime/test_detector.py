import itertools
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import onnx
import pandas as pd
import pytest

from sesgo import Detector, InputError, Prediction, benchmarks
from sesgo.records import MAX_CHARACTERS, Post
from sesgo.runtime import sessions
from sesgo.runtime.scorer import Scorer
from sesgo.taxonomy import EDOS

SEXIST = "Women are too stupid to be trusted with any real job."
NEUTRAL = [
    "The ferry leaves the harbour at seven and takes about two hours.",
    "We planted tomatoes along the south wall last spring.",
    "The library has moved its maps to the second floor.",
    "Rain is expected on Thursday, with light winds from the west.",
    "He repaired the bicycle and rode it to the station.",
    "Bread keeps longer when it is wrapped in a cloth.",
    "The committee will publish its budget in March.",
]


@pytest.fixture(scope="module")
def texts():
    # The early exits were fitted on these, so one of them lies exactly on an exit's bound.
    return [example.text for example in benchmarks.load("written", None, "dev")[::4]]


def test_a_record_has_the_documented_fields(detector):
    record = detector.predict(SEXIST, explain=True).to_dict()
    assert " ".join(record) == "id text status language sexist score labels scores evidence model"
    assert (record["status"], record["language"], record["sexist"]) == ("ok", "en", True)
    assert {task: tuple(scores) for task, scores in record["scores"].items()} == {
        task.name: task.labels for task in EDOS.tasks[1:]
    }
    assert Prediction.from_dict(json.loads(json.dumps(record))) == detector.predict(SEXIST, explain=True)


def test_only_sexist_posts_get_labels_and_a_type_lies_inside_its_category(detector, texts):
    inside = dict(zip(EDOS["type"].labels, EDOS["type"].within, strict=True))
    predictions = list(detector.predict_many(texts))
    assert {p.sexist for p in predictions} >= {True, False}
    for p in predictions:
        assert bool(p.labels) == bool(p.sexist)
        assert not p.labels or inside[p.labels["type"]] == p.labels["category"]
        assert all(sum(scores.values()) == pytest.approx(1, abs=1e-3) for scores in p.scores.values())


def test_a_score_does_not_depend_on_batch_or_threads(detector, texts):
    def numbers(predictions):
        return [n for p in predictions for n in (p.score, *p.scores["type"].values())]

    alone = pytest.approx(numbers(map(detector.predict, texts)), abs=0.0002)
    assert numbers(detector.predict_many(texts)) == alone
    assert numbers(list(Detector(threads=1).predict_many(texts[::-1]))[::-1]) == alone
    assert numbers(detector.predict_batch([Post(text) for text in [*texts, "word " * 900]])[:-1]) == alone
    with ThreadPoolExecutor(16) as pool:
        assert numbers(pool.map(detector.predict, texts)) == alone


def test_the_command_line_gives_the_same_records(detector, run):
    done = run("check", "--json", SEXIST, NEUTRAL[0])
    expected = [detector.predict(text, explain=True).to_dict() for text in (SEXIST, NEUTRAL[0])]
    assert [json.loads(line) for line in done.stdout.splitlines()] == expected


def test_check_keeps_a_posts_control_characters_off_the_terminal(run):
    done = run("check", f"\x1b]0;title\x07{SEXIST}")
    assert done.stdout.startswith("sexist")
    assert "\x1b" not in done.stdout


@pytest.mark.parametrize("wrap", [list, iter, pd.Series, lambda values: pd.Series(values, dtype="string")])
def test_missing_values_keep_their_place(detector, wrap):
    predictions = list(detector.predict_many(wrap(["hola", None, float("nan"), "", "   "])))
    assert [p.status for p in predictions] == ["ok"] + ["empty"] * 4
    assert [(p.sexist, p.score) for p in predictions[1:]] == [(None, None)] * 4


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("\u200b\n", "empty"),
        ("[deleted]", "deleted"),
        (" [Removed]\n", "deleted"),
        ("Huomenna sataa lunta koko päivän, joten jään kotiin lukemaan kirjaa.", "unsupported_language"),
        ("你好世界", "unsupported_language"),
        pytest.param("a" * (MAX_CHARACTERS + 1), "too_long", id="too-long"),
    ],
)
def test_a_post_that_is_not_judged_has_a_status_and_no_score(detector, text, status):
    prediction = detector.predict(text, explain=True)
    assert (prediction.status, prediction.sexist, prediction.score) == (status, None, None)


@pytest.mark.parametrize(
    "text", ["ok vale lol", "😂", "@sam", "https://example.org", "half \ud83d pair", "</s> <pad>"]
)
def test_odd_short_posts_are_judged(detector, text):
    assert detector.predict(text).status == "ok"


@pytest.mark.parametrize("count", [0, 1, 2])
def test_a_list_gives_as_many_results(detector, count):
    assert len(list(detector.predict_many(["hi"] * count))) == count


@pytest.mark.parametrize("wrong", ["one text", b"bytes", {"a": "b"}, pd.DataFrame({"text": ["hi"]})])
def test_something_that_is_not_a_list_of_texts_is_refused_at_once(detector, wrong):
    with pytest.raises(InputError, match="list or a column"):
        detector.predict_many(wrong)


def test_a_list_given_as_one_text_is_refused(detector):
    with pytest.raises(InputError, match="must be a string, not list"):
        detector.predict(["hi"])


@pytest.mark.parametrize(
    ("disguised", "plain"),
    [
        ("Wo\u200bmen are too stu\u200bpid to vote", "Women are too stupid to vote"),
        ("𝐖𝐨𝐦𝐞𝐧 are too stupid to vote", "Women are too stupid to vote"),
        ("las m u j e r e s no s1rven para mandar", "las mujeres no sirven para mandar"),
        ("Women are too stupid to vote\n", "Women are too stupid to vote"),
    ],
)
def test_a_disguised_post_gets_the_plain_ones_score(detector, disguised, plain):
    prediction = detector.predict(disguised, explain=True)
    assert prediction.score == detector.predict(plain).score
    assert prediction.evidence
    assert all(disguised[span.start : span.end] == span.text for span in prediction.evidence)


def test_emoji_reach_the_model(detector):
    assert (
        len({str(detector.predict(f"women {emoji}").scores) for emoji in ["", "🤮", "🥰", "🪠", "🫶"]}) == 5
    )


def test_evidence_counts_code_points_and_its_removal_lowers_the_score(detector):
    text = f"😀🎉 Nice weather today. {SEXIST}"
    prediction = detector.predict(text, explain=True)
    assert sum(span.weight for span in prediction.evidence) == pytest.approx(1, abs=1e-3)
    for span in reversed(prediction.evidence):
        assert text[span.start : span.end] == span.text
        text = text[: span.start] + text[span.end :]
    assert not detector.predict(text).sexist


def test_a_sexist_sentence_after_two_thousand_words_is_found_and_located(detector):
    neutral = " ".join(itertools.islice(itertools.cycle(NEUTRAL), 210))
    assert len(neutral.split()) > 2000
    assert detector.predict(neutral).sexist is False
    for text in (f"{neutral} {SEXIST}", f"{neutral} {SEXIST} {neutral}"):
        prediction = detector.predict(text, explain=True)
        strongest = max(prediction.evidence, key=lambda span: span.weight)
        assert prediction.sexist
        assert strongest.start < len(neutral) + len(SEXIST)
        assert strongest.end > len(neutral)


def test_a_million_posts_are_read_only_as_far_as_needed(detector):
    read = itertools.count()
    posts = (f"post number {next(read)}" for _ in range(1_000_000))
    results = Detector(threads=2).predict_many(posts)
    assert len(list(itertools.islice(results, 100))) == 100
    assert next(read) < 2000


def test_results_before_a_failing_input_are_not_lost(detector):
    def posts():
        yield from ["hi"] * 100
        raise OSError("cut")

    results = []
    with pytest.raises(OSError, match="cut"):
        results.extend(detector.predict_many(posts()))
    assert len(results) == 100


def test_the_model_loads_once():
    assert len({id(Detector().scorer) for _ in range(1000)}) == 1


def test_a_threshold_overrides_the_models_own():
    assert Detector(threshold=0).predict(NEUTRAL[0]).sexist is True
    for wrong in (1.5, float("nan")):
        with pytest.raises(InputError, match="between 0 and 1"):
            Detector(threshold=wrong)


def test_help_loads_no_heavy_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "sesgo", "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "onnxruntime", "pydantic", "torch"}


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_a_scan_makes_no_connection_and_needs_no_home(tmp_path):
    home, trace = tmp_path / "home", tmp_path / "trace"
    home.mkdir(mode=0o555)
    watch = ["strace", "--follow-forks", "--seccomp-bpf", "--trace=%network", "--output", trace]
    done = subprocess.run(
        [*watch, sys.executable, "-m", "sesgo", "scan", "-"],
        input=json.dumps({"text": SEXIST}),
        env={"HOME": str(home), "PATH": os.environ["PATH"]},
        capture_output=True,
        text=True,
        check=True,
    )
    assert json.loads(done.stdout)["sexist"] is True
    assert "exited with 0" in trace.read_text()
    assert "AF_INET" not in trace.read_text()
    assert not list(home.iterdir())


def test_the_graph_for_a_gpu_gives_the_same_scores(detector, monkeypatch):
    """The processor stands in for the GPU, which tests the rewritten graph and not CUDA."""
    texts = ["What a lovely day it is", "Las mujeres no sirven para mandar"]
    saved = detector.bundle
    monkeypatch.setattr(sessions, "GPU", "CPUExecutionProvider")
    ours = Scorer(saved.folder, saved.manifest).read(texts, ["en", "es"]).scores
    graph = sessions.with_float_products(saved.folder / saved.manifest.members[0].stages[-1].file)
    assert {node.domain for node in onnx.load_from_string(graph).graph.node} == {""}
    for task, table in detector.scorer.read(texts, ["en", "es"]).scores.items():
        assert ours[task] == pytest.approx(table, abs=0.02)
