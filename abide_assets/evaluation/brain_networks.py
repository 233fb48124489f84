"""Connections, summed by the pair of brain networks that they join."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from abide_assets.features.connectivity import connection_regions


class Links(NamedTuple):
    """Of connections or pairs, with the target. Both are NaN where nothing can be tested."""

    partial_r: np.ndarray
    p_adjusted: np.ndarray


class NetworkPairs:
    """Every two networks that a connection joins, and each network with itself."""

    def __init__(self, networks: pd.Series) -> None:
        """`networks` has each region's, as a category."""
        names = networks.cat.categories.to_numpy(object)
        ends = networks.cat.codes.to_numpy(int)[np.array(connection_regions(len(networks)))]
        found, pair, self.sizes = np.unique(
            ends.min(axis=0) * len(names) + ends.max(axis=0),
            return_inverse=True,
            return_counts=True,
        )
        self.first, self.second = names[found // len(names)], names[found % len(names)]
        ones = np.ones(len(pair), dtype=np.float32)
        self._members = sparse.csr_array((ones, (np.arange(len(pair)), pair)))

    def sums(self, values: np.ndarray, connections: slice = slice(None)) -> np.ndarray:
        """(any, connections) to (any, pairs)."""
        return values @ self._members[connections]
