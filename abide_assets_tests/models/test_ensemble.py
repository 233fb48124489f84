import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score

from abide_assets.features.connectivity import correlation, to_vectors
from abide_assets.models.ensemble import Ensemble, EnsembleRegressor
from abide_assets.models.pooling import Pooling
from abide_assets.models.vectors import Vectors
from abide_assets.models.view_ridge import ViewRidge
from abide_assets_tests.models.simulated_connectivity import connectivity

Y = np.arange(90) % 2


def parcellations(labels, seed, absent=None, effect=0.45):
    """Three parcellations, of which the `absent` subjects lack the last."""
    X = [
        connectivity(labels, 3 * seed + index, regions, effect=effect)
        for index, regions in enumerate((6, 8, 12))
    ]
    if absent is not None:
        X[2][absent] = np.nan
    return X


def covariates(labels, seed):
    values = np.random.default_rng(seed).normal(size=(len(labels), 2))
    values[:, 0] += 2 * labels
    values[::10] = np.nan
    return values


def test_the_ensemble_beats_each_of_its_parcellations():
    X, new = parcellations(Y, 0), parcellations(Y, 1)
    alone = [
        roc_auc_score(Y, Ensemble().fit(train, Y).decision_function(test))
        for train, test in zip(X, new, strict=True)
    ]
    assert roc_auc_score(Y, Ensemble().fit(X, Y).decision_function(new)) > max(alone)


@pytest.mark.parametrize("directions", [True, False])
def test_a_member_is_scikit_learns_ridge_on_the_training_subjects_departures(directions):
    generator = np.random.default_rng(0)
    values = (generator.normal(size=(100, 30)) + generator.normal(size=30)).astype(np.float32)
    train, new = np.split(generator.permutation(100), [70])
    y, groups = values[train, 0] + generator.normal(size=70), np.arange(70) * 2 // 5
    y = (y - y.mean()) / y.std()
    mean = values[train].mean(axis=0, dtype=np.float64)
    if directions:
        features = values - np.outer(values @ mean / (mean @ mean), mean)
        features /= np.linalg.norm(features, axis=1, keepdims=True)
    else:
        features = (values - mean) / np.sqrt(values[train].var(axis=0).sum())
    left_out = np.empty(70)
    for group in np.unique(groups):
        rest = groups != group
        ridge = Ridge(0.6).fit(features[train[rest]], y[rest])
        left_out[~rest] = ridge.predict(features[train[~rest]]) - y[rest].mean()
    whole = Ridge(0.6).fit(features[train], y)
    if directions:
        dual = (y - whole.predict(features[train])) / 0.6
        along = values[train] @ mean / (mean @ mean)
        lengths = np.linalg.norm(values[train] - np.outer(along, mean), axis=1)
        others = (70 * mean - values[train]) / 69
        own = np.sum(values[train] * (mean - others), axis=1)
        left_out += dual @ (along / lengths) * own / lengths
    spread = np.sqrt(np.mean(left_out**2))

    member = ViewRidge(0.6, directions)
    inner = member.fit_scores(Vectors(values, train), y[None], groups, thresholded=False)
    expected = whole.predict(features[new])
    assert inner[0] == pytest.approx(left_out / spread, abs=1e-4)
    assert member.scores(Vectors(values, new))[0] == pytest.approx(expected / spread, abs=1e-4)


def test_a_small_cohorts_threshold_holds_for_new_subjects():
    """Here the training mean is mostly the cases' own effect, and the training subjects' noise."""
    y, called = np.arange(40) % 2, []
    for seed in range(4):
        train, new = (connectivity(y, seed + step, 100, effect=2) for step in (0, 50))
        called.append(Ensemble().fit(train, y).predict(new))
    assert np.mean(called) == pytest.approx(0.5, abs=0.07)


