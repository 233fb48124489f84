"""Square matrices that are kept as vectors of connections, which take half the memory."""

from typing import Any

import numpy as np

from abide_assets.features.connectivity import region_count, to_matrices


class Matrices:
    """Reads like a (subjects, regions, regions) array. Only the subjects asked for are made."""

    ndim = 3

    def __init__(self, vectors: np.ndarray) -> None:
        self._vectors = vectors
        regions = region_count(vectors.shape[1])
        self.shape = (len(vectors), regions, regions)

    def __len__(self) -> int:
        return len(self._vectors)

    def __getitem__(self, subjects: Any) -> np.ndarray:
        return to_matrices(self._vectors[subjects])
