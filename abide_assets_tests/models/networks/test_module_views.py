"""Modules on matrices and series: neither a scan's length nor its batch may reach a score."""

import numpy as np
import pytest
import torch
from sklearn.metrics import roc_auc_score

from abide_assets.errors import TrainingError
from abide_assets.features.connectivity import correlation, standardize, to_vectors
from abide_assets.features.matrices import Matrices
from abide_assets.features.windows import first_windows, runs_of
from abide_assets.models.networks.module import ModuleRegressor
from abide_assets_tests.models.networks import own_modules, simulated
from abide_assets_tests.models.networks.own_modules import scans

Y = np.arange(60) % 2


def own(name, **settings):
    defaults = {"epochs": 8, "learning_rate": 0.03, "mixed_precision": False}
    return simulated.module(module=f"{own_modules.__name__}:{name}", **defaults | settings)


@pytest.mark.parametrize("seed", range(5))
def test_the_runs_of_a_joined_scan_are_found(seed):
    generator = np.random.default_rng(seed)
    lengths = generator.integers(10, 900, generator.integers(1, 6)).tolist()
    (scan,) = scans([lengths], seed)
    scan[: lengths[0], 2] = 0
    assert [len(run) for run in runs_of(scan)] == lengths
    assert len(runs_of(np.vstack([np.zeros((12, 6)), generator.normal(size=(50, 6))]))) == 1


@pytest.mark.parametrize("controls", [[90], [40, 40], [20, 60]], ids=str)
def test_groups_that_differ_only_in_length_or_runs_cannot_be_told_apart(controls):
    y = np.arange(300) % 2
    runs = [[40] if case else controls for case in y]
    train, held = scans(runs[:60]), scans(runs, seed=1)
    scores = own("Spy").fit(train, Y).decision_function(held)
    assert abs(roc_auc_score(y, scores) - 0.5) < 0.1
    assert 0.75 < scores[y == 0].std() / scores[y == 1].std() < 1.33
    # Merely cut to one length, the same scans give the groups away.
    cut = own("Spy").fit(np.stack([scan[:40] for scan in train]), Y)
    told = roc_auc_score(y, cut.decision_function(np.stack([scan[:40] for scan in held])))
    assert told > 0.9 or controls == [40, 40]


def test_a_longer_scan_scores_as_if_it_had_ended_with_the_window():
    model = own("Summing", epochs=1).fit(scans([[40], [70]] * 30), Y)
    long = scans([[200]] * 5, seed=1)
    ended = [standardize(scan[:40]) for scan in long]
    assert model.window_ == 40
    assert model.decision_function(long) == pytest.approx(model.decision_function(ended), abs=1e-4)
    assert first_windows([*long, ended[0]])[:5] == pytest.approx(np.stack(ended), abs=1e-5)


def test_a_shorter_scans_score_has_the_mean_and_spread_of_the_others():
    model = own("Summing", epochs=1).fit(scans([[60]] * 128), np.arange(128) % 2)
    usual, short = (model.decision_function(scans([[n]] * 400, seed=n)) for n in (60, 34))
    assert abs(short.mean() - usual.mean()) < 0.3 * usual.std()
    assert 0.75 < short.std() / usual.std() < 1.33
    (_, least_mean, _), *_, (_, whole_mean, spread) = model.by_length_
    assert abs(least_mean - whole_mean) > 2 * spread, "there was nothing to adjust"


@pytest.mark.parametrize(
    ("model", "volumes", "needed"),
    [(own("Rows"), 19, 20), (own("Rows", window=30), 29, 30), (own("Flat"), 39, 40)],
)
def test_a_scan_that_is_too_short_is_refused(model, volumes, needed):
    model.set_params(epochs=1).fit(scans([[40]] * 8), Y[:8])
    assert np.isfinite(model.decision_function(scans([[needed]]))).all()
    with pytest.raises(TrainingError, match=f"has {volumes} volumes.* needs {needed}"):
        model.decision_function(scans([[volumes, volumes]]))


def test_a_module_learns_from_series_and_from_matrices():
    train, held = (scans([[40], [50], [90]] * 20, seed, 1.5 * Y) for seed in (0, 1))
    assert own("Rows").fit(train, Y).score(held, Y) > 0.85
    train, held = (np.float32([correlation(scan) for scan in some]) for some in (train, held))
    model = own("Rows", arguments={"outputs": 2}).fit(Matrices(to_vectors(train)), Y)
    assert model.score(held, Y) > 0.85
    with pytest.raises(TrainingError, match="as one"):
        model.fit(list(train), Y)


