"""A scan's results as one HTML page that loads nothing and runs no script."""

from collections import Counter
from importlib.metadata import version
from pathlib import Path

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined

from sesgo.analysis.census import Census, Columns, take_census, text_hash
from sesgo.analysis.charts import FEW, RateChart, time_chart
from sesgo.analysis.highlights import TopPosts, pieces, with_evidence
from sesgo.analysis.prevalence import count_groups, estimate
from sesgo.analysis.prevalence_text import interval, methods, percent
from sesgo.analysis.sheets import Blank, read_sheet
from sesgo.errors import InputError
from sesgo.records import Prediction, Status

MOST_POSTS = 1000
_MOST_GROUPS = 20
_SIGNATURE = b'<meta name="generator" content="Sesgo'


class _Flagged:
    """What the page needs of the flagged posts."""

    def __init__(self, top: int) -> None:
        self.top = TopPosts(top)
        self.kinds: dict[str, Counter[str]] = {}

    def visit(self, post: Prediction) -> None:
        if not post.sexist:
            return
        self.top.add(post)
        for task, label in post.labels.items():
            if task not in self.kinds:
                self.kinds[task] = Counter(dict.fromkeys(post.scores.get(task, ()), 0))
            self.kinds[task].update([label] if isinstance(label, str) else label)


def write_report(
    results: Path,
    output: Path,
    columns: Columns | None = None,
    *,
    sheet: Path | None = None,
    blank: Blank | None = None,
    top: int = 25,
    model: str = "small",
) -> Census:
    """Write the page. With a labelled `sheet` it gives prevalence; with `top` at 0 it has no post or id.

    `model` finds the evidence of the top posts, if the scan has none and was made with it.
    """
    if not 0 <= top <= MOST_POSTS:
        raise InputError(f"A report shows up to {MOST_POSTS:,} posts, not {top:,}.")
    _check_output(output)
    flagged = _Flagged(top)
    census = take_census(results, columns, timeline=True, visit=flagged.visit)
    labels = read_sheet(sheet, census, blank=blank) if sheet else None
    threshold = float(census.scores.min(where=census.flagged, initial=1))
    posts = with_evidence(flagged.top.ranked(), model, threshold)
    flagged_texts = census.texts[census.flagged]
    page = _templates().get_template("report.html")
    html = page.render(
        census=census,
        statuses={status: census.statuses[status] for status in Status if census.statuses[status]},
        flagged=len(flagged_texts),
        repeats=census.scored - len(np.unique(census.texts)),
        flagged_repeats=len(flagged_texts) - len(np.unique(flagged_texts)),
        estimate=estimate(census, labels, most_groups=_MOST_GROUPS) if labels else None,
        time=time_chart(census),
        groups={
            column: RateChart(count_groups(census, groups.largest(_MOST_GROUPS), labels))
            for column, groups in census.groups.items()
        },
        kinds=flagged.kinds,
        posts=[(post, np.count_nonzero(flagged_texts == text_hash(post.text))) for post in posts],
    )
    output.write_text(html, encoding="utf-8", errors="replace")
    return census


def _check_output(output: Path) -> None:
    if output.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"A report is a web page. End the name of {output} in .html.")
    if not output.parent.is_dir():
        raise InputError(f"The folder {output.parent} does not exist. Create it, or write elsewhere.")
    if output.exists():
        with output.open("rb") as file:
            head = file.read(1000)
        if head and _SIGNATURE not in head:
            raise InputError(
                f"{output} exists and is not a report of Sesgo. Remove it, or write to another file."
            )


def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("sesgo.analysis"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"version": version("sesgo"), "FEW": FEW}
    templates.filters |= {
        "percent": percent,
        "interval": interval,
        "methods": methods,
        "pieces": pieces,
        "number": "{:,}".format,
        "along": lambda value, top: f"{min(value / top, 1):.2%}" if top else "0%",
    }
    return templates
