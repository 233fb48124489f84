import numpy as np
import pytest
from hypothesis import given

from abide_assets.features.diagrams import MAX_DISTANCE
from abide_assets.features.landscapes import persistence_landscapes
from abide_assets_tests.features.sample_diagrams import (
    EMPTY,
    any_diagram,
    diagrams_from,
    each_dimension,
    each_source,
)


def gudhi_landscapes(*arguments):
    return pytest.importorskip("benchmarks.gudhi_peers").gudhi_landscapes(*arguments)


@each_source
@each_dimension
def test_landscapes_agree_with_gudhi(source, dimension, request):
    diagrams = diagrams_from(source, dimension, request)
    ours = persistence_landscapes(diagrams)
    assert ours.dtype == np.float32
    np.testing.assert_allclose(ours, gudhi_landscapes(diagrams), rtol=1e-6, atol=1e-12)


@given(any_diagram)
def test_points_anywhere_in_range_and_in_any_order_agree_with_gudhi(diagram):
    ours = persistence_landscapes([diagram[::-1]], orders=3, samples=50)
    np.testing.assert_allclose(ours, gudhi_landscapes([diagram], 3, 50), rtol=1e-6, atol=1e-12)


@each_source
@each_dimension
def test_landscapes_agree_with_giotto(source, dimension, request):
    giotto = pytest.importorskip("gtda.diagrams")
    # giotto-tda takes its range from the diagrams it is fitted on.
    landscape = giotto.PersistenceLandscape(n_layers=5, n_bins=2000)
    landscape.fit(np.array([[[0, MAX_DISTANCE, dimension]]]))
    for diagram in diagrams_from(source, dimension, request):
        theirs = landscape.transform(np.insert(diagram, 2, dimension, axis=1)[None])
        ours = persistence_landscapes([diagram])
        np.testing.assert_allclose(ours, theirs.reshape(1, -1), rtol=1e-6, atol=1e-12)


def test_an_empty_diagram_is_flat():
    np.testing.assert_array_equal(persistence_landscapes([EMPTY]), np.zeros((1, 10_000)))
    assert persistence_landscapes([]).shape == (0, 10_000)


def test_a_landscape_needs_an_order():
    with pytest.raises(ValueError, match="at least 1 order"):
        persistence_landscapes([EMPTY], orders=0)
