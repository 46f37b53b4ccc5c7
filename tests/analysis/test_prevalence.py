import csv
import json
import random
from dataclasses import replace

import pytest

from sesgo.analysis.census import Columns, take_census
from sesgo.analysis.prevalence import estimate
from sesgo.analysis.sheets import read_sheet, write_sheet
from sesgo.errors import InputError
from sesgo.records import Prediction, Status
from sesgo.tables import read_rows, write_results, write_rows
from sesgo.taxonomy import EDOS


def post(number):
    """One post in 20 is sexist, as its text says. The model finds 3 in 4, and flags 1 in 19 others."""
    sexist = number % 20 == 0
    flagged = number % 80 != 0 if sexist else number % 20 == 1
    text = f"={'rude' if sexist else 'kind'} note {number}, año\r\n🙂"
    fields = {"Forum": "cars" if number % 2 == 0 else "books", "date": f"2024-0{1 + number % 3}-15"}
    score = round(0.5 * flagged + number * 37 % 499 / 1000, 4)
    return Prediction(str(10**18 + number), text, Status.OK, "toy", "en", flagged, score, fields=fields)


POSTS = [*map(post, range(2000)), Prediction("gone", "", Status.DELETED, "toy")]


def save(path, posts):
    write_results(path, [post.to_dict() for post in posts], EDOS)
    return path


def blank_rows(results, path, size=300, seed=0):
    write_sheet(results, path, size, seed=seed)
    return list(read_rows(path, expect=["key"]))


def answered(rows, yes="yes", no="no"):
    return [row | {"sexist": yes if "rude" in row["text"] else no} for row in rows]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return save(tmp_path_factory.mktemp("scan") / "results.jsonl", POSTS)


@pytest.fixture(scope="module")
def rows(results):
    return answered(blank_rows(results, results.with_name("sheet.xlsx")))


@pytest.fixture
def judge(results, tmp_path):
    def judge(rows, scan=results, **options):
        write_rows(tmp_path / "filled.csv", rows)
        census = take_census(scan, Columns(["forum"]))
        return estimate(census, read_sheet(tmp_path / "filled.csv", census, **options)).to_dict()

    return judge


def test_the_commands_give_the_true_rate_where_counting_flags_does_not(run, results, tmp_path):
    sheet = tmp_path / "sheet.csv"
    assert run("sample", results, "-n", 400, "-o", sheet).returncode == 0
    write_rows(sheet, answered(read_rows(sheet, expect=["key"])))
    found = json.loads(run("estimate", results, sheet, "--json", "--by", "forum", "--by", "month").stdout)
    assert found["low"] < 0.05 < found["high"] < found["flag_rate"] == 0.0875
    assert found["precision_low"] < 75 / 175 < found["precision_high"]
    assert found["recall_low"] < 0.75 < found["recall_high"]
    assert (found["posts"], found["unscored"], found["labelled"]) == (2000, 1, 400)
    forums = {group["name"]: group for group in found["groups"]["forum"]}
    assert forums["books"]["prevalence"] == 0 < forums["cars"]["low"] < 0.1 < forums["cars"]["high"]
    assert [group["name"] for group in found["groups"]["month"]] == ["2024-01", "2024-02", "2024-03"]
    printed = run("estimate", results, sheet).stdout
    assert f"Prevalence: {found['prevalence']:.1%}" in printed
    assert found["methods"] in printed


def test_a_sheet_shows_nothing_of_the_models_opinion(results, tmp_path):
    rows = blank_rows(results, tmp_path / "sheet.csv")
    assert list(rows[0]) == ["key", "id", "text", "sexist", "sheet"]
    assert {row["sexist"] for row in rows} == {""}
    assert len({row["sheet"] for row in rows}) == 1
    assert rows[0]["text"].startswith("'=")
    flags = {post.id: post.sexist for post in POSTS}
    for ordered in (rows, sorted(rows, key=lambda row: int(row["key"][1:]))):
        halves = [sum(flags[row["id"]] for row in half) for half in (ordered[:150], ordered[150:])]
        assert min(halves) > sum(halves) / 3


def test_the_seed_decides_the_sheet(results, tmp_path):
    first, again, other = (blank_rows(results, tmp_path / "sheet.csv", 50, seed) for seed in (1, 1, 2))
    assert first == again
    assert {row["id"] for row in first} != {row["id"] for row in other}


def test_labelling_every_post_gives_the_exact_figures(results, judge, tmp_path):
    found = judge(answered(blank_rows(results, tmp_path / "all.csv", 5000)))
    assert (found["low"], found["prevalence"], found["high"]) == pytest.approx((0.05,) * 3)
    assert (found["precision"], found["recall"]) == pytest.approx((75 / 175, 0.75))


