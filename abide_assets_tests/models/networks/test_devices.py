"""Which device is chosen, and whether every network keeps its tensors there. Needs no GPU."""

import numpy as np
import pytest
import torch
from torch import nn

from abide_assets.errors import TrainingError
from abide_assets.models.networks import devices, layers, span, training
from abide_assets.models.networks.devices import choose_device
from abide_assets_tests.models.networks import own_modules, simulated
from abide_assets_tests.models.networks.pretended_device import DEVICE, Misplaced, pretending

X, Y = simulated.cohort()
HELD_X, HELD_Y = simulated.cohort(seed=1)
CARD = {"device": "cuda", "epochs": 8}


def stacked():
    stack = simulated.autoencoders(device="cuda", epochs=(8, 8)).fit(X, Y)
    return simulated.fine_tuned(**CARD).fit(X, Y, autoencoders=stack), HELD_X


def scratch():
    return simulated.fine_tuned(**CARD).fit(X, Y), HELD_X


def hybrid():
    model = simulated.branches(depth=5, **CARD).fit([simulated.diagrams(Y), X], Y)
    return model, [simulated.diagrams(HELD_Y, seed=1), HELD_X]


def own_module():
    return simulated.module(learning_rate=0.01, **CARD).fit(X, Y), HELD_X


def own_module_on_matrices():
    settings = {"module": f"{__name__}:Flattening", "max_gradient_norm": 1, **CARD}
    model = simulated.module(learning_rate=0.01, patience=5, **settings)
    return model.fit(X.reshape(-1, 10, 15), Y), HELD_X.reshape(-1, 10, 15)


def own_module_on_series():
    train, held = (own_modules.scans([[40], [50]] * 30, seed, 1.5 * Y) for seed in (0, 1))
    settings = {"module": f"{own_modules.__name__}:Rows", "optimizer": "adamw", **CARD}
    return simulated.module(learning_rate=0.03, patience=5, **settings).fit(train, Y), held


class Flattening(nn.Sequential):
    def __init__(self, regions):
        super().__init__(nn.Flatten(), nn.Linear(10 * regions, 1))


class Forgetful(nn.Linear):
    """Its offset is no buffer, so moving the module leaves it behind."""

    def __init__(self, features):
        super().__init__(features, 1)
        self.offset = torch.zeros(features)

    def forward(self, values):
        return super().forward(values - self.offset)


@pytest.fixture
def pretended_card(monkeypatch):
    def choose(name):
        return DEVICE if name == "cuda" else choose_device(name)

    monkeypatch.setattr(devices, "choose_device", choose)
    monkeypatch.setattr(training, "_fuses", lambda device: False)


@pytest.mark.parametrize("in_span", [True, False])
@pytest.mark.parametrize(
    "train", [stacked, scratch, hybrid, own_module, own_module_on_matrices, own_module_on_series]
)
def test_every_network_trains_on_a_pretended_device(pretended_card, monkeypatch, train, in_span):
    for choice in ("layer_span_pays", "decoder_span_pays"):
        monkeypatch.setattr(span, choice, lambda *sizes: in_span)
    with pretending():
        model, held_out = train()
    assert model.score(held_out, HELD_Y) > 0.8


@pytest.mark.parametrize("train", [stacked, scratch, hybrid])
def test_a_weight_planted_on_the_cpu_fails_there(pretended_card, monkeypatch, train):
    drawn = layers.random_weight
    monkeypatch.setattr(
        layers, "random_weight", lambda rows, columns, _: drawn(rows, columns, "cpu")
    )
    with pretending(), pytest.raises(Misplaced):
        train()


def test_a_users_tensor_left_on_the_cpu_fails_there(pretended_card):
    with pretending(), pytest.raises(TrainingError, match="Misplaced"):
        simulated.module(module=f"{__name__}:Forgetful", **CARD).fit(X, Y)


@pytest.mark.parametrize(("cuda", "chosen"), [(True, "cuda"), (False, "cpu")])
def test_auto_takes_a_card_that_works_and_never_mps(monkeypatch, cuda, chosen):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(devices, "device_fault", lambda kind: None)
    assert choose_device("auto").type == chosen
    assert choose_device("mps").type == "mps"


@pytest.mark.skipif(torch.cuda.is_available(), reason="this card may work")
def test_a_card_that_cannot_run_is_left_for_the_cpu_with_a_warning(monkeypatch):
    expected = simulated.fine_tuned(epochs=2).fit(X, Y).decision_function(X)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    with pytest.warns(RuntimeWarning, match="Training on the CPU"):
        model = simulated.fine_tuned(epochs=2, device="auto").fit(X, Y)
    np.testing.assert_array_equal(model.decision_function(X), expected)
    with pytest.raises(TrainingError, match="cannot run on 'cuda'"):
        choose_device("cuda")


def test_a_device_that_works_has_no_fault():
    assert devices.device_fault("cpu") is None


@pytest.mark.parametrize("make", simulated.ESTIMATORS)
def test_mps_is_refused_for_products_that_it_gets_wrong(make):
    wide = simulated.inputs_for(make, np.zeros((4, 32_767), np.float32))
    with pytest.raises(TrainingError, match="MPS cannot be trusted"):
        make(device="mps").fit(wide, Y[:4])
