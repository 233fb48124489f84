import shutil
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from abide_assets.errors import StoreError, StudyError
from abide_assets.fitting.predict import predict
from abide_assets.scoring.explainable import explainable_if_possible
from abide_assets.scoring.final_model import choose_model, find_final
from abide_assets.scoring.model_folder import DATA, pack
from abide_assets.store.home import Home
from abide_assets.study.load import load_study
from abide_assets_tests.final_models import invoke, scans
from abide_assets_tests.measured import MEASURES, anatomy, write_anatomy
from abide_assets_tests.studies import (
    COHORT,
    PARCELLATION,
    fit_all,
    open_analysis,
    small_cohort,
    write_study,
)

pytestmark = pytest.mark.slow

NETWORKS = [f"network:{number}" for number in range(1, 5)]
LINEAR = ["ridge_corr", "ridge_tangent", "cpm", "harmonized", "measured", "ensemble_age_sex"]
MODELS = {"groups": [*LINEAR, "svm_corr", "confounds"], "number": LINEAR}
SETTINGS = {
    "harmonized": 'base = "ridge_corr"\nharmonize = true\nregress_confounds = true',
    "measured": 'base = "ridge_corr"\nmeasures = ["anatomy"]',
}


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("explain")
    planted = small_cohort(folder, effect=0.5)
    write_anatomy(folder, anatomy(folder))
    table = pd.read_csv(folder / "participants.tsv", sep="\t")
    table["amount"] = 10 * (table["group"] == "ASD") + np.arange(48) % 5
    table.to_csv(folder / "participants.tsv", sep="\t", index=False)
    (folder / "fine/sub-002_timeseries.tsv").unlink()
    both = PARCELLATION + PARCELLATION.replace("coarse", "fine")
    number = COHORT.replace('diagnosis = "group"', 'target = "amount"')
    number = number.replace('case = "ASD"\ncontrol = "TC"', "")
    studies = {}
    for name, cohort in (("groups", COHORT), ("number", number)):
        more = MEASURES + "".join(
            f'[parameters.{model}]\nparcellations = ["coarse"]\n{SETTINGS.get(model, "")}\n'
            for model in MODELS[name]
            if model not in ("confounds", "ensemble_age_sex")
        )
        studies[name] = write_study(
            folder, MODELS[name], name=name, cohort=cohort, parcellations=both, more=more
        )
        fit_all(open_analysis(studies[name], folder / "home"), ["final"])
    return SimpleNamespace(folder=folder, home=folder / "home", planted=planted, **studies)


def explained(fitted, study, model, **options):
    spans = model.startswith("ensemble")
    files = scans(fitted.folder) + (scans(fitted.folder, "fine") if spans else [])
    if spans or model == "measured":
        options["measure_files"] = fitted.folder / "anatomy"
    scores = predict(
        study,
        model,
        files,
        parcellation=None if spans else "coarse",
        subject=r"sub-\d+",
        table=fitted.folder / "participants.tsv",
        explain=True,
        **{"home": fitted.home, **options},
    ).scores
    return scores.drop_duplicates("subject")


@pytest.mark.parametrize(
    ("target", "model"),
    [(target, model) for target in MODELS for model in MODELS[target] if model != "confounds"],
)
def test_the_parts_sum_to_the_score_with_one_constant_for_everyone(fitted, target, model):
    scores = explained(fitted, getattr(fitted, target), model)
    others = {
        "measured": ["measures:anatomy"],
        "ensemble_age_sex": ["measures:anatomy", "covariates"],
    }
    parts, spread = scores[[*NETWORKS, *others.get(model, [])]], scores["score"].std()
    assert_allclose(parts.sum(axis=1) + scores["constant"], scores["score"], atol=1e-9)
    assert np.ptp(scores["constant"]) < 1e-4 * spread
    # These are the training subjects, and each part is measured from their mean.
    assert parts.mean().abs().max() < 0.1 * spread


def test_a_stored_model_takes_new_networks_and_halves_each_connection(fitted, tmp_path):
    folder = shutil.copytree(fitted.folder, tmp_path / "moved")
    labels = pd.read_csv(folder / "coarse_labels.tsv", sep="\t").assign(network="rest")
    first = fitted.planted[0]
    labels.loc[[first.first, first.second], "network"] = "pair"
    labels.to_csv(folder / "coarse_labels.tsv", sep="\t", index=False)
    scores = explained(fitted, folder / "groups.toml", "ridge_corr", home=folder / "home")

    study = load_study(folder / "groups.toml")
    final = find_final(study, Home(folder / "home"), choose_model(study, "ridge_corr", "coarse"))
    weights = np.zeros((12, 12))
    weights[np.tril_indices(12, -1)] = final.load().head_.terms_[0]["weights"]
    matrices = np.array([pd.read_csv(file, sep="\t").corr() for file in scans(fitted.folder)])
    by_region = ((matrices - matrices.mean(axis=0)) * (weights + weights.T)).sum(axis=2) / 2
    expected = by_region[:, [first.first, first.second]].sum(axis=1)
    assert_allclose(scores["network:pair"], expected, atol=1e-4)


@pytest.mark.parametrize("model", ["svm_corr", "ensemble_age_sex"])
def test_an_exported_model_explains_as_its_study_does(fitted, model, tmp_path):
    study, home = load_study(fitted.groups), Home(fitted.home)
    chosen = choose_model(study, model, "coarse")
    final = explainable_if_possible(find_final(study, home, chosen), study, home)
    pack(study, chosen, final, tmp_path / DATA)
    sent = explained(fitted, tmp_path, model, home=tmp_path / "none")
    columns = [*NETWORKS, "constant"]
    assert_allclose(sent[columns], explained(fitted, fitted.groups, model)[columns])


def test_the_mean_comes_from_the_stored_scans_if_it_was_not_kept(fitted, tmp_path):
    folder = shutil.copytree(fitted.folder, tmp_path / "moved")
    shutil.rmtree(folder / "home/studies/groups/training_scans")
    moved = (fitted, folder / "groups.toml", "svm_corr")
    expected = explained(fitted, fitted.groups, "svm_corr")[NETWORKS]
    assert_allclose(explained(*moved, home=folder / "home")[NETWORKS], expected, atol=1e-6)
    shutil.rmtree(folder / "home/features")
    with pytest.raises(StoreError, match="needs the mean of its training scans"):
        explained(*moved, home=folder / "home")


def test_the_command_writes_the_parts_and_says_what_cannot_be_explained(fitted, tmp_path):
    scan, out = scans(fitted.folder)[0], tmp_path / "out.csv"
    words = ("predict", "--explain", "--out", out, "--parcellation", "coarse", "--model", "cpm")
    assert invoke(*words, fitted.groups, scan, home=fitted.home).exit_code == 0
    assert list(pd.read_csv(out))[-5:] == [*NETWORKS, "constant"]

    with pytest.raises(StudyError, match="confounds is no sum over connections"):
        predict(fitted.groups, "confounds", [scan], explain=True, home=fitted.home)
    folder = shutil.copytree(fitted.folder, tmp_path / "moved")
    labels = pd.read_csv(folder / "coarse_labels.tsv", sep="\t").drop(columns="network")
    labels.to_csv(folder / "coarse_labels.tsv", sep="\t", index=False)
    refused = invoke(*words, folder / "groups.toml", scan, home=folder / "home")
    assert "[parcellations.coarse] has no brain networks" in refused.output
