"""Expected values are PyEvALL 0.2.11's."""

import json
import subprocess
import sys

import pytest

from sesgo import InputError
from sesgo.analysis.scoring import describe, score

Y, N = "YES", "NO"
II, SD, OB, SV = "IDEOLOGICAL-INEQUALITY", "STEREOTYPING-DOMINANCE", "OBJECTIFICATION", "SEXUAL-VIOLENCE"
INTENTIONS = (N, "DIRECT", "REPORTED", "JUDGEMENTAL")


def binary(*weights):
    return [{Y: weight, N: 1 - weight} for weight in weights]


def intentions(*rows):
    return [dict(zip(INTENTIONS, row, strict=True)) for row in rows]


HARD, SOFT = [Y, N, N, N], binary(1, 0.5, 0, 0.25)


@pytest.fixture
def files(tmp_path):
    def write(gold, run, ids=None):
        for name, values in (("gold", gold), ("run", run)):
            pairs = zip(ids or map(str, range(1, 99)), values, strict=False)
            records = [{"test_case": "EXIST2025", "id": id, "value": value} for id, value in pairs]
            (tmp_path / name).write_text(json.dumps(records))
        return tmp_path / "gold", tmp_path / "run"

    return write


@pytest.mark.parametrize(
    ("gold", "run", "expected"),
    [
        (HARD, [Y, Y, N, N], (0.1037593748, 0.5639480911, 0.7333333333)),
        (HARD, [Y, Y, N, N, Y], (0.1037593748, 0.5639480911, 0.65)),
        (HARD, [Y, Y, N], (-0.1037593748, 0.4360519089, 0.5833333333)),
        (HARD, [Y, "X", N, N], (0.1037593748, 0.5639480911, 0.9)),
        (["DIRECT", "REPORTED", N, N], ["REPORTED", "JUDGEMENTAL", N, "DIRECT"], (-1, 1 / 6, 2 / 9)),
        ([[II, OB], [OB], [SV], [N]], [[II], [OB, SD], [N, SV], [N]], (0.7075187496, 0.6865582723, 5 / 6)),
    ],
)
def test_hard_runs_get_the_official_scores(files, gold, run, expected):
    report = score(*files(gold, run))
    assert (report["icm"], report["icm_norm"], report["f1"]) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("gold", "run", "expected"),
    [
        (SOFT, binary(0.75, 0.5, 0.25, 0), (0.3952757864, 0.5617882610, 1.0815324505)),
        (SOFT, SOFT, (3.1986317474, 1, 0.4585184324)),
        (SOFT, binary(0.75, 0.5, 0.25), (-0.0969705287, 0.4848418736, 0.4583104392)),
        (SOFT, [{Y: 1}] * 4, (-3.1147005513, 0.0131198592, 0)),
        (SOFT, [item | {"X": 0} for item in SOFT], (1.1986317474, 0.6873663244, 0.4599596867)),
        (
            intentions((1, 0, 0, 0), (0.5, 0.5, 0, 0), (0, 0.5, 0.25, 0.25), (0.25, 0, 0.25, 0.5)),
            intentions((0.7, 0.1, 0.1, 0.1), (0.5, 0.25, 0.25, 0), (0, 1, 0, 0), (0.25,) * 4),
            (-2.5669958810, 0.2633935586, 2.2563878930),
        ),
        (binary(*[0] * 19, 0.5), binary(*[0] * 18, 1, 0.25), (3.0282896495, 1.3100245771, 0.5684974814)),
    ],
)
def test_soft_runs_get_the_official_scores(files, gold, run, expected):
    report = score(*files(gold, run))
    assert (report["icm"], report["icm_norm"], report["cross_entropy"]) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("task", "setting", "icm", "norm"),
    [
        (1, "hard", -0.4807, 0.2595),
        (2, "hard", -1.0234, 0.1800),
        (3, "hard", -1.7237, 0.1161),
        (1, "soft", -2.3887, 0.1141),
        (2, "soft", -5.5249, 0.0567),
        (3, "soft", -8.7275, 0.0374),
    ],
)
def test_the_majority_baselines_get_their_official_scores(shared, task, setting, icm, norm):
    folder = shared / "research" / "exist_tweets"
    report = score(
        folder / "golds" / f"EXIST2024_dev_task{task}_gold_{setting}.json",
        folder / "baselines" / f"EXIST2024_dev_task{task}_majority_class_{setting}.json",
    )
    assert (report["icm"], report["icm_norm"]) == pytest.approx((icm, norm), abs=5e-5)


