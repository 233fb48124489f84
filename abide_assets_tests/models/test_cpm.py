import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.linear_model import LinearRegression
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from abide_assets import CPMClassifier, CPMRegressor
from abide_assets.models import cpm


def cohort(subjects, connections=300, effect=0.4, seed=0):
    """The first ten connections rise with the target, and the next ten fall."""
    generator = np.random.default_rng(seed)
    X, y = generator.normal(size=(subjects, connections)), generator.normal(size=subjects)
    X[:, :20] += effect * np.outer(y, np.repeat([1, -1], 10))
    return 0.3 + X / 10, y


def naive(X, y, X_new, p_threshold=0.01):
    """The protocol as it is written: each connection's sign, and the new subjects' predictions."""
    r, p = np.array([tuple(stats.pearsonr(column, y)) for column in X.T]).T
    signs = np.sign(r) * (p < p_threshold)
    sums = np.column_stack([signs > 0, signs < 0])
    return signs, LinearRegression().fit(X @ sums, y).predict(X_new @ sums)


@pytest.mark.parametrize(("p_threshold", "dtype"), [(0.01, np.float32), (0.3, np.float64)])
def test_it_matches_a_loop_over_connections(p_threshold, dtype):
    X, y = cohort(80)
    signs, expected = naive(X[:60], y[:60], X[60:], p_threshold)
    model = CPMRegressor(p_threshold).fit(X[:60].astype(dtype), y[:60])
    assert_array_equal(model.signs_, signs)
    assert model.positive_connections_ == np.sum(signs > 0) > 0
    assert model.negative_connections_ == np.sum(signs < 0) > 0
    assert_allclose(model.predict(X[60:]), expected, atol=1e-5)


def test_the_classifier_is_the_same_line_with_another_zero():
    X, y = cohort(80)
    _, expected = naive(X, np.where(y > 0.5, 1.0, -1.0), X)
    assert np.ptp(CPMClassifier().fit(X, y > 0.5).decision_function(X) - expected) < 1e-9


def test_inner_scores_come_from_fits_without_the_group():
    X, y = cohort(50, connections=40, effect=1)
    groups = np.arange(50) % cpm.FOLDS
    inner = CPMRegressor().fit(X, y, groups).inner_scores_
    for group in range(cpm.FOLDS):
        rest = groups != group
        _, expected = naive(X[rest], y[rest], X[~rest])
        assert_allclose(inner[~rest] - y.mean(), expected - y[rest].mean(), atol=1e-9)


def test_in_noise_one_connection_in_a_hundred_is_selected_and_inner_scores_know_nothing():
    X, y = cohort(200, connections=10_000, effect=0)
    model = CPMClassifier().fit(X, y > 0)
    assert 70 < np.count_nonzero(model.signs_) < 130
    assert roc_auc_score(y > 0, model.decision_function(X)) > 0.95
    assert 0.35 < roc_auc_score(y > 0, model.inner_scores_) < 0.65
    new, _ = cohort(200, connections=10_000, effect=0, seed=1)
    assert np.abs(model.predict_proba(new) - 0.5).mean() < 0.1


def test_unequal_groups_are_both_named():
    X, y = cohort(1300, connections=2000, effect=0.3)
    is_case = y > 1
    predicted = CPMClassifier().fit(X[:300], is_case[:300]).predict(X[300:])
    recalls = [np.mean(predicted[is_case[300:] == label] == label) for label in (0, 1)]
    assert abs(recalls[0] - recalls[1]) < 0.15
    assert balanced_accuracy_score(is_case[300:], predicted) > 0.65


def test_with_nothing_selected_everyone_gets_the_mean_or_zero():
    X, y = cohort(40, effect=0)
    assert_allclose(CPMRegressor(1e-9).fit(X, y).predict(X), y.mean())
    classifier = CPMClassifier(1e-9).fit(X, y > 1)
    assert not classifier.decision_function(X).any()
    assert_allclose(classifier.predict_proba(X), 0.5)


def test_one_sum_is_enough():
    X, y = cohort(60, connections=20, effect=2)
    assert_allclose(
        CPMRegressor().fit(X[:, :10], y).predict(X[:, :10]), naive(X[:, :10], y, X[:, :10])[1]
    )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_constant_connection_is_never_selected(dtype):
    X, y = cohort(50)
    X[:, 100:200] = np.linspace(-1, 1, 100)
    # These are constant only in the inner fit that leaves the first subject out.
    X[1:, 200:] = np.linspace(-1, 1, 100)
    model = CPMRegressor(0.5).fit(X.astype(dtype), y)
    assert not model.signs_[100:200].any()
    without = CPMRegressor(0.5).fit(X[:, :100].astype(dtype), y)
    assert model.inner_scores_[0] == pytest.approx(without.inner_scores_[0], abs=1e-4)


@pytest.mark.parametrize(("subjects", "groups"), [(2, None), (3, None), (30, np.zeros(30))])
def test_too_few_to_leave_out_still_fit(subjects, groups):
    X, _ = cohort(subjects)
    model = CPMClassifier().fit(X, np.arange(subjects) % 2, groups)
    assert np.isfinite(model.predict_proba(X)).all()


@pytest.mark.parametrize("model", [CPMClassifier(), CPMRegressor()])
def test_many_labelings_at_once_are_each_a_refit(model, monkeypatch):
    monkeypatch.setattr(cpm, "_LABELINGS_AT_ONCE", 2)
    X, y = cohort(70)
    y, groups = y[:60], np.arange(60) // 2
    score = getattr(model, "decision_function", model.predict)
    y = (y > 0).astype(int) if isinstance(model, CPMClassifier) else y
    labelings = np.array([np.roll(y, shift) for shift in range(3)])
    found = model.scores_under(labelings, X[:60], X[60:], groups)
    for labels, scores in zip(labelings, found, strict=True):
        model.fit(X[:60], labels, groups)
        assert_allclose(scores, score(X[60:]), atol=1e-9)


def test_the_parts_sum_to_the_score():
    X, y = cohort(60)
    model = CPMRegressor().fit(X, 20 + y)
    (parts,) = model.score_parts(X).connections
    assert_allclose(parts.sum(axis=1) + 20 + y.mean(), model.predict(X))
    assert not parts[:, model.signs_ == 0].any()
    assert_allclose(parts.mean(axis=0), 0, atol=1e-12)
