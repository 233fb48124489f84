"""Puts measures of any unit, such as volumes and thicknesses, on one scale."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

# In standard deviations: one badly segmented brain must not decide a model.
CLIP = 3.0


class MeasureScaler(TransformerMixin, BaseEstimator):
    """Standardizes by the training subjects, and clips. A missing value becomes their mean.

    A column that does not vary among them plays no part.
    """

    def fit(self, X: np.ndarray, y: np.ndarray | None = None) -> Self:
        X = np.asarray(X, dtype=np.float64)
        known = ~np.isnan(X)
        counts = np.maximum(known.sum(axis=0), 1)
        self.mean_ = np.where(known, X, 0).sum(axis=0) / counts
        spread = np.sqrt((np.where(known, X - self.mean_, 0) ** 2).sum(axis=0) / counts)
        varies = spread > 1e-9 * np.abs(self.mean_)
        self.factor_ = np.divide(1, spread, out=np.zeros_like(spread), where=varies)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        scaled = np.nan_to_num((np.asarray(X, dtype=np.float64) - self.mean_) * self.factor_)
        return scaled.clip(-CLIP, CLIP).astype(np.float32)
