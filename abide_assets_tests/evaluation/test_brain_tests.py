import numpy as np
import pandas as pd
import pytest

from abide_assets.evaluation import brain_tests as module
from abide_assets.evaluation.brain_networks import NetworkPairs
from abide_assets.evaluation.brain_patterns import network_patterns
from abide_assets.evaluation.brain_tests import Scans, brain_tests
from abide_assets.features.connectivity import to_matrices
from abide_assets_tests.evaluation.simulated import make_subjects
from benchmarks.brain_error_rates import DESIGNS, trial

NETWORKS = pd.Series(list("abbcaabcbbaa"), dtype="category")
PAIRS = NetworkPairs(NETWORKS)


def noise(size, seed=0):
    return np.random.default_rng(seed).normal(size=(size, 66)).astype(np.float32)


def run(subjects, X, **more):
    return brain_tests(subjects, {"a": Scans(X, np.arange(len(X)), PAIRS), **more}, 0, 199)


def false_share(names, cohorts):
    return np.mean([trial(DESIGNS[n], seed)["false"] for n in names for seed in range(cohorts)])


def test_confounded_cohorts_seldom_have_a_false_finding():
    assert false_share(DESIGNS, 12) <= 0.09


@pytest.mark.exhaustive
@pytest.mark.parametrize("design", DESIGNS)
def test_each_design_keeps_the_error_rate(design):
    assert false_share([design], 100) <= 0.1


def test_planted_connections_and_a_planted_pair_are_found():
    design = next(design for design in DESIGNS.values() if design.planted)
    found = pd.DataFrame([trial(design, seed, size=200) for seed in range(3)])
    assert (found[["connections", "pair"]] == 1).all(axis=None)


def test_partial_r_is_the_correlation_within_sites():
    subjects = make_subjects(60)[["subject", "label", "site", "unit"]]
    X = noise(60) + pd.factorize(subjects["site"])[0][:, None]
    within = pd.DataFrame(np.c_[subjects["label"], X, PAIRS.sums(X)])
    within -= within.groupby(subjects["site"]).transform("mean")
    found = np.concatenate([kind["a"].partial_r for kind in run(subjects, X)])
    assert found == pytest.approx(within.corr().to_numpy()[0, 1:], abs=1e-5)


def test_blocks_and_the_order_of_subjects_change_nothing(monkeypatch):
    subjects, X = make_subjects(), noise(120)
    X[:, :9] += 0.7 * subjects["label"].to_numpy()[:, None]
    whole = run(subjects, X)
    monkeypatch.setattr(module, "_VALUES_AT_ONCE", 1000)
    for kind, expected in zip(run(subjects[::-1], X[::-1]), whole, strict=True):
        assert np.array(kind["a"]) == pytest.approx(np.array(expected["a"]), abs=1e-5)


def test_parcellations_are_one_family_and_need_not_share_their_subjects():
    subjects, X = make_subjects(), noise(120)
    X[:, :9] += 0.7 * subjects["label"].to_numpy()[:, None]
    alone = run(subjects, X).connections["a"].p_adjusted
    wide = np.hstack([noise(120, seed) for seed in range(1, 20)])
    among = run(subjects, X, b=Scans(wide, np.arange(120), None)).connections["a"].p_adjusted
    assert (among >= alone - 0.01).all()
    assert among.sum() > alone.sum() + 1

    rows = np.arange(120) - 30
    partly = run(subjects, noise(120, 1), b=Scans(X[30:] + 2 * X[30:, :1], rows, None))
    assert partly.connections["b"].partial_r.mean() > 0.15
    assert "b" not in partly.network_pairs


def test_what_does_not_vary_beyond_the_confounds_is_not_tested():
    subjects, X = make_subjects(), noise(120)
    X[:, 0], X[:, 1] = 0, subjects["age"]
    p_values = run(subjects, X).connections["a"].p_adjusted
    assert np.flatnonzero(np.isnan(p_values)).tolist() == [0, 1]
    for hopeless in (subjects.assign(label=subjects.index % 2), subjects[:8]):
        assert np.isnan(run(hopeless, X[: len(hopeless)]).connections["a"].p_adjusted).all()


def test_patterns_are_summed_over_each_pair_of_networks():
    patterns = noise(3)
    table = network_patterns(patterns, PAIRS, run(make_subjects(), noise(120)).network_pairs["a"])
    matrix = to_matrices(patterns.mean(axis=0)) - np.eye(12)
    assert len(table) == 6
    for row in table.itertuples():
        block = matrix[np.ix_(row.network_a == NETWORKS, row.network_b == NETWORKS)]
        within = row.network_a == row.network_b
        assert row.pattern == pytest.approx(block.sum() / (1 + within), abs=1e-5)
        assert row.connections == (block.size - within * len(block)) / (1 + within)
