"""Measure a model on labelled posts."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from statistics import fmean
from typing import Any

import numpy as np

from sesgo.benchmarks.selection import Selection
from sesgo.decision import Decision
from sesgo.decision.answers import NO, Soft
from sesgo.decision.contrast import hard_gold, has_votes, icm_norm, icm_soft_norm
from sesgo.errors import InputError
from sesgo.metrics.classification import calibration_error
from sesgo.metrics.labels import bootstrap, class_scores, p_value, percentile_interval, wilson_interval
from sesgo.records import Example, Prediction, Status
from sesgo.runtime import Detector
from sesgo.taxonomy import EDOS, EXIST_TWEETS, SEXIST, Task, Taxonomy

Report = dict[str, Any]


def evaluate(detector: Detector, data: Selection, *, against: Detector | None = None) -> Report:
    """The scores of `detector` and, with `against`, how far it is ahead of that model on the same posts.

    The top level describes the `sexist` task; `tasks` has every task that models and data share.
    """
    detectors = [detector] if against is None else [detector, against]
    for each in detectors if data.split == "holdout" else ():
        if any(use.name == data.name and use.with_holdout for use in each.bundle.manifest.data):
            raise InputError(
                f"{each.name} was trained on the holdout of {data.name}. Give labelled test or dev posts."
            )
    examples = [example for example in data.examples if SEXIST.name in example.hard]
    crossed = _meanings_differ(detectors, data)
    if crossed:
        examples = [e for e in examples if "intention" in e.hard or e.hard[SEXIST.name] == (NO,)]
    # EXIST asks for the kind of every post, with "no" as one answer. EDOS asks only of sexist posts.
    of_all = data.taxonomy.meaning == EXIST_TWEETS.meaning
    # Posts on which the annotators tied have soft gold alone.
    tied = [e for e in data.examples if of_all and not crossed and e.targets and SEXIST.name not in e.hard]
    runs = [list(each.predict_examples(examples)) for each in detectors]
    examples = [
        replace(e, language=e.language or p.language or "") for e, p in zip(examples, runs[0], strict=True)
    ]
    report: Report = {
        "model": detector.name,
        **({"against": against.name} if against else {}),
        "data": data.name,
        "split": data.split,
        "meaning": detector.taxonomy.meaning,
        "threshold": detector.threshold,
        "unlabelled": len(data.examples) - len(examples),
        "unscored": sum(prediction.status is not Status.OK for prediction in runs[0]),
        "statuses": dict(Counter(prediction.status.value for prediction in runs[0])),
        "notes": [
            f"{each.name} was tuned on these posts, so its scores here may run high."
            for each in detectors
            if _was_tuned_on(each, data)
        ],
    }
    if crossed:
        aside = [row for row, e in enumerate(examples) if e.hard.get("intention", ("direct",)) != ("direct",)]
        report["reported_or_judgemental"] = _describe_aside(examples, runs[0], aside)
        report["notes"].append(
            "This model does not count reporting or condemning sexism as sexist, and EXIST does. So it is "
            "measured on DIRECT against NO, and these figures cannot be compared with EXIST's leaderboards."
        )
        kept = sorted(set(range(len(examples))) - set(aside))
        examples, runs = [examples[row] for row in kept], [[run[row] for row in kept] for run in runs]
    if not examples:
        raise InputError(f"{data.name} has no posts with a label that the model can be measured on.")
    shared = [task for task in data.taxonomy.tasks if all(answers_to(task, d.taxonomy) for d in detectors)]
    labelled = {name for example in examples for name in example.hard}
    decisions = [each.bundle.manifest.decision if of_all else None for each in detectors]
    tasks = {t.name: _measure_task(t, examples, runs, decisions) for t in shared if t.name in labelled}
    if decisions[0] and not crossed:
        pairs = list(zip(examples + tied, [*runs[0], *detector.predict_examples(tied)], strict=True))
        for name, measured in tasks.items():
            contrast = partial(_contrast, data.taxonomy[name], decisions[0])
            measured |= contrast(pairs)
            for language, own in measured["by_language"].items():
                own |= contrast([pair for pair in pairs if pair[0].language == language])
    if views := _view_accuracies(examples, runs[0]):
        report["views"] = views
    return report | tasks[SEXIST.name] | {"tasks": tasks}


def answers_to(task: Task, taxonomy: Taxonomy) -> bool:
    """Whether a model with this taxonomy scores every label of the task."""
    return task.name in taxonomy.names and set(task.labels) <= set(taxonomy[task.name].labels)


def answered(prediction: Prediction, tasks: Iterable[Task]) -> Prediction:
    """A run must answer for every post. One that was not judged is not flagged, and has no likelier kind."""
    if prediction.status is Status.OK:
        return prediction
    scores = {task.name: dict.fromkeys(task.labels, 1 / len(task.labels)) for task in tasks}
    return replace(prediction, sexist=False, score=0.0, scores=scores)


def answer(prediction: Prediction, task: Task, of_all: Decision | None = None) -> list[str]:
    """A post's labels for a task, or none if it was not scored.

    The kind is the likeliest one, whatever the verdict. With `of_all`, the model's decision, "no" is one of
    the answers, as in EXIST.
    """
    if prediction.sexist is None:
        return []
    rule = of_all.hard.get(task.name) if of_all else None
    if rule and (prediction.sexist or not rule.gated):
        return rule(prediction.score or 0.0, prediction.scores[task.name], task)
    if task == SEXIST or (of_all and not prediction.sexist):
        return [SEXIST.labels[prediction.sexist]]
    given = prediction.labels.get(task.name)
    if task.multiple and isinstance(given, list):
        return given
    return [max(task.labels, key=prediction.scores[task.name].__getitem__)]


def soft_answer(prediction: Prediction, task: Task, decision: Decision) -> dict[str, float]:
    """The weights of "no" and of each label, or none if the post was not scored."""
    if prediction.score is None:
        return {}
    return decision.soft.get(task.name, Soft())(prediction.score, prediction.scores.get(task.name, {}), task)


def _contrast(task: Task, decision: Decision, pairs: Sequence[tuple[Example, Prediction]]) -> Report:
    """EXIST's own measures, beside those of always giving the commonest answer."""
    examples, run = [example for example, _ in pairs], [answered(own, [task]) for _, own in pairs]
    labels = task.labels if task == SEXIST else (NO, *task.labels)
    counts = Counter(label for example in examples for label in hard_gold(example, task))
    commonest = max(labels, key=counts.__getitem__)
    systems = [
        ([answer(p, task, decision) for p in run], [soft_answer(p, task, decision) for p in run]),
        ([[commonest]] * len(run), [{label: float(label == commonest) for label in labels}] * len(run)),
    ]
    ours, majority = (
        {"icm_norm": icm_norm(examples, hard, task)}
        | ({"icm_soft_norm": icm_soft_norm(examples, soft, task)} if has_votes(examples) else {})
        for hard, soft in systems
    )
    return {**ours, "majority": majority}


