"""Connectome-based predictive modelling (Shen et al. 2017), for two groups or for a number."""

from itertools import pairwise
from typing import Annotated, NamedTuple, Self

import numpy as np
from scipy import special
from sklearn.base import BaseEstimator

from abide_assets.models import limits
from abide_assets.models.binary import BinaryClassifier
from abide_assets.models.checks import (
    checked_groups,
    checked_seed,
    checked_table,
    new_features,
    training_features,
)
from abide_assets.models.numbering import codes
from abide_assets.models.regressor import Regressor, mean_and_spread
from abide_assets.models.score_parts import ScoreParts
from abide_assets.models.threshold import class_midpoint

FOLDS = 5
# Few enough to stay in the processor's cache through several passes.
_CONNECTIONS_AT_ONCE = 256
_LABELINGS_AT_ONCE = 128
# A variance this much smaller than the squares that it was computed from is rounding.
_ROUNDING = 1e-4


class _Fits(NamedTuple):
    """One fit for each of several labelings, which are the first axis of all but `mean`."""

    mean: np.ndarray  # (connections,)
    signs: np.ndarray  # (labelings, connections): of the correlation, or 0 if it is not selected
    coef: np.ndarray  # (labelings, connections)
    intercept: np.ndarray
    inner_scores: np.ndarray  # (labelings, subjects)


class _CPM(BaseEstimator):
    def __init__(
        self, p_threshold: Annotated[float, limits.FRACTION] = 0.01, random_state: int = 0
    ) -> None:
        self.p_threshold = p_threshold
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        """Each of `groups` stays whole in the inner folds."""
        X = training_features(self, X)
        y, groups = self._fit_labels(y, groups, len(X))
        fits = self._fits(y[None], X, groups)
        self.mean_, self.signs_, self.coef_ = fits.mean, fits.signs[0], fits.coef[0]
        self.positive_connections_ = int(np.sum(self.signs_ > 0))
        self.negative_connections_ = int(np.sum(self.signs_ < 0))
        self.intercept_, self.inner_scores_ = float(fits.intercept[0]), fits.inner_scores[0]
        return self._calibrate(y)

    def score_parts(self, X: np.ndarray) -> ScoreParts:
        """What each connection adds to each subject's score."""
        return ScoreParts([(new_features(self, X) - self.mean_) * self.coef_])

    def scores_under(
        self,
        labelings: np.ndarray,
        X: np.ndarray,
        X_new: np.ndarray,
        groups: np.ndarray | None = None,
    ) -> np.ndarray:
        """The (labelings, new subjects) scores that a refit on each row of labels would give."""
        X = checked_table(X)
        X_new, groups = checked_table(X_new, X.shape[1]), checked_groups(groups, len(X))
        labelings, scores = self._checked_labelings(labelings), []
        for start in range(0, len(labelings), _LABELINGS_AT_ONCE):
            fits = self._fits(labelings[start : start + _LABELINGS_AT_ONCE], X, groups)
            scores.append(fits.coef @ (X_new - fits.mean).T + fits.intercept[:, None])
        return np.vstack(scores)

    def _new_scores(self, X: np.ndarray) -> np.ndarray:
        X, chosen = new_features(self, X), np.flatnonzero(self.signs_)
        departures = X.take(chosen, axis=1) - self.mean_[chosen]
        return (departures * self.coef_[chosen]).sum(axis=1) + self.intercept_

    def _fits(self, labelings: np.ndarray, X: np.ndarray, groups: np.ndarray | None) -> _Fits:
        limits.check_settings(self)
        # The folds ignore the labels, so that every labeling shares the work on the connections.
        group = np.arange(len(X)) if groups is None else codes(groups)
        generator = np.random.default_rng(checked_seed(self.random_state))
        fold = generator.permutation(group.max() + 1)[group] % FOLDS
        if isinstance(self, Regressor):
            return _fit_lines(X, labelings, fold, self.p_threshold)
        fits = _fit_lines(X, 2.0 * labelings - 1, fold, self.p_threshold)
        midpoint = class_midpoint(fits.inner_scores, labelings)
        # With no connection to go by, everyone scores zero.
        return fits._replace(
            intercept=np.where(fits.signs.any(axis=1), fits.intercept - midpoint, 0.0),
            inner_scores=fits.inner_scores - midpoint[:, None],
        )


class CPMClassifier(BinaryClassifier, _CPM):
    """Connectome-based predictive modelling (Shen et al. 2017).

    It selects the connections that correlate with the labels, sums the positive and the negative
    ones, and fits least squares on the two sums. `X` is (subjects, connections).

    The training subjects' own scores separate the classes even in noise. So the threshold and the
    probabilities come from inner folds, in each of which the connections are selected again.

    Parameters
    ----------
    p_threshold : float above 0 and below 1
        A connection is selected if the two-sided p-value of Pearson's r is below this.
    random_state : int
        Seeds the inner folds.

    Attributes
    ----------
    signs_ : (connections,) array
        1 or -1 for a selected connection, by the sign of its correlation, and 0 for the rest.
    positive_connections_, negative_connections_ : int
        How many of each were selected.
    coef_, mean_ : (connections,) arrays
        A score is `(X - mean_) @ coef_ + intercept_`.
    inner_scores_ : (training subjects,) array
        The out-of-fold scores.
    """

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        """The (subjects,) scores. Above zero means `classes_[1]`."""
        return self._new_scores(X)


