"""The example that runs the networks of the ml4fmri package."""

from pathlib import Path

import numpy as np
import pytest
import torch

from abide_assets.assembly.settings import require_valid_settings
from abide_assets.models.own_code import allow_imports_from, import_own_class
from abide_assets.study.load import load_study

published = pytest.importorskip("ml4fmri.models")
EXAMPLES = Path(__file__).parents[1] / "docs" / "examples"
ORIGINALS = {
    "mean_mlp": published.meanMLP,
    "brainnet_cnn": published.BrainNetCNN,
    "bnt": published.BNT,
}


@pytest.mark.parametrize("name", ORIGINALS)
def test_a_wrapped_network_is_the_packages_own_with_its_settings(name, tmp_path):
    study = load_study(EXAMPLES / "ml4fmri.toml", tmp_path)
    require_valid_settings(study)
    allow_imports_from(EXAMPLES)
    model = next(model for model in study.classifiers if model.name == name)
    X = np.random.default_rng(0).normal(size=(10, 8, 8)).astype(np.float32)
    outputs = []
    with torch.random.fork_rng([]):
        for build in (import_own_class(model.parameters.module), lambda n: ORIGINALS[name](n, 2)):
            torch.manual_seed(0)
            network = build(8)
            outputs.append(network(torch.tensor(X)))
    assert torch.allclose(outputs[0], outputs[1][0], atol=1e-6)
    defaults = network.get_optimizer().defaults
    assert model.settings["learning_rate"] == defaults["lr"]
    assert model.settings.get("weight_decay", 0) == defaults["weight_decay"]

    fitted = model.learner.build({**model.settings, "epochs": 1}, 0).fit(X, np.arange(10) % 2)
    assert np.array_equal(fitted.decision_function(X)[3:4], fitted.decision_function(X[3:4]))
