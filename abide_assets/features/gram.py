"""Inner products of subjects' vectors."""

import numpy as np

_COLUMNS_AT_ONCE = 2048


def gram(vectors: np.ndarray, others: np.ndarray | None = None) -> np.ndarray:
    """Inner products in float64, since centring a kernel subtracts nearly equal numbers."""
    products = np.zeros((len(vectors), len(vectors if others is None else others)))
    for start in range(0, vectors.shape[1], _COLUMNS_AT_ONCE):
        columns = slice(start, start + _COLUMNS_AT_ONCE)
        used = vectors[:, columns].any(axis=0)
        left = vectors[:, columns].compress(used, axis=1).astype(np.float64)
        right = left if others is None else others[:, columns].compress(used, axis=1)
        products += left @ right.T
    return products
