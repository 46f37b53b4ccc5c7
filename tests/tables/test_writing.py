import csv
import zipfile
from dataclasses import replace

import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from sesgo import InputError
from sesgo.records import Evidence, Prediction, Status
from sesgo.tables import is_results, read_results, read_rows, workbooks, write_results, write_rows
from sesgo.taxonomy import EXIST_TWEETS

ENDINGS = [".jsonl", ".csv", ".xlsx", ".parquet"]
FORMULAS = ["=1+1", "+34 600", "-5", "@sam hi", "{=A1}", "<r><t>x</t></r>"]
JUDGED = Prediction(
    id="006978",
    text="=señora\r\n😀",
    status=Status.OK,
    model="tiny-1",
    language="es",
    sexist=True,
    score=0.9312,
    labels={"intention": "direct", "category": ["objectification", "sexual-violence"]},
    scores={task.name: dict.fromkeys(task.labels, 0.25) for task in EXIST_TWEETS.tasks[1:]},
    evidence=(Evidence(0, 7, "=señora", 1.0),),
    fields={"score": "-12", "input_score": "x", "Category": "@news", "a.b": "c"},
)
UNJUDGED = Prediction("1234567890123456789", "", Status.EMPTY, "tiny-1", fields=JUDGED.fields)


def round_trip(path, predictions):
    write_results(path, (prediction.to_dict() for prediction in predictions), EXIST_TWEETS)
    return list(read_results(path))


@pytest.mark.parametrize("ending", ENDINGS)
def test_results_are_read_back_as_they_were_written(tmp_path, ending):
    predictions = [UNJUDGED, JUDGED, replace(JUDGED, sexist=False, score=0.0, labels={}, evidence=())]
    assert round_trip(tmp_path / f"out{ending}", predictions) == predictions
    assert [path.name for path in tmp_path.iterdir()] == [f"out{ending}"]


@pytest.mark.parametrize("ending", ENDINGS)
@settings(max_examples=15)
@given(st.lists(st.text() | st.text("'=-\t\r\n _x0D<r>/"), min_size=1))
@example([*FORMULAS, "'=a", "_x000D_", "\0\x01", "  ", "<r>\r_x000D_</r>", "a" * 40_000 + "😀" * 30_000])
def test_any_text_survives_every_format(tmp_path_factory, ending, texts):
    predictions = [replace(UNJUDGED, text=text, fields={"note": text}) for text in texts]
    assert round_trip(tmp_path_factory.mktemp("any") / f"out{ending}", predictions) == predictions


def test_a_clashing_column_is_kept_under_another_name(tmp_path):
    round_trip(tmp_path / "out.csv", [JUDGED])
    row = pd.read_csv(tmp_path / "out.csv").iloc[0]
    assert (row["score"], row["input_score"], row["input_Category"]) == (0.9312, -12, "'@news")


def test_formulas_stay_text(tmp_path):
    rows = [{"text": text, "=name": "x"} for text in FORMULAS]
    write_rows(tmp_path / "a.csv", rows)
    with (tmp_path / "a.csv").open(encoding="utf-8-sig", newline="") as file:
        assert not [cell for row in csv.reader(file) for cell in row if cell[0] in "=+-@"]
    write_rows(tmp_path / "a.xlsx", rows)
    assert b"<f" not in zipfile.ZipFile(tmp_path / "a.xlsx").read("xl/worksheets/sheet1.xml")
    assert list(read_rows(tmp_path / "a.xlsx", expect=["text"])) == rows


@pytest.mark.parametrize("ending", ENDINGS)
def test_late_keys_mixed_types_and_half_surrogates_are_all_written(tmp_path, ending):
    rows = [{"n": 1, "odd": float("nan")}, {"n": "two", "late": {"k": "\ud83d"}, "long": 2**64 + 1}]
    write_rows(tmp_path / f"a{ending}", rows)
    first, second = read_rows(tmp_path / f"a{ending}", expect=["n"])
    assert (str(first["n"]), second["n"], str(second["long"])) == ("1", "two", str(2**64 + 1))
    assert not first["odd"]
    assert second["late"] in ({"k": "\ufffd"}, '{"k": "\ufffd"}')


def test_rows_beyond_a_full_sheet_go_on_in_the_next(tmp_path, monkeypatch):
    monkeypatch.setattr(workbooks, "SHEET_ROWS", 3)
    rows = [{"n": number} for number in range(5)]
    write_rows(tmp_path / "a.xlsx", rows)
    assert "xl/worksheets/sheet3.xml" in zipfile.ZipFile(tmp_path / "a.xlsx").namelist()
    assert list(read_rows(tmp_path / "a.xlsx", expect=["n"])) == rows


@pytest.mark.parametrize("ending", ENDINGS)
def test_results_are_told_from_other_tables(tmp_path, ending):
    ours, theirs = tmp_path / f"ours{ending}", tmp_path / f"theirs{ending}"
    round_trip(ours, [JUDGED] if ending == ".jsonl" else [])
    assert is_results(ours)
    for rows in ([], [{"id": "1", "text": "hi", "sexist": "no"}]):
        write_rows(theirs, rows, columns=["id", "text", "sexist"])
        assert not is_results(theirs)
    with pytest.raises(InputError, match="does not hold results"):
        list(read_results(theirs))
