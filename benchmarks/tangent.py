"""Tangent-space ridge against pyRiemann's closed form with scikit-learn's ridge."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from abide_assets.features.connectivity import to_matrices
from abide_assets.models.folds import stratified_folds
from abide_assets.models.tangent import TangentRidge
from benchmarks.expert_script import shrunk, tangent_ridge
from benchmarks.timing import Cohort, Row, timed

FOLDS = 10


def run(cohort: Cohort) -> Iterator[Row]:
    y = cohort.labels
    train = stratified_folds(y, FOLDS, seed=0, sites=cohort.sites) > 0

    def seconds_and_auc(model: Any, X: np.ndarray) -> tuple[float, float]:
        training, test = (X[train], y[train]), X[~train]
        seconds, scores = timed(lambda: model.fit(*training).decision_function(test))
        return seconds, roc_auc_score(y[~train], scores)

    ours_seconds, ours = seconds_and_auc(TangentRidge(), cohort.connectivity)
    peer_seconds, theirs = seconds_and_auc(
        tangent_ridge(), shrunk(to_matrices(cohort.connectivity))
    )
    yield Row(
        f"ridge_tangent, one of {FOLDS} folds",
        ours_seconds,
        "pyRiemann's TangentSpace and RidgeClassifierCV",
        peer_seconds,
        note=f"AUC {ours:.3f} against {theirs:.3f}; ours also chooses the shrinkage",
    )
