"""The store, Dagster and a stored model's check all notice the same changes."""

import shutil
from dataclasses import replace

import pytest

from abide_assets.catalog import FEATURES, LEARNERS
from abide_assets.catalog.learner import NUMBER
from abide_assets.errors import StoreError, StudyError
from abide_assets.fitting.plan import Plan
from abide_assets.pipeline.versions import model_settings
from abide_assets.scoring.final_model import find_final
from abide_assets.store import fingerprint
from abide_assets.study.load import load_study
from abide_assets.study.study import Study
from abide_assets_tests.studies import fit_all, open_analysis, small_cohort, write_study

pytestmark = pytest.mark.slow
MODEL = "svm_pi_corr"
TOPOLOGY = "[topology]\nimage_resolution = 6\n"
PARAMETERS = f"{TOPOLOGY}[parameters.{MODEL}]\n"


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recipe")
    small_cohort(folder, subjects=24, parcellations=["coarse"])
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ABIDE_WORKERS", "1")
        analysis = open_analysis(write_study(folder, [MODEL], more=TOPOLOGY), folder / "home")
        fit_all(analysis, ["final"])
    return folder, model_settings(analysis.study, analysis.study.classifiers[0])


@pytest.fixture
def noticed(fitted, tmp_path, monkeypatch):
    """Whether the store would fit it again, Dagster marks it, and the stored model is refused."""
    monkeypatch.setenv("ABIDE_WORKERS", "1")
    folder = shutil.copytree(fitted[0], tmp_path / "study")

    def judge(more=TOPOLOGY):
        inputs = open_analysis(write_study(folder, [MODEL], more=more), folder / "home").inputs
        study, (model,) = inputs.study, inputs.study.classifiers
        try:
            refused = not find_final(study, inputs.home, model)
        except (StudyError, StoreError):
            refused = True
        finished = Plan(inputs, model).partition("final").finished()
        return not finished, model_settings(study, model) != fitted[1], refused

    return judge


@pytest.mark.parametrize(
    ("more", "matters"),
    [
        (TOPOLOGY, False),
        (f"{TOPOLOGY}landscape_orders = 2", False),
        (TOPOLOGY.replace("6", "7"), True),
        (f"{PARAMETERS}harmonize = true", True),
        (f"{PARAMETERS}regress_confounds = true", True),
        (f"{PARAMETERS}costs = [1.0]", True),
    ],
)
def test_a_setting_is_noticed_by_all_or_none(noticed, more, matters):
    assert noticed(more) == (matters,) * 3


@pytest.mark.parametrize(("view", "matters"), [("pi", True), ("pd", True), ("pl", False)])
def test_a_version_counts_if_the_model_rests_on_the_view(noticed, monkeypatch, view, matters):
    monkeypatch.setitem(FEATURES, view, replace(FEATURES[view], version=2))
    assert noticed() == (matters,) * 3


def test_a_new_learner_version_refits_and_leaves_the_stored_model_usable(noticed, monkeypatch):
    monkeypatch.setitem(LEARNERS, "svm", replace(LEARNERS["svm"], version=2))
    assert noticed() == (True, True, False)


@pytest.mark.parametrize(("library", "matters"), [("ripser", True), ("torch", False)])
def test_so_does_a_library_that_the_model_rests_on(noticed, monkeypatch, library, matters):
    installed = fingerprint._installed
    monkeypatch.setattr(
        fingerprint, "_installed", lambda name: "0" if name == library else installed(name)
    )
    assert noticed() == (matters, matters, False)


def test_a_stored_model_of_an_unknown_view_is_explained(fitted, monkeypatch):
    inputs = open_analysis(fitted[0] / "small.toml", fitted[0] / "home").inputs
    monkeypatch.delitem(FEATURES, "pi")
    with pytest.raises(StoreError, match="uses 'pi', unknown to this release"):
        find_final(inputs.study, inputs.home, inputs.study.classifiers[0])


def test_a_learner_for_another_target_is_refused(fitted, monkeypatch):
    monkeypatch.setattr(Study, "predicts", NUMBER)
    with pytest.raises(StudyError, match=f"{MODEL} cannot predict a number"):
        load_study(fitted[0] / "small.toml", fitted[0] / "home")
