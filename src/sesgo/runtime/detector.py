"""The `Detector`: normalise, score, decide and explain."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from math import isnan
from typing import Any

import numpy as np

from sesgo.decision import Calibration, log_odds
from sesgo.errors import InputError
from sesgo.records import SCORE_DIGITS, Evidence, Example, Panel, Post, Prediction, Scores, Status
from sesgo.runtime.evidence import Occlusion, strongest_passages
from sesgo.runtime.loading import load_model
from sesgo.runtime.panels import checked_panel
from sesgo.runtime.pictures import as_picture
from sesgo.runtime.posts import Screened, as_post, as_posts, effort, example_post, screen, with_caption
from sesgo.runtime.scorer import Reading
from sesgo.runtime.streams import cores, map_chunks
from sesgo.taxonomy import SEXIST


class Detector:
    """Judges posts with one model. Safe to share between threads.

    `model` is "small", "large" or the folder of a saved model. `threshold` replaces the model's own.
    `threads` defaults to the cores that this process may use. `panel` gives a meme model that answers
    for annotators others than its own, each as a mapping of traits such as `gender` and `country`.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] = "small",
        *,
        threshold: float | None = None,
        threads: int | None = None,
        panel: Iterable[Mapping[str, object]] | None = None,
    ) -> None:
        if threshold is not None and not 0 <= threshold <= 1:
            raise InputError(f"The threshold must be between 0 and 1, not {threshold}.")
        if threads is not None and threads < 1:
            raise InputError(f"The number of threads must be at least 1, not {threads}.")
        self.bundle, self.scorer = load_model(model)
        self._manifest = self.bundle.manifest
        self._threads = threads
        self.name = self._manifest.name
        self.taxonomy = self._manifest.taxonomy
        self.threshold = self._manifest.decision.threshold if threshold is None else threshold
        if panel is not None and not self._manifest.panel:
            raise InputError(f"{self.name} does not answer for annotators, so it takes no panel.")
        self.panel: Panel = () if panel is None else checked_panel(panel, self._manifest.traits)

    @property
    def fingerprint(self) -> str:
        """Equal for two detectors only if they give the same results."""
        return f"{self.bundle.checksum}@{self.threshold}{self.panel or ''}"

    @property
    def threads(self) -> int:
        return self._threads or cores()

    def predict(self, text: str, *, explain: bool = False) -> Prediction:
        """Judge one post. With `explain`, a sexist post comes with the phrases that carry the verdict."""
        return self.predict_batch([as_post(text)], explain=explain)[0]

    def predict_image(self, image: str | os.PathLike[str] | bytes, *, explain: bool = False) -> Prediction:
        """Judge the caption of a meme, given its path or its file's bytes. Needs the `images` extra."""
        return self.predict_batch([as_picture(image)], explain=explain)[0]

    def predict_many(self, texts: Iterable[Any], *, explain: bool = False) -> Iterator[Prediction]:
        """Judge any iterable of texts, in order and in flat memory. A missing value is an empty post."""
        return self.predict_posts(as_posts(texts), explain=explain)

    def predict_posts(self, posts: Iterable[Post], *, explain: bool = False) -> Iterator[Prediction]:
        """Like `predict_many`, for posts that carry an id, other fields or a reader's status."""
        work = partial(self.predict_batch, explain=explain)
        return map_chunks(work, posts, size=effort, threads=self.threads)

    def predict_examples(self, examples: Iterable[Example]) -> Iterator[Prediction]:
        """Judge a benchmark's posts, with their pictures and annotators if the model takes those."""
        return self.predict_posts(
            example_post(e, with_picture=self._manifest.sees_pictures) for e in examples
        )

    def predict_batch(self, posts: Sequence[Post], *, explain: bool = False) -> list[Prediction]:
        """Judge a few hundred posts at most, on the calling thread alone."""
        posts = [with_caption(post) for post in posts]
        posts = [replace(post, panel=self.panel) for post in posts] if self.panel else posts
        screened = [screen(post, self._manifest) for post in posts]
        rows = [row for row, post in enumerate(screened) if post.status is Status.OK]
        readable = [screened[row] for row in rows]
        reading = self.scorer.read(
            [post.text for post in readable], [str(p.language) for p in readable], [posts[r] for r in rows]
        )
        verdicts = self._decide(reading.scores)
        if explain:
            flagged = [
                index for index, verdict in enumerate(verdicts) if verdict["sexist"] and readable[index].text
            ]
            found = self._explain(
                [(posts[rows[index]], readable[index], index) for index in flagged], reading
            )
            for index, evidence in zip(flagged, found, strict=True):
                verdicts[index]["evidence"] = evidence
        by_row = dict(zip(rows, verdicts, strict=True))
        return [
            Prediction(
                post.id, post.text, status, self.name, language, fields=post.fields, **by_row.get(row, {})
            )
            for row, (post, (status, language, _)) in enumerate(zip(posts, screened, strict=True))
        ]

    def _decide(self, scores: Scores) -> list[dict[str, Any]]:
        decision = self._manifest.decision
        tables = {
            name: t.round(SCORE_DIGITS).tolist()
            for name, t in decision.calibrate(scores, self.taxonomy).items()
        }
        voters = dict.fromkeys(name.partition("/")[0] for name in tables if "/" in name)

        def opinion(row: int, prefix: str = "") -> dict[str, Any]:
            kinds = {
                task.name: dict(zip(task.labels, own, strict=True))
                for task in self.taxonomy.tasks[1:]
                if not isnan((own := tables[prefix + task.name][row])[0])
            }
            return {"score": tables[prefix + SEXIST.name][row][1], "scores": kinds}

        verdicts = [opinion(row) for row in range(len(tables[SEXIST.name]))]
        for row, verdict in enumerate(verdicts):
            verdict["sexist"] = verdict["score"] >= self.threshold
            if verdict["sexist"]:
                verdict["labels"] = decision.labels(verdict["scores"], self.taxonomy, verdict["score"])
            if voters:
                views = {voter: opinion(row, f"{voter}/") for voter in voters}
                verdict["views"] = {voter: view for voter, view in views.items() if not isnan(view["score"])}
        return verdicts

    def _explain(
        self, flagged: Sequence[tuple[Post, Screened, int]], reading: Reading
    ) -> list[tuple[Evidence, ...]]:
        """Evidence for posts, each given with its row in the reading."""
        calibrate = self._manifest.decision.calibration.get(SEXIST.name, Calibration(1.0, (0.0, 0.0)))
        occlusions, texts, languages, posts = [], [], [], []
        for post, screened, row in flagged:
            spans, scores = reading.passages[row], reading.passage_scores[row]
            odds = log_odds({SEXIST.name: scores})
            chosen = strongest_passages(spans, odds, calibrate(scores, SEXIST)[:, 1] >= self.threshold)
            aligned = self._manifest.normalizer.align(post.text)
            occlusions.append(
                Occlusion(post.text, aligned, [spans[i] for i in chosen], odds[chosen].tolist())
            )
            texts += occlusions[-1].texts
            languages += [str(screened.language)] * len(occlusions[-1].texts)
            posts += [post] * len(occlusions[-1].texts)
        after = log_odds(self.scorer.score_passages(texts, languages, posts))
        parts = np.split(after, np.cumsum([len(occlusion.texts) for occlusion in occlusions], dtype=int))
        return [occlusion.evidence(part) for occlusion, part in zip(occlusions, parts, strict=False)]
