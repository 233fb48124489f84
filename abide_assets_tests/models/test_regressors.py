"""What every regressor promises, and each against scikit-learn's own."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import config_context
from sklearn.base import clone
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, LeaveOneGroupOut, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KernelCenterer, StandardScaler, normalize

from abide_assets import (
    ComBat,
    ConfoundRegressor,
    CPMRegressor,
    EnsembleRegressor,
    KernelRidgeRegressor,
    TangentRidgeRegressor,
    TangentSpace,
)
from abide_assets.models.folds import quartiles
from abide_assets.models.inner_folds import inner_folds
from abide_assets_tests.models.simulated_connectivity import connectivity

LEVEL = np.random.default_rng(0).uniform(size=60)
AGE = 8 + 30 * LEVEL
X, NEW = (connectivity(LEVEL, seed, regions=6, effect=2).astype(float) for seed in (0, 1))
FAMILIES = np.arange(60) // 3
# Each with what it is fitted on, and what it predicts from.
CASES = {
    "ridge": (KernelRidgeRegressor(), X @ X.T, NEW @ X.T),
    "tangent": (TangentRidgeRegressor(), X, NEW),
    "ensemble": (EnsembleRegressor(), X, NEW),
    "cpm": (CPMRegressor(), X, NEW),
    "confounds": (ConfoundRegressor(), X, NEW),
}
every_regressor = pytest.mark.parametrize(("model", "training", "new"), CASES.values(), ids=CASES)


@every_regressor
@pytest.mark.parametrize(("unit", "offset"), [(12, 0), (1e-12, 0), (1e9, 0), (1, 1e7)])
def test_units_and_offset_change_nothing_else(model, training, new, unit, offset):
    plain = clone(model).fit(training, AGE, FAMILIES)
    other = clone(model).fit(training, unit * AGE + offset, FAMILIES)
    assert plain.score(new, AGE) > 0.5
    assert_allclose((other.predict(new) - offset) / unit, plain.predict(new), atol=1e-3)
    assert_allclose((other.inner_scores_ - offset) / unit, plain.inner_scores_, atol=1e-3)


@every_regressor
def test_a_constant_target_is_predicted(model, training, new):
    assert_allclose(clone(model).fit(training, np.full(60, 0.1)).predict(new), 0.1)


@every_regressor
def test_a_target_that_is_not_all_numbers_is_refused(model, training, new):
    for y, message in [
        (np.where(LEVEL > 0.5, "ASD", "TC"), "need a classifier"),
        ([*AGE[1:], None], "none missing"),
        (np.r_[AGE[2:], np.nan, np.inf], "for 2 of the subjects"),
        (pd.Series([*range(59), pd.NA], dtype="Int64"), "missing|for 1 of"),
        (AGE[1:], "of shape"),
    ]:
        with pytest.raises(ValueError, match=message):
            clone(model).fit(training, y)


@pytest.mark.parametrize("name", ["ridge", "tangent"])
def test_many_targets_at_once_are_each_a_refit(name):
    model, training, new = CASES[name]
    targets = np.array([AGE, 100 * AGE[::-1]])
    inputs = ([[training]], [[new]]) if name == "ridge" else (training, new)
    for y, found in zip(targets, model.scores_under(targets, *inputs, FAMILIES), strict=True):
        assert_allclose(found, clone(model).fit(training, y, FAMILIES).predict(new), rtol=1e-4)


def test_kernel_ridge_is_scikit_learns_on_the_centred_kernel():
    model, centre = KernelRidgeRegressor().fit(X @ X.T, AGE), KernelCenterer().fit(X @ X.T)
    peer = KernelRidge(alpha=model.penalty_ * X.var(axis=0).sum(), kernel="precomputed")
    peer.fit(centre.transform(X @ X.T), AGE - AGE.mean())
    expected = AGE.mean() + model.gain_ * peer.predict(centre.transform(NEW @ X.T))
    assert_allclose(model.predict(NEW @ X.T), expected)


def test_tangent_ridge_is_scikit_learns_on_unit_tangent_vectors():
    model, space = TangentRidgeRegressor().fit(X, AGE), TangentSpace().fit(X)
    centre = space.transform(X).mean(axis=0)
    train, new = (normalize(space.transform(each) - centre) for each in (X, NEW))
    peer = Ridge(alpha=model.penalty_ * train.var(axis=0).sum()).fit(train, AGE)
    expected = AGE.mean() + model.gain_ * (peer.predict(new) - AGE.mean())
    assert_allclose(model.predict(NEW), expected, rtol=1e-4)
    (parts,) = model.score_parts(NEW).connections
    assert_allclose(parts.sum(axis=1) + model.intercept_, expected, rtol=1e-4)


def test_the_penalty_is_the_best_when_each_family_is_left_out():
    def left_out(penalty):
        peer = Ridge(alpha=penalty * X.var(axis=0).sum())
        scores = cross_val_predict(peer, X, AGE, groups=FAMILIES, cv=LeaveOneGroupOut())
        scores -= [AGE[family != FAMILIES].mean() for family in FAMILIES]
        gain = np.clip(scores @ (AGE - AGE.mean()) / (scores @ scores), 1, 2)
        return AGE.mean() + gain * scores

    penalties = (0.01, 3, 300)
    scores = {penalty: left_out(penalty) for penalty in penalties}
    model = KernelRidgeRegressor(penalties).fit(X @ X.T, AGE, FAMILIES)
    assert model.penalty_ == min(penalties, key=lambda one: np.sum((scores[one] - AGE) ** 2))
    assert_allclose(model.inner_scores_, scores[model.penalty_])


def test_the_baseline_is_ridge_on_covariates_and_site_and_ignores_an_unknown_column():
    sites, covariates = np.arange(60) % 3, np.column_stack([np.full(60, np.nan), LEVEL])
    y = AGE + 10 * sites
    model = ConfoundRegressor().fit(covariates, y, sites=sites)
    design = np.hstack([StandardScaler().fit_transform(LEVEL[:, None]), np.eye(3)[sites]])
    expected = Ridge(alpha=1 / model.cost_).fit(design, y).predict(design)
    assert_allclose(model.predict(covariates, sites), expected)
    assert_allclose(model.predict(np.column_stack([y, LEVEL]), sites), expected)


def test_a_baseline_with_nothing_to_go_by_predicts_the_mean():
    unknown = np.full((60, 3), np.nan)
    assert_allclose(ConfoundRegressor().fit(unknown, AGE).predict(unknown), AGE.mean())
    noise = np.random.default_rng(0).normal(size=(20, 60, 3))
    assert np.mean([ConfoundRegressor().fit(each, AGE).cost_ == 0 for each in noise]) > 0.6


def test_sites_and_groups_are_routed():
    pytest.importorskip("sklearn", minversion="1.4")
    sites = np.arange(60) % 3
    with config_context(enable_metadata_routing=True):
        for model in (make_pipeline(ComBat(), TangentRidgeRegressor()), ConfoundRegressor()):
            known = {"sites": sites, "groups": FAMILIES}
            assert cross_val_score(model, X, AGE, cv=KFold(2), params=known).min() > 0.3


def test_inner_folds_of_a_number_keep_families_whole_and_share_out_its_range():
    masks = inner_folds(AGE, 5, 0, FAMILIES, number=True)
    assert (np.sum(masks, axis=0) == 1).all() and len(masks) == 5
    assert not any(set(FAMILIES[mask]) & set(FAMILIES[~mask]) for mask in masks)
    for mask in inner_folds(AGE, 5, 0, None, number=True):
        assert np.bincount(quartiles(AGE)[mask]).tolist() == [3] * 4
    assert inner_folds(AGE, 5, 0, np.zeros(60), number=True) == []
