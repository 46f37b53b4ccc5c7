"""Fit a saved model to a user's own labels."""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sesgo import bundle
from sesgo.benchmarks.labelled import read_labelled, with_own_categories
from sesgo.bundle import DataUse, Manifest
from sesgo.decision import Calibration, Decision
from sesgo.decision.fitting import fit_threshold, threshold_for
from sesgo.errors import InputError, RecipeError
from sesgo.metrics.classification import confusion, macro_f1
from sesgo.recipes.schema import Adaptation
from sesgo.records import Example, Status
from sesgo.runtime import Detector
from sesgo.runtime.engine import Engine
from sesgo.runtime.streams import map_chunks
from sesgo.taxonomy import SEXIST, Taxonomy
from sesgo.text import passages
from sesgo.training.probes import Probe, add_probes, features, fit_probe, folds, held_out_scores

_FEWEST = 10
"""Posts needed of each answer."""
_REAL_GAIN = 0.005


@dataclass(frozen=True)
class Outcome:
    """What adapting did. Every figure is from posts that the head behind it had not seen."""

    posts: int
    left_out: int
    before: float
    after: float
    helped: bool
    threshold: float
    precision: float
    recall: float
    categories: float | None
    """Macro-F1 over the user's own categories."""


def adapt(recipe: Adaptation, data: Path, output: Path) -> Outcome:
    """Save the base model with new heads. It keeps its own `sexist` head unless the new one is better."""
    bundle.check_replaceable(output)
    base = Detector(recipe.base)
    if len(base.bundle.manifest.members) > 1 or base.bundle.manifest.members[0].parts:
        raise RecipeError(f"{recipe.base} has several networks. Only a model of one encoder can be adapted.")
    columns = {"text_column": recipe.text_column, "label_column": recipe.label_column}
    taxonomy = with_own_categories(data, base.taxonomy, **columns)
    splits = read_labelled(data, taxonomy, **columns)
    rows = [e for split, own in splits.items() if split not in ("dev", "test") for e in own if e.hard]
    judged = zip(rows, base.predict_many(example.text for example in rows), strict=True)
    usable = [(example, prediction) for example, prediction in judged if prediction.status is Status.OK]
    examples = [example for example, _ in usable]
    gold = _gold(examples, taxonomy, SEXIST.name)
    groups = np.unique([example.text.strip().lower() for example in examples], return_inverse=True)[1]
    if min(counts := [len(set(groups[gold == answer])) for answer in (1, 0)]) < _FEWEST:
        raise InputError(
            f"{data} has {counts[0]} different sexist posts and {counts[1]} others that can be judged. "
            f"Adapting needs at least {_FEWEST} of each, and works best with a few hundred in all."
        )

    manifest = base.bundle.manifest.without_exits()  # They know only the base model's labels.
    x = _features(base, manifest, examples)
    scores, threshold = np.array([prediction.score for _, prediction in usable]), base.threshold
    held_out = held_out_scores(x, gold, groups, SEXIST)[:, 1]
    flagged = np.zeros(len(gold), dtype=bool)
    for learn, test in folds(groups):
        flagged[test] = held_out[test] >= fit_threshold(held_out[learn], gold[learn])
    before, after = (macro_f1(confusion(gold, answers, 2)) for answers in (scores >= threshold, flagged))

    probes: dict[str, Probe] = {}
    if helped := after >= before + _REAL_GAIN:
        probes[SEXIST.name] = fit_probe(x, gold, groups, SEXIST)
        scores, threshold = held_out, fit_threshold(held_out, gold)
        taxonomy = replace(taxonomy, meaning=f"Whatever the labels in {data.name} call sexist.")
    if recipe.precision or recipe.recall:
        threshold = threshold_for(scores, gold, precision=recipe.precision, recall=recipe.recall)
    categories = None
    if taxonomy.tasks != base.taxonomy.tasks:
        task = taxonomy["category"]
        kinds = _gold(examples, taxonomy, task.name)
        known = x[kinds >= 0], kinds[kinds >= 0], groups[kinds >= 0]
        if len(set(known[2])) < _FEWEST:
            raise InputError(
                f"{data} gives a category to fewer than {_FEWEST} sexist posts. Add more, or none."
            )
        probes[task.name] = fit_probe(*known, task)
        answers = held_out_scores(*known, task).argmax(axis=1)
        categories = macro_f1(confusion(known[1], answers, len(task.labels)))

    found = np.sum((scores >= threshold) & (gold == 1))
    precision, recall = found / max(1, np.sum(scores >= threshold)), found / gold.sum()
    outcome = Outcome(
        len(gold), len(rows) - len(gold), before, after, helped, threshold, precision, recall, categories
    )
    _save(base, manifest if probes else base.bundle.manifest, recipe, taxonomy, probes, outcome, data, output)
    return outcome


def _gold(examples: list[Example], taxonomy: Taxonomy, task: str) -> np.ndarray:
    """Each post's label as a number, or -1."""
    labels = taxonomy[task].labels
    return np.array([labels.index(e.hard[task][0]) if task in e.hard else -1 for e in examples], dtype=int)


def _features(base: Detector, manifest: Manifest, examples: list[Example]) -> np.ndarray:
    """A long post is represented by the passage that the base model finds most sexist."""
    engine = Engine(base.bundle.folder, manifest.members[0], manifest.taxonomy)

    def work(chunk: list[Example]) -> list[np.ndarray]:
        texts = [manifest.normalizer(example.text) for example in chunk]
        spans = [passages(text) for text in texts]
        x = features(
            engine, [text[start:end] for text, own in zip(texts, spans, strict=True) for start, end in own]
        )
        posts = np.split(x, np.cumsum([len(own) for own in spans])[:-1])
        return [own[np.argmax(own[:, -1] - own[:, -2])] for own in posts]

    return np.array(list(map_chunks(work, examples, size=lambda e: len(e.text), threads=base.threads)))


def _save(
    base: Detector,
    manifest: Manifest,
    recipe: Adaptation,
    taxonomy: Taxonomy,
    probes: dict[str, Probe],
    outcome: Outcome,
    data: Path,
    output: Path,
) -> None:
    calibration = {name: fit for name, fit in manifest.decision.calibration.items() if name in taxonomy.names}
    calibration |= {name: Calibration(1.0, (0.0,) * len(taxonomy[name].labels)) for name in probes}
    scores = {
        SEXIST.name: outcome.after if outcome.helped else outcome.before,
        "category": outcome.categories,
    }
    changes = {
        "name": recipe.name or output.resolve().name,
        "taxonomy": taxonomy,
        "decision": Decision(outcome.threshold, calibration),
        "data": (*manifest.data, DataUse(name=data.name, credit="Yours", terms="Yours", posts=outcome.posts)),
        "development": {data.name: {task: round(f1, 4) for task, f1 in scores.items() if f1 is not None}},
        "recipe": manifest.recipe | {"description": f"{base.name}, adapted.", "adapt": recipe.model_dump()},
    }
    with bundle.staged(output) as folder:
        for name in manifest.checksums:
            if not name.endswith(".safetensors"):  # Adapters alone would no longer rebuild this model.
                shutil.copyfile(base.bundle.folder / name, folder / name)
        if probes:
            add_probes(folder / manifest.members[0].stages[-1].file, probes, taxonomy.tasks)
        bundle.save(folder, manifest.model_copy(update=changes))
