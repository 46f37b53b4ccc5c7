"""Choose calibration, thresholds and early exits on development scores."""

from collections.abc import Sequence

import numpy as np

from sesgo.decision.rules import Calibration, logits_of, probabilities
from sesgo.errors import InputError
from sesgo.metrics.classification import confusion, macro_f1
from sesgo.records import SCORE_DIGITS
from sesgo.taxonomy import Task

THRESHOLDS = np.arange(1, 100) / 100
_AS_GOOD = 0.005
_FEWEST_FLAGS = 10
"""A precision that rests on fewer flagged posts is luck."""


def fit_logistic(features: np.ndarray, targets: np.ndarray, start: np.ndarray, *, ridge: float) -> np.ndarray:
    """Logistic regression by Newton's method, with the weights pulled towards `start`."""

    def loss(weights: np.ndarray) -> float:
        logits = features @ weights
        return np.sum(np.logaddexp(0, logits) - targets * logits) + ridge / 2 * np.sum((weights - start) ** 2)

    weights = start
    for _ in range(50):
        scores = np.exp(-np.logaddexp(0, -features @ weights))
        gradient = features.T @ (scores - targets) + ridge * (weights - start)
        curvature = (features.T * scores * (1 - scores)) @ features + ridge * np.eye(len(start))
        step = np.linalg.solve(curvature, gradient)
        # A full step overshoots when the scores start out saturated.
        weights = min((weights - step / 2**halvings for halvings in range(12)), key=loss)
        if np.abs(step).max() < 1e-6:
            break
    return weights


def fit_platt(odds: np.ndarray, targets: np.ndarray) -> Calibration:
    """Platt scaling of the log-odds of being sexist. Targets may be shares of votes."""
    features = np.column_stack([odds, np.ones_like(odds)])
    scale, shift = fit_logistic(features, targets, np.array([1.0, 0.0]), ridge=1.0)
    # A scale below zero would turn the ranking upside down on the word of a few examples.
    return Calibration(max(float(scale), 0.01), (0.0, float(shift)))


def fit_temperature(
    scores: np.ndarray, targets: np.ndarray, task: Task, *, prior: np.ndarray, reweight: float
) -> Calibration:
    """The temperature with the least cross-entropy; then each class is divided by `prior ** reweight`."""
    logits = logits_of(scores, task)

    def loss(scale: float) -> float:
        fitted = probabilities(logits * scale, task).clip(1e-9, 1 - 1e-9)
        misses = (1 - targets) * np.log(1 - fitted) if task.multiple else 0
        return -np.sum(targets * np.log(fitted) + misses)

    scale = min(np.geomspace(0.25, 4, 81), key=loss)
    shift = -reweight * np.log(prior)
    return Calibration(float(scale), tuple((shift - shift.mean()).tolist()))


def fit_threshold(scores: np.ndarray, gold: np.ndarray, groups: Sequence[str] = ()) -> float:
    """The threshold with the best macro-F1, averaged over groups so that a large one cannot decide alone."""
    masks = [np.array(groups) == group for group in sorted(set(groups))] or [np.ones(len(gold), bool)]
    curve = [
        np.mean([macro_f1(confusion(gold[mask], scores[mask] >= threshold, 2)) for mask in masks])
        for threshold in THRESHOLDS
    ]
    # The curve is jagged on a few thousand posts, and the middle of a plateau holds up better than a spike.
    nearness = np.exp(-0.5 * ((THRESHOLDS[:, None] - THRESHOLDS) / 0.04) ** 2)
    smooth = nearness @ curve / nearness.sum(axis=1)
    plateau = THRESHOLDS[smooth >= smooth.max() - _AS_GOOD]
    return float(plateau[len(plateau) // 2])


def threshold_for(
    scores: np.ndarray, gold: np.ndarray, *, precision: float | None = None, recall: float | None = None
) -> float:
    """The threshold that finds most at a wanted precision, or else flags least at a wanted recall."""
    order = np.argsort(-scores)
    ranked = scores[order].round(SCORE_DIGITS)
    ends = np.flatnonzero(np.append(ranked[1:] < ranked[:-1], True))  # Equal scores are flagged together.
    found = np.cumsum(gold[order])[ends]
    precisions = found / (ends + 1)
    possible = (found / gold.sum() >= (recall or 0)) & ((ends + 1 >= _FEWEST_FLAGS) | (not precision))
    reached = np.flatnonzero(possible & (precisions >= (precision or 0)))
    if not len(reached):
        at_recall = f" at a recall of {recall}" if recall else ""
        raise InputError(
            f"A precision of {precision}{at_recall} cannot be reached on these labels. "
            f"The best is {precisions[possible].max(initial=0):.3f}. Ask for less, or add labels."
        )
    return float(ranked[ends[reached[found[reached].argmax()] if precision else reached[0]]])


def fit_exit(early: np.ndarray, flagged: np.ndarray, groups: Sequence[str], *, miss: float) -> float:
    """The early score below which a post may leave: at most `miss` of each group's flagged posts would."""
    masks = [flagged & (np.array(groups) == group) for group in set(groups)]
    bounds = [np.quantile(early[mask], miss, method="lower") for mask in masks if mask.any()]
    return float(min(bounds, default=0.0))
