"""One member of the ensemble: fitted from a Gram matrix, and kept as a weight for each feature."""

import numpy as np
from scipy.linalg.lapack import spotrf, strtri
from sklearn.base import BaseEstimator

from abide_assets.errors import TrainingError
from abide_assets.models.pooling import ratio
from abide_assets.models.regressor import mean_and_spread
from abide_assets.models.ridge import groups_by_size
from abide_assets.models.threshold import class_midpoint
from abide_assets.models.vectors import Vectors

# Relative to what it was computed from, anything smaller is the rounding of single precision.
_ROUNDING = 1e-5


class ViewRidge(BaseEstimator):
    """Ridge on how each subject's vector departs from the training mean.

    With `directions`, only the direction of that departure counts: the part of a vector along the
    mean is dropped, and the rest has unit length. A noisier, shorter or smoother scan has the
    usual connections more weakly or more strongly, which then moves no score.

    Labelings are the first axis of `coef_`, of `intercept_` and of all scores. A subject who is
    not present scores NaN.
    """

    def __init__(self, penalty: float, directions: bool) -> None:
        self.penalty = penalty
        self.directions = directions

    def fit_scores(
        self, train: Vectors, labelings: np.ndarray, groups: np.ndarray, thresholded: bool
    ) -> np.ndarray:
        """Fits, and returns each subject's score when left out with their group.

        These have unit spread. Zero is the mean of those who are present or, if `thresholded`,
        lies between their classes. So being present says nothing.
        """
        present, count = train.present, len(labelings)
        labelings, groups = labelings[:, present], groups[present]
        scores = np.full((count, len(train)), np.nan)
        if len(np.unique(groups)) < 2:
            self.mean_, self.intercept_ = np.zeros(train.width, np.float32), np.zeros(count)
            self.coef_ = np.zeros((count, train.width), np.float32)
            return scores

        kernel, along, scale, own = self._kernel(train.with_products())
        mean, spread = mean_and_spread(labelings)
        dual, intercept, inner = _solve(kernel, (labelings - mean) / spread, groups, self.penalty)
        if self.directions:
            # A subject is part of the mean that was dropped, as a new subject never is.
            inner += np.outer(dual @ (scale * along), scale * own)
        zero = class_midpoint(inner, labelings) if thresholded else np.zeros(count)
        inner -= zero[:, None]
        size = np.sqrt(np.mean(inner**2, axis=1))
        gain = ratio(np.ones(count), size * (size > _ROUNDING) * scale.any())
        scores[:, present] = gain[:, None] * inner

        # Each departure is its vector less a multiple of the mean, itself a sum of the vectors.
        # Without `directions` all have one scale, so a new subject's goes into the weights too.
        weights = gain[:, None] * dual * (scale if self.directions else scale**2)
        weights -= (weights @ along)[:, None] / len(along)
        weights = np.vstack([np.full(len(along), 1 / len(along)), weights]).astype(np.float32)
        sums = np.zeros((count + 1, train.width))
        for place, block in train.blocks():
            sums += weights[:, place] @ block
        self.mean_, self.coef_ = sums[0].astype(np.float32), sums[1:].astype(np.float32)
        self.intercept_ = gain * (intercept - zero)
        return scores

    def scores(self, new: Vectors) -> np.ndarray:
        scores, subjects = np.full((len(self.coef_), len(new)), np.nan), np.flatnonzero(new.present)
        coef = self.coef_.astype(np.float64)
        for place, block in new.blocks():
            scores[:, subjects[place]] = coef @ self._departures(block).T
        return scores + self.intercept_[:, None]

    def parts(self, new: Vectors) -> np.ndarray:
        """(subjects, features), which sum to the first labeling's scores less its intercept."""
        parts, subjects = np.zeros((len(new), new.width)), np.flatnonzero(new.present)
        for place, block in new.blocks():
            parts[subjects[place]] = self.coef_[0] * self._departures(block)
        return parts

    def _departures(self, block: np.ndarray) -> np.ndarray:
        if block.shape[1] != len(self.mean_):
            raise TrainingError(f"Expected (subjects, {len(self.mean_)}), got {block.shape}.")
        block, mean = block.astype(np.float64), self.mean_.astype(np.float64)
        if not self.directions:
            return block - mean
        whole = np.einsum("ij,ij->i", block, block)
        for row, along in zip(block, ratio(block @ mean, mean @ mean), strict=True):
            row -= along * mean
        block *= _inverse_lengths(np.einsum("ij,ij->i", block, block), whole)[:, None]
        return block

    def _kernel(self, train: Vectors) -> tuple[np.ndarray, ...]:
        """The float32 Gram matrix of the departures, `scale * (vector - along * mean)`.

        Then `along`, `scale`, and what each subject adds to their own product with the mean.
        """
        size = int(train.present.sum())
        with_mean, whole = np.empty((2, size))
        for place, rows in train.gram_blocks():
            with_mean[place], whole[place] = rows.mean(axis=1), rows[:, place].diagonal()
        mean_square, own = with_mean.mean(), (whole - with_mean) / (size - 1)
        along = ratio(with_mean, mean_square) if self.directions else np.ones(size)
        shared = with_mean - along * mean_square / 2
        squares = whole - 2 * along * shared
        if not self.directions:
            squares, whole = np.full(size, squares.mean()), whole.mean()
        scale = _inverse_lengths(squares, whole)

        kernel = np.empty((size, size), np.float32)
        left, right = np.column_stack([along, shared]), np.vstack([shared, along])
        for place, rows in train.gram_blocks():
            rows -= left[place] @ right
            rows *= scale
            kernel[place] = rows * scale[place, None]
        return kernel, along, scale, own


def _inverse_lengths(squares: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """Zero for a departure that is only the rounding of the `whole` vector."""
    real = squares > _ROUNDING**2 * whole
    return ratio(np.ones(len(squares)), np.sqrt(np.where(real, squares, 0)))


def _solve(
    kernel: np.ndarray, targets: np.ndarray, groups: np.ndarray, penalty: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Dual coefficients, intercepts and left-out scores, for (labelings, subjects) centred targets.

    The algebra is that of `fit_ridge`. One penalty needs only a Cholesky factor, which overwrites
    `kernel` and costs a tenth of an eigendecomposition.
    """
    size, targets = len(kernel), targets.T
    kernel.flat[:: size + 1] += penalty
    factor, failed = spotrf(kernel.T, lower=True, overwrite_a=True)
    if failed:
        raise TrainingError(f"A `penalty` of {penalty} is too small for these features.")
    # `root @ root.T` is the inverse of the penalized kernel.
    root = strtri(factor, lower=True, overwrite_c=True)[0].T
    solved = root @ (root.T @ np.column_stack([np.ones(size), targets]).astype(np.float32))
    ones, dual = solved[:, 0].astype(np.float64), solved[:, 1:]
    intercept = ones @ targets / ones.sum()
    dual = dual - np.outer(ones, intercept)

    scores = np.empty(targets.shape)
    for block in groups_by_size(groups):
        part, own = root[block].astype(np.float64), ones[block]
        inverse = part @ part.transpose(0, 2, 1) - own[:, :, None] * own[:, None] / ones.sum()
        # Leaving a subject out moves the others' mean the other way, so that is taken out.
        others_mean = -targets[block].sum(axis=1, keepdims=True) / (size - block.shape[1])
        scores[block] = targets[block] - np.linalg.solve(inverse, dual[block]) - others_mean
    return dual.T, intercept, scores.T
