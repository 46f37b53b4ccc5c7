"""Run one member's tokenizer and ONNX graphs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from sesgo.bundle import SavedMember
from sesgo.decision import probabilities
from sesgo.records import Scores
from sesgo.runtime.sessions import Session, open_session
from sesgo.taxonomy import SEXIST, Taxonomy

INPUT, HIDDEN = "input", "hidden"
_BATCH_TOKENS = 256
_GROUP_TOKENS = 16 * _BATCH_TOKENS
"""So many tokens pass each stage together, so that the few that stay at an exit still fill a batch."""

Values = dict[str, np.ndarray]
"""A graph's input and outputs, by name."""


class Tokens:
    def __init__(self, path: Path) -> None:
        self._tokenizer = Tokenizer.from_file(str(path))
        self._tokenizer.encode_special_tokens = True  # A typed "</s>" is text.

    def groups(self, texts: Sequence[str]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Row numbers and token ids of texts that have the same length."""
        tokens = [encoding.ids for encoding in self._tokenizer.encode_batch_fast(list(texts))]
        by_length = defaultdict(list)
        for row, ids in enumerate(tokens):
            by_length[len(ids)].append(row)
        for length, rows in by_length.items():
            size = max(1, _GROUP_TOKENS // length)
            for start in range(0, len(rows), size):
                group = rows[start : start + size]
                yield np.array(group), np.array([tokens[row] for row in group], dtype=np.int64)


def batches(inputs: np.ndarray) -> list[slice]:
    """Cut (posts, tokens, ...) inputs into even batches that fit the processor's cache."""
    count = min(len(inputs), -(-inputs.shape[0] * inputs.shape[1] // _BATCH_TOKENS))
    return [slice(len(inputs) * n // count, len(inputs) * (n + 1) // count) for n in range(count)]


class Engine:
    """Scores do not depend on a text's batch: nothing is padded, and each token has its own int8 scale."""

    def __init__(self, folder: Path, member: SavedMember, taxonomy: Taxonomy) -> None:
        self._tokens = Tokens(folder / member.tokenizer)
        self._stages = []
        for stage in member.stages:
            session = open_session(folder / stage.file)
            self._stages.append((session, [o.name for o in session.get_outputs()], stage.exit_below))
        self._tasks = [taxonomy[name] for name in self._stages[-1][1] if name != HIDDEN]

    def scores(self, texts: Sequence[str]) -> Scores:
        """Uncalibrated scores of normalised passages."""
        logits = {task.name: np.empty((len(texts), len(task.labels)), np.float32) for task in self._tasks}
        for rows, outputs in self.run(texts):
            for name, table in logits.items():
                table[rows] = outputs[name]
        return {task.name: probabilities(logits[task.name], task) for task in self._tasks}

    def run(self, texts: Sequence[str]) -> Iterator[tuple[np.ndarray, Values]]:
        """Row numbers with a graph's input and outputs. A row that passes an exit comes again."""
        for rows, inputs in self._tokens.groups(texts):
            for place, (session, names, exit_below) in enumerate(self._stages, 1):
                staying = []
                for batch in batches(inputs):
                    values = dict(zip(names, session.run(None, {INPUT: inputs[batch]}), strict=True))
                    values[INPUT] = inputs[batch]
                    if exit_below or place == len(self._stages):
                        yield rows[batch], values
                    stay = _stays(session, values, exit_below) if exit_below else slice(None)
                    staying.append((rows[batch][stay], values[HIDDEN][stay]))
                rows, inputs = staying[0] if len(staying) == 1 else map(np.concatenate, zip(*staying))  # noqa: B905
                if not len(rows):
                    break


def _stays(session: Session, values: Values, bound: float) -> np.ndarray:
    """Which posts go on past an exit.

    A head's last digits depend on the size of the batch. That could tip a post at the very bound,
    so such a post is decided as it would be alone.
    """
    scores = probabilities(values[SEXIST.name], SEXIST)[:, 1]
    for row in np.flatnonzero(np.abs(scores - bound) < 1e-4 * bound):
        (alone,) = session.run([SEXIST.name], {INPUT: values[INPUT][row : row + 1]})
        scores[row] = probabilities(alone, SEXIST)[0, 1]
    return scores >= bound
