"""gudhi, set to this package's conventions. The tests check agreement with it too."""

import math

import numpy as np
from gudhi import representations as gudhi

from abide_assets.features.diagrams import MAX_DISTANCE, Diagrams
from abide_assets.features.kernels.families import BANDWIDTHS, FISHER_SMOOTHINGS
from abide_assets.features.kernels.sliced_wasserstein import DIRECTIONS
from abide_assets.features.kernels.weighted_gaussian import WEIGHT_POWER, WEIGHT_SCALE


def kusano_weight(point: np.ndarray) -> float:
    return math.atan(((point[1] - point[0]) / WEIGHT_SCALE) ** WEIGHT_POWER)


GUDHI_LAYERS = {
    "ks": [gudhi.PersistenceScaleSpaceKernel(bandwidth) for bandwidth in BANDWIDTHS],
    "kg": [
        gudhi.PersistenceWeightedGaussianKernel(bandwidth, kusano_weight)
        for bandwidth in BANDWIDTHS
    ],
    "kw": [gudhi.SlicedWassersteinDistance(num_directions=DIRECTIONS + 1)],
    "kf": [gudhi.PersistenceFisherDistance(smoothing) for smoothing in FISHER_SMOOTHINGS],
}


def gudhi_landscapes(diagrams: Diagrams, orders: int = 5, samples: int = 2000) -> np.ndarray:
    landscape = gudhi.Landscape(orders, samples, [0, MAX_DISTANCE], keep_endpoints=True)
    return landscape.fit_transform(diagrams) / math.sqrt(2)
