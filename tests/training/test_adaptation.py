import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sesgo import Detector, InputError, benchmarks, bundle, recipes
from sesgo.decision.fitting import threshold_for
from sesgo.tables import write_rows
from sesgo.training.adaptation import adapt

EXAMPLES = benchmarks.load("written", None, "dev")


def labelled(path, rows):
    write_rows(path, list(rows))
    return path


def test_a_model_learns_another_meaning_and_the_users_categories(run, tmp_path):
    # This user calls every Spanish post sexist, and sorts them by length: nothing that the base model does.
    rows = [
        {
            "Texto": e.text,
            "Sexista": "Sí" if e.language == "es" else "NO",
            "Categoría": "Larga" if len(e.text) > 80 else "corta",
        }
        for e in EXAMPLES
    ]
    done = run(
        "train", "adapt", "--data", labelled(tmp_path / "l.csv", rows[::3]), "-o", tmp_path / "m", "--json"
    )
    outcome = json.loads(done.stdout)
    assert outcome["helped"] and outcome["after"] > outcome["before"] + 0.15
    adapted = Detector(tmp_path / "m")
    assert (adapted.name, adapted.taxonomy.names) == ("m", ("sexist", "category"))
    assert "l.csv" in adapted.taxonomy.meaning
    unseen = rows[1::3]
    predictions = list(adapted.predict_many((row["Texto"] for row in unseen), explain=True))
    right = [p.sexist == (row["Sexista"] == "Sí") for p, row in zip(predictions, unseen, strict=True)]
    assert np.mean(right) == pytest.approx(outcome["after"], abs=0.1)
    assert {p.labels["category"] for p in predictions if p.sexist} == {"Larga", "corta"}
    unseen_file = labelled(tmp_path / "unseen.csv", unseen)
    done = run("evaluate", tmp_path / "m", "--data", unseen_file, "--against", "small", "--json")
    assert json.loads(done.stdout)["comparison"]["macro_f1"]["difference"] > 0.1
    assert not any(rows[0]["Texto"].encode() in path.read_bytes() for path in (tmp_path / "m").iterdir())


def test_the_original_weights_stay_when_adapting_does_not_help(detector, tmp_path):
    predictions = list(detector.predict_many(example.text for example in EXAMPLES[::8]))
    data = labelled(tmp_path / "l.csv", ({"text": p.text, "sexist": p.sexist} for p in predictions))
    outcome = adapt(recipes.load("adapt", recall=0.5), data, tmp_path / "m")
    assert (outcome.before, outcome.helped) == (1, False)
    assert bundle.load(tmp_path / "m").manifest.checksums == detector.bundle.manifest.checksums
    flagged = sum(bool(p.sexist) for p in Detector(tmp_path / "m").predict_many(p.text for p in predictions))
    assert 0.5 <= flagged / sum(bool(p.sexist) for p in predictions) == outcome.recall < 0.6


def test_a_precision_out_of_reach_is_said_and_nothing_is_saved(tmp_path):
    rows = ({"text": e.text, "label": number % 2} for number, e in enumerate(EXAMPLES[::12]))
    with pytest.raises(InputError, match="cannot be reached"):
        adapt(recipes.load("adapt", precision=0.99), labelled(tmp_path / "l.csv", rows), tmp_path / "m")
    assert not (tmp_path / "m").exists()


def test_too_few_labels_are_refused(tmp_path):
    rows = [{"text": f"post {number % 4}", "label": number % 2} for number in range(40)]
    with pytest.raises(InputError, match="2 different sexist posts and 2 others"):
        adapt(recipes.load("adapt"), labelled(tmp_path / "l.csv", rows), tmp_path / "m")


@given(st.integers(0, 1000), st.floats(0.05, 0.7))
def test_a_threshold_reaches_what_was_asked_at_the_least_cost(seed, wanted):
    random = np.random.default_rng(seed)
    gold = random.random(200) < 0.4
    scores = (random.random(200) * 0.6 + 0.4 * gold).round(2)
    cuts = [scores >= cut for cut in set(scores)]
    flagged = scores >= threshold_for(scores, gold, recall=wanted)
    assert flagged.sum() == min(cut.sum() for cut in cuts if cut[gold].mean() >= wanted)
    flagged = scores >= threshold_for(scores, gold, precision=wanted)
    assert gold[flagged].mean() >= wanted
    assert gold[flagged].sum() == max(gold[cut].sum() for cut in cuts if gold[cut].mean() >= wanted)
