import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import RidgeClassifier
from sklearn.neural_network import MLPClassifier

from abide_assets.evaluation.brain_networks import Links
from abide_assets.evaluation.brain_patterns import (
    gradient_pattern,
    haufe_pattern,
    patterns_of_scores,
    rank_connections,
)
from abide_assets.evaluation.severity import severity_correlations
from abide_assets.features.connectivity import to_matrices
from abide_assets_tests.evaluation.simulated import make_subjects

PLANTED = {"anticorrelated": [4, 30], "correlated": [11, 51]}
SUPPRESSOR = 13
REGIONS = pd.DataFrame(
    {
        "region": [str(label) for label in range(101, 113)],
        "name": list("abcdefghijkl"),
        "network": None,
        "x": range(12),
        "y": 0,
        "z": 0,
    }
)
LINKS = Links(np.zeros(66), np.ones(66))


@pytest.fixture
def cohort():
    """Four connections differ in cases. A fifth does not, but shares noise with one that does."""
    subjects = make_subjects(600)
    X = np.random.default_rng(1).normal(0, 0.05, (600, 66)) + np.tile([-0.3, 0.3], 33)
    X[:, [4, 30, 11, 51]] += np.outer(subjects.label, [-0.06, 0.06, 0.06, -0.06])
    X[:, 11] = X[:, SUPPRESSOR] + 0.06 * subjects.label + 0.2 * X[:, 0]
    return subjects, X


def linear_pattern(X, y):
    return haufe_pattern(X, RidgeClassifier(alpha=0.01).fit(X, y).decision_function(X))


def network_pattern(X, y):
    inputs = (X - X.mean(axis=0)) * 10
    network = MLPClassifier((8,), activation="tanh", solver="lbfgs", tol=0.01, random_state=0)
    first, last = network.fit(inputs, y).coefs_
    slope = 1 - np.tanh(inputs @ first + network.intercepts_[0]) ** 2
    return gradient_pattern(X, slope * last.T @ first.T)


@pytest.mark.parametrize("pattern", [linear_pattern, network_pattern])
def test_planted_connections_are_recovered_and_a_suppressor_is_not(cohort, pattern):
    subjects, X = cohort
    y, fold = subjects.label.to_numpy(), np.arange(600) % 5
    weights = RidgeClassifier(alpha=0.01).fit(X, y).coef_.ravel()
    assert SUPPRESSOR in np.argsort(-np.abs(weights))[:2]

    patterns = np.array([pattern(X[fold != k], y[fold != k]) for k in range(5)])
    table = rank_connections(patterns, X, y, REGIONS, LINKS, top=2)
    assert table.groupby("sign").connection.agg(sorted).to_dict() == PLANTED
    assert (table.stability == 1).all()
    assert (np.sign(table.pattern) == np.sign(table.r_cases - table.r_controls)).all()
    for row in table.itertuples():
        assert (
            to_matrices(X[0])[int(row.region_a) - 101, int(row.region_b) - 101]
            == X[0, row.connection]
        )
        assert row.name_b == REGIONS.name[row.x_b]


def test_pattern_is_a_covariance_free_of_the_scores_scale(cohort):
    _, X = cohort
    weights = np.arange(66.0)
    scores = X @ weights
    expected = np.cov(X.T, bias=True) @ weights / scores.std()
    assert haufe_pattern(X, 5 * scores + 3) == pytest.approx(expected)
    assert gradient_pattern(X, np.tile(weights, (600, 1))) == pytest.approx(expected)
    assert not haufe_pattern(X, np.full(600, 0.1)).any()
    scores[:50] = np.nan
    assert haufe_pattern(X, scores) == pytest.approx(haufe_pattern(X[50:], scores[50:]))


def test_stability_is_the_share_of_folds_and_absent_scans_are_ignored(cohort):
    subjects, X = cohort
    X[:10] = np.nan
    patterns = np.zeros((4, 66))
    patterns[:3, 1], patterns[3, 3] = 1, 2
    table = rank_connections(patterns, X, subjects.label.to_numpy(), REGIONS, LINKS, top=1)
    assert table[["sign", "connection", "stability"]].values.tolist() == [["correlated", 1, 0.75]]
    with pytest.raises(ValueError, match="and 11 regions"):
        rank_connections(patterns, X, subjects.label.to_numpy(), REGIONS[1:], LINKS)


def test_patterns_of_scores_leave_out_whoever_lacks_the_scan_or_the_score(cohort):
    _, X = cohort
    rows, scores = np.arange(600)[::-1] - 100, np.random.default_rng(0).normal(size=(2, 600))
    scores[1, :50] = np.nan
    expected = [haufe_pattern(X[rows[:500]], fold[:500]) for fold in scores]
    assert patterns_of_scores(X, rows, scores) == pytest.approx(np.array(expected), abs=1e-7)


def test_a_mean_that_is_written_as_zero_has_no_sign(cohort):
    _, X = cohort
    X[:, [0, 2]] = -0.004
    patterns = np.full((1, 66), 0.1)
    patterns[0, [0, 2, 4, 5]] = 4, 1, 3, 2
    table = rank_connections(patterns, X, None, REGIONS, LINKS, top=2)
    firsts = table.groupby("sign").connection.first().to_dict()
    assert firsts == {"anticorrelated": 4, "correlated": 5, "uncorrelated": 0}
    assert 2 not in set(table.connection)
    assert table.r_mean.to_numpy() == pytest.approx(X.mean(axis=0)[table.connection])


CONNECTIONS = pd.DataFrame({"sign": ["x", "x", "y"], "rank": [1, 2, 1], "connection": [1, 3, 5]})


def test_severity_correlation_is_the_t_test_of_a_regression(cohort):
    subjects, X = cohort
    table = severity_correlations(CONNECTIONS, X, subjects)
    cases = subjects[subjects.label == 1]
    network = X[cases.index][:, [1, 3]].mean(axis=1)
    design = np.column_stack([network, pd.get_dummies(cases.site), cases.age, cases.motion])
    slopes, residual, rank, _ = np.linalg.lstsq(design, cases.severity, rcond=None)
    freedom = 300 - rank
    t = slopes[0] / np.sqrt(residual[0] / freedom * np.linalg.inv(design.T @ design)[0, 0])
    assert table.level.tolist() == ["mean"] * 2 + ["connection"] * 3
    assert table.correlation[0] == pytest.approx(t / np.sqrt(t**2 + freedom))
    assert table.p_value[0] == pytest.approx(2 * stats.t.sf(abs(t), freedom))


def test_severity_that_follows_a_connection_is_found_and_that_follows_age_is_not(cohort):
    subjects, X = cohort
    X[:, [1, 3]] += 0.01 * subjects.age.to_numpy()[:, None]
    subjects["severity"] += subjects.age + 30 * X[:, 5]
    subjects.loc[:59, "severity"] = subjects["motion"] = np.nan
    table = severity_correlations(CONNECTIONS, X, subjects)
    assert (table.n == 270).all()
    assert (table.p_adjusted < 0.05).tolist() == (table.sign == "y").tolist()
    unrated = severity_correlations(CONNECTIONS, X, subjects.assign(severity=None))
    assert unrated.empty
    assert unrated.dtypes.equals(table.dtypes)
    assert severity_correlations(CONNECTIONS[:0], X, subjects).empty
