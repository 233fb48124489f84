"""Pearson connectivity, and its two shapes: a square matrix and a vector of connections."""

import math
from functools import lru_cache

import numpy as np


def missing_regions(series: np.ndarray) -> np.ndarray:
    """Which columns of a (volumes, regions) array are constant or hold no numbers."""
    return ~(np.ptp(series, axis=0) > 0)


def standardize(series: np.ndarray) -> np.ndarray:
    """Give each region zero mean and unit variance. Missing regions become zero."""
    present = ~missing_regions(series)
    signals = series[:, present].astype(np.float64)
    standard = np.zeros(series.shape)
    standard[:, present] = (signals - signals.mean(axis=0)) / signals.std(axis=0)
    return standard


def correlation(series: np.ndarray) -> np.ndarray:
    """The (regions, regions) Pearson matrix of a (volumes, regions) array.

    A missing region correlates 0 with every other, as in Heinsfeld et al. 2018.
    """
    standard = standardize(series)
    matrix = np.clip(standard.T @ standard / len(standard), -1, 1)
    np.fill_diagonal(matrix, 1)
    return matrix


def unconnected_regions(matrix: np.ndarray) -> np.ndarray:
    """Which regions of a correlation matrix had no signal."""
    return np.count_nonzero(matrix, axis=0) <= 1


def without_mean_signal(matrix: np.ndarray) -> np.ndarray:
    """The correlations once the regions' mean signal is regressed out, as some pipelines do."""
    with_sum = matrix.sum(axis=0)
    # Where a pipeline has done so, the sum's variance is only rounding: do not divide by it.
    rest = matrix - np.outer(with_sum, with_sum) / max(with_sum.sum(), 1)
    scale = np.sqrt(np.maximum(np.diagonal(rest), 1e-4))
    return np.clip(rest / np.outer(scale, scale), -1, 1)


def connection_regions(regions: int) -> tuple[np.ndarray, np.ndarray]:
    """The positions of each connection's two regions: the lower triangle, row by row."""
    rows, columns = np.tril_indices(regions, k=-1)
    return rows, columns


def some_connections(regions: int, most: int) -> tuple[np.ndarray, np.ndarray]:
    """As `connection_regions`, for at most that many evenly spaced connections."""
    rows, columns = connection_regions(regions)
    kept = np.linspace(0, len(rows) - 1, min(len(rows), most)).round().astype(int)
    return rows[kept], columns[kept]


def region_count(connections: int) -> int:
    """How many regions give this many connections."""
    regions = (1 + math.isqrt(1 + 8 * connections)) // 2
    if regions * (regions - 1) // 2 != connections:
        raise ValueError(f"{connections} values are not the lower triangle of a square matrix.")
    return regions


def to_vectors(matrices: np.ndarray) -> np.ndarray:
    """(..., regions, regions) to (..., connections)."""
    *subjects, _, regions = matrices.shape
    return np.take(matrices.reshape(*subjects, regions**2), _layout(regions)[0], axis=-1)


def to_matrices(vectors: np.ndarray) -> np.ndarray:
    """(..., connections) to (..., regions, regions), with ones on the diagonal."""
    regions = region_count(vectors.shape[-1])
    matrices = np.take(vectors, _layout(regions)[1], axis=-1)
    matrices[..., np.arange(regions), np.arange(regions)] = 1
    return matrices


@lru_cache(maxsize=4)
def _layout(regions: int) -> tuple[np.ndarray, np.ndarray]:
    """Each connection's place in the flat matrix, and each cell's connection.

    Working them out takes several times as long as using them on one scan.
    """
    rows, columns = connection_regions(regions)
    cells = np.zeros((regions, regions), dtype=np.intp)
    cells[rows, columns] = cells[columns, rows] = np.arange(len(rows))
    return rows * regions + columns, cells
