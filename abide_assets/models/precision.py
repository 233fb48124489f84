"""Scores with an ensemble that version 0.2 or earlier stored. No such ensemble is fitted now."""

from typing import Any

import numpy as np

from abide_assets.features.precision import shrunk_inverse
from abide_assets.features.tangent import map_symmetric
from abide_assets.models.checks import UnusableInput, new_covariates
from abide_assets.models.embedded_ridge import EmbeddedRidge
from abide_assets.models.pooling import unit_spread
from abide_assets.models.vectors import Vectors

_SHRINKAGES = (0.8, 0.95)


class PrecisionRidge(EmbeddedRidge):
    """One kind of its members. The other is `TangentRidge`."""

    def _fit_embedding(self, X: np.ndarray) -> None:
        """The embedding of one subject depends on no other."""

    def _embed(self, X: np.ndarray) -> np.ndarray:
        def precision(matrix: np.ndarray) -> np.ndarray:
            return np.sum([shrunk_inverse(matrix, amount) for amount in _SHRINKAGES], axis=0)

        return map_symmetric(precision, X)


def earlier_scores(model: Any, views: list[Vectors], covariates: np.ndarray | None) -> np.ndarray:
    """The mean over parcellations of their members' mean score, plus the covariates' part."""
    if len(views) != len(model.members_):
        raise UnusableInput(
            f"The model needs {len(model.members_)} parcellations, not {len(views)}."
        )
    parts = np.full((len(views), len(views[0])), np.nan)
    for part, view, members in zip(parts, views, model.members_, strict=True):
        if members and view.source is not None:
            correlations = view.source[view.rows[view.present]]
            scores = [member.decision_function(correlations) for member in members]
            part[view.present] = np.mean(scores, axis=0)
    covariance = model.covariance_
    spread = np.sqrt(covariance.sum()) / (np.count_nonzero(covariance.diagonal()) or 1)
    pooled = np.nansum(unit_spread(~np.isnan(parts), covariance) * parts, axis=0)
    imaging = spread * pooled + model.intercept_
    if model.scaler_ is None:
        return imaging
    covariates = new_covariates(model, covariates, len(imaging), len(model.covariate_coef_))
    return imaging + (model.scaler_.transform(covariates) * model.covariate_coef_).sum(axis=1)
