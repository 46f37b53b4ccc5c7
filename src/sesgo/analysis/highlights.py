"""The flagged posts that a report shows, and the parts of them that it marks."""

import heapq
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from sesgo.records import Prediction

_EXCERPT = 1200
_LEAD = 200


class Piece(NamedTuple):
    text: str
    marked: bool


class TopPosts:
    """Keeps the highest-scoring of the posts it is given, each text once. The earlier post wins a tie."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._heap: list[tuple[float, int, Prediction]] = []
        self._texts: set[str] = set()
        self._seen = 0

    def add(self, post: Prediction) -> None:
        self._seen += 1
        if post.text not in self._texts:
            self._texts.add(post.text)
            heapq.heappush(self._heap, (post.score or 0.0, -self._seen, post))
            if len(self._heap) > self._size:
                self._texts.remove(heapq.heappop(self._heap)[2].text)

    def ranked(self) -> list[Prediction]:
        return [post for *_, post in sorted(self._heap, reverse=True)]


def with_evidence(posts: list[Prediction], model: str, threshold: float) -> list[Prediction]:
    """Find the evidence that a scan without `--explain` left out, if `model` made that scan."""
    if not posts or any(post.evidence for post in posts):
        return posts
    from sesgo.runtime import Detector

    detector = Detector(model, threshold=threshold)
    own = [post for post in posts if post.model == detector.name]
    again = zip(own, detector.predict_many([post.text for post in own], explain=True), strict=True)
    # Retrained weights can keep their name, and then give other scores.
    found = {old.text: new.evidence for old, new in again if abs((old.score or 0) - (new.score or 0)) < 0.01}
    return [replace(post, evidence=found.get(post.text, ())) for post in posts]


def pieces(post: Prediction) -> list[Piece]:
    """A post cut at the edges of its evidence. Of a long post, only the part around its strongest phrase."""
    spans = [span for span in post.evidence if post.text[span.start : span.end] == span.text]
    focus = max(spans, key=lambda span: span.weight).start if spans else 0
    start = max(min(focus - _LEAD, len(post.text) - _EXCERPT), 0)
    end = min(start + _EXCERPT, len(post.text))
    runs = groupby(range(start, end), lambda place: any(span.start <= place < span.end for span in spans))
    shown = [Piece("".join(post.text[place] for place in run), marked) for marked, run in runs]
    return [Piece("… ", False)] * (start > 0) + shown + [Piece(" …", False)] * (end < len(post.text))
