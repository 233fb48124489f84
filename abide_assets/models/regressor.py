"""What the estimators of a number have in common."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics import r2_score

from abide_assets.models.checks import checked_groups, finite_numbers


class Regressor(RegressorMixin, BaseEstimator):
    """Predicts in the target's own units. A change of units or of offset changes nothing else.

    Its private methods are those of `BinaryClassifier`, so that one `fit` can serve both.
    """

    __metadata_request__fit: ClassVar = {"groups": True}

    def score(self, X: Any, y: Any, sample_weight: Any = None, **known: Any) -> float:
        """The R² of `predict`. `known` is whatever else that takes, such as `sites`."""
        return r2_score(y, self.predict(X, **known), sample_weight=sample_weight)

    def _fit_labels(
        self, y: Any, groups: Any, *subject_counts: int
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """The target as floats, and the groups as an array."""
        values = finite_numbers(y, *subject_counts)
        return values, checked_groups(groups, len(values))

    def _checked_labelings(self, labelings: Any) -> np.ndarray:
        return finite_numbers(labelings)

    def _calibrate(self, labels: np.ndarray) -> Self:
        """A predicted value has no probability to calibrate."""
        return self


def mean_and_spread(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """What standardizes the last axis, which is kept. A constant has a spread of one."""
    mean, spread = values.mean(axis=-1, keepdims=True), values.std(axis=-1, keepdims=True)
    return mean, np.where(np.ptp(values, axis=-1, keepdims=True) > 0, spread, 1.0)
