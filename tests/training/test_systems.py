"""Every published system trains on a tiny encoder, and then works like any other model."""

import json
from dataclasses import replace

import pytest

from sesgo import Detector, recipes
from sesgo.analysis import evaluation, evaluation_text
from sesgo.analysis.scoring import score
from sesgo.analysis.submission import submit
from sesgo.benchmarks.selection import select
from sesgo.errors import InputError, ModelError
from sesgo.runtime.pictures import as_picture
from sesgo.scanning import Scan
from sesgo.tables import read_results
from sesgo.training.run import train

SYSTEMS = sorted(set(recipes.names()) - {"adapt", "baseline", "small", "large"})
# Each member costs a second to export, so the largest grids lose some entries of an axis.
TRIMMED = {
    "mmici-majority": ["grid.task.category"],
    "mmici-groups": ["grid.language.es", "grid.task.category", "grid.voters.young", "grid.voters.older"],
    "mmici-annotators": [
        "grid.language.en",
        "grid.task.intention",
        *(f"grid.voters.{who}-{age}" for who in ("woman", "man") for age in ("middle", "older")),
    ],
    "habib-2-annotators": [
        f"grid.voters.{who}-{age}" for who in ("woman", "man") for age in ("young", "older")
    ],
    **{name: ["grid.task.category"] for name in SYSTEMS if "general" in name or "late" in name},
}


@pytest.fixture(scope="session")
def trained(invented, encoder_of, tiny_clip, tmp_path_factory):
    """Gives a recipe's saved model."""
    root = tmp_path_factory.mktemp("systems")
    vectors = root / "tiny.vec"
    vectors.write_text("3 4\nwomen 1 0 0 1\nmujeres 0 1 0 1\nthe 0 0 1 0.5\n")

    def trained(name):
        members = recipes.load(name).members.values()
        encoder = encoder_of(max(1, max(member.encoder.last_layers for member in members) - 1))
        encoder = tiny_clip if any(m.meme for m in members) else vectors if "fasttext" in name else encoder
        settings = [
            f"encoder.name={encoder}",
            "schedule.epochs=1",
            *(f"{k}=false" for k in TRIMMED.get(name, ())),
        ]
        if any(member.translation for member in members):
            settings.append(f"translation.file={invented / 'translations.csv'}")
        for place in ["pretraining"] * any(m.pretraining for m in members) + ["members.main.unlabelled"] * (
            "mt3" in name
        ):
            settings += [f"{place}.data.{data}=false" for data in ("guest", "goemotions")]
        if not (root / name).exists():
            train(recipes.load(name, settings), invented, root / name, checkpoints=root / "checkpoints")
        return root / name

    return trained


@pytest.mark.parametrize("name", SYSTEMS)
def test_a_system_trains_and_then_scans_evaluates_and_submits(name, trained, invented, tmp_path):
    detector = Detector(trained(name))
    manifest, data = detector.bundle.manifest, invented / recipes.load(name).taxonomy
    assert all(member["schedule"]["epochs"] == 1 for member in manifest.recipe["members"].values())

    source = tmp_path / "posts.txt"
    source.write_text(
        {"en": "What a lovely day it is\n", "es": "Qué día tan bonito hace\n"}[manifest.languages[0]]
    )
    source = data / "memes" / "1.png" if manifest.sees_pictures else source
    for ending in ("jsonl", "csv"):
        Scan([source], tmp_path / f"results.{ending}", explain=True).run(detector)
    (result,) = read_results(tmp_path / "results.jsonl")
    assert result.status == "ok" and 0 <= result.score <= 1
    assert list(result.scores) == list(detector.taxonomy.names[1:])
    assert list(read_results(tmp_path / "results.csv")) == [result]

    report = evaluation.evaluate(detector, select(data, detector.taxonomy))
    assert list(report["tasks"]) == list(detector.taxonomy.names)
    assert report["unscored"] < report["posts"] and name in evaluation_text.describe(report)
    runs = submit(detector, data, tmp_path).runs
    assert len(runs) == len(detector.taxonomy.tasks) * (2 if "exist-" in data.name else 1)
    json.dumps(report, allow_nan=False)


def test_a_vote_shows_each_view_and_follows_the_majority(trained, invented):
    detector = Detector(trained("minitrue"))
    selection = select(invented / "exist2021", detector.taxonomy)
    for prediction in detector.predict_examples(selection.examples):
        assert list(prediction.to_dict()["views"]) == ["one", "two", "three"]
        assert prediction.sexist == (sum(view["score"] >= 0.5 for view in prediction.views.values()) >= 2)
    assert list(evaluation.evaluate(detector, selection)["views"]) == ["one", "two", "three"]


def test_a_view_is_measured_on_the_posts_that_it_reads(trained, invented):
    detector = Detector(trained("mmici-groups"))
    both = select(invented / "exist-tweets", detector.taxonomy)
    english = replace(both, examples=[example for example in both.examples if example.language == "en"])
    assert evaluation.evaluate(detector, both)["views"] == evaluation.evaluate(detector, english)["views"]


