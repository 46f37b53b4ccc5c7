"""Score labelled posts with an exported model, as the runtime does."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from sesgo.errors import RecipeError
from sesgo.records import Example, Post, Scores
from sesgo.runtime import Detector
from sesgo.runtime.posts import example_post
from sesgo.runtime.scorer import Scorer
from sesgo.runtime.streams import cores, map_chunks
from sesgo.training.memo import digest, remembered

_PICTURE = 10_000
"""The work of one picture, in characters."""


def each_example[Result](
    work: Callable[[list[Example]], list[Result]], examples: Sequence[Example], title: str
) -> Iterator[Result]:
    """Apply `work` to chunks of examples on every core, with a progress bar."""
    done = map_chunks(work, examples, size=lambda e: len(e.text) + _PICTURE * bool(e.image), threads=cores())
    yield from tqdm(done, title, len(examples), unit="post", mininterval=2, delay=2)


def inputs(scorer: Scorer, examples: Sequence[Example]) -> tuple[list[str], list[str], list[Post]]:
    """The texts, languages and posts that a scorer takes."""
    return (
        [scorer.manifest.normalizer(example.text) for example in examples],
        [example.language for example in examples],
        [example_post(example, with_picture=scorer.manifest.sees_pictures) for example in examples],
    )


def score_examples(
    scorer: Scorer, examples: Sequence[Example], title: str
) -> Iterator[dict[str, np.ndarray]]:
    """Each example's uncalibrated scores, by task."""
    if unread := {example.language for example in examples} - set(scorer.manifest.languages):
        raise RecipeError(f"{scorer.manifest.name} must score {min(unread)!r} posts, and does not read them.")

    def work(chunk: list[Example]) -> list[dict[str, np.ndarray]]:
        scores = scorer.read(*inputs(scorer, chunk)).scores
        return [{t: scores[t][row] for t in scorer.manifest.taxonomy.names} for row in range(len(chunk))]

    return each_example(work, examples, title)


def score_table(scorer: Scorer, examples: Sequence[Example], title: str) -> Scores:
    rows = list(score_examples(scorer, examples, title))
    return {task: np.stack([row[task] for row in rows]) for task in rows[0]}


def ask(model: Detector, examples: Sequence[Example], cache: Path) -> Scores:
    """Another model's uncalibrated scores, which are remembered in the folder `cache`."""

    def work(new: list[Example]) -> Iterator[dict[str, list[float]]]:
        for scores in score_examples(model.scorer, new, f"Asking {model.name}"):
            yield {task: row.round(6).tolist() for task, row in scores.items()}

    keys = [digest(example.language, example.text, length=20) for example in examples]
    rows = remembered(cache / f"teacher-{digest(model.fingerprint)}.jsonl", keys, examples, work)
    tasks = model.taxonomy.tasks
    return {t.name: np.array([row[t.name] for row in rows]).reshape(-1, len(t.labels)) for t in tasks}
