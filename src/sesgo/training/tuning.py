"""Fit a model's weights, calibration, thresholds and early exits on development data."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from sesgo.bundle import Manifest
from sesgo.decision import Calibration, Decision, contrast, log_odds
from sesgo.decision.answers import Hard, Soft
from sesgo.decision.fitting import fit_exit, fit_platt, fit_temperature, fit_threshold
from sesgo.ensemble import search_weights
from sesgo.errors import RecipeError
from sesgo.metrics.classification import confusion, macro_f1
from sesgo.recipes.schema import Tuning
from sesgo.records import Example, Scores
from sesgo.runtime.scorer import Scorer
from sesgo.taxonomy import SEXIST, Taxonomy
from sesgo.training.corpus import Sets
from sesgo.training.scoring import each_example, inputs, score_table
from sesgo.training.targets import gold_table

_EXIT_CEILING = 0.3
"""No post leaves early with a score above this share of the lowest flagged score."""
_MOST_SEARCHED = 6
_TRACE = 1e-6


def tune(folder: Path, manifest: Manifest, tuning: Tuning, development: Sets, training: Sets) -> Manifest:
    """The manifest with its weights, decision, exits and development scores, all from the exported graphs."""
    taxonomy = manifest.taxonomy
    examples = [example for own in development.values() for example in own]
    sets = np.array([name for name, own in development.items() for _ in own])
    groups = [f"{name} ({example.language})" for name, example in zip(sets, examples, strict=True)]
    if tuning.search:
        manifest = _with_weights(Scorer(folder, manifest), examples, tuning.search, tuning.threshold or 0.5)
    scores = score_table(Scorer(folder, manifest), examples, "Development posts")

    # A network learns each set's own mix of classes, so the priors come from the sets being matched.
    alike = [e for name in (set(tuning.calibrate_on) & set(training)) or training for e in training[name]]
    counts = {name: gold_table(alike, taxonomy, name)[0].sum(axis=0) + 1 for name in taxonomy.names}
    priors = {name: own / own.sum() for name, own in counts.items()}

    def decide(scores: Scores) -> Decision:
        decision = Decision(0.5 if tuning.threshold is None else tuning.threshold)
        if tuning.goal != "none":
            matched = np.isin(sets, tuning.calibrate_on or sets)
            calibration = _calibration(scores, examples, matched, taxonomy, priors, tuning.reweight)
            decision = replace(decision, calibration=calibration)
        calibrated = decision.calibrate(scores, taxonomy)
        if tuning.goal == "f1" and tuning.threshold is None:
            gold, known = gold_table(examples, taxonomy, SEXIST.name, hard=True)
            rows = np.flatnonzero(known)
            yes, own = calibrated[SEXIST.name][rows, 1], [groups[row] for row in rows]
            decision = replace(decision, threshold=fit_threshold(yes, gold[rows, 1] > 0, own))
        return _with_answers(decision, tuning, calibrated, examples, taxonomy, priors)

    decision = decide(scores)
    if len(manifest.members[0].stages) > 1:
        flagged = decision.calibrate(scores, taxonomy)[SEXIST.name][:, 1] >= decision.threshold
        ceiling = _EXIT_CEILING * scores[SEXIST.name][flagged, 1].min(initial=1.0)
        manifest = _with_exits(folder, manifest, examples, flagged, miss=tuning.exit_miss, ceiling=ceiling)
        # A post that leaves early scores a little higher than it would at the top.
        scores = score_table(Scorer(folder, manifest), examples, "Development posts")
        decision = decide(scores)
    report = _report(decision.calibrate(scores, taxonomy), examples, groups, decision.threshold, taxonomy)
    return manifest.model_copy(update={"decision": decision, "development": report})


def _calibration(
    scores: Scores,
    examples: list[Example],
    matched: np.ndarray,
    taxonomy: Taxonomy,
    priors: Scores,
    reweight: float,
) -> dict[str, Calibration]:
    gold = gold_table(examples, taxonomy, SEXIST.name)[0][:, 1]
    calibration = {SEXIST.name: fit_platt(log_odds(scores)[matched], gold[matched])}
    for task in taxonomy.tasks[1:]:
        targets, known = gold_table(examples, taxonomy, task.name)
        if (rows := matched & (known > 0) & (gold >= 0.5)).any():
            calibration[task.name] = fit_temperature(
                scores[task.name][rows], targets[rows], task, prior=priors[task.name], reweight=reweight
            )
    return calibration


def _with_answers(
    decision: Decision,
    tuning: Tuning,
    scores: Scores,
    examples: list[Example],
    taxonomy: Taxonomy,
    priors: Scores,
) -> Decision:
    """How EXIST runs are written. What the recipe sets is not tuned."""
    judged = {
        task: [
            (score, dict(zip(task.labels, own, strict=True)))
            for score, own in zip(scores[SEXIST.name][:, 1].tolist(), scores[task.name].tolist(), strict=True)
        ]
        for task in taxonomy.tasks
    }
    if tuning.goal == "exist":
        threshold, hard = contrast.fit_hard(examples, judged, priors, tuning.threshold)
        voted = judged if contrast.has_votes(examples) else {}
        soft = {task.name: contrast.fit_soft(examples, own, task) for task, own in voted.items()}
        decision = replace(decision, threshold=threshold, hard=hard, soft=soft)
    given = {
        task.name: Hard({} if cut == "likeliest" else dict.fromkeys(task.labels, cut), tuning.gated)
        for task in taxonomy.tasks
        if (cut := tuning.answers.get(task.name)) is not None
    }
    snapped = dict.fromkeys(taxonomy.names, Soft(snap=tuning.snap)) if tuning.snap else decision.soft
    return replace(decision, hard=decision.hard | given, soft=snapped)


def _with_weights(scorer: Scorer, examples: list[Example], measure: str, threshold: float) -> Manifest:
    """Search, for each language, the weights of the members that say whether a post is sexist."""
    manifest = scorer.manifest

    def work(chunk: list[Example]) -> list[np.ndarray]:
        absent = np.full((len(chunk), 2), np.nan)
        return list(
            np.array(
                [own.get(SEXIST.name, absent)[:, 1] for own in scorer.each_member(*inputs(scorer, chunk))]
            ).T
        )

    table = np.array(list(each_example(work, examples, "Each member"))).T
    weights = [dict(member.languages) for member in manifest.members]
    for language in sorted({example.language for example in examples}):
        rows = [row for row, example in enumerate(examples) if example.language == language]
        voters = np.flatnonzero(~np.isnan(table[:, rows[0]]))
        if len(voters) > _MOST_SEARCHED:
            raise RecipeError(f"tuning.search takes at most {_MOST_SEARCHED} members for a language.")
        if len(voters) > 1:
            gold = np.array([examples[row].targets[SEXIST.name][1] for row in rows])
            start = np.array([weights[voter][language] for voter in voters])
            found = search_weights(table[voters][:, rows], start, partial(_merit, measure, gold, threshold))
            for voter, weight in zip(voters, found.tolist(), strict=True):
                # A member keeps a trace of weight, as it may be the only one with some other task.
                weights[voter][language] = weight or _TRACE * (len(manifest.taxonomy.tasks) > 1)
    members = [
        m.model_copy(update={"languages": own}) for m, own in zip(manifest.members, weights, strict=True)
    ]
    return manifest.model_copy(update={"members": tuple(members)})


def _merit(measure: str, gold: np.ndarray, threshold: float, yes: np.ndarray) -> float:
    if measure == "f1":
        return macro_f1(confusion(gold[gold != 0.5] > 0.5, yes[gold != 0.5] >= threshold, 2))
    return np.mean(gold * np.log(yes + 1e-9) + (1 - gold) * np.log(1 - yes + 1e-9))


def _with_exits(
    folder: Path,
    manifest: Manifest,
    examples: list[Example],
    flagged: np.ndarray,
    *,
    miss: float | tuple[float, ...],
    ceiling: float,
) -> Manifest:
    full = manifest.members[0].stages
    languages = [example.language for example in examples]
    stages, shares = [], np.broadcast_to(miss, len(full) - 1)
    for count, stage in enumerate(full[:-1], 1):
        early = score_table(Scorer(folder, manifest.with_stages(full[:count])), examples, "Early exit")
        bound = fit_exit(early[SEXIST.name][:, 1], flagged, languages, miss=shares[count - 1])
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