def test_soft_runs_snap_to_sixths_that_add_up(trained, invented, tmp_path):
    runs = submit(Detector(trained("habib-2-soft")), invented / "exist-tweets", tmp_path).runs
    for record in json.loads(next(run for run in runs if "task2_soft" in run.name).read_text()):
        votes = [6 * weight for weight in record["value"].values()]
        assert votes == pytest.approx([round(count) for count in votes]) and sum(votes) == pytest.approx(6)


def test_an_english_model_does_not_judge_spanish(trained):
    text = "Hoy hace un día precioso y vamos a pasear por el parque con los niños"
    assert Detector(trained("edos-st1")).predict(text).status == "unsupported_language"


def test_a_meme_model_answers_for_its_own_panel_or_for_the_users(run, trained, invented, tmp_path):
    model, picture = trained("mmici-meme-early"), invented / "exist-memes" / "memes" / "1.png"
    assert len(Detector(model).predict_image(picture).views) == 6
    assert Detector(model).predict("A post without a picture").status == "unreadable"
    (tmp_path / "panel.csv").write_text("Our panel\nGender;Country\nfemale;chile\n\nM;Spain\nM;Spain\n")
    views = json.loads(run("scan", picture, "--model", model, "--panel", tmp_path / "panel.csv").stdout)[
        "views"
    ]
    assert views["annotator-1"] != views["annotator-2"] == views["annotator-3"]
    with pytest.raises(InputError, match=r"country\. Use one of: Chile, Spain"):
        Detector(model, panel=[{"country": "Chili"}])
    with pytest.raises(InputError, match="takes no panel"):
        Detector(panel=[{"gender": "F"}])


def test_a_trait_that_the_training_data_lacked_is_ignored(trained, invented):
    detector = Detector(trained("mmici-fm-5"))
    meme = select(invented / "exist-memes", detector.taxonomy).examples[0]

    def views(**traits):
        votes = tuple(replace(vote, annotator={**vote.annotator, **traits}) for vote in meme.votes)
        return next(iter(detector.predict_examples([replace(meme, votes=votes)]))).views

    assert views() == views(study_level="doctorate") != views(gender="F", age="46+", country="Spain")


def test_icm_is_that_of_the_submitted_runs_even_with_unscored_posts(trained, invented, tmp_path):
    detector, data = Detector(trained("mmici-groups")), invented / "exist-tweets"
    selection = select(data, detector.taxonomy)
    report = evaluation.evaluate(detector, selection)
    (run,) = submit(detector, data, tmp_path, task="sexist", kind="soft").runs
    shares = {e.id: dict(zip(["NO", "YES"], e.targets["sexist"], strict=True)) for e in selection.examples}
    gold = tmp_path / "gold.json"
    gold.write_text(json.dumps([r | {"value": shares[r["id"]]} for r in json.loads(run.read_text())]))
    assert report["unscored"] > 0
    assert report["icm_soft_norm"] == pytest.approx(score(gold, run)["icm_norm"])


def test_a_report_says_when_the_model_was_tuned_on_its_posts(trained, invented):
    detector = Detector(trained("minitrue"))
    for split, count in (("holdout", 1), ("test", 0)):
        report = evaluation.evaluate(detector, select(invented / "exist2021", detector.taxonomy, split=split))
        assert sum("was tuned on" in note for note in report["notes"]) == count


def test_a_model_is_not_measured_on_a_holdout_that_it_trained_on(trained, invented):
    detector = Detector(trained("xrcnn"))
    with pytest.raises(InputError, match="was trained on the holdout"):
        evaluation.evaluate(detector, select(invented / "exist2021", detector.taxonomy, split="holdout"))


def test_tuned_answers_follow_the_verdict_at_any_threshold(trained, invented, tmp_path):
    runs = submit(Detector(trained("exist-best"), threshold=1), invented / "exist-tweets", tmp_path).runs
    answers = {
        str(record["value"]) for run in runs if "hard" in run.name for record in json.loads(run.read_text())
    }
    assert answers == {"NO", "['NO']"}


def test_a_model_of_pictures_alone_gives_no_evidence_in_the_caption(trained, invented):
    picture = replace(
        as_picture(invented / "exist-memes" / "memes" / "1.png"),
        text="Huomenna sataa lunta koko päivän, joten jään kotiin",
    )
    (prediction,) = Detector(trained("mmici-meme-image"), threshold=0).predict_batch([picture], explain=True)
    assert prediction.sexist and not prediction.evidence


def test_a_missing_encoder_or_missing_votes_stop_a_run_before_any_training(invented, encoder_of, tmp_path):
    tiny = f"encoder.name={encoder_of(1)}"
    with pytest.raises(ModelError, match=r"--set members\.two\.paired\.name="):
        train(
            recipes.load("minitrue", [tiny, f"members.two.paired.name={tmp_path}"]), invented, tmp_path / "m"
        )
    with pytest.raises(InputError, match="with votes from annotators like"):
        train(
            recipes.load("mmici-groups", [tiny, "grid.voters.men.voters.age=old"]), invented, tmp_path / "m"
        )
    assert not list(tmp_path.iterdir())
