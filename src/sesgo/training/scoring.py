"""Score labelled posts with an exported model, as the runtime does."""

from collections.abc import Iterator, Sequence

import numpy as np
from tqdm import tqdm

from sesgo.records import Example, Scores
from sesgo.runtime.scorer import Scorer
from sesgo.runtime.streams import cores, map_chunks


def score_examples(
    scorer: Scorer, examples: Sequence[Example], title: str
) -> Iterator[dict[str, np.ndarray]]:
    """Each example's uncalibrated scores, by task."""

    def work(chunk: list[Example]) -> list[dict[str, np.ndarray]]:
        texts = [scorer.manifest.normalizer(example.text) for example in chunk]
        scores = scorer.read(texts, [example.language for example in chunk]).scores
        return [{task: table[row] for task, table in scores.items()} for row in range(len(chunk))]

    scored = map_chunks(work, examples, size=lambda example: len(example.text), threads=cores())
    yield from tqdm(scored, title, len(examples), unit="post", mininterval=2, delay=2)


def score_table(scorer: Scorer, examples: Sequence[Example], title: str) -> Scores:
    rows = list(score_examples(scorer, examples, title))
    return {task: np.stack([row[task] for row in rows]) for task in rows[0]}
