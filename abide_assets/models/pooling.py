"""Weighs and pools views' scores, so that which of them a subject has tells nothing.

Scores are (views, subjects), NaN where a subject lacks one. Each view's zero is set among those
who have it, so none carries their share of cases.
"""

from typing import Self

import numpy as np
from scipy.optimize import nnls
from sklearn.base import BaseEstimator

# Added to each view's variance of one. Views that agree then share their weight, where plain least
# squares would hand it to whichever was luckiest.
RIDGE = 1.0
# So that no subject, and no cohort, is left without a score when no view shows any skill.
_LEAST_WEIGHT = 1e-4


class Pooling(BaseEstimator):
    def fit(self, inner_scores: np.ndarray, y: np.ndarray) -> Self:
        """Non-negative ridge from the views' left-out scores, each of unit spread, to `y`."""
        self.covariance_ = score_covariance(inner_scores)
        skills = np.array([_sure_correlation(scores, y) for scores in inner_scores])
        # Correlations that were judged on different subjects need not be positive definite.
        values, vectors = np.linalg.eigh(self.covariance_)
        root = np.sqrt(np.maximum(values, 0) + RIDGE)
        weights = nnls(root[:, None] * vectors.T, skills @ vectors / root)[0]
        weights += _LEAST_WEIGHT * (self.covariance_.diagonal() > 0)
        self.weights_ = ratio(weights, weights.sum())
        return self

    def factors(self, present: np.ndarray) -> np.ndarray:
        return unit_spread(present * self.weights_[:, None], self.covariance_)

    def pool(self, scores: np.ndarray) -> np.ndarray:
        return np.nansum(self.factors(~np.isnan(scores)) * scores, axis=0)


def unit_spread(weights: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """Rescales (views, subjects) weights so that every subject's sum has a spread of one.

    A plain mean of fewer scores varies more, and so would cross a threshold more often.
    """
    return ratio(weights, np.sqrt(np.einsum("ps,pq,qs->s", weights, covariance, weights)))


def score_covariance(scores: np.ndarray) -> np.ndarray:
    """How views' scores vary together, each pair judged on the subjects who have both.

    Negative correlations count as zero, so that no subset can seem to cancel out.
    """
    present = ~np.isnan(scores)
    known = np.where(present, scores, 0)
    energy = known**2 @ present.T
    correlation = ratio(known @ known.T, np.sqrt(energy * energy.T))
    spread = np.sqrt(ratio(energy.diagonal(), present.sum(axis=1)))
    return np.maximum(correlation, 0) * np.outer(spread, spread)


def ratio(numerator: np.ndarray, denominator: np.ndarray) -> np.ndarray:
    """Zero where the denominator is."""
    return np.divide(numerator, denominator, out=np.zeros(numerator.shape), where=denominator > 0)


def _sure_correlation(scores: np.ndarray, y: np.ndarray) -> float:
    """Less one standard error, which luck alone would often give a view of few subjects."""
    present = ~np.isnan(scores)
    scores, y = scores[present], y[present]
    if not present.any() or np.ptp(scores) == 0 or np.ptp(y) == 0:
        return 0.0
    return float(np.corrcoef(scores, y)[0, 1] - 1 / np.sqrt(len(y)))
