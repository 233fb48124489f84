"""What every classifier promises to someone who calls it from Python."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from sklearn import config_context
from sklearn.base import BaseEstimator, clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score, cross_validate
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, KernelCenterer

from abide_assets.models.combat import ComBat
from abide_assets.models.confounds import ConfoundClassifier, ConfoundRegression
from abide_assets.models.ensemble import Ensemble
from abide_assets.models.forest import Forest
from abide_assets.models.ridge import KernelRidge
from abide_assets.models.routing import routed_auc
from abide_assets.models.svm import KernelSVM
from abide_assets.models.tangent import TangentRidge, TangentSpace
from abide_assets_tests.models.networks import simulated
from abide_assets_tests.models.simulated_connectivity import connectivity

Y = np.arange(40) % 2
X, NEW = (connectivity(Y, seed, regions=6, effect=1.5) for seed in (0, 1))


class Case(NamedTuple):
    """An estimator, and how features become what it fits on and what it scores."""

    model: BaseEstimator
    training: Callable = lambda X: X
    scoring: Callable = lambda X: X

    def fit(self, y, features=X, **more):
        return clone(self.model).fit(self.training(features), y, **more)


KERNEL = (lambda X: X @ X.T, lambda new: new @ X.T)
KERNEL_LISTS = (lambda X: [[X @ X.T]], lambda new: [new @ X.T])
ON_ARRAYS = {
    "tangent": Case(TangentRidge()),
    "ensemble": Case(Ensemble()),
    "forest": Case(Forest(trees=20)),
    "sdae": Case(simulated.fine_tuned(epochs=5, learning_rate=1e-3)),
    "module": Case(simulated.module(epochs=5, learning_rate=0.03)),
    "branches": Case(simulated.branches(epochs=5)),
}
CASES = ON_ARRAYS | {
    "branch_list": Case(simulated.branches(epochs=5), lambda X: [X], lambda X: [X]),
    "ridge": Case(KernelRidge(), *KERNEL),
    "svm": Case(KernelSVM(), *KERNEL),
    "ridge_lists": Case(KernelRidge(), *KERNEL_LISTS),
    "svm_lists": Case(KernelSVM(), *KERNEL_LISTS),
}
every_classifier = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


@every_classifier
def test_any_two_labels_give_the_scores_of_0_and_1(case):
    new = case.scoring(NEW)
    expected = case.fit(Y).decision_function(new)
    assert np.mean((expected > 0) == Y) > 0.85
    texts = pd.Series(np.where(Y, "b", "a"), index=Y)
    for y in (Y + 1, 2.0 * Y - 1, Y == 1, texts, texts.astype("category"), list(texts)):
        model = case.fit(y)
        assert list(model.classes_) == list(y)[:2]
        np.testing.assert_array_equal(model.decision_function(new), expected)
        assert model.score(new, y) == np.mean((expected > 0) == Y)


@every_classifier
def test_a_score_above_zero_means_the_label_that_sorts_last(case):
    y = np.where(Y, "ASD", "TC")
    model = case.fit(y)
    assert roc_auc_score(y == "TC", model.decision_function(case.scoring(NEW))) > 0.9
    assert np.mean(model.predict(case.scoring(NEW)) == y) > 0.85


@every_classifier
def test_probabilities_rank_as_the_scores_do_and_agree_with_the_prediction(case):
    model, new = case.fit(np.where(Y, "ASD", "TC")), case.scoring(NEW)
    probabilities = model.predict_proba(new)
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert list(model.classes_[probabilities.argmax(axis=1)]) == list(model.predict(new))
    ranked = probabilities[np.argsort(model.decision_function(new)), 1]
    assert (np.diff(ranked) >= 0).all() and ranked[0] < 0.5 < ranked[-1]


def test_a_score_that_is_barely_above_zero_has_a_probability_above_one_half():
    model = KernelRidge().fit(np.eye(40), Y)
    for model.intercept_, expected in [(1e-300, 1), (0.0, 0), (-1e-300, 0)]:
        unrelated = np.zeros((1, 40))
        assert model.predict(unrelated) == model.predict_proba(unrelated).argmax() == expected


@pytest.mark.parametrize("name", ["tangent", "ensemble", "forest", "ridge", "svm"])
def test_probabilities_stay_near_one_half_for_labels_that_were_only_memorized(name):
    noise = connectivity(Y, 2, regions=30, effect=0)
    model = CASES[name].fit(Y, noise)
    training = CASES[name].training(noise)
    assert model.score(training, Y) > 0.9
    unseen = connectivity(Y, 3, regions=30, effect=0)
    new = unseen @ noise.T if name in ("ridge", "svm") else unseen
    assert np.abs(model.predict_proba(new) - 0.5).mean() < 0.15


@every_classifier
def test_labels_that_are_not_two_classes_are_refused(case):
    for y, message in [
        (np.linspace(6, 40, 40), "such as age"),
        (Y + 0.5, "such as age"),
        (np.arange(6, 46), "hold 40: 6, 7, 8, 9, ..."),
        (np.arange(40) % 3, "hold 3"),
        (np.ones(40), "hold 1"),
        (np.where(Y, 1, np.nan), "none missing"),
        (["ASD", np.nan] * 20, "none missing"),
        (["ASD", None] * 20, "none missing"),
        (Y[2:], "labels of shape"),
        (np.eye(2)[Y], "labels of shape"),
    ]:
        with pytest.raises(ValueError, match=message):
            case.fit(y)
    with pytest.raises(ValueError, match="`groups` of shape"):
        case.fit(Y, groups=np.arange(39))


@pytest.mark.filterwarnings("ignore:invalid value encountered in (matmul|reduce)")
@every_classifier
def test_missing_values_and_another_width_are_refused(case):
    model = case.fit(Y)
    for place, value in [((3, 0), np.nan), ((3, 4), np.nan), (3, np.nan), ((3, 4), np.inf)]:
        spoiled = X.copy()
        spoiled[place] = value
        with pytest.raises(ValueError, match=r"NaN|infinity"):
            case.fit(Y, spoiled)
        with pytest.raises(ValueError, match=r"NaN|infinity"):
            model.decision_function(case.scoring(spoiled))
    new = case.scoring(NEW)
    for width in (10, 21):
        other = np.zeros((5, width))
        with pytest.raises(ValueError, match=r"(Expected \(subjects,|expecting) (15|40)"):
            model.decision_function([other] if isinstance(new, list) else other)
    with pytest.raises(NotFittedError):
        clone(case.model).predict(new)


@pytest.mark.parametrize("case", ON_ARRAYS.values(), ids=ON_ARRAYS)
def test_it_works_in_a_pipeline_a_search_and_cross_validation(case):
    assert is_classifier(case.model)
    y, folds = np.where(Y, "ASD", "TC"), StratifiedKFold(2)
    pipeline = make_pipeline(FunctionTransformer(), case.model)
    areas = cross_val_score(pipeline, pd.DataFrame(X), y, cv=folds, scoring="roc_auc")
    assert areas.mean() > 0.85
    search = GridSearchCV(case.model, {}, cv=folds, error_score="raise").fit(X, y)
    assert search.score(NEW, y) > 0.85


@pytest.mark.parametrize(
    ("model", "setting"), [(KernelRidge(), "penalties"), (KernelSVM(), "costs")]
)
def test_cross_validation_and_a_search_split_a_kernel_by_rows_and_columns(model, setting):
    gram, folds = X @ X.T, list(StratifiedKFold(2).split(X, Y))
    expected = [
        clone(model).fit([[X[train] @ X[train].T]], Y[train]).score([X[test] @ X[train].T], Y[test])
        for train, test in folds
    ]
    assert list(cross_val_score(model, gram, Y, cv=folds)) == expected
    pipeline = Pipeline([("centre", KernelCenterer()), ("model", model)])
    search = GridSearchCV(pipeline, {f"model__{setting}": [[0.1], [1]]}, cv=folds).fit(gram, Y)
    assert search.score(NEW @ X.T, Y) > 0.85


def test_autoencoders_are_a_step_of_a_pipeline_and_need_no_labels():
    pipeline = make_pipeline(simulated.autoencoders(epochs=(3, 3)), LogisticRegression(C=100))
    assert pipeline.fit(X, Y).score(NEW, Y) > 0.85
    assert clone(pipeline[0]).fit_transform(X).shape == (40, 16)


def test_blocks_of_columns_are_an_ensembles_parcellations():
    other = np.where(np.arange(40)[:, None] < 6, np.nan, connectivity(Y, 2, regions=5))
    table = pd.concat({"six": pd.DataFrame(X), "five": pd.DataFrame(other)}, axis=1)
    train, test = np.arange(2, 30), np.r_[:2, 30:40]
    model = Ensemble().fit([X[train], other[train]], Y[train])
    (found,) = cross_validate(Ensemble(), table, Y, cv=[(train, test)], return_estimator=True)[
        "estimator"
    ]
    assert found.n_features_in_ == 25
    assert found.decision_function(table.iloc[test]) == pytest.approx(
        model.decision_function([X[test], other[test]]), abs=1e-5
    )


def test_columns_in_another_order_are_refused():
    table = pd.DataFrame(X).add_prefix("connection_")
    with pytest.raises(ValueError, match="same order"):
        TangentRidge().fit(table, Y).predict(table.iloc[:, ::-1])


@pytest.mark.parametrize("model", [Ensemble(), Forest(10), ConfoundClassifier()], ids=repr)
def test_blocks_of_columns_in_another_order_are_refused(model):
    table = pd.concat({"ho": pd.DataFrame(X), "cc": pd.DataFrame(NEW)}, axis=1)
    model = clone(model).fit(table, Y)
    assert model.score(table, Y) > 0.85
    with pytest.raises(ValueError, match=r"has \('cc', 0\) in place of \('ho', 0\)"):
        model.predict(table[["cc", "ho"]])
    with pytest.raises(ValueError, match="same order"):
        model.predict(table.iloc[:, [1, 0, *range(2, 30)]])
    # A new fit forgets the names.
    assert model.fit(X, Y).score(pd.DataFrame(NEW), Y) > 0.85


SITES = np.arange(40) // 20
WITH_COVARIATES = {
    "regression": lambda old, new: ConfoundRegression().fit(X, covariates=old).transform(X, new),
    "combat": lambda old, new: (
        ComBat().fit(X, sites=SITES, covariates=old).transform(X, SITES, new)
    ),
    "ensemble": lambda old, new: Ensemble().fit(X, Y, covariates=old).decision_function(X, new),
}


@pytest.mark.parametrize("apply", WITH_COVARIATES.values(), ids=WITH_COVARIATES)
def test_covariates_must_keep_their_names(apply):
    table = pd.DataFrame({"age": np.arange(40.0), "motion": NEW[:, 0]})
    expected = apply(table.to_numpy(), table.to_numpy())
    for new in (table, table.to_numpy()):
        assert apply(table, new) == pytest.approx(expected)
    for old, new in [(table, table[["motion", "age"]]), (table["age"], table["motion"])]:
        with pytest.raises(ValueError, match="has 'motion' in place of 'age'"):
            apply(old, new)


@pytest.mark.parametrize("name", ["tangent", "ensemble", "forest", "ridge", "svm"])
def test_a_subject_without_a_group_is_a_group_of_their_own(name):
    case, own = CASES[name], np.r_[0, 0, 1, 1, 2:38]
    expected = case.fit(Y, groups=own).inner_scores_
    for groups in (
        np.where(own < 2, own, np.nan),
        pd.Series(own, dtype="Int64").where(own < 2),
        pd.Series(list("aabb") + [None] * 36, dtype="category"),
        *(list("aabb") + [missing] * 36 for missing in (None, np.nan, pd.NA, "")),
    ):
        np.testing.assert_array_equal(case.fit(Y, groups=groups).inner_scores_, expected)


def test_a_site_is_the_same_as_a_whole_number_and_as_a_float():
    shifted = X + SITES[:, None]
    for old, new in [(SITES, SITES * 1.0), (SITES.astype(np.float32), list(SITES))]:
        harmonized = ComBat().fit(shifted, sites=old).transform(shifted, new)
        assert abs(harmonized[:20].mean() - harmonized[20:].mean()) < 0.05
        blank = np.zeros((40, 1))
        assert ConfoundClassifier().fit(blank, SITES, sites=old).score(blank, SITES, sites=new) == 1


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA], ids=repr)
@pytest.mark.parametrize("known", ["a", 1.0])
def test_a_missing_site_is_refused(known, missing):
    sites = [known] * 38 + [missing] * 2
    for model, method in [(ComBat(), "transform"), (ConfoundClassifier(), "predict")]:
        with pytest.raises(ValueError, match="missing for 2 of 40 subjects, first in row 38"):
            model.fit(X, Y, sites=sites)
        with pytest.raises(ValueError, match="missing for 2"):
            getattr(model.fit(X, Y, sites=SITES), method)(X, sites=sites)


SEEDED = {name: CASES[name] for name in ("forest", "svm", "sdae", "module", "branches")} | {
    "baseline": Case(ConfoundClassifier()),
    "autoencoders": Case(simulated.autoencoders(epochs=(1, 1))),
}


@pytest.mark.parametrize("case", SEEDED.values(), ids=SEEDED)
def test_a_random_state_may_be_a_generator_or_none(case):
    def output(state):
        model = clone(case.model).set_params(random_state=state).fit(case.training(X), Y)
        return (getattr(model, "transform", None) or model.decision_function)(case.scoring(NEW))

    for make in (np.random.RandomState, np.random.default_rng):
        np.testing.assert_array_equal(output(make(1)), output(make(1)))
    assert np.isfinite(output(None)).all()
    with pytest.raises(ValueError, match="`random_state` must be"):
        output("seed")


@pytest.mark.parametrize(
    "model", [TangentRidge(shrinkage=1), Forest(0), simulated.branches(device="abacus")], ids=repr
)
def test_a_bad_setting_is_a_value_error(model):
    with pytest.raises(ValueError, match="must be"):
        model.fit(X, Y)


@pytest.mark.parametrize("model", [TangentSpace(), simulated.autoencoders(epochs=(1, 1))], ids=repr)
def test_a_transformer_can_give_a_data_frame(model):
    table = pd.DataFrame(X, index=np.arange(40) + 100)
    found = clone(model).set_output(transform="pandas").fit_transform(table)
    assert found.index.equals(table.index) and found.columns.is_unique
    assert found.to_numpy() == pytest.approx(clone(model).fit_transform(X), abs=1e-4)


def test_asking_all_transformers_for_data_frames_changes_no_score():
    expected = Ensemble().fit(X, Y).decision_function(NEW)
    with config_context(transform_output="pandas"):
        np.testing.assert_array_equal(Ensemble().fit(X, Y).decision_function(NEW), expected)


def test_routed_auc_needs_no_routing():
    model = TangentRidge().fit(X, Y)
    assert routed_auc(model, NEW, Y) == roc_auc_score(Y, model.decision_function(NEW))


def test_the_tangent_space_is_a_step_of_a_pipeline():
    assert make_pipeline(TangentSpace(), LogisticRegression()).fit(X, Y).score(NEW, Y) > 0.85


def test_an_ensemble_takes_a_parcellation_that_only_one_class_has():
    only_cases = np.where(Y[:, None], X, np.nan)
    model = Ensemble().fit([X, only_cases], Y + 1)
    assert model.score([NEW, np.full_like(NEW, np.nan)], Y + 1) > 0.85


def test_combat_never_takes_the_diagnosis_for_the_site():
    for y in (Y, Y + 1, np.where(Y, "ASD", "TC")):
        with pytest.raises(ValueError, match="sites=sites"):
            ComBat().fit(X, y)
    sites = np.repeat(["a", "b"], 20)
    model = ComBat().fit(X, Y, sites=sites)
    assert model.sites_ == ["a", "b"]
    for features, where, message in [
        (NEW[:, :10], sites, "expecting 15"),
        (NEW * np.nan, sites, "NaN"),
        (NEW, sites[1:], "`sites` of shape"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.transform(features, where)


def test_combat_takes_three_sites_in_second_place_but_never_a_pipelines_target():
    sites = np.resize(["a", "b", "c"], 40)
    expected = ComBat().fit_transform(X, sites=sites)
    np.testing.assert_array_equal(ComBat().fit(X, sites).transform(X, sites), expected)
    with pytest.raises(ValueError, match="sites=sites"):
        make_pipeline(ComBat(), LogisticRegression()).fit(X, sites)
