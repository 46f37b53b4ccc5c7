"""Score a run against a gold as the organisers do, and name whatever makes the score doubtful."""

import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from math import fsum
from pathlib import Path
from typing import Any

from sesgo.analysis.markdown import table
from sesgo.benchmarks import edos, exist2021
from sesgo.benchmarks.exist_gold import official_labels
from sesgo.benchmarks.runs import Run, read_run
from sesgo.errors import InputError
from sesgo.metrics.icm import class_statistics, icm, icm_soft
from sesgo.metrics.official import cross_entropy, f1_by_class
from sesgo.taxonomy import EXIST_MEMES, EXIST_TWEETS, SEXIST

_LABELS = {
    "EXIST": {task.name: official_labels(task) for task in EXIST_TWEETS.tasks},
    "EXIST 2021": exist2021.OFFICIAL_LABELS,
    "EDOS": edos.OFFICIAL_LABELS,
}
_KINDS: dict[type, str] = {str: "one label an item", list: "lists of labels", dict: "weights (soft)"}
_MEME_OR_VIDEO_ID = re.compile(r"\d[12]\d{4}")
_ID_IN = {"es": re.compile(r"[135]\d{5}"), "en": re.compile(r"[246]\d{5}")}
_MEASURES = {
    "icm": "ICM",
    "icm_norm": "ICM-Norm",
    "cross_entropy": "cross-entropy",
    "accuracy": "accuracy",
    "f1": "macro-F1",
    "f1_gold_items": "macro-F1 on the gold's items only",
}


def score(gold_path: Path, run_path: Path, *, language: str | None = None) -> dict[str, Any]:
    """The official measures; None where one does not apply. The task and hierarchy come from the gold."""
    run = read_run(run_path)
    gold = read_run(gold_path, answered_by=run)
    if language is not None:
        gold, run = _in_language(gold, language), _in_language(run, language)
    kind = _check_pair(gold, run)
    task, labels = _task(gold, run, kind)
    children = labels[1:] if gold.format == "EXIST" and task != SEXIST.name else ()
    report: dict[str, Any] = {
        "benchmark": gold.format,
        "task": task,
        "setting": "soft" if kind is dict else "hard",
        "items": len(gold.values),
        **dict.fromkeys(_MEASURES),
    }
    warnings = list(_doubts(gold, run, labels))
    if kind is dict:
        truth, said = list(gold.values.values()), [run.values.get(id) or {} for id in gold.values]
        contrast = icm_soft(truth, said, children)
        report["cross_entropy"] = None if task == "category" else cross_entropy(truth, said)
        warnings += _soft_doubts(gold, run, children, sums_to_one=task != "category")
    else:
        true, answers = _sets(gold), _sets(run)
        paired = {id: answers.get(id, frozenset()) for id in true}
        contrast = icm(list(true.values()), list(paired.values()), children)
        # EXIST's scorer counts predictions for ids outside the gold; the earlier ones took no such run.
        by_class = f1_by_class(true, answers if gold.format == "EXIST" else paired)
        report |= {
            "accuracy": sum(paired[id] == true[id] for id in true) / len(true),
            "f1": fsum(by_class.values()) / len(by_class),
            "f1_gold_items": fsum(f1_by_class(true, paired).values()) / len(by_class),
            "f1_by_class": by_class,
        }
    if gold.format == "EXIST":
        report |= {"icm": contrast.score, "icm_norm": contrast.normalised}
    return report | {"warnings": warnings}


def describe(report: dict[str, Any]) -> str:
    """The report of `score`, to the four decimals of the leaderboards."""
    soft = "ICM-Soft" if report["setting"] == "soft" else "ICM"
    values = {title.replace("ICM", soft): report[name] for name, title in _MEASURES.items()}
    if report["f1_gold_items"] == report["f1"]:
        del values[_MEASURES["f1_gold_items"]]
    values |= {f"F1 of {label}": value for label, value in report.get("f1_by_class", {}).items()}
    rows = ([title, f"{value:.4f}"] for title, value in values.items() if value is not None)
    title = f"{report['benchmark']}, {report['task']} task, {report['setting']}, {report['items']:,} items"
    return f"{title}\n\n{table(['measure', 'score'], rows)}"


def some(names: Collection[str]) -> str:
    """The first few ids or labels, for a message. A long one may be a post, and is not shown."""
    shown = [repr(name) if len(name) <= 40 else "(a long one)" for name in list(names)[:5]]
    return ", ".join(shown) + (f" and {len(names) - 5:,} more" if len(names) > 5 else "")


