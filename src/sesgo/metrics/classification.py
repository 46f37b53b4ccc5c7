"""Measures over class numbers and probabilities."""

import numpy as np


def confusion(gold: np.ndarray, predicted: np.ndarray, classes: int) -> np.ndarray:
    """Counts, with a row for each gold class and a column for each predicted class."""
    cells = np.asarray(gold, dtype=int) * classes + predicted
    return np.bincount(cells, minlength=classes**2).reshape(classes, classes)


def macro_f1(counts: np.ndarray) -> float:
    """The mean F1 of a confusion matrix, over the classes that the gold or the predictions use."""
    uses = counts.sum(axis=0) + counts.sum(axis=1)
    return float(np.mean(2 * np.diag(counts)[uses > 0] / uses[uses > 0]))


def calibration_error(gold: np.ndarray, scores: np.ndarray, *, bins: int = 10) -> float:
    """Expected calibration error: the mean gap between score and observed rate, in bins of equal width."""
    which = np.minimum((scores * bins).astype(int), bins - 1)
    return float(np.abs(np.bincount(which, weights=scores - gold)).sum() / len(scores))
