"""Linear heads over an exported model's vectors: fit them, test them, and add them to its graph."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold

from sesgo.decision import probabilities
from sesgo.runtime.engine import HIDDEN, Engine
from sesgo.taxonomy import SEXIST, Task

FOLDS = 5
_STRENGTHS = (0.3, 1, 3, 10, 30, 100)
_UNSEEN = -20.0


@dataclass(frozen=True)
class Probe:
    """A linear layer over the output of `features`."""

    weights: np.ndarray
    bias: np.ndarray

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return features @ self.weights + self.bias


def features(engine: Engine, texts: Sequence[str]) -> np.ndarray:
    """For each passage, the mean of its top token vectors and then the model's own two `sexist` logits."""
    vectors: dict[int, np.ndarray] = {}
    for rows, outputs in engine.run(texts):
        vectors |= dict(
            zip(rows, np.hstack([outputs[HIDDEN].mean(axis=1), outputs[SEXIST.name]]), strict=True)
        )
    return np.array([vectors[row] for row in range(len(texts))], dtype=np.float64)


def folds(groups: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Rows to learn from and rows to test on. The rows of a group stay together."""
    count = min(FOLDS, len(set(groups)))
    return list(GroupKFold(count, shuffle=True, random_state=0).split(groups, groups=groups))


def fit_probe(x: np.ndarray, gold: np.ndarray, groups: np.ndarray, task: Task) -> Probe:
    """Logistic regression, held back as strongly as cross-validation on these posts suggests."""

    def loss(strength: float) -> float:
        tests = [(_fit(x[learn], gold[learn], task, strength), test) for learn, test in folds(groups)]
        right = [probabilities(probe(x[test]), task)[range(len(test)), gold[test]] for probe, test in tests]
        return -np.log(np.concatenate(right) + 1e-4).sum()

    return _fit(x, gold, task, min(_STRENGTHS, key=loss))


def held_out_scores(x: np.ndarray, gold: np.ndarray, groups: np.ndarray, task: Task) -> np.ndarray:
    """Each post's scores from a probe that has not seen it."""
    logits = np.zeros((len(x), len(task.labels)))
    for learn, test in folds(groups):
        logits[test] = fit_probe(x[learn], gold[learn], groups[learn], task)(x[test])
    return probabilities(logits, task)


def add_probes(path: Path, probes: Mapping[str, Probe], tasks: Sequence[Task]) -> None:
    """Rewrite a model's last graph to give these tasks, each from its probe or else as before."""
    model = onnx.compose.add_prefix(onnx.load(path), "base/", rename_inputs=False)
    graph = model.graph
    graph.initializer.append(numpy_helper.from_array(np.array([1]), "token_axis"))
    graph.node.extend(
        [
            helper.make_node("ReduceMean", [f"base/{HIDDEN}", "token_axis"], ["pooled"], keepdims=0),
            helper.make_node("Concat", ["pooled", f"base/{SEXIST.name}"], ["features"], axis=1),
        ]
    )
    del graph.output[:]
    for name in [*(task.name for task in tasks), HIDDEN]:
        if probe := probes.get(name):
            arrays = {f"{name}.weights": probe.weights, f"{name}.bias": probe.bias}
            graph.initializer.extend(
                numpy_helper.from_array(a.astype(np.float32), n) for n, a in arrays.items()
            )
            graph.node.append(helper.make_node("Gemm", ["features", *arrays], [name]))
        else:
            graph.node.append(helper.make_node("Identity", [f"base/{name}"], [name]))
        graph.output.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None))
    onnx.save(model, path)


def _fit(x: np.ndarray, gold: np.ndarray, task: Task, strength: float) -> Probe:
    weights, bias = np.zeros((x.shape[1], len(task.labels))), np.full(len(task.labels), _UNSEEN)
    seen = np.unique(gold)
    bias[seen] = 0
    if len(seen) > 1:
        # The vector is scaled to length 1 and the model's own logits are not, so that with few labels
        # the probe stays close to the model's opinion.
        centre, scale = x.mean(axis=0), (x.std(axis=0) + 1e-6) * np.sqrt(x.shape[1])
        scale[-2:] = 1
        model = LogisticRegression(C=strength, max_iter=1000).fit((x - centre) / scale, gold)
        columns = seen[-len(model.coef_) :]  # Two classes get one row of weights, for the second.
        weights[:, columns] = (model.coef_ / scale).T
        bias[columns] = model.intercept_ - (model.coef_ / scale) @ centre
    return Probe(weights, bias)
