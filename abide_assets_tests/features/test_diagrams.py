import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ripser import ripser

from abide_assets.errors import StudyError
from abide_assets.features.diagrams import (
    MAX_DISTANCE,
    checked_diagrams,
    correlation_distances,
    persistence_diagrams,
)
from abide_assets_tests.features.sample_diagrams import (
    correlations_from,
    each_source,
    simulated_correlations,
)


def assert_same_bars(ours, theirs):
    theirs = theirs[np.isfinite(theirs[:, 1])]
    np.testing.assert_allclose(ours, np.reshape(sorted(theirs.tolist()), (-1, 2)), atol=1e-6)


def ring(regions):
    angles = 2 * np.pi * np.arange(regions) / regions
    return np.cos(angles[:, None] - angles)


def test_diagrams_agree_with_gudhi():
    gudhi = pytest.importorskip("gudhi")
    correlations = simulated_correlations(0)
    rips = gudhi.RipsComplex(distance_matrix=np.sqrt(1 - correlations))
    tree = rips.create_simplex_tree(max_dimension=2)
    tree.compute_persistence()
    for dimension, ours in enumerate(persistence_diagrams(correlations)):
        assert len(ours) > 5
        assert_same_bars(ours, tree.persistence_intervals_in_dimension(dimension))


def assert_no_bar_is_lost(correlations):
    whole = ripser(correlation_distances(correlations), distance_matrix=True)["dgms"]
    for ours, theirs in zip(persistence_diagrams(correlations), whole, strict=True):
        assert_same_bars(ours, theirs)


@each_source
def test_leaving_out_long_edges_loses_no_bar(source, request):
    for correlations in correlations_from(source, request, count=12):
        assert_no_bar_is_lost(correlations)


@given(seed=st.integers(0, 10_000), regions=st.integers(2, 30), decimals=st.integers(0, 2))
def test_tied_distances_lose_no_bar(seed, regions, decimals):
    assert_no_bar_is_lost(simulated_correlations(seed, regions).round(decimals))


def test_a_ring_has_one_loop_that_long_outlives_its_birth():
    components, loops = persistence_diagrams(ring(12))
    side = np.sqrt(1 - np.cos(np.pi / 6))
    np.testing.assert_allclose(components, [[0, side]] * 11, rtol=1e-6)
    np.testing.assert_allclose(loops, [[side, np.sqrt(1.5)]], rtol=1e-6)


@given(order=st.permutations(range(40)))
def test_the_order_of_regions_does_not_matter(order):
    correlations = simulated_correlations(1)
    shuffled = persistence_diagrams(correlations[np.ix_(order, order)])
    for before, after in zip(persistence_diagrams(correlations), shuffled, strict=True):
        np.testing.assert_array_equal(before, after)


def test_correlations_are_clipped():
    components, loops = persistence_diagrams(np.array([[1.001, -1.2], [-1.2, 0.999]]))
    np.testing.assert_allclose(components, [[0, MAX_DISTANCE]], rtol=1e-6)
    assert loops.shape == (0, 2)
    assert components.dtype == loops.dtype == np.float64


@pytest.mark.parametrize("regions", [1, 4])
def test_identical_regions_give_empty_diagrams(regions):
    diagrams = persistence_diagrams(np.ones((regions, regions)))
    assert [diagram.shape for diagram in diagrams] == [(0, 2), (0, 2)]


@pytest.mark.parametrize(
    ("correlations", "message"),
    [
        (np.ones(6), r"shape \(regions, regions\), not \(6,\)"),
        (np.full((3, 3), np.nan), "must be finite"),
        (np.tri(3), "must be symmetric"),
    ],
)
def test_what_is_no_correlation_matrix_is_refused(correlations, message):
    with pytest.raises(ValueError, match=message):
        persistence_diagrams(correlations)


@pytest.mark.parametrize(
    ("diagram", "message"),
    [([0, 1], "must have shape"), ([[0, np.inf]], "is not finite"), ([[1, 0]], "has a death")],
)
def test_a_bad_diagram_is_named(diagram, message):
    with pytest.raises(ValueError, match=f"Diagram 1 {message}"):
        checked_diagrams([[], diagram])


def test_an_unknown_engine_is_refused():
    with pytest.raises(ValueError, match="one of ripser, giotto, not 'gudhi'"):
        persistence_diagrams(np.eye(3), engine="gudhi")


def test_a_missing_giotto_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "gtda.homology", None)
    with pytest.raises(StudyError, match=r"abide-assets\[giotto\]"):
        persistence_diagrams(np.eye(3), engine="giotto")


@each_source
def test_both_engines_give_the_same_diagrams(source, request):
    pytest.importorskip("gtda")
    for correlations in [*correlations_from(source, request), ring(12), np.eye(5), np.ones((4, 4))]:
        by_giotto = persistence_diagrams(correlations, engine="giotto")
        for ours, theirs in zip(persistence_diagrams(correlations), by_giotto, strict=True):
            np.testing.assert_array_equal(ours, theirs)