def _view_accuracies(examples: Sequence[Example], run: Sequence[Prediction]) -> dict[str, float]:
    """How often each of a voting model's views is right about `sexist`, on the posts that it reads."""
    right = defaultdict(list)
    for example, prediction in zip(examples, run, strict=True):
        for name, view in prediction.views.items():
            if SEXIST.name in example.hard:
                right[name].append(example.hard[SEXIST.name] == (SEXIST.labels[view["score"] >= 0.5],))
    return {name: fmean(own) for name, own in right.items()}


def _was_tuned_on(detector: Detector, data: Selection) -> bool:
    tuned = detector.bundle.manifest.recipe.get("tuning", {}).get("data", {})
    return data.name in tuned and tuned[data.name]["split"] == data.split


def _meanings_differ(detectors: Sequence[Detector], data: Selection) -> bool:
    """Whether models with EDOS's meaning face EXIST's intentions. Any other mismatch is refused."""
    # Only its user knows what an adapted model and its labels mean, so those are taken to fit anything.
    known = {EDOS.meaning, EXIST_TWEETS.meaning}
    meanings = {detector.taxonomy.meaning for detector in detectors} & known
    if data.any_meaning or data.taxonomy.meaning not in known or meanings <= {data.taxonomy.meaning}:
        return False
    if len(meanings) > 1:
        raise InputError('The two models mean different things by "sexist". Evaluate each on its own.')
    if meanings == {EDOS.meaning} and "intention" in data.taxonomy.names:
        return True
    raise InputError(
        f'{detectors[0].name} and {data.name} mean different things by "sexist", and the labels cannot be '
        f"converted. The model: {meanings.pop()} The data: {data.taxonomy.meaning} Choose other data."
    )


