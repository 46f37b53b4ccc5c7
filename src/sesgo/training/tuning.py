"""Fit a model's calibration, threshold and early exits on development data."""

from pathlib import Path

import numpy as np

from sesgo.bundle import Manifest
from sesgo.decision import Decision, log_odds
from sesgo.decision.fitting import fit_exit, fit_platt, fit_temperature, fit_threshold
from sesgo.metrics.classification import confusion, macro_f1
from sesgo.recipes.schema import Tuning
from sesgo.records import Example, Scores
from sesgo.runtime.scorer import Scorer
from sesgo.taxonomy import SEXIST, Taxonomy
from sesgo.training.corpus import Sets
from sesgo.training.scoring import score_table
from sesgo.training.targets import gold_table

_EXIT_CEILING = 0.3
"""No post leaves early with a score above this share of the lowest flagged score."""


def tune(folder: Path, manifest: Manifest, tuning: Tuning, development: Sets, training: Sets) -> Manifest:
    """The manifest with its decision, exits and development scores, all from the exported graphs."""
    taxonomy = manifest.taxonomy
    examples = [example for own in development.values() for example in own]
    sets = np.array([name for name, own in development.items() for _ in own])
    groups = [f"{name} ({example.language})" for name, example in zip(sets, examples, strict=True)]
    scores = score_table(Scorer(folder, manifest), examples, "Development posts")

    matched = np.isin(sets, tuning.calibrate_on or sets)
    gold = gold_table(examples, taxonomy, SEXIST.name)[0][:, 1]
    calibration = {SEXIST.name: fit_platt(log_odds(scores)[matched], gold[matched])}
    # A network learns each set's own mix of classes, so the priors come from the sets being matched.
    names = (set(tuning.calibrate_on) & set(training)) or training
    alike = [example for name in names for example in training[name]]
    for task in taxonomy.tasks[1:]:
        targets, known = gold_table(examples, taxonomy, task.name)
        if (rows := matched & (known > 0)).any():
            counts = gold_table(alike, taxonomy, task.name)[0].sum(axis=0) + 1
            calibration[task.name] = fit_temperature(
                scores[task.name][rows],
                targets[rows],
                task,
                prior=counts / counts.sum(),
                reweight=tuning.reweight,
            )
    calibrated = calibration[SEXIST.name](scores[SEXIST.name], SEXIST)[:, 1]
    decision = Decision(fit_threshold(calibrated, gold >= 0.5, groups), calibration)
    manifest = manifest.model_copy(update={"decision": decision})

    if len(manifest.members[0].stages) > 1:
        flagged = calibrated >= decision.threshold
        ceiling = _EXIT_CEILING * scores[SEXIST.name][flagged, 1].min(initial=1.0)
        manifest = _with_exits(folder, manifest, examples, flagged, miss=tuning.exit_miss, ceiling=ceiling)
        scores = score_table(Scorer(folder, manifest), examples, "Development posts")
    report = _report(decision.calibrate(scores, taxonomy), examples, groups, decision.threshold, taxonomy)
    return manifest.model_copy(update={"development": report})


def _with_exits(
    folder: Path,
    manifest: Manifest,
    examples: list[Example],
    flagged: np.ndarray,
    *,
    miss: float,
    ceiling: float,
) -> Manifest:
    full = manifest.members[0].stages
    stages = []
    for count, stage in enumerate(full[:-1], 1):
        early = score_table(Scorer(folder, manifest.with_stages(full[:count])), examples, "Early exit")
        bound = fit_exit(early[SEXIST.name][:, 1], flagged, [e.language for e in examples], miss=miss)
        stages.append(stage.model_copy(update={"exit_below": min(bound, float(ceiling))}))
    return manifest.with_stages([*stages, full[-1]])


def _report(
    scores: Scores, examples: list[Example], groups: list[str], threshold: float, taxonomy: Taxonomy
) -> dict[str, dict[str, float]]:
    report: dict[str, dict[str, float]] = {group: {} for group in groups}
    for task in (task for task in taxonomy.tasks if not task.multiple):
        gold, known = gold_table(examples, taxonomy, task.name, hard=True)
        answers = scores[task.name][:, 1] >= threshold if task == SEXIST else scores[task.name].argmax(axis=1)
        for group, own in report.items():
            if (rows := (np.array(groups) == group) & (known > 0)).any():
                counts = confusion(gold[rows].argmax(axis=1), answers[rows], len(task.labels))
                own[task.name] = round(macro_f1(counts), 4)
    return report