def test_a_sheet_survives_a_spanish_excel(results, rows, judge, tmp_path):
    rng = random.Random(0)
    spellings = {"yes": ["Sí", "SI", "x", "X ", "1", "VERDADERO", "Yes"], "no": ["No", " NO", "0", "FALSO"]}
    with (tmp_path / "excel.csv").open("w", encoding="cp1252", errors="replace", newline="") as file:
        writer = csv.writer(file, delimiter=";")
        writer.writerows([["Muestra de marzo"], [], ["Sexista", "Notas", "ID", "Texto", "Key", "Sheet"]])
        for row in rng.sample(rows, len(rows)):
            answer = rng.choice(spellings[row["sexist"]])
            writer.writerow([answer, "", "1E+18", row["text"], row["key"].upper(), row["sheet"]])
        writer.writerows([[""] * 6, ["41", "total", "", "", "", ""]])
    census = take_census(results, Columns(["forum"]))
    assert estimate(census, read_sheet(tmp_path / "excel.csv", census)).to_dict() == judge(rows)


@pytest.mark.parametrize("ending", ["csv", "xlsx"])
def test_a_sheet_fits_its_results_in_another_order_and_format(rows, judge, tmp_path, ending):
    found, expected = judge(rows, save(tmp_path / f"copy.{ending}", POSTS[::-1])), judge(rows)
    assert (found["strata"], found["prevalence"]) == (expected["strata"], expected["prevalence"])


def test_a_stored_sheet_of_format_1_is_still_read(results, tmp_path):
    stored = tmp_path / "stored.csv"
    lines = ["k93509,yes", "k187502,no", "k194680,no", "k41905,yes"]
    stored.write_text(
        "key,sexist,sheet\n" + "".join(f"{line},sesgo1-623c8bd1e9-n4-seed0\n" for line in lines)
    )
    census = take_census(results)
    labels = read_sheet(stored, census)
    assert census.records[labels.places].tolist() == [420, 1671, 1347, 1720]
    assert [stratum.posts for stratum in estimate(census, labels).strata] == [1642, 183, 89, 86]


@pytest.mark.parametrize("change", [{"score": 0.1234}, {"text": "another"}, {"sexist": True}, {"id": "7"}])
def test_a_sheet_of_another_scan_is_refused(rows, judge, tmp_path, change):
    other = save(tmp_path / "other.jsonl", [replace(POSTS[0], **change), *POSTS[1:]])
    with pytest.raises(InputError, match="another scan"):
        judge(rows, other)


def test_blank_and_removed_rows_are_left_out_and_counted(rows, judge):
    found = judge(rows[:200] + [row | {"sexist": ""} for row in rows[200:]])
    assert found == judge(rows[:200])
    assert (found["labelled"], found["drawn"]) == (200, 300)


def test_a_stratum_without_labels_widens_the_interval_to_allow_for_it(rows, judge):
    flagged = {post.id for post in POSTS if post.sexist}
    found = judge([row for row in rows if row["id"] in flagged], blank="skip")
    assert found["low"] < 0.05 < 0.9 < found["high"]
    assert found["recall"] is None


def test_marking_only_the_sexist_rows_needs_a_word_on_blanks(rows, judge):
    ticked = answered(rows, "x", "")
    with pytest.raises(InputError, match="--blank no"):
        judge(ticked)
    assert judge(ticked, blank="no") == judge(rows)


def test_no_positives_give_an_upper_limit_and_no_recall(rows, judge):
    found = judge(answered(rows, "no"))
    assert found["prevalence"] == found["low"] == 0 < found["high"] < 0.03
    assert found["recall"] is None


def test_two_sheets_of_one_scan_can_be_joined(results, rows, judge, tmp_path):
    both = rows + answered(blank_rows(results, tmp_path / "more.csv", seed=1))
    assert judge(both)["labelled"] == len({row["key"] for row in both}) < 600


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda rows: answered(rows, "", ""), "no answers yet"),
        (lambda rows: answered(rows, "yes", "x"), "x may mean no"),
        (lambda rows: [rows[0] | {"sexist": "a private remark"}], r"key k\d+ is neither yes nor no"),
        (lambda rows: [rows[0] | {"sexist": answer} for answer in ("yes", "no")], "both yes and no"),
        (lambda rows: [rows[0] | {"key": "k1700"}], "key k1700 that"),
        (lambda rows: [rows[0] | {"key": ""}], "empty key"),
        (lambda rows: [rows[0] | {"sheet": "sesgo2-anything"}], "later Sesgo"),
        (lambda rows: [{"id": "1", "text": "a private remark", "sexist": "no"}], "with all its columns"),
        (lambda rows: [a | {"key": b["key"]} for a, b in zip(rows, rows[::-1], strict=True)], "whole rows"),
    ],
)
def test_a_spoilt_sheet_gets_a_message_that_names_the_cause(rows, judge, spoil, message):
    with pytest.raises(InputError, match=message) as error:
        judge(spoil(rows))
    assert "private" not in str(error.value)


def test_sampling_never_overwrites_answers_or_results(results, rows, tmp_path):
    write_rows(tmp_path / "filled.csv", rows)
    for path in (tmp_path / "filled.csv", results):
        before = path.read_bytes()
        with pytest.raises(InputError, match="not an unfilled sheet"):
            write_sheet(results, path, 10)
        assert path.read_bytes() == before
