"""The peak memory of a long scan, beside that of one a tenth as long.

python benchmarks/memory.py DATA_FOLDER [POSTS]
"""

import resource
import sys
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import time_command

from sesgo import benchmarks
from sesgo.tables import json_line

texts = [example.text for example in benchmarks.load("goemotions", Path(sys.argv[1]), "train")]
most = int(sys.argv[2]) if sys.argv[2:] else 1_000_000
with TemporaryDirectory() as folder:
    for count in (most // 10, most):
        source = Path(folder, f"{count}.jsonl")
        with source.open("wb") as file:
            file.writelines(
                json_line({"text": f"{t} {n}"}) for n, t in enumerate(islice(cycle(texts), count))
            )
        seconds = time_command("scan", str(source), "-o", str(source.with_suffix(".csv")))
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024  # Linux counts in kilobytes.
        print(f"{count:,} posts: {seconds:.0f} s, at most {peak:.0f} MB")