@pytest.mark.parametrize(
    "name", ["Centring", "Untracked", "Attending", "Dropping", "Noisy", "Remembering"]
)
def test_a_score_does_not_depend_on_the_batch(name):
    model, (held, _) = own(name).fit(*simulated.cohort()), simulated.cohort(seed=1)
    scores = model.decision_function(held)
    assert roc_auc_score(Y, scores) > 0.9
    for rows in ([7], np.flatnonzero(Y), np.arange(60)[::-1]):
        assert np.array_equal(model.decision_function(held[rows]), scores[rows])


def test_a_model_of_an_earlier_release_that_mixed_its_batch_is_refused():
    X, _ = simulated.cohort()
    plain, mixing = (own(name, epochs=1).fit(X, Y) for name in ("Dropping", "Centring"))
    expected = plain.decision_function(X)
    for model in (plain, mixing):
        del model.company_, model.subject_shape_
    assert np.array_equal(plain.decision_function(X), expected)
    with pytest.raises(TrainingError, match="Fit it again"):
        mixing.decision_function(X)


def test_dropout_is_off_in_scoring():
    model, (held, _) = own("Dropping", epochs=1).fit(*simulated.cohort()), simulated.cohort(seed=1)
    expected = (held - 0.3) @ model.state_["weight"][0] + model.state_["bias"]
    assert model.decision_function(held) == pytest.approx(expected, abs=1e-5)


def test_stopping_early_sets_whole_groups_aside_and_keeps_the_best_weights():
    X = np.random.default_rng(0).normal(size=(60, 3, 40)).astype(np.float32)
    groups, X[:, 0, 0] = np.arange(60) // 3, np.arange(60) / 64
    own_modules.Counting.seen.clear()
    settings = {"patience": 3, "schedule": "constant", "batch_size": 4}
    model = own("Counting", epochs=200, **settings).fit(X, Y, groups)
    seen = own_modules.Counting.seen
    trained = {round(64 * s[0, 0].item()) for training, batch in seen if training for s in batch}
    aside = np.setdiff1d(np.arange(60), list(trained))
    assert len(aside) == 12 and len(set(groups[aside])) == 4
    assert max(len(batch) for _, batch in seen) < 8

    losses = model.curves_["validation_loss"]
    assert len(losses) == model.best_epoch_ + 3 < 200
    logits = torch.tensor(model.decision_function(X[aside]) + model.threshold_)
    kept = torch.nn.functional.binary_cross_entropy_with_logits(
        logits, torch.tensor(Y[aside] + 0.0)
    )
    assert kept.item() == pytest.approx(min(losses), rel=1e-4)
    assert model.calibrator_ is not None


@pytest.mark.parametrize(
    ("settings", "optimizer"),
    [
        ({"optimizer": "adam"}, torch.optim.Adam),
        ({"optimizer": "adamw"}, torch.optim.AdamW),
        (
            {"optimizer": "sgd"},
            lambda *a, **k: torch.optim.SGD(*a, **k, momentum=0.9, nesterov=True),
        ),
    ],
)
def test_the_settings_give_what_a_plain_loop_does(settings, optimizer):
    X, _ = simulated.cohort()
    recipe = {"weight_decay": 0.1, "max_gradient_norm": 0.05, "schedule": "constant"}
    model = own("Centring", batch_size=60, **settings, **recipe).fit(X, Y)
    with torch.random.fork_rng([]):
        torch.manual_seed(0)
        network = own_modules.Centring(150)
    steps = optimizer(network.parameters(), 0.03, weight_decay=0.1)
    for _ in range(8):
        steps.zero_grad()
        logits = network(torch.tensor(X))[:, 0]
        torch.nn.BCEWithLogitsLoss()(logits, torch.tensor(Y).float()).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 0.05)
        steps.step()
    assert model.state_["weight"] == pytest.approx(network.weight.detach().numpy(), abs=1e-4)


def test_a_number_is_predicted_in_its_own_units():
    amounts = np.linspace(-1, 1, 60)
    train, held = (scans([[80]] * 60, seed, amounts) for seed in (0, 1))
    model = ModuleRegressor(**own("Rows", epochs=20, patience=20).get_params())
    predicted = model.fit(train, amounts).predict(held)
    assert model.score(held, amounts) > 0.7
    in_months = model.fit(train, 1200 * amounts + 5000).predict(held)
    assert in_months == pytest.approx(1200 * predicted + 5000, abs=1)
    with pytest.raises(TrainingError, match="one number for each"):
        model.set_params(arguments={"outputs": 2}).fit(train, amounts)