def _in_language(run: Run, language: str) -> Run:
    if language not in _ID_IN:
        raise InputError(f"The language must be en or es, not {language!r}.")
    values = {id: value for id, value in run.values.items() if _ID_IN[language].fullmatch(id)}
    if run.format != "EXIST" or not values:
        raise InputError(f"{run.path} has no EXIST 2023 to 2025 ids of that language. Leave out --language.")
    return replace(run, values=values)


def _check_pair(gold: Run, run: Run) -> type:
    """The type of both files' values. A pair that cannot be scored is an error."""
    if gold.format != run.format:
        raise InputError(f"{gold.path} is an {gold.format} file, but {run.path} is an {run.format} file.")
    if gold.repeated:
        raise InputError(
            f"The gold {gold.path} repeats ids: {some(gold.repeated)}. Keep one record for each."
        )
    if empty := [id for id, value in gold.values.items() if not value]:
        raise InputError(f"The gold {gold.path} has no label for {some(empty)}. Label or remove those items.")
    kind = type(next(iter(gold.values.values())))
    given = type(next(filter(None, run.values.values()), kind()))
    if given is not kind:
        raise InputError(
            f"{gold.path} has {_KINDS[kind]}, but {run.path} has {_KINDS[given]}. "
            "Use the gold of the run's task and setting."
        )
    if gold.values.keys().isdisjoint(run.values):
        raise InputError(
            f"{run.path} has none of the gold's ids, such as {some(list(gold.values)[:1])}. "
            "Use the gold of the run's split, and write ids exactly as it does."
        )
    return kind


def _task(gold: Run, run: Run, kind: type) -> tuple[str, tuple[str, ...]]:
    """The task whose labels the gold uses most, and those labels. The run settles a gold of NO alone."""
    tasks, true, said = _LABELS[gold.format], gold.labels, run.labels
    task = max(
        tasks,
        key=lambda name: (
            len(true.intersection(tasks[name])),
            kind is list and name == "category",
            len(said.intersection(tasks[name])),
        ),
    )
    # Memes and videos have no REPORTED. A small hard gold of tweets may lack it too, but has other ids.
    if (
        task == "intention"
        and "REPORTED" not in true
        and (kind is dict or all(map(_MEME_OR_VIDEO_ID.fullmatch, gold.values)))
    ):
        return task, official_labels(EXIST_MEMES[task])
    return task, tasks[task]


def _sets(run: Run) -> dict[str, frozenset[str]]:
    values = run.values.items()
    return {id: frozenset([value] if isinstance(value, str) else value) for id, value in values if value}


def _doubts(gold: Run, run: Run, labels: Collection[str]) -> Iterator[str]:
    true = gold.labels
    if missing := [id for id in gold.values if not run.values.get(id)]:
        yield f"The run has no answer for {len(missing):,} of the gold's ids: {some(missing)}."
    if extra := [id for id in run.values if id not in gold.values]:
        counted = gold.format == "EXIST" and not isinstance(run.values[extra[0]], dict)
        effect = "As on the leaderboards, they lower F1 alone." if counted else "They are ignored."
        yield f"The gold lacks {len(extra):,} of the run's ids: {some(extra)}. {effect}"
    if run.repeated:
        yield f"The run repeats ids, whose first answers are used: {some(run.repeated)}."
    for name, used in (("gold", true), ("run", run.labels)):
        if unknown := sorted(used.difference(labels)):
            yield f"The {name} has unknown labels: {some(unknown)}. The task's are: {'; '.join(labels)}."
    if len(true) == 1:
        yield f"The gold has one class, {some(true)}, so ICM-Norm is undefined and F1 says little."
    if gold.test_case != run.test_case:
        cases = some([gold.test_case, run.test_case])
        yield f"The test_case differs, so the official scorer would give no score: {cases}."


def _soft_doubts(gold: Run, run: Run, children: Collection[str], *, sums_to_one: bool) -> Iterator[str]:
    statistics = class_statistics(list(gold.values.values()), children)
    if fixed := sorted(label for label, (_, deviation) in statistics.items() if not deviation):
        yield f"The gold's weight never varies for {some(fixed)}, where the official ICM-Soft is undefined."
    answers = {id: weights for id, weights in run.values.items() if weights}
    keys = gold.labels
    if partial := [id for id, weights in answers.items() if not keys <= weights.keys()]:
        yield f"The run leaves out a label, which flatters cross-entropy, for {some(partial)}."
    if odd := [
        id
        for id, weights in answers.items()
        if not 0 <= min(weights.values()) <= max(weights.values()) <= 1
        or (sums_to_one and abs(sum(weights.values()) - 1) > 0.001)
    ]:
        yield f"The run's weights are not probabilities{' that sum to 1' * sums_to_one} for {some(odd)}."
