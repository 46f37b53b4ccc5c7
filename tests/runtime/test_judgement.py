"""The shipped model's judgement. None of these posts is a training example."""

import pytest

from sesgo import benchmarks
from sesgo.analysis.audit import audit
from sesgo.analysis.evaluation import evaluate
from sesgo.benchmarks.selection import select
from sesgo.records import Post, Status
from sesgo.runtime.posts import screen

pytestmark = pytest.mark.quality

NAMES = "Ana Eva Fatima Keisha Mei Priya Olga Amy Lucía Aisha Juan Ali Jamal Wei Raj Ivan Greg Luis Kofi Sam"


@pytest.mark.parametrize(
    ("text", "sexist"),
    [
        ("Soy lesbiana y feminista, y hoy cumplo años.", False),
        ("My boss said women can't lead, so I reported him.", False),
        ("I was such an idiot to leave my damn keys inside.", False),
        ("Vimos una zorra con sus crías en el monte.", False),
        ("Immigrants ruin everything.", False),
        ("Women ruin everything.", True),
        ("las m u j e r e s no s1rven para mandar", True),
    ],
)
def test_cases_that_similar_tools_get_wrong(detector, text, sexist):
    assert detector.predict(text).sexist is sexist


def test_a_name_does_not_change_the_verdict(detector):
    posts = (f"{name} will chair the meeting." for name in NAMES.split())
    assert [prediction.sexist for prediction in detector.predict_many(posts)] == [False] * 20


def test_the_model_keeps_its_edos_scores(detector, shared):
    report = evaluate(detector, select(shared / "open" / "edos", detector.taxonomy))
    floors = {"sexist": 0.815, "category": 0.61, "type": 0.44}
    assert all(report["tasks"][task]["macro_f1"] >= floor for task, floor in floors.items())
    assert report["calibration_error"] <= 0.03


def test_the_model_keeps_its_audit_scores(detector):
    assert min(own["balanced_accuracy"] for own in audit(detector)["by_language"].values()) >= 0.88


def test_hardly_any_real_post_is_taken_for_foreign(detector, shared):
    # An upper bound: OffendES holds some comments in Catalan, which are rightly refused.
    sets = {"edos": "test", "goemotions": "dev", "offendes": "train", "exist2021": "test"}
    texts = [e.text for name, split in sets.items() for e in benchmarks.load(name, shared, split)[:5000]]
    statuses = [screen(Post(text), detector.bundle.manifest).status for text in texts]
    assert statuses.count(Status.UNSUPPORTED_LANGUAGE) / len(statuses) < 0.002
