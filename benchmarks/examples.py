"""Compare the variety of the model-written examples with that of real posts, for the data sheet.

python benchmarks/examples.py DATA_FOLDER
"""

import re
import sys
from pathlib import Path
from random import Random
from statistics import quantiles

from sesgo import benchmarks
from sesgo.text import Normalizer

# Any text repeats itself more as it grows, so each set is measured on the same number of triples.
TRIPLES = 40_000
WRITTEN = [name for name in benchmarks.DATA_SETS if name.startswith("written")]
SETS = {
    "Written, English": ("en", *WRITTEN),
    "EDOS": ("en", "edos"),
    "GoEmotions": ("en", "goemotions"),
    "Written, Spanish": ("es", *WRITTEN),
    "OffendES": ("es", "offendes", "offendes-labelled"),
}

print("| Set | Words: 10th, 50th, 90th percentile | Distinct word triples |\n|---|---|---|")
normalize = Normalizer(lowercase=True)
for title, (language, *names) in SETS.items():
    examples = [e for name in names for e in benchmarks.load(name, Path(sys.argv[1]), "train")]
    Random(0).shuffle(examples)
    posts = [re.findall(r"\w+", normalize(e.text)) for e in examples[:12_000] if e.language == language]
    triples = [triple for post in posts for triple in zip(post, post[1:], post[2:], strict=False)][:TRIPLES]
    lengths = ", ".join(f"{cut:.0f}" for cut in quantiles(map(len, posts), n=10)[::4])
    print(f"| {title} | {lengths} | {len(set(triples)) / len(triples):.1%} |")
