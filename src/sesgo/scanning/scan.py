"""One scan: inputs in, one result a post out."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sesgo.errors import InputError, SesgoError
from sesgo.records import Post, Prediction
from sesgo.runtime.pictures import as_picture, is_image_name
from sesgo.scanning.paths import STDIO, list_inputs
from sesgo.scanning.progress import show_progress
from sesgo.scanning.summary import Summary
from sesgo.tables import json_line, read_posts
from sesgo.tables.columns import MissingColumnError

if TYPE_CHECKING:
    from sesgo.runtime import Detector


class Scan:
    """Files, folders or `-`, to be judged into `output` or, without one, to JSON Lines on standard output.

    The paths are checked at once, before any model is loaded. `ray` is a cluster's address, or "local".
    """

    def __init__(
        self,
        inputs: Sequence[Path],
        output: Path | None = None,
        *,
        text_column: str | None = None,
        id_column: str | None = None,
        authors: bool = False,
        explain: bool = False,
        ray: str | None = None,
    ) -> None:
        self._output = None if output in (None, STDIO) else output
        self._files, passed_over = list_inputs(inputs, self._output)
        self.summary = Summary(passed_over=passed_over)
        self._check_images()
        self._read_posts = partial(read_posts, text_column=text_column, id_column=id_column, authors=authors)
        self._explain, self._ray = explain, ray
        self._sizes = [0 if path == STDIO else path.stat().st_size for path in self._files]
        self._files_done = 0

    def _check_images(self) -> None:
        """Without the `images` extra, the other files are still read and the images count as a failure."""
        if images := list(filter(is_image_name, self._files)):
            try:
                import_module("sesgo.runtime.ocr")
            except SesgoError as error:
                self._files = [path for path in self._files if not is_image_name(path)]
                if not self._files:
                    raise
                self.summary.failures.append(f"Images not read: {len(images):,}, from {images[0]}. {error}")

    def run(self, detector: Detector) -> None:
        """Judge every post. An input that cannot be read to its end is noted in `summary.failures`."""
        bar = sys.stderr.isatty() and (self._output is not None or not sys.stdout.isatty())
        with show_progress(self._measure, bar=bar) as tick:

            def count(record: dict[str, Any]) -> None:
                self.summary.count(record)
                tick()

            if self._output:
                self._run_to_file(detector, self._output, count)
                return
            self._judge(detector, self._read(), lambda own: sys.stdout.buffer.write(json_line(own)), count)
            sys.stdout.buffer.flush()

    def _run_to_file(self, detector: Detector, output: Path, count: Callable[[dict[str, Any]], None]) -> None:
        from sesgo.scanning.journal import Journal

        with Journal(output, f"{detector.fingerprint} {self._explain}") as journal:
            try:
                posts = journal.resume(self._read(), count)
                self.summary.resumed, self.summary.restarted = self.summary.posts, journal.discarded
                self._judge(detector, posts, journal.append, count)
                if self.summary.posts or not self.summary.failures:
                    journal.publish(detector.taxonomy)
            except OSError as error:
                raise SesgoError(
                    f"{output} is unfinished: {error}. Run the same command again to resume."
                ) from error

    def _judge(
        self, detector: Detector, posts: Iterable[Post], *takers: Callable[[dict[str, Any]], object]
    ) -> None:
        predictions: Any = self._predict(detector, posts)
        with closing(predictions):  # An interrupted scan stops its threads or its cluster at once.
            for record in map(Prediction.to_dict, predictions):
                for take in takers:
                    take(record)

    def _predict(self, detector: Detector, posts: Iterable[Post]) -> Iterator[Prediction]:
        """The one place where posts become predictions: one for each, in order."""
        if self._ray:
            from sesgo.scanning.cluster import predict_on_ray

            return predict_on_ray(detector, posts, self._ray, explain=self._explain)
        return detector.predict_posts(posts, explain=self._explain)

    def _read(self) -> Iterator[Post]:
        for self._files_done, path in enumerate(self._files):  # noqa: B020
            self.summary.tally.share_read = 0.0
            try:
                yield from self._read_file(path)
            except MissingColumnError as error:
                self.summary.failures.append(f"{error} Choose with --text-column and --id-column.")
            except InputError as error:
                self.summary.failures.append(str(error))

    def _read_file(self, path: Path) -> Iterator[Post]:
        several = len(self._files) > 1
        if is_image_name(path):
            posts = iter([as_picture(path)])
        else:
            posts = self._read_posts(path, id_prefix=f"{path}:" if several else "", tally=self.summary.tally)
        return (
            (replace(p, fields={"source_file": str(path), **p.fields}) for p in posts) if several else posts
        )

    def _measure(self) -> tuple[int, float]:
        done = (
            sum(self._sizes[: self._files_done])
            + self._sizes[self._files_done] * self.summary.tally.share_read
        )
        return self.summary.posts, done / sum(self._sizes) if done else 0.0
