"""95% intervals for a share, from a sample drawn in strata.

Each stratum gets its exact (hypergeometric) interval. These are combined by the method of variance estimates
recovery (MOVER), which keeps their skew: a stratum without positives still adds doubt.
"""

from typing import NamedTuple

import numpy as np

_TAIL = 0.025
_NORMAL_LIMIT = 1.96


class Bounds(NamedTuple):
    """Estimates and their 95% limits, in arrays of one shape."""

    value: np.ndarray
    low: np.ndarray
    high: np.ndarray


def exact_bounds(positives: np.ndarray, labelled: int, size: int) -> tuple[np.ndarray, np.ndarray]:
    """The fewest and most positives that `size` posts may hold, given those among `labelled` random ones."""
    found, places = np.unique(positives, return_inverse=True)
    high = _most(found, labelled, size)
    low = size - _most(labelled - found, labelled, size)
    return low[places], high[places]


def _most(found: np.ndarray, labelled: int, size: int) -> np.ndarray:
    """By bisection, the largest totals under which so few as `found` are not too unlikely."""
    low, high = found, size - (labelled - found)
    as_few = np.arange(labelled + 1) <= found[:, None]
    while (low < high).any():
        middle = (low + high + 1) // 2
        ways = _log_choose(middle, labelled) + _log_choose(size - middle, labelled)[:, ::-1]
        chances = np.exp(ways - ways.max(axis=1, keepdims=True))
        plausible = chances.sum(axis=1, where=as_few) > _TAIL * chances.sum(axis=1)
        low, high = np.where(plausible, middle, low), np.where(plausible, high, middle - 1)
    return low


def _log_choose(totals: np.ndarray, most: int) -> np.ndarray:
    """The log of C(total, k) for k from 0 to `most`, as (totals, most + 1)."""
    taken = np.arange(most)
    with np.errstate(divide="ignore"):
        steps = np.log(np.maximum(totals[:, None] - taken, 0) / (taken + 1))
    return np.concatenate([np.zeros((len(totals), 1)), steps.cumsum(axis=1)], axis=1)


def stratified_total(
    positives: np.ndarray, labelled: np.ndarray, sizes: np.ndarray, *, guesses: np.ndarray | float = 0.0
) -> Bounds:
    """The number of positives in all strata together. `positives` is (..., strata); the rest are (strata,).

    A stratum without labels counts at its rate in `guesses`, and the limits allow for any rate in it.
    """
    seen = labelled > 0
    totals = sizes * np.where(seen, positives / np.maximum(labelled, 1), guesses)
    below, above = np.zeros((2, *totals.shape))
    for stratum in np.flatnonzero(seen):
        low, high = exact_bounds(positives[..., stratum], labelled[stratum], sizes[stratum])
        below[..., stratum] = np.maximum(totals[..., stratum] - low, 0)
        above[..., stratum] = np.maximum(high - totals[..., stratum], 0)
    known, whole = totals.sum(axis=-1, where=seen), sizes.sum(where=seen)
    spreads = totals * (sizes - totals) * (1 - labelled / np.maximum(sizes, 1)) / np.maximum(labelled, 1)
    variance = spreads.sum(axis=-1, where=seen)
    # MOVER alone is too sure of a few positives, or a few negatives, that lie in different strata.
    low = np.minimum(known - np.linalg.norm(below, axis=-1), _gamma_low(known, variance))
    high = np.maximum(known + np.linalg.norm(above, axis=-1), whole - _gamma_low(whole - known, variance))
    return Bounds(totals.sum(axis=-1), low, high + sizes.sum(where=~seen))


def _gamma_low(total: np.ndarray, variance: np.ndarray) -> np.ndarray:
    """The lower limit of a gamma distribution of this mean and variance (Wilson and Hilferty's formula)."""
    spread = np.sqrt(variance) / np.maximum(3 * total, 1)
    return total * np.maximum(1 - spread**2 - _NORMAL_LIMIT * spread, 0) ** 3


def share_of_both(first: Bounds, second: Bounds) -> Bounds:
    """first / (first + second), such as recall from the found and the missed. NaN where both are zero.

    Each limit takes both totals at their worst, so the interval errs on the wide side.
    """
    with np.errstate(invalid="ignore"):
        return Bounds(
            first.value / (first.value + second.value),
            first.low / (first.low + second.high),
            first.high / (first.high + second.low),
        )
