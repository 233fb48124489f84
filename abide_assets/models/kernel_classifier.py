"""What the estimators on precomputed kernels have in common."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from abide_assets.models.binary import BinaryClassifier
from abide_assets.models.checks import (
    UnusableInput,
    checked_table,
    is_list_of_tables,
    new_features,
    training_features,
)

# For each view, a list of candidate kernels.
Kernels = Sequence[Sequence[np.ndarray]]


class KernelMachine(BaseEstimator):
    """A score is the sum over views of `kernel @ view_coef_[view]`, plus `intercept_`."""

    view_coef_: np.ndarray
    intercept_: float

    def _new_scores(self, X: np.ndarray | Sequence[np.ndarray]) -> np.ndarray:
        check_is_fitted(self)
        views, size = self.view_coef_.shape
        if is_list_of_tables(X):
            rows = [checked_table(view, size) for view in X]
        else:
            rows = [new_features(self, X)]
        if len(rows) != views:
            raise UnusableInput(f"Expected a list of {views} kernels, one for each view.")
        return self._scores(rows)

    def _scores(self, rows: Sequence[np.ndarray]) -> np.ndarray:
        parts = [view @ coef for view, coef in zip(rows, self.view_coef_, strict=True)]
        return np.sum(parts, axis=0) + self.intercept_

    def _fit_inputs(
        self, X: np.ndarray | Kernels, y: Any, groups: Any
    ) -> tuple[Kernels, np.ndarray, np.ndarray | None]:
        """Finite square matrices of one size, then what `_fit_labels` returns."""
        if not is_list_of_tables(X):
            grams = [[training_features(self, X)]]
        elif all(map(is_list_of_tables, X)):
            grams = [[checked_table(gram) for gram in view] for view in X]
        else:
            raise UnusableInput("Expected one Gram matrix, or a list for each view: [[gram]].")
        size = self.n_features_in_ = len(grams[0][0])
        labels, groups = self._fit_labels(y, groups, size)
        if any(gram.shape != (size, size) for view in grams for gram in view):
            raise UnusableInput(f"Every Gram matrix must be ({size}, {size}).")
        return grams, labels, groups

    def __sklearn_tags__(self) -> Any:
        """Tells cross-validation to pick the training subjects' columns, as well as rows."""
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = True
        return tags

    def _more_tags(self) -> dict[str, bool]:
        """The same, for scikit-learn before 1.6."""
        return {"pairwise": True}


class KernelClassifier(BinaryClassifier, KernelMachine):
    def decision_function(self, X: np.ndarray | Sequence[np.ndarray]) -> np.ndarray:
        """The (subjects,) scores. Above zero means `classes_[1]`."""
        return self._new_scores(X)
