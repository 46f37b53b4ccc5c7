import json
import zipfile

import pytest

from sesgo import Detector, InputError
from sesgo.analysis.scoring import score
from sesgo.analysis.submission import submit


def values(path):
    return {record["id"]: record["value"] for record in json.loads(path.read_text())}


def test_edos_runs_score_as_the_model_evaluates(run, edos_model, edos_data, tmp_path):
    done = run("submit", edos_model, "--data", edos_data, "--team", "lab", cwd=tmp_path)
    assert "taskA_lab_1.zip" in done.stdout
    assert "has 4,000 posts, not 5" in done.stderr
    folder = tmp_path / "edos_lab"
    reports = [score(edos_data, folder / f"task{task}_lab_1.csv") for task in "ABC"]
    assert [(r["items"], r["accuracy"], r["warnings"]) for r in reports] == [
        (5, 0.6, []),
        (3, 1, []),
        (3, 2 / 3, []),
    ]
    assert zipfile.ZipFile(folder / "taskB_lab_1.zip").namelist() == ["taskB_lab_1.csv"]


def test_exist_2021_runs_keep_their_zeros_and_have_no_header(exist_model, exist2021_data, tmp_path):
    written = submit(Detector(exist_model), exist2021_data, tmp_path)
    first, second = written.runs
    assert "has 4,368 posts" in written.warnings[-1]
    assert first == tmp_path / "exist2021_sesgo" / "task1_sesgo_1"
    assert first.read_text().splitlines()[::2] == [
        "EXIST2021\t006978\tsexist",
        "EXIST2021\t006980\tnon-sexist",
    ]
    assert score(exist2021_data, first)["accuracy"] == 1
    assert score(exist2021_data, second)["f1"] == pytest.approx((2 / 3 + 0 + 1) / 3)


@pytest.mark.parametrize(
    ("year", "name"),
    [(None, "exist2025_sesgo/task1_2_soft_sesgo_1"), (2024, "exist2024_sesgo/task2_soft_sesgo_1.json")],
)
def test_exist_runs_are_named_for_their_year_and_hold_every_label(
    exist_model, exist_data, tmp_path, year, name
):
    written = submit(Detector(exist_model), exist_data, tmp_path, year=year)
    hard, soft = ([values(path) for path in written.runs[start::2]] for start in (0, 1))
    assert [run["400001"] for run in hard] == ["YES", "DIRECT", ["OBJECTIFICATION", "SEXUAL-VIOLENCE"]]
    assert [run["400004"] for run in hard] == ["NO", "NO", ["NO"]]
    assert [{len(weights) for weights in run.values()} for run in soft] == [{2}, {4}, {6}]
    assert all(sum(weights.values()) == pytest.approx(1) for run in soft[:2] for weights in run.values())
    assert soft[2]["400001"]["OBJECTIFICATION"] == pytest.approx(0.9526**2)
    assert json.loads((tmp_path / name).read_text())[0]["test_case"] == name[:9].upper()
    assert name in zipfile.ZipFile(written.archives[0]).namelist()


def test_memes_have_two_intentions_and_an_incomplete_test_set_is_named(exist_model, tmp_path):
    texts = {"410001": "He told me", "410002": ""}
    items = {id: {"lang": "en", "text": text, "meme": f"{id}.jpeg"} for id, text in texts.items()}
    (tmp_path / "EXIST2024_test_clean.json").write_text(json.dumps(items))
    written = submit(Detector(exist_model), tmp_path, tmp_path)
    soft = values(tmp_path / "exist2024_sesgo" / "task5_soft_sesgo_1.json")
    assert sum(soft["410001"].values()) == pytest.approx(1)
    assert soft["410002"] == {"NO": 1, "DIRECT": 0, "JUDGEMENTAL": 0}
    unscored, incomplete = written.warnings
    assert "'410002'" in unscored and "'310001'" in incomplete


def test_an_earlier_run_is_never_replaced_unasked(exist_model, exist_data, tmp_path):
    detector = Detector(exist_model)
    first = submit(detector, exist_data, tmp_path).runs[0]
    first.write_text("earlier")
    with pytest.raises(InputError, match="--overwrite"):
        submit(detector, exist_data, tmp_path)
    (archive,) = submit(detector, exist_data, tmp_path, run=2).archives
    assert first.read_text() == "earlier" and len(zipfile.ZipFile(archive).namelist()) == 12
    submit(detector, exist_data, tmp_path, overwrite=True)
    assert len(values(first)) == 7


def test_several_models_can_share_one_run(run, exist_model, exist_data, tmp_path):
    done = run("submit", exist_model, "--data", exist_data, "-o", tmp_path, "--task=sexist", "--kind=hard")
    assert done.returncode == 0, done.stderr
    (archive,) = submit(Detector(exist_model), exist_data, tmp_path, task="category").archives
    names = [name.split("/")[1].split("_sesgo")[0] for name in zipfile.ZipFile(archive).namelist()]
    assert names == ["task1_1_hard", "task1_3_hard", "task1_3_soft"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"team": "my_lab"}, "team"),
        ({"team": "../up"}, "team"),
        ({"run": 4}, "1 to 3"),
        ({"year": 2023}, "year"),
        ({"task": "type"}, "Use: sexist, intention, category"),
    ],
)
def test_what_the_organisers_would_reject_is_refused(exist_model, exist_data, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        submit(Detector(exist_model), exist_data, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()


def test_a_model_with_another_meaning_cannot_submit(edos_model, exist_data, tmp_path):
    with pytest.raises(InputError, match="mean different things"):
        submit(Detector(edos_model), exist_data, tmp_path)
