"""An evaluation, for a person to read."""

from collections.abc import Iterator

from sesgo.analysis.evaluation import Report
from sesgo.analysis.markdown import escape, table

_TITLES = {"macro_f1": "macro-F1", "accuracy": "accuracy", "flag_rate": "flagged"}
_ICM = {"icm_norm": "ICM Norm", "icm_soft_norm": "ICM-Soft Norm"}


def describe(report: Report) -> str:
    """The report of `evaluate`, as Markdown."""
    split = f", {report['split']} split" if report["split"] else ""
    parts = [f"# {escape(report['model'])} on {escape(report['data'] + split)}", *report["notes"]]
    statuses = ", ".join(f"{count:,} {name}" for name, count in report["statuses"].items() if name != "ok")
    parts.append(
        f"Threshold {report['threshold']:.3f}. Brackets hold 95% intervals.\n"
        f"Unscored posts, which count as wrong answers: {statuses or 0}.\n"
        f"Posts left out for want of a clear label: {report['unlabelled']:,}."
    )
    for name, task in report["tasks"].items():
        parts += [f"## {escape(name)}", _overview(task), _classes(task)]
        if "majority" in task:
            rows = ([_ICM[measure], task[measure], base] for measure, base in task["majority"].items())
            parts.append(table(["", "this model", "commonest answer"], rows))
        if "against" in report:
            parts.append(_comparison(task, report["against"]))
    if views := report.get("views"):
        parts += ["## Each voter alone", table(["", "accuracy on sexist"], map(list, views.items()))]
    if aside := report.get("reported_or_judgemental"):
        parts += ["## REPORTED and JUDGEMENTAL posts (fewer flags is better)", _overview(aside)]
    return "\n\n".join(parts)


def _groups(task: Report) -> Iterator[tuple[str, Report]]:
    yield "all", task
    for trait in ("language", "source"):
        if len(task[f"by_{trait}"]) > 1:
            yield from ((f"{trait} {name}", group) for name, group in task[f"by_{trait}"].items())


def _overview(task: Report) -> str:
    names = [name for name in _TITLES if task.get(name) is not None]
    extra = [name for name in ["calibration_error"] if name in task]
    rows = (
        [title, group["posts"]]
        + [_estimate(group[name], group[f"{name}_interval"]) for name in names]
        + [group[name] for name in extra]
        for title, group in _groups(task)
    )
    return table(["", "posts", *(_TITLES.get(name, name.replace("_", " ")) for name in names + extra)], rows)


def _classes(task: Report) -> str:
    """Each class's scores, then its row of the confusion matrix. Many classes are numbered to fit."""
    confusion = task.get("confusion", {})
    marks = {
        label: str(number) if len(confusion) > 2 else label for number, label in enumerate(task["classes"], 1)
    }
    said = [
        label
        for label in (*confusion, "unscored")
        if label in marks or any(row[label] for row in confusion.values())
    ]
    rows = (
        [label if marks[label] == label else f"{marks[label]} {label}", *scores.values()]
        + [confusion[label][column] for column in said]
        for label, scores in task["classes"].items()
    )
    headings = [f"as {marks[label]}" if label in marks else label for label in said]
    return table(["gold", "posts", "precision", "recall", "F1", *headings], rows)


def _comparison(task: Report, other: str) -> str:
    rows = (
        [
            title,
            _TITLES[name],
            group[name],
            pair["against"],
            _estimate(pair["difference"], pair["interval"]),
            pair["p_value"],
        ]
        for title, group in _groups(task)
        for name, pair in group["comparison"].items()
    )
    return table(["", "measure", "this model", other, "difference", "p"], rows)


def _estimate(value: float | None, interval: list[float]) -> str | None:
    return None if value is None else f"{value:.3f} ({interval[0]:.3f} to {interval[1]:.3f})"
