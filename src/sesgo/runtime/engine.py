"""Run one member's tokenizer and ONNX graphs."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from sesgo.bundle import SavedMember
from sesgo.decision import probabilities
from sesgo.records import Scores
from sesgo.taxonomy import SEXIST, Taxonomy

# ONNX Runtime reports usage over the network unless this is set when it is first imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

INPUT, HIDDEN = "input", "hidden"
_BATCH_TOKENS = 512


class Engine:
    """Scores do not depend on a text's batch: nothing is padded, and each token has its own int8 scale."""

    def __init__(self, folder: Path, member: SavedMember, taxonomy: Taxonomy) -> None:
        self._tokenizer = Tokenizer.from_file(str(folder / member.tokenizer))
        self._tokenizer.encode_special_tokens = True  # A typed "</s>" is text.
        self._stages = [(_session(folder / stage.file), stage.exit_below) for stage in member.stages]
        outputs = self._stages[-1][0].get_outputs()
        self._tasks = [taxonomy[output.name] for output in outputs if output.name != HIDDEN]

    def scores(self, texts: Sequence[str]) -> Scores:
        """Uncalibrated scores of normalised passages."""
        logits = {task.name: np.empty((len(texts), len(task.labels)), np.float32) for task in self._tasks}
        for rows, outputs in self.run(texts):
            for name, table in logits.items():
                table[rows] = outputs[name]
        return {task.name: probabilities(logits[task.name], task) for task in self._tasks}

    def run(self, texts: Sequence[str]) -> Iterator[tuple[np.ndarray, dict[str, np.ndarray]]]:
        """Row numbers with a graph's input and outputs. A row that passes an exit comes again."""
        for rows, inputs in self._batches(texts):
            for session, exit_below in self._stages:
                names = (output.name for output in session.get_outputs())
                outputs = dict(zip(names, session.run(None, {INPUT: inputs}), strict=True), input=inputs)
                inputs = outputs[HIDDEN]
                if exit_below:
                    yield rows, outputs
                    unsure = _stays(session, outputs, exit_below)
                    rows, inputs = rows[unsure], inputs[unsure]
                    if not len(rows):
                        break
            else:
                yield rows, outputs

    def _batches(self, texts: Sequence[str]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Row numbers and token ids of texts that have the same length."""
        tokens = [encoding.ids for encoding in self._tokenizer.encode_batch_fast(list(texts))]
        by_length = defaultdict(list)
        for row, ids in enumerate(tokens):
            by_length[len(ids)].append(row)
        for length, rows in by_length.items():
            size = max(1, _BATCH_TOKENS // length)
            for start in range(0, len(rows), size):
                batch = rows[start : start + size]
                yield np.array(batch), np.array([tokens[row] for row in batch], dtype=np.int64)


def _stays(session: onnxruntime.InferenceSession, values: dict[str, np.ndarray], bound: float) -> np.ndarray:
    """Which posts go on past an exit.

    A head's last digits depend on the size of the batch. That could tip a post at the very bound,
    so such a post is decided as it would be alone.
    """
    scores = probabilities(values[SEXIST.name], SEXIST)[:, 1]
    for row in np.flatnonzero(np.abs(scores - bound) < 1e-5):
        (alone,) = session.run([SEXIST.name], {INPUT: values[INPUT][row : row + 1]})
        scores[row] = probabilities(alone, SEXIST)[0, 1]
    return scores >= bound


def _session(path: Path) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    # One stream a core is faster than sharing each operation among the cores.
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # It would keep a plan for every shape of batch.
    # On a CPU, that fused kernel is several times slower than the two operators that it replaces.
    return onnxruntime.InferenceSession(
        path, options, ["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
    )
