"""95% intervals and tests that allow for splits which share their training subjects.

Under cross-validation, two subjects meet twice: each is scored by a model that learnt from the
other. Resampling the scores sees one meeting, and so as little as half of the true variance
(Bengio and Grandvalet 2004). So the resampled variance is doubled.
"""

from collections.abc import Mapping

import numpy as np
from scipy import special

from abide_assets.evaluation.bootstrap import Bootstrap
from abide_assets.evaluation.columns import Row
from abide_assets.evaluation.held_out import OUTSIDE, HeldOut
from abide_assets.evaluation.significance import ALPHA

CHANCE = 0.5
SHARED_TRAINING = 2
# A few subjects can agree by luck, so a variance is never taken to be under this multiple of that
# of independent subjects: for an interval's lower end, and for its upper end. The upper gets more,
# since cross-validation falls far below the truth more often than it rises far above it.
LEAST_VARIANCE = np.array([4 / 3, 2])
_AT_A_THRESHOLD = ("accuracy", "sensitivity", "specificity")


class Uncertainty:
    """Of one set of predictions. Its methods take a measure's (1 + DRAWS,) values on `draws`.

    `weights` has one for each subject of the roster, if the measures are weighted.
    """

    def __init__(
        self, rows: HeldOut, scheme: str, bootstrap: Bootstrap, weights: np.ndarray | None = None
    ) -> None:
        self.draws, self.resampled = bootstrap.draws(rows, scheme)
        self._clusters, self._shared = len(self.draws.weights), scheme != OUTSIDE
        weight = np.ones(len(rows.label)) if weights is None else weights[rows.subject]
        self._everyone, self._cases, self._controls = (
            effective_size(np.bincount(rows.unit, weight * side))
            for side in (1, rows.label, ~rows.label)
        )
        if weights is not None:
            self.draws = self.draws.weighted(rows.subject, weights)

    def intervals(self, values: Mapping[str, np.ndarray]) -> Row:
        """Each measure, which lies between 0 and 1, with its `_low` and `_high`."""
        row: Row = {}
        for name, drawn in values.items():
            trials = self.trials(name, drawn)
            if self._shared and name.removesuffix("_split_mean") in _AT_A_THRESHOLD:
                # The threshold was set between the classes, so it is as unsure as the smaller one.
                balanced = self.trials("balanced_accuracy", values["balanced_accuracy"])
                trials = np.where(balanced < trials, balanced, trials)
            low, high = wilson(drawn[0], trials, critical_value(self._clusters - 1))
            row |= {name: drawn[0], f"{name}_low": low, f"{name}_high": high}
        return row

    def above_chance(self, auc: np.ndarray) -> float:
        """The one-sided p-value, doubled: it is under 0.05 if the interval lies above one half."""
        statistic = 2 * (auc[0] - CHANCE) * np.sqrt(self.trials("auc", auc)[0])
        return float(np.minimum(1, 2 * special.stdtr(self._clusters - 1, -statistic)))

    def difference(self, name: str, gaps: np.ndarray) -> tuple[Row, float]:
        """A difference of two measures with its `_low` and `_high`, and its two-sided p-value."""
        gap, sizes = gaps[0], np.array([self._cases, self._controls])
        # The last term keeps a lead on each of a few subjects from looking certain.
        variance = self._variance(gaps) + gap**2 / self._everyone
        freedom = self._clusters - 1.0
        if sizes.min() > 1:  # Welch's: the smaller class decides how well the variance is known.
            freedom = min(freedom, np.sum(1 / sizes) ** 2 / np.sum(1 / sizes**2 / (sizes - 1)))
        margin = critical_value(freedom) * np.sqrt(variance)
        statistic = abs(gap) / np.sqrt(np.maximum(variance, 1e-24))
        row = {name: gap, f"{name}_low": gap - margin, f"{name}_high": gap + margin}
        return row, float(2 * special.stdtr(freedom, -statistic))

    def trials(self, name: str, drawn: np.ndarray) -> np.ndarray:
        """How many coin tosses would be as unsure as this measure: for its low and its high end."""
        most = self._independent_trials(name) / (LEAST_VARIANCE if self._shared else np.ones(2))
        if (variance := self._variance(drawn)) < 1e-24:
            return np.where(np.isfinite(most), most, np.nan)
        return np.minimum(drawn[0] * (1 - drawn[0]) / variance, most)

    def _variance(self, drawn: np.ndarray) -> float:
        return resampled_variance(drawn, self._clusters, self._shared)

    def _independent_trials(self, name: str) -> float:
        pairs = self._cases * self._controls / (self._cases + self._controls or np.nan)
        by_start = {
            "accuracy": self._everyone,
            "sensitivity": self._cases,
            "specificity": self._controls,
            "balanced_accuracy": 4 * pairs,
            "auc": 3 * pairs,
        }
        return next(
            (n or np.nan for start, n in by_start.items() if name.startswith(start)), np.inf
        )


def resampled_variance(drawn: np.ndarray, clusters: int, shared_training: bool) -> float:
    """Draws in which the measure is undefined are left out."""
    known = drawn[1:][~np.isnan(drawn[1:])]
    if clusters < 2 or len(known) < 2:
        return np.nan
    unbiased = known.var() * clusters / (clusters - 1)
    return float(unbiased * SHARED_TRAINING if shared_training else unbiased)


def critical_value(freedom: float) -> float:
    return float(special.stdtrit(freedom, 1 - ALPHA / 2))


def wilson(share: float, trials: np.ndarray | float, critical: float) -> np.ndarray:
    """The low and the high end of Wilson's interval, which stays between 0 and 1."""
    pull = critical**2 / np.maximum(trials, 1e-12)
    margin = np.sqrt(pull * max(share * (1 - share), 0) + pull**2 / 4)
    return np.clip((share + pull / 2 + np.array([-1, 1]) * margin) / (1 + pull), 0, 1)


def effective_size(weights: np.ndarray) -> float:
    """Kish's: how many units of equal weight would be worth as much."""
    return float(weights.sum() ** 2 / np.sum(weights**2)) if weights.any() else 0.0