def test_views_of_pure_noise_do_no_harm():
    y = np.arange(300) % 2
    noise = [[connectivity(y, 9 * seed + k, 12, effect=0) for k in range(3)] for seed in (1, 2)]
    tables = np.random.default_rng(0).normal(size=(2, 1, 300, 20))
    X, new = (connectivity(y, seed, 12) for seed in (0, 1))
    alone = roc_auc_score(y, Ensemble().fit(X, y).decision_function(new))
    model = Ensemble().fit([X, *noise[0]], y, measures=tables[0])
    assert model.weights_[0] > 0.85
    scores = model.decision_function([new, *noise[1]], measures=tables[1])
    assert roc_auc_score(y, scores) > alone - 0.01 > 0.75


@pytest.mark.parametrize("lacking", ["parcellation", "measures"])
@pytest.mark.parametrize("kind", [Ensemble, EnsembleRegressor])
def test_absence_that_predicts_the_label_does_not_inform_the_score(lacking, kind):
    absent = (Y == 1) & (np.arange(90) > 14)
    assert roc_auc_score(Y, absent) > 0.9

    def noise(seed):
        table = np.random.default_rng(seed).normal(size=(90, 8))
        table[absent & (lacking == "measures")] = np.nan
        return parcellations(Y, seed, absent & (lacking == "parcellation"), effect=0), [table]

    areas, inner_areas = [], []
    for seed in range(0, 24, 2):
        (X, measures), (new, new_measures) = noise(seed), noise(seed + 1)
        model = kind().fit(X, Y, measures=measures)
        score = getattr(model, "decision_function", model.predict)
        areas.append(roc_auc_score(Y, score(new, measures=new_measures)))
        inner_areas.append(roc_auc_score(absent, model.inner_scores_))
    assert np.mean(areas) == pytest.approx(0.5, abs=0.06)
    assert np.mean(inner_areas) == pytest.approx(0.5, abs=0.08)


def test_pooled_scores_have_one_spread_whatever_is_lacking():
    generator = np.random.default_rng(0)
    y = generator.normal(size=30000)
    scores = generator.normal(size=(3, 30000)) + y * [[0], [0.5], [2]]
    scores /= scores.std(axis=1, keepdims=True)
    scores[2, :20000] = scores[1, :10000] = np.nan
    spreads = Pooling().fit(scores, y).pool(scores).reshape(3, -1).std(axis=1)
    assert np.allclose(spreads, 1, rtol=0.04)


@pytest.mark.parametrize("change", ["global signal", "noise"])
def test_another_pipeline_does_not_move_the_scores(change):
    """Cases' networks are weaker, as are everyone's under more noise or a global signal."""
    generator = np.random.default_rng(0)
    y = np.arange(400) % 2
    networks = generator.normal(size=(400, 80, 10)).repeat(6, axis=2)
    scans = generator.normal(size=(400, 80, 60)) + networks * (1 - 0.05 * y[:, None, None])
    scans[..., [0, 9, 20, 40]] += 0.7 * generator.normal(size=(400, 80, 1)) * y[:, None, None]
    other = scans + generator.normal(size=(400, 80, 1 if change == "global signal" else 60))
    X, changed = (to_vectors(np.stack([correlation(s) for s in own])) for own in (scans, other))
    model = Ensemble().fit(X[:200], y[:200])
    before, after = (model.decision_function(own[200:]) for own in (X, changed))
    assert roc_auc_score(y[200:], after) > 0.7
    assert abs(np.mean(after - before)) < 0.25 * before.std()


def test_a_number_is_predicted_in_its_own_units():
    amount = np.linspace(0, 2, 90)
    X, new = parcellations(amount, 0, slice(0, None, 5)), parcellations(amount, 1)
    y = 20 + 7 * amount
    predicted = EnsembleRegressor().fit(X, y).predict(new)
    assert np.mean((predicted - y) ** 2) < 0.35 * y.var()
    assert EnsembleRegressor().fit(X, 5 - 3 * y).predict(new) == pytest.approx(
        5 - 3 * predicted, abs=1e-3
    )


