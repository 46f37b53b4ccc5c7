"""Measures over (posts, labels) tables of booleans, with their sampling error.

A row may hold one label, several, or none: a post without an answer is wrong, and lowers its class's recall.
"""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

RESAMPLES = 2000
_Z = NormalDist().inv_cdf(0.975)


def class_scores(gold: np.ndarray, predicted: np.ndarray) -> list[dict[str, float | None]]:
    """For each label, its gold count, precision, recall and F1; None where one is undefined."""
    counts = zip(*(table.sum(axis=0).tolist() for table in (gold & predicted, gold, predicted)), strict=True)
    return [
        {
            "posts": true,
            "precision": hits / said if said else None,
            "recall": hits / true if true else None,
            "f1": 2 * hits / (true + said) if true + said else None,
        }
        for hits, true, said in counts
    ]


def bootstrap(gold: np.ndarray, runs: Sequence[np.ndarray]) -> list[dict[str, np.ndarray]]:
    """Each run's accuracy and macro-F1: first on the posts as they are, then on each resample.

    The runs share their resamples, so differences between them are paired. Macro-F1 is the mean over the
    labels that the gold or the run uses.
    """
    # Posts with the same gold and answers are interchangeable, so it is enough to draw how many of each.
    kinds, counts = np.unique(np.hstack([gold, *runs]), axis=0, return_counts=True)
    drawn = np.random.default_rng(0).multinomial(len(gold), counts / len(gold), size=RESAMPLES)
    weights = np.vstack([counts, drawn]).astype(float)
    truth, *answers = np.hsplit(kinds, len(runs) + 1)
    results = []
    for answer in answers:
        uses = weights @ truth + weights @ answer
        f1 = 2 * (weights @ (truth & answer)) / np.maximum(uses, 1)
        results.append(
            {
                "macro_f1": f1.sum(axis=1) / (uses > 0).sum(axis=1),
                "accuracy": weights @ (truth == answer).all(axis=1) / len(gold),
            }
        )
    return results


def percentile_interval(values: np.ndarray) -> list[float]:
    """The 95% interval of one of `bootstrap`'s arrays."""
    return np.quantile(values[1:], [0.025, 0.975]).tolist()


def p_value(differences: np.ndarray) -> float:
    """The two-sided p-value of a difference of two of `bootstrap`'s arrays, against no difference."""
    rarer = min((differences[1:] <= 0).sum(), (differences[1:] >= 0).sum())
    return min(1.0, float(2 * (rarer + 1) / len(differences)))


def wilson_interval(count: int, total: int) -> list[float]:
    """The 95% interval of a share. Unlike a bootstrap's, it has a width when the count is 0."""
    margin = _Z * (count * (total - count) / total + _Z**2 / 4) ** 0.5
    low, high = ((count + _Z**2 / 2 + side * margin) / (total + _Z**2) for side in (-1, 1))
    return [low if count else 0.0, high if count < total else 1.0]
