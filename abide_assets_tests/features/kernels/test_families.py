import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from abide_assets.features.kernels.families import FAMILIES
from abide_assets_tests.features.sample_diagrams import (
    EMPTY,
    any_diagram,
    diagrams_from,
    each_dimension,
    each_source,
)

each_family = pytest.mark.parametrize("name", FAMILIES)
cohorts = st.lists(any_diagram, min_size=3, max_size=5)


def all_layers(name, diagrams, others=None):
    family = FAMILIES[name]
    return np.stack([family.pairwise(diagrams, others, layer=k) for k in range(family.layers)])


def kernels(name, layers):
    return [each.kernel(layers[each.layer]) for each in FAMILIES[name].candidates(layers)]


@each_source
@each_dimension
@each_family
def test_every_layer_and_candidate_agrees_with_gudhi(name, source, dimension, request):
    diagrams = diagrams_from(source, dimension, request)[:3]
    ours = all_layers(name, diagrams)
    peers = pytest.importorskip("benchmarks.gudhi_peers").GUDHI_LAYERS[name]
    theirs = np.stack([peer.fit_transform(diagrams) for peer in peers])
    np.testing.assert_allclose(ours, theirs, rtol=1e-6, atol=1e-14)
    np.testing.assert_allclose(kernels(name, ours), kernels(name, theirs), rtol=1e-6)


@each_family
@settings(max_examples=12)
@given(diagrams=cohorts)
def test_a_pair_does_not_depend_on_company_or_on_the_order_of_points(name, diagrams):
    square = all_layers(name, diagrams)
    alone = all_layers(name, [diagrams[0][::-1]], diagrams[1:2])
    rows = all_layers(name, diagrams[:2], diagrams)
    np.testing.assert_allclose(alone, square[:, :1, 1:2], rtol=1e-9, atol=1e-9)
    np.testing.assert_allclose(rows, square[:, :2], rtol=1e-9, atol=1e-9)
    np.testing.assert_allclose(square, square.swapaxes(1, 2), rtol=1e-12)


@pytest.mark.parametrize("name", [name for name in FAMILIES if not FAMILIES[name].indefinite])
@settings(max_examples=12)
@given(diagrams=cohorts)
def test_kernels_are_positive_semi_definite(name, diagrams):
    for kernel in kernels(name, all_layers(name, diagrams)):
        eigenvalues = np.linalg.eigvalsh(kernel)
        assert eigenvalues[0] >= -1e-9 * eigenvalues[-1]


@each_family
@pytest.mark.parametrize("diagram", [EMPTY, np.array([[0.1, 0.4], [0.3, 0.7], [0.3, 0.9]])])
def test_equal_diagrams_give_finite_constant_kernels(name, diagram):
    found = kernels(name, all_layers(name, [diagram, diagram[::-1], diagram]))
    assert 4 <= len(found) <= 6
    for kernel in found:
        assert np.isfinite(kernel).all()
        np.testing.assert_allclose(kernel, kernel[0, 0], rtol=1e-9)


@each_family
def test_no_diagrams_give_no_rows(name):
    one = [np.array([[0.1, 0.4]])]
    assert FAMILIES[name].pairwise([], one, layer=0).shape == (0, 1)
    assert FAMILIES[name].pairwise(one, [], layer=0).shape == (1, 0)


def test_scales_follow_the_median_training_distance():
    train = np.array([[[0, 1, 2], [1, 0, 7], [2, 7, 0]]], dtype=float)
    candidates = FAMILIES["kw"].candidates(train)
    assert [each.scale for each in candidates] == pytest.approx([2 / 9, 2 / 3, 2, 6, 18])
    assert candidates[2].kernel(np.array([[4.0]])) == pytest.approx(np.exp(-2))
