"""The tangent space at the training subjects' mean correlation matrix, and ridge in it."""

from typing import Annotated, Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin

from abide_assets.features.tangent import predictive_shrinkage, reference_whitener, tangent_vectors
from abide_assets.models import limits
from abide_assets.models.checks import new_features, training_features
from abide_assets.models.embedded_ridge import EmbeddedRidge, RidgeOnEmbedding
from abide_assets.models.regressor import Regressor

SHRINKAGE = limits.FRACTION._replace(
    holds=lambda value: value is None or limits.FRACTION.holds(value)
)


class TangentSpace(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Maps correlation matrices to the tangent space at their mean (Varoquaux et al. 2010).

    `X` is (subjects, connections): each matrix's lower triangle, row by row. `transform` gives
    (subjects, connections + regions) float32, as the diagonal is no longer constant.

    Parameters
    ----------
    shrinkage : float above 0 and below 1, or None
        How far each matrix is moved towards the identity. None chooses it in `fit`, without labels.

    Attributes
    ----------
    shrinkage_ : float
    whitener_ : (regions, regions) array
        The inverse square root of the training subjects' mean matrix.
    """

    def __init__(self, shrinkage: Annotated[float | None, SHRINKAGE] = None) -> None:
        self.shrinkage = shrinkage

    def fit(self, X: np.ndarray, y: object = None) -> Self:
        limits.check_settings(self)
        X = training_features(self, X)
        self.shrinkage_ = self.shrinkage or predictive_shrinkage(X)
        self.whitener_ = reference_whitener(X, self.shrinkage_)
        return self

    def transform(self, X: np.ndarray) -> np.ndarray:
        return self.vectors(X)

    def vectors(self, X: np.ndarray) -> np.ndarray:
        """`transform`, but always as an array, whatever output scikit-learn is set to."""
        return tangent_vectors(new_features(self, X), self.whitener_, self.shrinkage_)

    @property
    def _n_features_out(self) -> int:
        regions = len(self.whitener_)
        return regions * (regions + 1) // 2

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


class _TangentRidge(RidgeOnEmbedding):
    def __init__(
        self, shrinkage: Annotated[float | None, SHRINKAGE] = None, random_state: int = 0
    ) -> None:
        self.shrinkage = shrinkage
        self.random_state = random_state

    @property
    def shrinkage_(self) -> float:
        return self.space_.shrinkage_

    def _fit_embedding(self, X: np.ndarray) -> None:
        self.space_ = TangentSpace(self.shrinkage).fit(X)

    def _embed(self, X: np.ndarray) -> np.ndarray:
        return self.space_.vectors(X)


class TangentRidge(EmbeddedRidge, _TangentRidge):
    """Ridge in the tangent space, with its penalty chosen by leave-one-out.

    `X` is (subjects, connections): each correlation matrix's lower triangle, row by row.

    Parameters
    ----------
    shrinkage : float above 0 and below 1, or None
        How far each matrix is moved towards the identity. None chooses it in `fit`, without labels.
    random_state : int
        Unused, as the fit is deterministic. Every model takes it.

    Attributes
    ----------
    coef_ : (connections + regions,) array
        The weights of the centred, unit-length tangent vectors.
    shrinkage_, penalty_ : float
    inner_scores_ : (training subjects,) array
        Each subject's score when left out with their group.
    """


class TangentRidgeRegressor(Regressor, _TangentRidge):
    """`TangentRidge` for a number, with the same inputs, settings and attributes."""

    def predict(self, X: np.ndarray) -> np.ndarray:
        """The (subjects,) predicted values."""
        return self._new_scores(X)