class CPMRegressor(Regressor, _CPM):
    """`CPMClassifier` for a number. If it selects no connection, it predicts the mean."""

    def predict(self, X: np.ndarray) -> np.ndarray:
        """The (subjects,) predicted values."""
        return self._new_scores(X)


def _fit_lines(X: np.ndarray, targets: np.ndarray, fold: np.ndarray, p_threshold: float) -> _Fits:
    """Least squares on the two sums: once without each fold, and last on everyone."""
    centre, spread = mean_and_spread(targets)
    standard = (targets - centre) / spread
    mean = X.mean(axis=0, dtype=np.float64)
    signs, all_sums = _select_and_sum(X, mean, standard, fold, p_threshold)
    inner_scores = np.empty(targets.shape)
    for left_out, sums in enumerate(all_sums):
        training = fold != left_out
        if training.any():
            sums -= sums[..., training].mean(axis=-1, keepdims=True)
        design = sums[..., training]
        inverse = np.linalg.pinv(design @ design.transpose(0, 2, 1), 1e-10, hermitian=True)
        slopes = spread * (inverse @ design @ standard[:, training, None])[..., 0]
        # As in ridge, the intercept is everyone's mean: a fold's own would oppose those left out.
        inner_scores[:, ~training] = centre + np.einsum("ks,ksn->kn", slopes, sums[..., ~training])
    coef = (signs > 0) * slopes[:, :1] + (signs < 0) * slopes[:, 1:]
    return _Fits(mean, signs, coef, centre[:, 0], inner_scores)


def _select_and_sum(
    X: np.ndarray, mean: np.ndarray, targets: np.ndarray, fold: np.ndarray, p_threshold: float
) -> tuple[np.ndarray, np.ndarray]:
    """The last fit's signs, and every fit's (FOLDS + 1, labelings, 2, subjects) sums.

    A fit's moments are everyone's less those of its fold, so `X` is read only once.
    """
    order = np.argsort(fold, kind="stable")
    # The last fold is empty: leaving it out is the fit on everyone.
    ends = np.searchsorted(fold[order], np.arange(FOLDS + 2))
    folds = [slice(start, end) for start, end in pairwise(ends)]
    count = np.maximum(len(X) - np.diff(ends), 1).astype(X.dtype)[:, None]
    y = targets[:, order].astype(X.dtype)
    y_mean, y_spread = _moments(y.T, folds, count)
    y_limit = (_critical_r(p_threshold, count) * y_spread).astype(X.dtype)

    signs = np.empty((len(y), X.shape[1]), np.int8)
    sums = np.zeros((len(folds) * len(y) * 2, len(X)))
    for start in range(0, X.shape[1], _CONNECTIONS_AT_ONCE):
        columns = slice(start, start + _CONNECTIONS_AT_ONCE)
        block = X[order, columns]
        block -= mean[columns].astype(X.dtype)
        x_mean, x_spread = _moments(block, folds, count)
        products = _without_each([y[:, rows] @ block[rows] for rows in folds])
        products -= (count * y_mean)[:, :, None] * x_mean[:, None]
        limit = y_limit[:, :, None] * x_spread[:, None]
        chosen = np.stack([products > limit, products < -limit], axis=2)
        signs[:, columns] = chosen[-1, :, 0].astype(np.int8) - chosen[-1, :, 1]
        sums += chosen.reshape(len(sums), -1).astype(X.dtype) @ block.T
    return signs, sums[:, np.argsort(order)].reshape(len(folds), len(y), 2, len(X))


def _moments(
    values: np.ndarray, folds: list[slice], count: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and its root sum of squares about it, without each fold.

    The second is NaN for a column that is constant there, so that nothing is selected by it.
    """
    mean = _without_each([values[rows].sum(axis=0) for rows in folds]) / count
    squares = _without_each([np.einsum("nc,nc->c", values[rows], values[rows]) for rows in folds])
    scatter = squares - count * mean**2
    return mean, np.sqrt(np.where(scatter > _ROUNDING * squares[-1], scatter, np.nan))


def _without_each(parts: list[np.ndarray]) -> np.ndarray:
    stacked = np.stack(parts)
    return np.subtract(stacked.sum(axis=0), stacked, out=stacked)


def _critical_r(p_threshold: float, count: np.ndarray) -> np.ndarray:
    """The size of Pearson's r that has this two-sided p-value. NaN for under three subjects."""
    freedom = np.where(count > 2, count.astype(np.float64) - 2, np.nan)
    return np.sqrt(1 - special.betaincinv(freedom / 2, 0.5, p_threshold))
