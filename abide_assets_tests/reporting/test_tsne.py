"""The maps of subjects, against the formula and against scikit-learn."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.spatial.distance import pdist, squareform
from sklearn.manifold import TSNE

from abide_assets.features.tsne import gradient, neighbour_affinities, tsne


def divergence(points, affinities):
    closeness = squareform(1 / (1 + pdist(points.reshape(-1, 2), "sqeuclidean")))
    near = affinities > 0
    return (affinities[near] * np.log(affinities[near] * closeness.sum() / closeness[near])).sum()


def clusters(count):
    rng = np.random.default_rng(0)
    return rng.normal(size=(count, 10)) + 3 * rng.normal(size=(4, 10))[np.arange(count) % 4]


def test_the_gradient_is_that_of_the_divergence():
    affinities, points = neighbour_affinities(clusters(70)), clusters(70)[:, :2]
    expected = approx_fprime(points.ravel(), divergence, 1e-7, affinities)
    np.testing.assert_allclose(4 * gradient(points, affinities).ravel(), expected, atol=1e-6)


def test_the_map_fits_as_well_as_that_of_scikit_learn():
    components = clusters(120)
    theirs, affinities = TSNE(random_state=0).fit(components), neighbour_affinities(components)
    assert divergence(theirs.embedding_, affinities) == pytest.approx(theirs.kl_divergence_, 0.05)
    assert divergence(tsne(components), affinities) < 1.05 * theirs.kl_divergence_


def test_identical_subjects_and_the_smallest_cohort_get_places():
    for components in (clusters(3), np.repeat(clusters(2), 100, axis=0)):
        assert np.isfinite(tsne(components)).all()
