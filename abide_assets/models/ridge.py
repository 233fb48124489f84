"""Kernel ridge classification and regression, with the penalty chosen by exact leave-one-out."""

import math
from collections.abc import Iterator, Sequence
from typing import Annotated, NamedTuple, Self

import numpy as np
from scipy.linalg import eigh
from sklearn.base import BaseEstimator, clone

from abide_assets.errors import TrainingError
from abide_assets.models import limits
from abide_assets.models.checks import UnusableInput
from abide_assets.models.kernel_classifier import KernelClassifier, KernelMachine, Kernels
from abide_assets.models.regressor import Regressor, mean_and_spread
from abide_assets.models.spectrum import centred
from abide_assets.models.threshold import class_midpoint

# In units of the centred kernel's mean diagonal, so that one range suits every kernel.
PENALTIES = tuple(10 ** (step / 4) for step in range(-8, 11))
# The penalty that ranks subjects best also shrinks their scores, which squared error would punish.
# So each penalty is judged, and used, with the best gain in this range.
GAINS = (1, 2)
_GROUPS_AT_ONCE = 256
# Of the variance of two kernels' sum. The least lets a view with nothing to say do little harm.
_SECOND_VIEW_SHARES = (0.03, 0.2, 0.7)


class RidgeFits(NamedTuple):
    """One fit for each of several labelings, which are the first axis of every array."""

    coef: np.ndarray  # (labelings, subjects)
    intercept: np.ndarray
    penalty: np.ndarray
    gain: np.ndarray
    inner_scores: np.ndarray  # (labelings, subjects)

    def scores(self, rows: np.ndarray) -> np.ndarray:
        """(labelings, new subjects), from the raw (new subjects, subjects) kernel."""
        return self.coef @ rows.T + self.intercept[:, None]

    def thresholded(self, labelings: np.ndarray) -> "RidgeFits":
        """The same fits, with zero halfway between the classes."""
        midpoint = class_midpoint(self.inner_scores, labelings)
        return self._replace(
            intercept=self.intercept - midpoint, inner_scores=self.inner_scores - midpoint[:, None]
        )


