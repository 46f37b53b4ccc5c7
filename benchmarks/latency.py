"""Time start-up, one post, evidence and long posts.

python benchmarks/latency.py DATA_FOLDER
"""

import argparse
from pathlib import Path
from statistics import median

from timing import seconds, time_command

from sesgo import Detector, benchmarks
from sesgo.records import MAX_CHARACTERS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="a folder that holds EDOS")
    parser.add_argument("--model", default="small")
    arguments = parser.parse_args()
    texts = [example.text for example in benchmarks.load("edos", arguments.data, "test")[:1500]]
    detector = Detector(arguments.model)

    check = "check", "Women are too emotional to lead.", "--model", arguments.model
    plain = seconds(list, detector.predict_many(texts))
    explained = seconds(list, detector.predict_many(texts, explain=True))
    long, tenth = (seconds(detector.predict, " ".join(texts)[: MAX_CHARACTERS // part]) for part in (1, 10))
    help_, cold = (median(time_command(*command) for _ in range(5)) for command in (["--help"], check))
    one = median(seconds(detector.predict, text) for text in texts[:300])
    figures = {
        "`sesgo --help`, median of 5": f"{help_:.2f} s",
        "`sesgo check` in a new process, median of 5": f"{cold:.2f} s",
        "One post from Python, median of 300": f"{one * 1000:.1f} ms",
        "With evidence, against without": f"{explained / plain:.1f} times",
        "A post of 100,000 characters, against 10,000": f"{long / tenth:.1f} times ({long:.1f} s)",
    }
    print("| Job | Time |\n|---|---|")
    print("\n".join(f"| {job} | {figure} |" for job, figure in figures.items()))


if __name__ == "__main__":
    main()