def _measure_task(
    task: Task,
    examples: Sequence[Example],
    runs: Sequence[Sequence[Prediction]],
    of_all: Sequence[Decision | None],
) -> Report:
    labels = (NO, *task.labels) if of_all[0] and task != SEXIST else task.labels
    gold = _table([hard_gold(e, task) if of_all[0] else e.hard.get(task.name, ()) for e in examples], labels)
    answers = [
        _table([answer(p, task, own) for p in run], labels) for run, own in zip(runs, of_all, strict=True)
    ]
    scores = np.array([prediction.score for prediction in runs[0]], dtype=float)

    def measure(rows: Sequence[int]) -> Report:
        found = _measure(gold[rows], [each[rows] for each in answers], labels)
        if task == SEXIST:
            found |= _flag_rate(runs[0], rows)
            scored = [row for row in rows if not np.isnan(scores[row])]
            found["calibration_error"] = (
                calibration_error(gold[scored, 1], scores[scored]) if scored else None
            )
        return found

    rows = np.flatnonzero(gold.any(axis=1)).tolist()
    measured = measure(rows) | _by_group(measure, examples, rows)
    if not task.multiple:
        columns = np.column_stack([answers[0], ~answers[0].any(axis=1)])
        measured["confusion"] = {
            label: dict(zip((*labels, "unscored"), counts, strict=True))
            for label, counts in zip(labels, (gold.T.astype(int) @ columns).tolist(), strict=True)
        }
    return measured


def _measure(gold: np.ndarray, answers: Sequence[np.ndarray], labels: Sequence[str]) -> Report:
    ours, *theirs = bootstrap(gold, answers)
    found: Report = {"posts": len(gold), "macro_f1": None, "macro_f1_interval": None}
    # With one class in the gold, a single mistake would halve macro-F1.
    for name in list(ours) if gold.any(axis=0).sum() > 1 else ["accuracy"]:
        found |= {name: float(ours[name][0]), f"{name}_interval": percentile_interval(ours[name])}
        for other in theirs:
            lead = ours[name] - other[name]
            found.setdefault("comparison", {})[name] = {
                "against": float(other[name][0]),
                "difference": float(lead[0]),
                "interval": percentile_interval(lead),
                "p_value": p_value(lead),
            }
    return found | {"classes": dict(zip(labels, class_scores(gold, answers[0]), strict=True))}


def _describe_aside(
    examples: Sequence[Example], run: Sequence[Prediction], rows: Sequence[int]
) -> Report | None:
    measure = partial(_flag_rate, run)
    return measure(rows) | _by_group(measure, examples, rows) if rows else None


def _flag_rate(run: Sequence[Prediction], rows: Sequence[int]) -> Report:
    flagged = sum(bool(run[row].sexist) for row in rows)
    return {
        "posts": len(rows),
        "flag_rate": flagged / len(rows),
        "flag_rate_interval": wilson_interval(flagged, len(rows)),
    }


def _by_group(
    measure: Callable[[Sequence[int]], Report], examples: Sequence[Example], rows: Sequence[int]
) -> Report:
    found = {}
    for trait in ("language", "source"):
        groups = defaultdict(list)
        for row in rows:
            groups[getattr(examples[row], trait) or "unknown"].append(row)
        found[f"by_{trait}"] = {name: measure(groups[name]) for name in sorted(groups)}
    return found


def _table(chosen: Sequence[Sequence[str]], labels: Sequence[str]) -> np.ndarray:
    return np.array([[label in own for label in labels] for own in chosen])
