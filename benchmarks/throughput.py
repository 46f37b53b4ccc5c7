"""Compare a whole `sesgo scan` process with Detoxify's model, on the same posts and cores.

    python benchmarks/throughput.py DATA_FOLDER

The peer is unitary/toxic-bert in torch, already loaded, on batches of 32 sorted by length. It is timed on
evenly spaced batches, as all of them would take minutes. It is also timed as int8 ONNX in Sesgo's engine,
which separates what the engineering gains from what the smaller model does.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from timing import seconds, time_scan
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from sesgo import benchmarks
from sesgo.recipes.members import Member
from sesgo.runtime.engine import Engine
from sesgo.runtime.streams import cores, map_chunks
from sesgo.taxonomy import EDOS
from sesgo.training.export import export
from sesgo.training.network import Network

PEER = "unitary/toxic-bert"
BATCH = 32


class Peer:
    def __init__(self) -> None:
        self.tokenizer = AutoTokenizer.from_pretrained(PEER)
        self.model = AutoModelForSequenceClassification.from_pretrained(PEER).eval()
        # Only its speed matters here, so an untrained head of ours stands in for its own.
        member = Member(data={"edos": {}}, encoder={"name": PEER, "pooling": "first"}, heads={"sexist": {}})
        with TemporaryDirectory() as folder:
            network = Network(self.model.bert, self.tokenizer.backend_tokenizer, member, EDOS)
            saved = export(network, "peer", member, Path(folder))
            self.engine = Engine(Path(folder), saved, EDOS)

    @torch.inference_mode()
    def in_torch(self, texts: list[str]) -> None:
        for start in range(0, len(texts), BATCH):
            batch = texts[start : start + BATCH]
            self.model(**self.tokenizer(batch, padding=True, truncation=True, return_tensors="pt"))

    def as_int8(self, texts: list[str]) -> None:
        list(map_chunks(lambda chunk: self.engine.scores(chunk)["sexist"], texts, size=len, threads=cores()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="a folder that holds EDOS and GoEmotions")
    parser.add_argument("--model", default="small")
    parser.add_argument("--batches", type=int, default=20, help="how many batches the peer is timed on")
    arguments = parser.parse_args()

    def distinct(name: str, *splits: str) -> list[str]:
        return list(dict.fromkeys(e.text for s in splits for e in benchmarks.load(name, arguments.data, s)))

    inputs = {
        "EDOS": distinct("edos", "test", "dev"),
        "GoEmotions": distinct("goemotions", "dev", "train")[:20_000],
    }
    peer = Peer()
    print("| Input | Posts | Peer in torch, posts/s | Peer as int8 | `sesgo scan` |\n|---|---|---|---|---|")
    for name, texts in inputs.items():
        ordered = sorted(texts, key=lambda text: len(peer.tokenizer(text).input_ids))
        starts = [int((n + 0.5) / arguments.batches * (len(texts) - BATCH)) for n in range(arguments.batches)]
        sample = [text for start in starts for text in ordered[start : start + BATCH]]
        peer.in_torch(sample[:BATCH])
        base, int8 = (len(sample) / seconds(way, sample) for way in (peer.in_torch, peer.as_int8))
        ours = len(texts) / time_scan(texts, arguments.model)
        print(f"| {name} | {len(texts):,} | {base:.0f} | {int8 / base:.1f} times | {ours / base:.1f} times |")


if __name__ == "__main__":
    main()
