"""A model's runs, named and formatted as the organisers ask."""

import csv
import io
import json
import re
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from sesgo.analysis.evaluation import answer, answered, answers_to, soft_answer
from sesgo.analysis.scoring import some
from sesgo.benchmarks import edos, exist, exist2021
from sesgo.benchmarks.selection import Selection, benchmark_at, select_benchmark
from sesgo.decision import Decision
from sesgo.errors import InputError
from sesgo.records import Prediction, Status
from sesgo.runtime import Detector
from sesgo.taxonomy import SEXIST, Task

_MEDIA = {"exist-tweets": exist.TWEETS, "exist-memes": exist.MEMES}
_BENCHMARKS = ("edos", "exist2021", *_MEDIA)
_TEST_IDS = {
    "exist-tweets": (range(500001, 501099), range(600001, 600979)),
    "exist-memes": (range(310001, 310541), range(410001, 410514)),
}
_TEST_SIZES = {"edos": 4000, "exist2021": 4368}


@dataclass(frozen=True)
class Submission:
    runs: list[Path]
    archives: list[Path]
    """What to hand in."""
    warnings: list[str]


def submit(
    detector: Detector,
    data: Path,
    output: Path,
    *,
    name: str | None = None,
    split: str | None = None,
    year: int | None = None,
    team: str = "sesgo",
    run: int = 1,
    task: str | None = None,
    kind: Literal["hard", "soft"] | None = None,
    overwrite: bool = False,
) -> Submission:
    """Write a run for each task that the model answers, in a folder under `output`, and zip them.

    `task` and `kind` keep it to some of those runs, so that other models can write the rest.
    """
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9-]*", team):
        raise InputError("A team's name may hold only letters, digits and hyphens: runs are split at `_`.")
    if run not in (1, 2, 3):
        raise InputError(f"Runs are numbered 1 to 3, not {run}.")
    selection = _select(detector, data, name, split)
    edition = _edition(selection, data, year)
    folder = output / f"{edition}_{team}"
    tasks = [own for own in selection.taxonomy.tasks if answers_to(own, detector.taxonomy)]
    if task not in (None, *(names := [own.name for own in tasks])):
        raise InputError(
            f"{detector.name} has no task {task!r} on {selection.name}. Use: {', '.join(names)}."
        )
    files = {
        folder / pattern.format(f"{team}_{run}"): (own, soft)
        for own in tasks
        for pattern, soft in _file_names(selection, edition, own)
        if task in (None, own.name) and kind in (None, "soft" if soft else "hard")
    }
    if not files:
        raise InputError(f"{selection.name} takes no {kind} runs. Leave out --kind.")
    if not overwrite and (taken := [path for path in files if path.exists()]):
        raise InputError(f"{taken[0]} exists. Give another --run number, or --overwrite.")
    folder.mkdir(parents=True, exist_ok=True)
    judged = list(detector.predict_examples(selection.examples))
    predictions = [answered(prediction, tasks) for prediction in judged]
    with TemporaryDirectory(prefix=".sesgo-", dir=folder) as scratch:
        for path, (own, soft) in files.items():
            content = _content(
                selection, edition, own, predictions, detector.bundle.manifest.decision, soft=soft
            )
            Path(scratch, path.name).write_bytes(content.encode())
        for path in files:
            Path(scratch, path.name).replace(path)
        if edition == "edos":
            archives = {path.with_suffix(".zip"): {path: path.name} for path in files}
        else:  # Earlier runs of the same team go in too.
            held = sorted(folder.glob(f"task*_{team}_[123]*"))
            archives = {folder.with_suffix(".zip"): {path: f"{folder.name}/{path.name}" for path in held}}
        for target, members in archives.items():
            with zipfile.ZipFile(Path(scratch, target.name), "w", zipfile.ZIP_DEFLATED) as archive:
                for path, member in members.items():
                    archive.write(path, member)
            Path(scratch, target.name).replace(target)
    return Submission(list(files), list(archives), list(_doubts(selection, judged)))


