"""Which posts to label: strata by score, and how many from each."""

import numpy as np

FLAGGED = np.array([False, False, True, True])
"""For each stratum, whether its posts are flagged."""

STRATA = len(FLAGGED)

# Stored sheets rely on these cuts: changing them needs a new sheet format.
_LOWER_SHARE = {False: 0.9, True: 0.5}
_FLOOR = 0.04


def stratify(scores: np.ndarray, flagged: np.ndarray) -> np.ndarray:
    """Each post's stratum: the lower 90% and the rest of the unflagged, then the halves of the flagged.

    The cuts follow ranks, since scores are seldom calibrated for a new source. Equal scores stay together.
    """
    strata = 2 * flagged.astype(np.int8)
    for flag, share in _LOWER_SHARE.items():
        side = flagged == flag
        if side.any():
            ordered = np.sort(scores[side])
            strata[side] += scores[side] > ordered[int(share * (len(ordered) - 1))]
    return strata


def allocate(strata: np.ndarray, scores: np.ndarray, size: int) -> np.ndarray:
    """How many of `size` labels each stratum gets: Neyman's allocation, with mean scores as the rates.

    The rates have a floor, because what a model misses lies among the posts it is surest of.
    """
    sizes = np.bincount(strata, minlength=STRATA)
    rates = np.clip(np.bincount(strata, scores, STRATA) / np.maximum(sizes, 1), _FLOOR, 0.5)
    spreads = sizes * np.sqrt(rates * (1 - rates))
    # Each next label goes where it takes most off the variance. A stratum's first label comes before all.
    owners = np.repeat(np.arange(STRATA), np.minimum(sizes, size))
    held = np.concatenate([np.arange(count) for count in np.minimum(sizes, size)])
    costs = np.sqrt(held * (held + 1.0)) / spreads[owners]
    return np.bincount(owners[np.argsort(costs, kind="stable")[:size]], minlength=STRATA)


def draw(strata: np.ndarray, counts: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """The positions of `counts` random posts from each stratum, shuffled together."""
    order = rng.permutation(len(strata))
    chosen = [order[strata[order] == stratum][:count] for stratum, count in enumerate(counts)]
    return rng.permutation(np.concatenate(chosen))
