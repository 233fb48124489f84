import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score

from abide_assets.errors import TrainingError
from abide_assets.models.ridge import GAINS, KernelRidge


def simulated(seed, subjects=40, features=60, effect=0.5):
    generator = np.random.default_rng(seed)
    y = (np.arange(subjects) % 3 == 0).astype(int)
    X = generator.normal(size=(subjects + 7, features)) + 2
    X[:subjects] += effect * y[:, None]
    return X[:subjects], y, X[subjects:]


def refit_scores(X, targets, penalty, train, new):
    """scikit-learn's ridge, less its training subjects' mean label."""
    ridge = Ridge(alpha=penalty * X.var(axis=0).sum()).fit(X[train], targets[train])
    return ridge.predict(new) - targets[train].mean()


def left_out_scores(X, targets, penalty, groups):
    scores = np.empty(len(X))
    for group in np.unique(groups):
        out = groups == group
        scores[out] = refit_scores(X, targets, penalty, ~out, X[out])
    return scores


@pytest.mark.parametrize("features", [5, 60])
def test_penalty_gain_and_scores_match_a_search_by_refitting(features):
    X, y, new = simulated(0, subjects=24, features=features)
    targets, penalties, gains = 2.0 * y - 1, [0.01, 0.1, 1, 10], np.linspace(*GAINS, 1001)
    inner = [left_out_scores(X, targets, penalty, np.arange(24)) for penalty in penalties]
    errors = np.square(targets.mean() + np.einsum("g,ps->pgs", gains, inner) - targets).sum(axis=2)
    best, gain = np.unravel_index(errors.argmin(), errors.shape)

    model = KernelRidge(penalties).fit([[X @ X.T]], y)
    assert model.penalty_ == penalties[best]
    assert model.gain_ == pytest.approx(gains[gain], abs=1e-3)
    middle = model.gain_ * (inner[best][y == 0].mean() + inner[best][y == 1].mean()) / 2
    expected = model.gain_ * refit_scores(X, targets, model.penalty_, slice(None), new)
    assert np.allclose(model.decision_function([new @ X.T]), expected - middle)


@given(seed=st.integers(0, 1000), group_count=st.integers(2, 30))
def test_inner_scores_are_refits_without_each_group(seed, group_count):
    X, y, _ = simulated(seed, subjects=14)
    groups = np.random.default_rng(seed).permutation(np.arange(14) % group_count) * 5
    model = KernelRidge().fit([[X @ X.T]], y, groups)
    targets = 2.0 * y - 1
    expected = model.gain_ * left_out_scores(X, targets, model.penalty_, groups)
    middle = (expected[y == 0].mean() + expected[y == 1].mean()) / 2
    assert np.allclose(model.inner_scores_, expected - middle)


def test_inner_scores_of_noise_rank_at_chance():
    areas = []
    for seed in range(30):
        X, y, _ = simulated(seed, effect=0)
        model = KernelRidge(penalties=[300]).fit([[X @ X.T]], y)
        areas.append(roc_auc_score(y, model.inner_scores_))
    assert np.mean(areas) == pytest.approx(0.5, abs=0.07)


@pytest.mark.parametrize("group_count", [2, 20, 600])
def test_a_float32_kernel_gives_the_scores_of_a_float64_one(group_count):
    X, y, new = simulated(1, subjects=600, features=80)
    X, new, groups = X - 2, new - 2, np.arange(600) // 3 % group_count
    single, double = (
        KernelRidge([0.01]).fit([[(X @ X.T).astype(kind)]], y, groups) for kind in "fd"
    )
    assert np.allclose(single.inner_scores_, double.inner_scores_, atol=5e-3)
    assert np.allclose(*(fit.decision_function([new @ X.T]) for fit in (single, double)), atol=5e-3)


def test_a_constant_kernel_favours_neither_class():
    y = np.array([1, 0, 0, 0])
    model = KernelRidge().fit([[np.full((4, 4), 0.1)]], y)
    assert np.allclose(model.decision_function([np.ones((2, 4))]), 0)


def test_scores_under_labelings_equal_refits():
    X, y, new = simulated(0)
    labelings = np.random.default_rng(0).permuted(np.tile(y, (8, 1)), axis=1)
    groups = np.arange(40) // 2
    scores = KernelRidge().scores_under(labelings, [[X @ X.T]], [[new @ X.T]], groups)
    refits = [KernelRidge().fit([[X @ X.T]], labels, groups) for labels in labelings]
    assert len({refit.penalty_ for refit in refits}) > 1
    assert np.allclose(scores, [refit.decision_function([new @ X.T]) for refit in refits])


def test_unusable_settings_are_named():
    y = np.array([0, 1, 0, 1])
    with pytest.raises(TrainingError, match=r"`penalties` must be a list.*above 0"):
        KernelRidge(penalties=[0]).fit([[np.eye(4)]], y)
    with pytest.raises(ValueError, match="one Gram matrix"):
        KernelRidge().fit([[np.eye(4), np.eye(4)]], y)
    with pytest.raises(TrainingError, match="one group"):
        KernelRidge().fit([[np.eye(4)]], y, groups=np.zeros(4))
