"""Adapt `small` to 500 Spanish posts of EXIST 2021, and score it on that year's Spanish test posts.

python benchmarks/adapting.py EXIST_2021_FOLDER
"""

import json
import subprocess
import sys
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from timing import SESGO, time_command

from sesgo import benchmarks
from sesgo.tables import write_rows


def spanish(split: str) -> list[dict[str, str]]:
    examples = benchmarks.load("exist2021", Path(sys.argv[1]), split)
    return [{"text": e.text, "sexist": e.hard["sexist"][0]} for e in examples if e.language == "es"]


with TemporaryDirectory() as folder:
    labels, test, model = (str(Path(folder, name)) for name in ("labels.csv", "test.csv", "adapted"))
    write_rows(labels, Random(0).sample(spanish("train"), 500))
    write_rows(test, spanish("test"))
    print(f"Adapting took {time_command('train', 'adapt', '--data', labels, '-o', model):.0f} s.")
    command = [*SESGO, "evaluate", model, "--data", test, "--against", "small", "--json"]
    report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
gain = report["comparison"]["macro_f1"]
print(f"Macro-F1 on {report['posts']:,} posts: {gain['against']:.3f} before, {report['macro_f1']:.3f} after.")
print("The gain's 95% interval is {:.3f} to {:.3f}.".format(*gain["interval"]))
