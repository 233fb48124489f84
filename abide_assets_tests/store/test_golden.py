import json

import numpy as np
import pytest

from abide_assets import predict
from abide_assets.assembly.model_file import load_model
from abide_assets.catalog import CATALOG
from abide_assets.store.entry import intact_entry
from abide_assets_tests.store.golden.simulated import (
    FOLDER,
    fit_study,
    new_scores,
    sizes,
    subject,
    summaries,
)

RECORD = "python -m abide_assets_tests.store.golden"
STORED = {
    f"{file.parent.name}/{name}": scores
    for file in sorted(FOLDER.glob("format_*/scores.json"))
    for name, scores in json.loads(file.read_text()).items()
}
VERSIONS = json.loads((FOLDER / "versions.json").read_text())


def test_an_entry_of_format_1_opens():
    entry = intact_entry(FOLDER / "format_1/entry.safetensors", "golden")
    assert entry.notes == {"text": "simulated é"}
    assert {name: array.tolist() for name, array in entry.arrays.items()} == {
        "values": [[0, 1, 2], [3, 4, 5]],
        "flags": [True],
    }


def test_every_learner_has_a_stored_model():
    models = (load_model(intact_entry(FOLDER / f"{name}.safetensors")) for name in STORED)
    learners = [model.learner for model in CATALOG.values()]
    declared = {(learner.name, target) for learner in learners for target in learner.targets}
    assert {(model.learner, model.predicts) for model in models} == declared


@pytest.mark.parametrize("name", STORED)
def test_a_stored_model_gives_its_recorded_scores(name):
    assert new_scores(FOLDER / f"{name}.safetensors") == pytest.approx(STORED[name], abs=1e-4)


@pytest.mark.parametrize("folder", sorted(FOLDER.glob("sent_*")), ids=lambda path: path.name)
def test_a_folder_that_was_sent_gives_its_recorded_scores(folder, tmp_path):
    files = [tmp_path / f"s{number}.npy" for number in range(100, 106)]
    for number, file in enumerate(files, 100):
        np.save(file, subject(number)[0])
    sizes(range(100, 106)).to_csv(tmp_path / "sizes.csv")
    scores = predict(folder, files=files, measure_files=tmp_path / "sizes.csv").scores["score"]
    assert list(scores) == pytest.approx(STORED["format_1/ridge_measured"][:6], abs=1e-4)


@pytest.fixture(scope="module")
def computed(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ABIDE_WORKERS", "1")
        found = summaries(fit_study(tmp_path_factory.mktemp("golden")))
    assert found.keys() == VERSIONS.keys(), f"Record what is new: {RECORD}"
    return found


@pytest.mark.slow
@pytest.mark.parametrize("name", VERSIONS)
def test_values_change_only_with_a_version(computed, name):
    versions, values = computed[name]
    assert versions == VERSIONS[name]["versions"], f"Record the new version: {RECORD}"
    np.testing.assert_allclose(
        values,
        VERSIONS[name]["values"],
        rtol=0,
        atol=1e-3 * np.abs(VERSIONS[name]["values"]).max(),
        err_msg=f"Stored results are now stale. Raise one of: {versions}. Then: {RECORD}",
    )