def _select(detector: Detector, data: Path, name: str | None, split: str | None) -> Selection:
    name = name or benchmark_at(data)
    if name is None or name not in _BENCHMARKS:
        raise InputError(f"Runs are written for {', '.join(_BENCHMARKS)}. Give --data one, as published.")
    selection = select_benchmark(data, name, split, labelled=False)
    if detector.taxonomy.meaning != selection.taxonomy.meaning:
        raise InputError(
            f'{detector.name} and {name} mean different things by "sexist". '
            f"Train a model on {name}: `sesgo recipes` lists the recipes."
        )
    counts = Counter(example.id for example in selection.examples)
    if repeated := [id for id, count in counts.items() if count > 1]:
        raise InputError(f"{data} repeats ids: {some(repeated)}. Use the file as it was published.")
    return selection


def _edition(selection: Selection, data: Path, year: int | None) -> str:
    if selection.name not in _MEDIA:
        if year is not None and selection.name != f"exist{year}":
            raise InputError(f"{selection.name} has one edition. Leave out --year.")
        return selection.name
    medium = _MEDIA[selection.name]
    if year is None:
        (path,) = medium.files(data, str(selection.split))
        year = 2025 if "2025" in path.name else 2024
    if year not in medium.task_names:
        raise InputError(f"The year must be 2024 or 2025, not {year}.")
    return f"exist{year}"


def _file_names(selection: Selection, edition: str, task: Task) -> list[tuple[str, bool]]:
    """Each of a task's runs: its name, with a gap for the team and number, and whether it is soft."""
    index = selection.taxonomy.tasks.index(task)
    if edition == "edos":
        return [(f"task{'ABC'[index]}_{{}}.csv", False)]
    if edition == "exist2021":
        return [(f"task{index + 1}_{{}}", False)]
    number = _MEDIA[selection.name].task_names[int(edition[-4:])][index]
    ending = ".json" if edition == "exist2024" else ""
    return [(f"task{number}_{kind}_{{}}{ending}", kind == "soft") for kind in ("hard", "soft")]


def _content(
    selection: Selection,
    edition: str,
    task: Task,
    predictions: Sequence[Prediction],
    decision: Decision,
    *,
    soft: bool,
) -> str:
    pairs = list(zip(selection.examples, predictions, strict=True))
    if selection.name in _MEDIA:
        value = _soft_value if soft else _hard_value
        records = [
            {"test_case": edition.upper(), "id": e.id, "value": value(p, task, decision)} for e, p in pairs
        ]
        return json.dumps(records, indent=1, allow_nan=False) + "\n"
    text = io.StringIO()
    if edition == "edos":
        names = dict(zip(task.labels, edos.OFFICIAL_LABELS[task.name], strict=True))
        rows = [(e.id, names[answer(p, task)[0]]) for e, p in pairs if task.name in e.hard]
        csv.writer(text, lineterminator="\n").writerows([("rewire_id", "label_pred"), *rows])
    else:
        names = dict(zip(SEXIST.labels, exist2021.OFFICIAL_LABELS[SEXIST.name], strict=True))
        labels = ((e.id, answer(p, task, decision)[0]) for e, p in pairs)
        writer = csv.writer(text, delimiter="\t", lineterminator="\n")
        writer.writerows((edition.upper(), id, names.get(label, label)) for id, label in labels)
    return text.getvalue()


def _hard_value(prediction: Prediction, task: Task, decision: Decision) -> str | list[str]:
    labels = [label.upper() for label in answer(prediction, task, decision)]
    return labels if task.multiple else labels[0]


def _soft_value(prediction: Prediction, task: Task, decision: Decision) -> dict[str, float]:
    return {label.upper(): weight for label, weight in soft_answer(prediction, task, decision).items()}


def _doubts(selection: Selection, predictions: Sequence[Prediction]) -> Iterator[str]:
    ids = [example.id for example in selection.examples]
    if unjudged := [id for id, p in zip(ids, predictions, strict=True) if p.status is not Status.OK]:
        yield f"A run needs every id, so unscored posts are written as not sexist: {some(unjudged)}."
    if selection.split == "test" and selection.name in _TEST_IDS:
        expected = {str(id) for block in _TEST_IDS[selection.name] for id in block}
        if odd := sorted(expected.symmetric_difference(ids)):
            yield f"The organisers will reject these runs: the data lacks or adds test ids: {some(odd)}."
    if selection.split == "test" and (size := _TEST_SIZES.get(selection.name, len(ids))) != len(ids):
        yield f"The organisers will reject these runs: their test set has {size:,} posts, not {len(ids):,}."
