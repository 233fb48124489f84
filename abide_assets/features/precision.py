"""Inverses of strongly shrunk correlation matrices: a cheap stand-in for their logarithms."""

import numpy as np
from scipy.linalg.lapack import spotrf, spotri

from abide_assets.features.connectivity import (
    region_count,
    to_matrices,
    to_vectors,
    without_mean_signal,
)
from abide_assets.features.tangent import BATCH, shrink

SHRINKAGE = 0.89
# Fewer regions are a chosen circuit, not a brain: what they share is signal, and is kept.
WHOLE_BRAIN_REGIONS = 10


def is_whole_brain(connections: int) -> bool:
    return region_count(connections) >= WHOLE_BRAIN_REGIONS


def precision_connections(X: np.ndarray) -> np.ndarray:
    """Each subject's inverse, in float32. Both it and `X` are (subjects, connections).

    The regions' mean signal is regressed out first, so that it matters little whether a pipeline
    has removed the global signal.
    """
    whole_brain = is_whole_brain(X.shape[1])
    inverses = np.empty(X.shape, dtype=np.float32)
    for start in range(0, len(X), BATCH):
        matrices = to_matrices(X[start : start + BATCH].astype(np.float32))
        for subject, matrix in enumerate(matrices, start):
            cleaned = without_mean_signal(matrix) if whole_brain else matrix
            inverses[subject] = to_vectors(shrunk_inverse(cleaned, SHRINKAGE))
    return inverses


def shrunk_inverse(matrix: np.ndarray, shrinkage: float) -> np.ndarray:
    """Only the result's lower triangle is meaningful."""
    shrunk = shrink(matrix, shrinkage)
    # LAPACK's upper triangle of the transposed view is our lower one, without a copy.
    factor, indefinite = spotrf(shrunk.T, clean=False)
    if indefinite:  # Harmonization can do that.
        values, vectors = np.linalg.eigh(shrunk)
        return (vectors / np.maximum(values, shrinkage)) @ vectors.T
    return spotri(factor, overwrite_c=True)[0].T
