import json

import pytest

from sesgo import Detector, InputError
from sesgo.analysis.evaluation import evaluate
from sesgo.analysis.evaluation_text import describe
from sesgo.benchmarks.selection import select


def measure(model, path, *, against=None, **options):
    detector = Detector(model)
    return evaluate(
        detector, select(path, detector.taxonomy, **options), against=against and Detector(against)
    )


def test_edos_is_measured_on_its_test_split_and_kinds_on_gold_sexist_posts(run, edos_model, edos_data):
    report = json.loads(run("evaluate", edos_model, "--data", edos_data.parent, "--json").stdout)
    assert (report["split"], report["posts"], report["accuracy"]) == ("test", 5, 0.6)
    assert report["macro_f1"] == pytest.approx((2 / 3 + 1 / 2) / 2)
    assert report["confusion"] == {
        "no": {"no": 1, "yes": 1, "unscored": 0},
        "yes": {"no": 1, "yes": 2, "unscored": 0},
    }
    # The missed threat still gets its likeliest category, which among equals is the first.
    assert (report["tasks"]["category"]["posts"], report["tasks"]["category"]["accuracy"]) == (3, 1)
    assert report["tasks"]["type"]["accuracy"] == pytest.approx(2 / 3)


def test_unscored_posts_count_as_wrong_and_unlabelled_ones_are_counted(edos_model, tmp_path):
    path = tmp_path / "mine.csv"
    path.write_text("text,label\nWomen are bossy,yes\nNice weather,no\n[deleted],no\n,yes\nHello,\n")
    report = measure(edos_model, path)
    assert (report["posts"], report["accuracy"], report["unscored"], report["unlabelled"]) == (4, 0.5, 2, 1)
    assert report["confusion"]["no"] == {"no": 1, "yes": 0, "unscored": 1}
    assert report["calibration_error"] == pytest.approx(0.0474)
    assert "1 deleted, 1 empty" in describe(report)


def test_a_users_languages_and_sources_each_get_their_scores(edos_model, tmp_path):
    path = tmp_path / "mine.csv"
    path.write_text("text,sexist,lang,source\nSo bossy,1,en,a|b\nSo bossy,0,es,chat\nHola,0,es,chat\n")
    report = measure(edos_model, path)
    assert {name: group["accuracy"] for name, group in report["by_language"].items()} == {"en": 1, "es": 0.5}
    assert {name: group["posts"] for name, group in report["by_source"].items()} == {"a|b": 1, "chat": 2}
    assert r"source a\|b" in describe(report)


def test_the_comparison_is_paired(keyword_model, edos_model, tmp_path):
    path = tmp_path / "mine.csv"
    path.write_text("text,label\n" + "So bossy,1\nSo bossy,0\nHello,1\nHello,0\n" * 50 + "Just obey,1\n" * 10)
    report = measure(edos_model, path, against=keyword_model("edos", bossy=""))
    pair = report["comparison"]["accuracy"]
    assert pair["difference"] == pytest.approx(10 / 210)
    assert report["accuracy_interval"][0] < pair["against"]  # Unpaired, the lead would look like noise.
    assert pair["interval"][0] > 0 and pair["p_value"] < 0.01
    assert "0.048 (" in describe(report)


def test_an_edos_model_meets_exist_as_direct_against_no(edos_model, exist_data):
    report = measure(edos_model, exist_data)
    assert (report["posts"], report["accuracy"], report["unlabelled"]) == (4, 0.75, 1)
    assert {name: group["accuracy"] for name, group in report["by_language"].items()} == {"en": 1, "es": 0.5}
    assert report["reported_or_judgemental"]["flag_rate"] == 0.5
    assert list(report["tasks"]) == ["sexist"]
    assert "DIRECT against NO" in describe(report)


def test_an_exist_model_is_measured_on_exists_own_tasks(exist_model, exist_data):
    report = measure(exist_model, exist_data)
    assert report["accuracy"] == pytest.approx(5 / 6)
    assert report["tasks"]["intention"]["confusion"]["direct"]["no"] == 1
    assert report["tasks"]["category"]["classes"]["objectification"]["recall"] == 0.75
    assert report["tasks"]["category"]["classes"]["sexual-violence"]["precision"] == 0
    assert "sexual-violence" in describe(report)


def test_meanings_that_cannot_be_converted_are_refused(
    edos_model, exist_model, edos_data, exist_data, exist2021_data
):
    for model, path, against in [
        (exist_model, edos_data, None),
        (edos_model, exist2021_data, None),
        (edos_model, exist_data, exist_model),
    ]:
        with pytest.raises(InputError, match="mean different things"):
            measure(model, path, against=against)


def test_harmless_sentences_give_a_flag_rate_for_any_meaning(exist_model, tmp_path):
    (tmp_path / "feminine.en.txt").write_text("She told the story.\nShe is a judge.\n")
    (tmp_path / "feminine.es.txt").write_text("Ella es jueza.\n")
    report = measure(exist_model, tmp_path)
    assert {name: group["flag_rate"] for name, group in report["by_language"].items()} == {"en": 0.5, "es": 0}
    assert report["macro_f1"] is None
    assert report["by_language"]["es"]["flag_rate_interval"][1] > 0.5


def test_a_folder_of_several_benchmarks_needs_a_choice(run, edos_model, edos_data, exist_data, tmp_path):
    refused = run("evaluate", edos_model, "--data", tmp_path)
    assert refused.returncode == 1 and "--set: edos, exist-tweets" in refused.stderr
    assert measure(edos_model, tmp_path, name="edos", split="train")["posts"] == 1


@pytest.mark.parametrize("rows", ["Hello,\n", ""])
def test_a_file_without_labels_is_refused(edos_model, tmp_path, rows):
    (tmp_path / "mine.csv").write_text(f"text,label\n{rows}")
    with pytest.raises(InputError, match="has no posts"):
        measure(edos_model, tmp_path / "mine.csv")
