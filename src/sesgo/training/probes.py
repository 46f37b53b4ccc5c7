"""Linear heads over an exported model's vectors: fit them, test them, and add them to its graph."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupKFold
from threadpoolctl import threadpool_limits

from sesgo.decision import probabilities
from sesgo.runtime.engine import HIDDEN, INPUT, Engine
from sesgo.taxonomy import SEXIST, Task

FOLDS = 5
_STRENGTHS = (0.3, 1, 3, 10, 30, 100)
_UNSEEN = -20.0
_POOLS: dict[str, Callable[..., np.ndarray]] = {"ReduceMean": np.mean, "ReduceMax": np.max}


@dataclass(frozen=True)
class Probe:
    """A linear layer over the output of `features`."""

    weights: np.ndarray
    bias: np.ndarray

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return features @ self.weights + self.bias


def features(engine: Engine, texts: Sequence[str]) -> np.ndarray:
    """For each passage: means and maxima over its token vectors, then the model's own two `sexist` logits.

    The vectors that enter the last graph count too. They keep more of the topic than the top layer does.
    """
    vectors: dict[int, np.ndarray] = {}
    for rows, values in engine.run(texts):
        states = [values[name] for name in (INPUT, HIDDEN) if values[name].ndim == 3]
        pooled = [pool(own, axis=1) for own in states for pool in _POOLS.values()]
        vectors |= dict(zip(rows, np.hstack([*pooled, values[SEXIST.name]]), strict=True))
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

    with threadpool_limits(1):  # On problems this small, threads spend their time waiting for each other.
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
    takes_vectors = graph.input[0].type.tensor_type.elem_type == onnx.TensorProto.FLOAT
    pooled = [
        helper.make_node(pool, [states, "token_axis"], [f"{states}.{pool}"], keepdims=0)
        for states in [INPUT] * takes_vectors + [f"base/{HIDDEN}"]
        for pool in _POOLS
    ]
    parts = [*(node.output[0] for node in pooled), f"base/{SEXIST.name}"]
    graph.node.extend([*pooled, helper.make_node("Concat", parts, ["features"], axis=1)])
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
        model = LogisticRegression(alpha=1 / strength, max_iter=1000).fit((x - centre) / scale, gold)
        columns = seen[-len(model.coef_) :]  # Two classes get one row of weights, for the second.
        weights[:, columns] = (model.coef_ / scale).T
        bias[columns] = model.intercept_ - (model.coef_ / scale) @ centre
    return Probe(weights, bias)