@pytest.mark.parametrize(
    ("gold", "run", "warning"),
    [
        (HARD, [Y, N, N], "no answer for 1 of the gold's ids: '4'"),
        (HARD, [Y, N, "", N], "no answer for 1 of the gold's ids: '3'"),
        (HARD, [Y, N, N, N, N], "lacks 1 of the run's ids: '5'"),
        (HARD, ["yes", N, N, N], "unknown labels: 'yes'"),
        ([N, N], [Y, N], "one class"),
        (binary(0, 0), binary(0.5, 0), "never varies"),
        (SOFT, [{Y: 1}] * 4, "leaves out a label"),
        (SOFT, [{Y: 0.9, N: 0.9}] * 4, "not probabilities"),
    ],
)
def test_whatever_makes_a_score_doubtful_is_named(files, gold, run, warning):
    report = score(*files(gold, run))
    (given,) = report["warnings"]
    assert warning in given
    assert f"{report['icm']:.4f}" in describe(report)


@pytest.mark.parametrize(
    ("gold", "run", "message"),
    [
        (HARD, SOFT, "weights"),
        (HARD, [Y, [N]], "mixes"),
        (HARD, [Y, 0], "record 2"),
        (HARD, [], "no items"),
        ([Y, ""], HARD, "no label for '2'"),
        (SOFT, binary(float("nan")), "finite"),
    ],
)
def test_files_that_cannot_be_scored_are_refused(files, gold, run, message):
    with pytest.raises(InputError, match=message):
        score(*files(gold, run))


def test_a_repeated_id_keeps_its_first_answer_but_stops_a_gold(files):
    gold, run = files([Y, N], [Y, N, N], ids=["1", "2", "1"])
    report = score(gold, run)
    assert report["accuracy"] == 1 and "repeats" in report["warnings"][0]
    with pytest.raises(InputError, match="repeats ids: '1'"):
        score(run, gold)


def test_reported_is_an_intention_of_tweets_and_not_of_memes(files):
    gold, run = ["DIRECT", N], ["REPORTED", N]
    tweets = score(*files(gold, run, ["300001", "300002"]))
    memes = score(*files(gold, run, ["310001", "310002"]))
    assert not tweets["warnings"] and "'REPORTED'" in memes["warnings"][0]
    assert tweets["icm"] > memes["icm"]


def test_one_language_is_scored_with_its_own_statistics(files):
    report = score(*files([Y, N, N], [Y, N, Y], ["300001", "300002", "400001"]), language="es")
    assert (report["items"], report["icm"], report["f1"]) == (2, 1, 1)


def test_edos_rows_are_paired_by_id(tmp_path):
    (tmp_path / "gold.csv").write_text("rewire_id,label\na,sexist\nb,not sexist\n")
    (tmp_path / "run.csv").write_text("rewire_id,label_pred\nb,not sexist\na,sexist\n")
    assert score(tmp_path / "gold.csv", tmp_path / "run.csv")["f1"] == 1


def test_the_command_prints_json_warns_on_stderr_and_loads_no_heavy_library(files):
    command = [sys.executable, "-X", "importtime", "-m", "sesgo", "score", *files(HARD, [Y, Y, N]), "--json"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["accuracy"] == 0.5
    assert "warning: The run has no answer" in done.stderr
    assert not {"numpy", "torch", "onnxruntime"} & set(done.stderr.split())
