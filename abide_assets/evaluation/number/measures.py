"""r, R² and the mean absolute error, for many resamplings of the subjects at once."""

from functools import partial

import numpy as np

from abide_assets.evaluation import held_out
from abide_assets.evaluation.held_out import HeldOut
from abide_assets.evaluation.measures import Draws, ratio
from abide_assets.models.numbering import codes

MEASURES = ("r", "r2", "mae")
# A variance under this share of the mean square is rounding.
_ROUNDING = 1e-12

runs = partial(held_out.runs, dtype=float)


def measures(rows: HeldOut, draws: Draws) -> dict[str, np.ndarray]:
    """Each measure, (draws,): pooled within a repeat, then averaged over the repeats."""
    found = by_block(rows.label, rows.score, codes(rows.repeat), draws)
    return {name: values.mean(axis=0) for name, values in found.items()}


def by_block(
    observed: np.ndarray, predicted: np.ndarray, block: np.ndarray, draws: Draws
) -> dict[str, np.ndarray]:
    """Each measure, (blocks, draws). To predict one value for everyone has an r of 0."""
    # Measured from a value that occurs, equal values are exactly 0 and large ones lose no digits.
    y, guess, error = observed - observed[0], predicted - predicted[0], predicted - observed
    terms = (np.ones(len(y)), y, guess, y * y, guess * guess, y * guess, error**2, np.abs(error))
    blocks, clusters = block.max() + 1, len(draws.weights)
    cell = block * clusters + draws.cluster
    sums = np.reshape(
        [np.bincount(cell, term, blocks * clusters) for term in terms], (-1, clusters)
    )
    size, *totals = (sums @ draws.weights).reshape(len(terms), blocks, -1)
    mean_y, mean_guess, yy, gg, yg, squared, absolute = (ratio(total, size) for total in totals)
    variance, of_guess = _variance(yy, mean_y), _variance(gg, mean_guess)
    r = np.nan_to_num(ratio(yg - mean_y * mean_guess, np.sqrt(variance * of_guess)))
    return {
        "r": np.where(variance > 0, np.clip(r, -1, 1), np.nan),
        "r2": 1 - ratio(squared, variance),
        "mae": absolute,
    }


def _variance(mean_square: np.ndarray, mean: np.ndarray) -> np.ndarray:
    variance = mean_square - mean**2
    return np.where(variance > _ROUNDING * mean_square, variance, 0)
