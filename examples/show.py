"""Print a scan's results, one line a post: sesgo scan posts.csv | python examples/show.py"""

import json
import sys

results = [json.loads(line) for line in sys.stdin.buffer]
for result in results:
    if result["score"] is None:
        verdict = result["status"]
    else:
        verdict = f"{result['score']:.2f} {result['labels']['type'] if result['sexist'] else 'not sexist'}"
    print(f"{verdict:<29}{result['text']}")
sys.exit(not results)
