"""95% intervals and tests for a number. The variance is doubled as it is for two groups."""

from collections.abc import Callable, Mapping

import numpy as np
from scipy import special

from abide_assets.evaluation.bootstrap import Bootstrap
from abide_assets.evaluation.columns import Row
from abide_assets.evaluation.held_out import OUTSIDE, HeldOut
from abide_assets.evaluation.uncertainty import (
    LEAST_VARIANCE,
    critical_value,
    effective_size,
    resampled_variance,
)

_TINY = 1e-12
_Change = Callable[[np.ndarray], np.ndarray]


def fisher(r: np.ndarray) -> np.ndarray:
    return np.arctanh(np.clip(r, _TINY - 1, 1 - _TINY))


# For each measure: to a scale on which it is about normal, back again, and its variance there
# times the number of independent subjects. That of R² has no floor, as it vanishes with the effect.
_SCALES: dict[str, tuple[_Change, _Change, float]] = {
    "r": (fisher, np.tanh, 1.0),
    "r2": (lambda r2: -np.log(np.maximum(1 - r2, _TINY)), lambda z: -np.expm1(-z), 0.0),
    "mae": (lambda mae: np.log(np.maximum(mae, _TINY**2)), np.exp, 0.5),
}


class Uncertainty:
    """Of one set of predictions. Its methods take a measure's (1 + DRAWS,) values on `draws`.

    `terms` is that of `Adjusted`, if anything but the mean was regressed out of the predictions.
    """

    def __init__(self, rows: HeldOut, scheme: str, bootstrap: Bootstrap, terms: float = 1) -> None:
        self.draws, self.resampled = bootstrap.draws(rows, scheme)
        self._clusters, self._shared = len(self.draws.weights), scheme != OUTSIDE
        # The draws keep the residuals as they are, and so miss what fitting the terms costs.
        left = max(rows.n - terms - 2, 0) / rows.n
        units = effective_size(np.bincount(rows.unit)) * left
        self._left, self._units = (left, units) if units >= 1 else (np.nan, np.nan)
        self._freedom = np.minimum(self._clusters - 1, self._units + 1)

    def intervals(self, values: Mapping[str, np.ndarray]) -> Row:
        """Each measure with its `_low` and `_high`."""
        row: Row = {}
        for name, drawn in values.items():
            to_scale, back, least = _SCALES[name.removesuffix("_adjusted")]
            scaled = to_scale(drawn)
            margin = critical_value(self._freedom) * self._errors(scaled, least)
            with np.errstate(over="ignore"):
                low, high = back(scaled[0] + np.array([-1, 1]) * margin)
            row |= {name: drawn[0], f"{name}_low": low, f"{name}_high": high}
        return row

    def above_chance(self, r: np.ndarray) -> float:
        """The one-sided p-value, doubled: it is under 0.05 if the interval lies above zero."""
        statistic = fisher(r[0]) / self.error_of(r)
        return float(np.minimum(1, 2 * special.stdtr(self._freedom, -statistic)))

    def error_of(self, r: np.ndarray) -> float:
        """The standard error of Fisher's z."""
        return float(self._errors(fisher(r), 1.0)[0])

    def difference(self, name: str, gaps: np.ndarray) -> tuple[Row, float]:
        """A difference of two measures with its `_low` and `_high`, and its two-sided p-value."""
        gap = gaps[0]
        # The last term keeps a lead on each of a few subjects from looking certain.
        error = np.sqrt(self._variance(gaps) + gap**2 / self._units)
        margin = critical_value(self._freedom) * error
        row = {name: gap, f"{name}_low": gap - margin, f"{name}_high": gap + margin}
        return row, float(2 * special.stdtr(self._freedom, -abs(gap) / np.maximum(error, _TINY)))

    def _errors(self, scaled: np.ndarray, least: float) -> np.ndarray:
        """For the low and for the high end."""
        floor = least / self._units * (LEAST_VARIANCE if self._shared else np.ones(2))
        return np.sqrt(np.maximum(self._variance(scaled), floor))

    def _variance(self, drawn: np.ndarray) -> float:
        return resampled_variance(drawn, self._clusters, self._shared) / self._left
