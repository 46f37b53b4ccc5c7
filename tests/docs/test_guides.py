"""The guides' `sh` and `python` blocks, and the README's examples, are run as they are printed."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from xopen import xopen

from sesgo import benchmarks
from sesgo.tables import read_rows, write_rows

ROOT = Path(__file__).parents[2]
EXAMPLES = benchmarks.load("written", None, "dev")


def blocks(path, *languages):
    found = re.findall(r"^```(\w+)\n(.*?)^```", path.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)
    return [(language, code) for language, code in found if language in languages]


def execute(language, code, folder):
    # Whatever a block starts in the background ends with it.
    shell = ["bash", "-euc", f"trap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n{code}"]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        [sys.executable, "-c", code] if language == "python" else shell,
        cwd=folder,
        env=os.environ | {"PATH": path, "no_proxy": "127.0.0.1"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, f"{code}\n{done.stderr}"
    return done.stdout


def guide(name):
    return blocks(ROOT / "docs" / "guides" / f"{name}.md", "sh", "python")


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_moderation_guide(tmp_path):
    write_rows(tmp_path / "comments.csv", [{"text": e.text} for e in EXAMPLES[:50]])
    write_rows(
        tmp_path / "labelled.csv", [{"text": e.text, "sexist": e.hard["sexist"][0]} for e in EXAMPLES[::4]]
    )
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    outputs = [
        execute(language, code.replace("8000", port), tmp_path) for language, code in guide("moderation")
    ]
    assert json.loads(outputs[-1])["results"][0]["model"] == "our-model"


def test_the_prevalence_guide(tmp_path):
    with xopen(tmp_path / "RC_2024-05.zst", "w") as dump:
        for number, e in enumerate(EXAMPLES):
            comment = {"id": f"c{number}", "body": e.text, "subreddit": e.language, "author": "an_author"}
            print(
                json.dumps(comment | {"link_id": "t3_a", "created_utc": 1714521600 + number * 3000}),
                file=dump,
            )
    truth = {e.text: e.hard["sexist"][0] for e in EXAMPLES}
    scan, sample, estimate = guide("prevalence")
    execute(*scan, tmp_path)
    execute(*sample, tmp_path)
    sheet = tmp_path / "sheet.xlsx"
    write_rows(sheet, [row | {"sexist": truth[row["text"]]} for row in read_rows(sheet, expect=["text"])])
    low, high = re.search(r"Prevalence: .*? ([\d.]+)% to ([\d.]+)%", execute(*estimate, tmp_path)).groups()
    assert float(low) < 100 * list(truth.values()).count("yes") / len(truth) < float(high)
    assert "an_author" not in (tmp_path / "results.jsonl").read_text(encoding="utf-8")


def test_the_research_guide(shared, tmp_path):
    # With the published file in place, `data get` verifies it and fetches nothing.
    (tmp_path / "data" / "edos").mkdir(parents=True)
    shutil.copyfile(
        shared / "open" / "edos" / benchmarks.edos.FILE, tmp_path / "data" / "edos" / benchmarks.edos.FILE
    )
    outputs = [execute(*block, tmp_path) for block in guide("research")]
    assert "f1" in outputs[-1].lower()


def test_the_readme_shows_what_its_examples_print():
    demo = (ROOT / "Makefile").read_text().split("demo: .venv/base\n")[1].split("\n\n")[0]
    shown = blocks(ROOT / "README.md", "console")
    assert len(shown) >= 2
    for _, block in shown:
        command, output = block.removeprefix("$ ").split("\n", 1)
        command = re.sub(r"@?\$\(BIN\)/", "", demo) if command == "make demo" else command
        # The last digit of a score can differ between processors.
        printed, expected = (re.split(r"(\d\.\d\d)", text) for text in (execute("sh", command, ROOT), output))
        assert printed[::2] == expected[::2]
        assert list(map(float, printed[1::2])) == pytest.approx(list(map(float, expected[1::2])), abs=0.035)


def test_every_link_in_the_docs_leads_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page}: {target}"