@pytest.mark.parametrize("kind", [Ensemble, EnsembleRegressor])
def test_the_parts_are_the_score_less_one_constant(kind):
    y = (np.arange(90) % 3 == 0).astype(int)
    known, new = (
        {"covariates": covariates(y, s), "measures": [covariates(y, s + 2)]} for s in (0, 1)
    )
    model, X = kind().fit(parcellations(y, 0, slice(20)), y, **known), parcellations(y, 1, slice(9))
    parts = model.score_parts(X, **new)
    total = np.hstack(parts.connections).sum(axis=1) + parts.measures[0] + parts.covariates
    assert np.ptp(getattr(model, "decision_function", model.predict)(X, **new) - total) < 1e-9
    assert not parts.connections[2][:9].any() and not parts.measures[0][::10].any()
    # The planted connections are the first three.
    assert set(np.argsort(parts.connections[1].std(axis=0))[-3:]) == {0, 1, 2}


@pytest.mark.parametrize("having", [0, 1, 2, 5])
def test_a_tiny_cohort_with_a_rare_parcellation_is_scored(having):
    y = (np.arange(12) >= 10).astype(int)
    model = Ensemble().fit(parcellations(y, 0, slice(having, None), effect=2), y)
    scores = model.decision_function(parcellations(Y, 1, slice(45), effect=2))
    assert np.isfinite(model.inner_scores_).all()
    assert roc_auc_score(Y, scores) > 0.9


def test_a_score_is_the_same_in_any_batch():
    model = Ensemble().fit(parcellations(Y, 0, slice(20)), Y, covariates=covariates(Y, 0))
    new, extra = parcellations(Y, 1, slice(3)), covariates(Y, 1)
    alone = [model.decision_function([part[[i]] for part in new], extra[[i]])[0] for i in range(6)]
    assert np.allclose(alone, model.decision_function(new, extra)[:6], rtol=0, atol=1e-12)


def test_covariates_add_what_imaging_lacks():
    X, new = parcellations(Y, 0, effect=0), parcellations(Y, 1, effect=0)
    model = Ensemble().fit(X, Y, covariates=covariates(Y, 0))
    assert roc_auc_score(Y, model.decision_function(new, covariates(Y, 1))) > 0.8
    assert roc_auc_score(Y, model.inner_scores_) > 0.8


@pytest.mark.parametrize("pair", [None, (covariates(Y, 0), covariates(Y, 1))])
@pytest.mark.parametrize("kind", [Ensemble, EnsembleRegressor])
def test_scores_under_labelings_equal_refits(kind, pair):
    X, new = parcellations(Y, 0, slice(25)), parcellations(Y, 1, slice(80, None))
    labelings = np.stack([Y, np.random.default_rng(0).permutation(Y)])
    groups = np.arange(90) // 2
    extra, new_extra = pair or (None, None)
    tables = [covariates(Y, 2)], [covariates(Y, 3)]
    models = [kind().fit(X, y, groups, extra, tables[0]) for y in labelings]
    refits = [getattr(m, "decision_function", m.predict)(new, new_extra, tables[1]) for m in models]
    assert np.allclose(
        kind().scores_under(labelings, X, new, groups, pair, tables), refits, atol=1e-4
    )


def test_missing_inputs_are_named():
    X = parcellations(Y, 0)
    model = Ensemble().fit(X, Y, covariates=covariates(Y, 0))
    with pytest.raises(ValueError, match="needs 3 parcellations, not 2"):
        model.decision_function(X[:2])
    with pytest.raises(ValueError, match="needs covariates="):
        model.decision_function(X)
    with pytest.raises(ValueError, match=r"tables of the shapes \[\(90, 2\)\]"):
        Ensemble().fit(X, Y, measures=[covariates(Y, 0)]).decision_function(X)
