"""Ridge on a label-free embedding of correlation matrices, stored as primal weights."""

from abc import ABC, abstractmethod
from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, clone

from abide_assets.models.binary import BinaryClassifier
from abide_assets.models.checks import (
    checked_groups,
    checked_table,
    new_features,
    training_features,
)
from abide_assets.models.ridge import ridge_fits
from abide_assets.models.score_parts import ScoreParts

CHUNK = 256


class RidgeOnEmbedding(BaseEstimator, ABC):
    """Embed each subject, centre on the training mean, scale to unit length, and fit ridge.

    `X` is always (subjects, connections). A subclass says what the embedding is.
    """

    @abstractmethod
    def _fit_embedding(self, X: np.ndarray) -> None:
        """Validate the settings, and store whatever `_embed` needs."""

    @abstractmethod
    def _embed(self, X: np.ndarray) -> np.ndarray:
        """A new (subjects, features) float32 array."""

    def fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        """`X` is (subjects, connections). Each of `groups` is left out whole, to tune the fit."""
        X = training_features(self, X)
        labels, groups = self._fit_labels(y, groups, len(X))
        features = self._fit_features(X)
        fits = ridge_fits(self, features @ features.T, labels[None], groups)
        self.coef_ = fits.coef[0].astype(np.float32) @ features
        self.intercept_ = float(fits.intercept[0])
        self.penalty_, self.gain_ = float(fits.penalty[0]), float(fits.gain[0])
        self.inner_scores_ = fits.inner_scores[0]
        return self._calibrate(labels)

    def _new_scores(self, X: np.ndarray) -> np.ndarray:
        X = new_features(self, X)
        scores = np.empty(len(X))
        for start in range(0, len(X), CHUNK):
            features = self._features(X[start : start + CHUNK])
            # Unlike a BLAS product, this rounds a row the same way in any batch.
            scores[start : start + CHUNK] = (features * self.coef_).sum(axis=1, dtype=np.float64)
        return scores + self.intercept_

    def score_parts(self, X: np.ndarray) -> ScoreParts:
        """What each embedded connection adds to each subject's score."""
        return ScoreParts([self._features(new_features(self, X)) * self.coef_])

    def scores_under(
        self,
        labelings: np.ndarray,
        X: np.ndarray,
        X_new: np.ndarray,
        groups: np.ndarray | None = None,
    ) -> np.ndarray:
        """The (labelings, new subjects) scores that a refit on each row of labels would give."""
        X = checked_table(X)
        X_new = checked_table(X_new, X.shape[1])
        labelings = self._checked_labelings(labelings)
        groups, model = checked_groups(groups, len(X)), clone(self)
        features = model._fit_features(X)
        fits = ridge_fits(self, features @ features.T, labelings, groups)
        return fits.scores(model._features(X_new) @ features.T)

    def _fit_features(self, X: np.ndarray) -> np.ndarray:
        self._fit_embedding(X)
        embedded = self._embed(X)
        self.centre_ = embedded.mean(axis=0, dtype=np.float64).astype(np.float32)
        return self._normalize(embedded)

    def _features(self, X: np.ndarray) -> np.ndarray:
        return self._normalize(self._embed(X))

    def _normalize(self, embedded: np.ndarray) -> np.ndarray:
        """In place. Unit length keeps short, noisy scans from outweighing the rest."""
        embedded -= self.centre_
        for row in embedded:
            row /= np.linalg.norm(row) or 1
        return embedded


class EmbeddedRidge(BinaryClassifier, RidgeOnEmbedding):
    def decision_function(self, X: np.ndarray) -> np.ndarray:
        """The (subjects,) scores. Above zero means `classes_[1]`."""
        return self._new_scores(X)
