"""F1 and cross-entropy as EXIST's scorer, PyEvALL, defines them."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

from sesgo.metrics.icm import Weights

_FLOOR = 0.001


def f1_by_class(gold: Mapping[str, frozenset[str]], run: Mapping[str, frozenset[str]]) -> dict[str, float]:
    """The F1 of each label that the gold uses. An answer for an id outside the gold is a false positive."""
    true = Counter(label for labels in gold.values() for label in labels)
    said = Counter(label for labels in run.values() for label in labels)
    hits = Counter(label for id, labels in gold.items() if id in run for label in labels & run[id])
    return {label: 2 * hits[label] / (true[label] + said[label]) for label in sorted(true)}


def cross_entropy(gold: Sequence[Weights], run: Sequence[Weights]) -> float:
    """In bits. A label or item that the run leaves out adds nothing, so omissions lower it."""
    pairs = zip(map(_smoothed, gold), map(_smoothed, run), strict=True)
    terms = (-true[label] * math.log2(said[label]) for true, said in pairs for label in true if label in said)
    return math.fsum(terms) / len(gold)


def _smoothed(weights: Weights) -> Weights:
    floored = {label: weight if weight > 0 else _FLOOR for label, weight in weights.items()}
    total = sum(floored.values())
    return {label: weight / total or math.ulp(0) for label, weight in floored.items()}