class _KernelRidge(KernelMachine):
    def __init__(
        self,
        penalties: Annotated[Sequence[float], limits.list_of(limits.POSITIVE, 200)] = PENALTIES,
        random_state: int = 0,
    ) -> None:
        self.penalties = penalties
        self.random_state = random_state

    def fit(self, X: np.ndarray | Kernels, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        """Each of `groups` is left out whole, to choose the penalty."""
        kernels, y, groups = self._fit_inputs(X, y, groups)
        fits, weights = self._fits(y[None], kernels, groups)
        self.choices_, self.view_coef_ = [0] * len(kernels), weights.T * fits.coef
        self.intercept_ = float(fits.intercept[0])
        self.penalty_ = float(fits.penalty[0])
        self.gain_ = float(fits.gain[0])
        self.inner_scores_ = fits.inner_scores[0]
        return self._calibrate(y)

    def scores_under(
        self,
        labelings: np.ndarray,
        kernels: Kernels,
        rows: Kernels,
        groups: np.ndarray | None = None,
    ) -> np.ndarray:
        """The (labelings, new subjects) scores that a refit on each labeling would give."""
        kernels, _, groups = clone(self)._fit_inputs(kernels, labelings[0], groups)
        fits, weights = self._fits(self._checked_labelings(labelings), kernels, groups)
        parts = (w[:, None] * fits.coef @ row.T for w, (row,) in zip(weights.T, rows, strict=True))
        return sum(parts, fits.intercept[:, None])

    def _fits(
        self, labelings: np.ndarray, kernels: Kernels, groups: np.ndarray | None
    ) -> tuple[RidgeFits, np.ndarray]:
        """The fits, and the (labelings, views) weights with which each adds up the kernels."""
        limits.check_settings(self)
        if [len(view) for view in kernels] not in ([1], [1, 1]):
            raise UnusableInput("Ridge takes one Gram matrix, or one for each of two views.")
        if len(kernels) == 1:
            fits = ridge_fits(self, kernels[0][0], labelings, groups, self.penalties)
            return fits, np.ones((len(labelings), 1))
        (first,), (second,) = kernels
        units = [_inverse_variance(first), _inverse_variance(second)]
        mixes = np.array([(1 - share, share) for share in _SECOND_VIEW_SHARES]) * units
        tried = [
            ridge_fits(self, a * first + b * second, labelings, groups, self.penalties)
            for a, b in mixes
        ]
        wanted = labelings if isinstance(self, Regressor) else 2.0 * labelings - 1
        best = np.argmin([np.mean((f.inner_scores - wanted) ** 2, axis=1) for f in tried], axis=0)
        each = np.arange(len(labelings))
        parts = (np.array(part)[best, each] for part in zip(*tried, strict=True))
        return RidgeFits(*parts), mixes[best]


class KernelRidge(_KernelRidge, KernelClassifier):
    """Least squares on labels of -1 and 1, with its penalty chosen by exact leave-one-out.

    `X` is a raw kernel: (subjects, subjects) in `fit`, and (new subjects, training subjects) after.
    The lists of `KernelSVM` work too, with one matrix for each of one or two views. Two are
    added up, in the shares that do best when left out.

    Parameters
    ----------
    penalties : sequence of float
        The penalties to choose among, for a kernel scaled to unit variance.
    random_state : int
        Unused, as the fit is deterministic. Every model takes it.

    Attributes
    ----------
    penalty_ : float
    view_coef_ : (views, training subjects) array
    inner_scores_ : (training subjects,) array
        Each subject's score when left out with their group.
    """


class KernelRidgeRegressor(Regressor, _KernelRidge):
    """`KernelRidge` for a number, with the same inputs, settings and attributes."""

    def predict(self, X: np.ndarray | Sequence[np.ndarray]) -> np.ndarray:
        """The (subjects,) predicted values."""
        return self._new_scores(X)


def ridge_fits(
    estimator: BaseEstimator,
    kernel: np.ndarray,
    labelings: np.ndarray,
    groups: np.ndarray | None = None,
    penalties: Sequence[float] = PENALTIES,
) -> RidgeFits:
    """As the estimator scores: in the target's units, or with zero between the classes."""
    if isinstance(estimator, Regressor):
        return fit_ridge_regression(kernel, labelings, groups, penalties)
    return fit_ridge(kernel, labelings, groups, penalties).thresholded(labelings)


def fit_ridge_regression(
    kernel: np.ndarray,
    values: np.ndarray,
    groups: np.ndarray | None = None,
    penalties: Sequence[float] = PENALTIES,
) -> RidgeFits:
    """`fit_ridge` for (labelings, subjects) numbers. Every score is in their own units."""
    mean, spread = mean_and_spread(values)
    # `fit_ridge` maps 0 and 1 to -1 and 1, so this hands it the standardized values.
    fits = fit_ridge(kernel, ((values - mean) / spread + 1) / 2, groups, penalties)
    return fits._replace(
        coef=spread * fits.coef,
        intercept=mean[:, 0] + spread[:, 0] * fits.intercept,
        inner_scores=mean + spread * fits.inner_scores,
    )


def fit_ridge(
    kernel: np.ndarray,
    labelings: np.ndarray,
    groups: np.ndarray | None = None,
    penalties: Sequence[float] = PENALTIES,
) -> RidgeFits:
    """Fit each row of a 0/1 (labelings, subjects) array from one eigendecomposition.

    With an unpenalized intercept the dual coefficients are `P @ targets`, where `P` inverts the
    penalized kernel among vectors that sum to zero. Leaving out a group `g`, and refitting the
    intercept too, gives it the residuals `inv(P[g, g]) @ dual[g]` (An, Liu and Venkatesh 2007).
    A float32 kernel is decomposed in float32, in half the time and memory.
    """
    count, size = labelings.shape
    blocks = list(groups_by_size(np.arange(size) if groups is None else groups))
    means, weight = kernel.mean(axis=0, dtype=np.float64), _inverse_variance(kernel)
    values, vectors = _centred_spectrum(kernel, means, weight)

    targets = 2.0 * labelings.T - 1
    balance = targets.mean(axis=0)
    targets -= balance
    projected = vectors.T @ targets.astype(vectors.dtype)
    best_error, best_penalty, best_gain = np.full((3, count), np.inf)
    best_dual, best_scores = np.empty((2, size, count))
    for penalty in map(float, penalties):
        inverse = 1 / (values + penalty)
        dual = vectors @ (inverse[:, None] * projected)
        scores = np.empty((size, count))
        for block in blocks:
            part = vectors[block]
            part *= np.sqrt(inverse)
            residuals = np.linalg.solve(part @ part.transpose(0, 2, 1), dual[block])
            # Leaving out a case lowers the others' mean label, which would rank it below the
            # controls where there is no signal. So that mean is taken out of its score.
            others_mean = -targets[block].sum(axis=1, keepdims=True) / (size - block.shape[1])
            scores[block] = targets[block] - residuals - others_mean
        slope = np.sum(scores * targets, axis=0) / np.maximum(np.sum(scores**2, axis=0), 1e-30)
        gain = np.clip(slope, *GAINS)
        error = np.mean((targets - gain * scores) ** 2, axis=0)
        better = error < best_error
        best_error[better], best_gain[better] = error[better], gain[better]
        best_dual[:, better], best_scores[:, better] = dual[:, better], scores[:, better]
        best_penalty[better] = penalty

    coef = weight * best_gain * (best_dual - best_dual.mean(axis=0))
    return RidgeFits(
        coef=coef.T,
        intercept=balance - means @ coef,
        penalty=best_penalty,
        gain=best_gain,
        inner_scores=(balance + best_gain * best_scores).T,
    )


def groups_by_size(groups: np.ndarray) -> Iterator[np.ndarray]:
    """(groups, size) positions of groups' members, some groups of one size at a time."""
    _, codes, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if len(sizes) < 2:
        raise TrainingError(
            "Every training subject is in one group, so none can be left out to choose the "
            "penalty. Check the cohort's `group` column."
        )
    order = np.argsort(codes, kind="stable")
    for size in np.unique(sizes):
        members = order[sizes[codes[order]] == size].reshape(-1, size)
        yield from np.array_split(members, math.ceil(len(members) / _GROUPS_AT_ONCE))


def _inverse_variance(kernel: np.ndarray) -> float:
    """One over the centred kernel's mean diagonal; zero if subjects differ by rounding only."""
    diagonal = kernel.diagonal().mean(dtype=np.float64)
    variance = diagonal - kernel.mean(dtype=np.float64)
    return float(1 / variance) if variance > 1e-6 * abs(diagonal) else 0.0


def _centred_spectrum(
    kernel: np.ndarray, means: np.ndarray, weight: float
) -> tuple[np.ndarray, np.ndarray]:
    """The weighted kernel's eigenvalues, clipped at zero, among vectors that sum to zero."""
    # With no weight the scores are all rounding, which must stay too small to be calibrated.
    single = weight and kernel.dtype == np.float32
    matrix = centred(kernel, means, np.float32 if single else np.float64, weight)
    # This gives the constant vector the eigenvalue -1, which sets it apart as the first.
    matrix -= 1 / len(matrix)
    values, vectors = eigh(matrix.T, overwrite_a=True, driver="evd")
    return np.maximum(values[1:], 0), np.ascontiguousarray(vectors[:, 1:])
