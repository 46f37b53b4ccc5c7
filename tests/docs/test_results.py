import runpy
from pathlib import Path

from sesgo import recipes

systems = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks" / "systems.py"))


def test_the_results_page_is_the_one_that_the_result_files_give():
    assert systems["PAGE"].read_text(encoding="utf-8") == systems["page"]()


def test_every_run_has_valid_settings_for_its_data():
    for run in systems["runs"]().values():
        assert recipes.load(run["recipe"], run.get("settings", ())).taxonomy == run["data"]
