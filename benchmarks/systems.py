"""Train and measure the runs of results/runs.toml, and write docs/results.md from the results.

python benchmarks/systems.py DATA_FOLDER RUN... [--models FOLDER]
"""

import argparse
import json
import shlex
import subprocess
import sys
import tomllib
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from tempfile import gettempdir
from textwrap import TextWrapper
from typing import Any

from sesgo import recipes
from sesgo.analysis.markdown import table

ROOT = Path(__file__).parents[1]
RESULTS, PAGE = ROOT / "results", ROOT / "docs" / "results.md"
WRAP = TextWrapper(118, break_on_hyphens=False).fill
MEASURES = {
    "accuracy": "accuracy",
    "macro_f1": "macro-F1",
    "icm_norm": "ICM Norm",
    "icm_soft_norm": "ICM-Soft Norm",
}
INTRODUCTION = """# Results of the published systems

Each run of the [systems](systems.md) below was trained once, in under two hours on two cores of an AMD
EPYC (Zen 5). Each `--set` in its command departs from the paper too, and replaces what a note says of the
recipe. Figures are from `sesgo evaluate`, on the exported model. `python benchmarks/systems.py data RUN`
repeats a run, and writes this page from `results`. No other recipe has been measured on real data."""


def runs() -> dict[str, dict[str, Any]]:
    found: dict[str, dict[str, Any]] = {}
    for name, own in tomllib.loads((RESULTS / "runs.toml").read_text(encoding="utf-8")).items():
        found[name] = found.get(own.pop("like", ""), {}) | {"recipe": name} | own
    return found


def measure(name: str, run: dict[str, Any], data: Path, models: Path) -> dict[str, Any]:
    def sesgo(*arguments: object) -> Any:
        command = [sys.executable, "-m", "sesgo", *map(str, arguments), "--data", str(data), "--json"]
        return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)

    settings = [part for setting in run.get("settings", ()) for part in ("--set", setting)]
    sesgo("train", run["recipe"], *settings, "-o", models / name, "--checkpoints", models / "checkpoints")
    report = sesgo("evaluate", models / name, "--set", run["data"])
    scores = {"views": report.get("views", {})}
    for task, whole in report["tasks"].items():
        own = whole["by_language"][run["language"]] if "language" in run else whole
        scores[task] = {key: own[key] for key in (*MEASURES, "majority") if key in own}
    return {
        "command": shlex.join(["sesgo", "train", run["recipe"], "--data", "data", "-o", name, *settings]),
        "departures": [*run.get("departures", ()), *recipes.load(run["recipe"]).departures],
        "measured_on": f"{report['data']}, {report['split']} split",
        "unscored": report["unscored"],
        "scores": scores,
    }


def section(name: str, run: dict[str, Any], result: dict[str, Any], common: list[str]) -> Iterator[str]:
    rows = []
    for key, published in run["paper"].items():
        task, measured = key.split()
        own = result["scores"][task]
        title = f"Network {measured} alone, accuracy" if task == "views" else f"{task}, {MEASURES[measured]}"
        baseline = own.get("majority", {}).get(measured)
        rows.append([title, own[measured], None if published is False else float(published), baseline])
    yield f"### {name}"
    yield f"Measured on {result['measured_on']}."
    width = 4 if any(row[3] is not None for row in rows) else 3
    yield table(
        ["Measure", "This run", "Published", "Commonest answer"][:width], (row[:width] for row in rows)
    )
    yield "```console\n{}\n```".format(result["command"].replace(" --set", " \\\n  --set"))
    if own := [departure for departure in result["departures"] if departure not in common]:
        yield bullets(own)


def bullets(lines: list[str]) -> str:
    return "\n".join(WRAP(f"- {line}").replace("\n", "\n  ") for line in lines)


def page() -> str:
    planned = runs()
    done = [name for name in planned if (RESULTS / f"{name}.json").exists()]
    parts = [INTRODUCTION]
    if waiting := [f"`{name}`" for name in planned if name not in done]:
        parts.append(WRAP(f"Not measured on real data: {', '.join(waiting)}."))
    for family, names in groupby(done, lambda name: planned[name]["family"]):
        results = {name: json.loads((RESULTS / f"{name}.json").read_bytes()) for name in names}
        first, *others = (result["departures"] for result in results.values())
        common = [departure for departure in first if all(departure in own for own in others)]
        parts += [f"## {family}", *(["Departures and notes:", bullets(common)] if common else [])]
        for name, result in results.items():
            parts += section(name, planned[name], result, common)
    return "\n\n".join(parts) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="a folder that holds the benchmarks")
    parser.add_argument("runs", nargs="*", metavar="RUN", help=", ".join(runs()))
    parser.add_argument("--models", type=Path, default=Path(gettempdir(), "sesgo-systems"))
    arguments = parser.parse_args()
    for name in arguments.runs:
        result = measure(name, runs()[name], arguments.data, arguments.models)
        (RESULTS / f"{name}.json").write_text(json.dumps(result, indent=1) + "\n", encoding="utf-8")
    PAGE.write_text(page(), encoding="utf-8")


if __name__ == "__main__":
    main()
