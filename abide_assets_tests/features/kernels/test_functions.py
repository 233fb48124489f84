from functools import partial

import numpy as np
import pytest

from abide_assets.features.kernels.fisher import fisher_distances, fisher_kernel
from abide_assets.features.kernels.scale_space import scale_space_kernel
from abide_assets.features.kernels.sliced_wasserstein import (
    sliced_wasserstein_distances,
    sliced_wasserstein_kernel,
)
from abide_assets.features.kernels.weighted_gaussian import weighted_gaussian_kernel
from abide_assets_tests.features.sample_diagrams import EMPTY, diagrams_from, each_dimension

gudhi = pytest.importorskip("gudhi.representations")
KERNELS = {
    "scale-space": (scale_space_kernel, gudhi.PersistenceScaleSpaceKernel),
    "weighted Gaussian": (
        partial(weighted_gaussian_kernel, weight_scale=0.1, weight_power=3),
        partial(
            gudhi.PersistenceWeightedGaussianKernel,
            weight=lambda point: np.arctan(1000 * (point[1] - point[0]) ** 3),
        ),
    ),
    "sliced Wasserstein": (
        partial(sliced_wasserstein_kernel, directions=4),
        partial(gudhi.SlicedWassersteinKernel, num_directions=5),
    ),
    "Fisher": (
        partial(fisher_kernel, smoothing=0.05),
        partial(gudhi.PersistenceFisherKernel, bandwidth_fisher=0.05),
    ),
}


@each_dimension
@pytest.mark.parametrize("bandwidth", [0.004, 0.3, 1.0])
@pytest.mark.parametrize("name", KERNELS)
def test_rows_for_new_diagrams_agree_with_gudhi(name, bandwidth, dimension, request):
    new, *known = diagrams_from("simulated", dimension, request)
    ours, theirs = KERNELS[name]
    expected = theirs(bandwidth=bandwidth).fit(known).transform([new])
    np.testing.assert_allclose(ours([new], known, bandwidth=bandwidth), expected, rtol=1e-6)


def test_gaussians_too_narrow_for_a_lattice_agree_with_gudhi():
    rng = np.random.default_rng(0)
    points = np.sort(rng.uniform(size=(20, 2)), axis=1)
    diagrams = [points + rng.normal(scale=2e-4, size=(20, 1)) for _ in range(3)]
    np.testing.assert_allclose(
        scale_space_kernel(diagrams, bandwidth=2e-4),
        gudhi.PersistenceScaleSpaceKernel(bandwidth=2e-4).fit_transform(diagrams),
        rtol=1e-6,
    )
    np.testing.assert_allclose(
        fisher_distances(diagrams[:1], diagrams[1:], smoothing=2e-4),
        gudhi.PersistenceFisherDistance(bandwidth=2e-4).fit(diagrams[1:]).transform(diagrams[:1]),
        rtol=1e-6,
    )


def test_an_empty_diagram_is_as_far_as_the_diagonal():
    point = [np.array([[0.2, 0.6]])]
    assert scale_space_kernel([EMPTY], point, bandwidth=0.1) == 0
    assert weighted_gaussian_kernel([EMPTY], point, bandwidth=0.1) == 0
    assert sliced_wasserstein_distances([EMPTY], point, directions=1) == pytest.approx(0.2)
    overlap = np.exp(-0.08 / (2 * 0.2**2))
    expected = np.arccos(2 * np.sqrt(overlap) / (1 + overlap))
    assert fisher_distances([EMPTY], point, smoothing=0.2) == pytest.approx(expected)


@pytest.mark.parametrize("bandwidth", [0, -1, np.nan, np.inf])
@pytest.mark.parametrize("name", KERNELS)
def test_a_bandwidth_must_be_positive(name, bandwidth):
    ours, _ = KERNELS[name]
    with pytest.raises(ValueError, match="bandwidth must be positive and finite"):
        ours([EMPTY], bandwidth=bandwidth)
