"""Time each reader and writer, and the report, against the model that they serve.

python benchmarks/files.py DATA_FOLDER
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from timing import seconds, time_command

from sesgo import Detector, benchmarks
from sesgo.analysis.markdown import table
from sesgo.tables import read_posts, read_results, write_results, write_rows

FORMATS = ("jsonl", "csv", "parquet", "xlsx")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="a folder that holds GoEmotions")
    parser.add_argument("--posts", type=int, default=20_000, help="the report takes ten times as many")
    arguments = parser.parse_args()
    examples = benchmarks.load("goemotions", arguments.data, "train")[: arguments.posts]
    rows = [{"id": e.id, "text": e.text, "channel": f"room {n % 50}"} for n, e in enumerate(examples)]
    detector = Detector()
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for ending in FORMATS:
            write_rows(folder / f"posts.{ending}", rows)
        posts, start = list(read_posts(folder / "posts.jsonl")), perf_counter()
        results = [prediction.to_dict() for prediction in detector.predict_posts(posts)]
        judging = perf_counter() - start

        figures = []
        for ending in FORMATS:
            output = folder / f"results.{ending}"
            taken = (
                seconds(list, read_posts(folder / f"posts.{ending}")),
                seconds(write_results, output, results, detector.taxonomy),
                seconds(list, read_results(output)),
            )
            figures.append([ending, *(f"{judging / own:.0f} times" for own in taken)])
        print(f"The model judges {len(posts) / judging:,.0f} posts a second.\n")
        print(table(["Format", "Reading posts", "Writing results", "Reading results"], figures), "\n")

        for times in (1, 10):
            many = (
                record | {"id": f"{turn}-{n}", "text": f"{record['text']} {turn}"}
                for turn in range(times)
                for n, record in enumerate(results)
            )
            write_results(path := folder / "many.jsonl", many, detector.taxonomy)
            own = time_command("report", str(path), "--by", "channel", "-o", str(folder / "report.html"))
            print(f"`sesgo report` on {times * len(posts):,} results: {judging * times / own:.0f} times")


if __name__ == "__main__":
    main()
