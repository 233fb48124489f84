import numpy as np
import pytest
from hypothesis import given

from abide_assets.features.diagrams import MAX_DISTANCE
from abide_assets.features.images import NEGLIGIBLE, persistence_images
from abide_assets_tests.features.sample_diagrams import (
    EMPTY,
    any_diagram,
    diagrams_from,
    each_dimension,
    each_source,
)
from benchmarks.persim_peer import persim_images


@each_source
@each_dimension
def test_images_agree_with_persim(source, dimension, request):
    diagrams = diagrams_from(source, dimension, request)
    ours = persistence_images(diagrams)
    assert ours.dtype == np.float32
    np.testing.assert_allclose(ours, persim_images(diagrams), rtol=2e-6, atol=1e-8)


@given(any_diagram.filter(len))
def test_points_anywhere_in_range_and_in_any_order_agree_with_persim(diagram):
    ours = persistence_images([diagram[::-1]], resolution=16)
    np.testing.assert_allclose(ours, persim_images([diagram], 16), rtol=2e-6, atol=1e-8)


def test_a_point_adds_its_persistence_at_birth_and_persistence():
    image = persistence_images([np.array([[0.5, 0.7]])]).reshape(200, 200)
    pixel = MAX_DISTANCE / 200
    assert np.unravel_index(image.argmax(), image.shape) == (0.5 // pixel, 0.2 // pixel)
    assert image.sum() == pytest.approx(0.2)


def test_tails_are_exactly_zero():
    image = persistence_images([np.array([[0.5, 0.7], [0, 1e-30]])])
    assert 0 < np.count_nonzero(image) <= 13**2
    assert image[image != 0].min() >= NEGLIGIBLE


def test_empty_diagrams_and_points_out_of_range_give_blank_images():
    assert not persistence_images([EMPTY, np.array([[-9, -8], [5, 1e30]])]).any()
    assert persistence_images([], resolution=3).shape == (0, 9)


def test_an_image_needs_a_pixel():
    with pytest.raises(ValueError, match="at least 1, not 0"):
        persistence_images([EMPTY], resolution=0)
