"""A study of age, from its tables to new scans and a model's folder."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from abide_assets import load_data, predict
from abide_assets.errors import InputError, StudyError
from abide_assets.results.contents import tables_of
from abide_assets_tests.cohorts import read_table, scan, write_table
from abide_assets_tests.final_models import invoke
from abide_assets_tests.studies import abide, fit_all, open_analysis, small_cohort, write_study

pytestmark = pytest.mark.slow

COHORT = """
[{place}]
source = "files"
simulated = true
table = "{table}"
covariates = ["months"]
columns = {{ subject = "participant_id", target = "age", site = "site", age = "age", sex = "sex" }}
"""
MODELS = ["ridge_corr", "cleaned", "ensemble_age_sex", "confounds"]
MORE = (
    COHORT.format(place="cohorts.clinic", table="clinic/participants.tsv")
    + """
[cohorts.clinic.parcellations.coarse]
files = "clinic/coarse/{subject}_timeseries.tsv"

[evaluation]
permutations = 19
learning_curve = [0.5]

[parameters.cleaned]
base = "ridge_corr"
regress_confounds = true
"""
)


def age_study(folder):
    """What the simulation plants in one group's scans is here a matter of age."""
    small_cohort(folder, subjects=108, effect=0.6, parcellations=["coarse"])
    table = read_table(folder)
    age = 10 + 6 * (table["group"] == "ASD") + np.random.default_rng(0).normal(size=len(table))
    table = table[["participant_id", "site", "sex"]].assign(age=age.round(2), months=12 * age // 1)
    (folder / "clinic" / "coarse").mkdir(parents=True)
    for subject in table["participant_id"][78:]:
        scan(folder, subject).rename(scan(folder / "clinic", subject))
    write_table(folder, table[:78])
    write_table(folder / "clinic", table[78:])
    cohort = COHORT.format(place="cohort", table="participants.tsv")
    return write_study(folder, MODELS, cohort=cohort, more=MORE)


@pytest.fixture(scope="module")
def aged(tmp_path_factory):
    folder = tmp_path_factory.mktemp("age")
    study, home = age_study(folder), folder / "home"
    analysis = open_analysis(study, home)
    fit_all(analysis)
    files = sorted((folder / "clinic" / "coarse").iterdir())
    outside = analysis.outside["clinic"]
    return SimpleNamespace(study=study, home=home, analysis=analysis, outside=outside, files=files)


def test_age_is_found_in_the_scans_and_nowhere_else(aged):
    assert np.isnan(aged.analysis.inputs.known.covariates[:, [0, 2]]).all()
    assert aged.analysis.inputs.known.covariates.shape[1] == 3
    for analysis in (aged.analysis, aged.outside):
        verdicts = analysis.table("verdicts").groupby("verdict")["model"].unique().map(set)
        assert dict(verdicts) == {"above chance": set(MODELS[:3]), "no evidence": {"confounds"}}
        # A model that was handed the age would be within a few weeks.
        assert (analysis.table("metrics")["mae"] > 0.8).all()


def test_the_tables_of_groups_are_left_out(aged):
    assert {"reliability", "error_balance", "added_value"}.isdisjoint(
        tables_of(aged.analysis.study)
    )
    predictions = aged.analysis.table("predictions")
    assert "probability" not in predictions
    assert predictions["predicted"].equals(predictions["score"])


def test_folds_are_alike_in_the_target(aged):
    data = load_data(aged.study, home=aged.home)
    assert_allclose(data.y, read_table(aged.study.parent)["age"].astype(float))
    lowest = [np.sum(data.y[test] <= np.quantile(data.y, 0.25)) for _, test in data.cv]
    assert np.ptp(lowest) <= 1


def test_new_scans_get_a_value_and_the_measures_of_a_test_cohort(aged):
    table = aged.study.parent / "clinic" / "participants.tsv"
    result = predict(aged.study, "cleaned", aged.files, table=table, home=aged.home)
    assert list(result.scores)[:4] == ["file", "score", "predicted", "note"]
    expected = aged.outside.table("predictions").query("model == 'cleaned'")
    found = result.scores[["predicted", "label"]].astype(float)
    assert_allclose(found, expected[["score", "label"]], atol=1e-3)
    measured = aged.outside.table("metrics").set_index("model").loc["cleaned"]
    for name in ("r", "r2", "mae"):
        assert result.measures[name][0] == pytest.approx(measured[name], abs=1e-3)
    assert result.measures["r_adjusted_low"][0] > 0.3


def test_prediction_never_asks_for_the_target(aged, tmp_path):
    rows = read_table(aged.study.parent / "clinic")
    write_table(tmp_path, rows[["participant_id", "sex"]])
    scores = [
        predict(aged.study, "ensemble_age_sex", aged.files, table=table, home=aged.home).scores
        for table in (
            folder / "participants.tsv" for folder in (tmp_path, aged.files[0].parents[1])
        )
    ]
    assert_allclose(scores[0]["predicted"], scores[1]["predicted"])
    with pytest.raises(InputError, match="--adapt is for two groups"):
        predict(aged.study, "ridge_corr", aged.files, adapt=True, home=aged.home)


def test_a_model_of_another_target_is_refused(aged):
    text = aged.study.read_text()
    try:
        aged.study.write_text(text.replace('target = "age"', 'target = "months"'))
        with pytest.raises(StudyError, match="its target was 'age'"):
            predict(aged.study, "ridge_corr", aged.files, home=aged.home)
    finally:
        aged.study.write_text(text)


@pytest.mark.exhaustive
def test_the_commands_run_check_send_and_predict_a_number(tmp_path):
    from mlflow import MlflowClient, pyfunc

    study, home, sent = age_study(tmp_path), tmp_path / "home", tmp_path / "sent"
    assert "Subjects: 78 (age from " in invoke("check", study, home=home).output
    printed = abide("run", study, home=home).stdout
    assert "above chance" in printed and "Adjusted r" in printed and "AUC" not in printed
    results = home / "studies" / "small" / "results"
    assert (pd.read_parquet(results / "label_permutation.parquet")["r_p_value"] == 0.05).all()
    assert "r_adjusted_low" in pd.read_parquet(results / "learning_curve.parquet")

    client = MlflowClient(f"sqlite:///{home / 'mlflow.db'}")
    experiment = client.get_experiment_by_name("small")
    runs = client.search_runs([experiment.experiment_id], "params.scheme = 'kfold'")
    ranked = sorted(runs, key=lambda run: run.data.tags["rank"])
    assert ranked[0].data.metrics["r_adjusted"] >= ranked[1].data.metrics["r_adjusted"]
    assert "auc" not in "".join(experiment.tags.values())

    exported = invoke("export", study, "--model", "ridge_corr", "--out", sent, home=home)
    assert exported.exit_code == 0, exported.output
    card = (sent / "README.md").read_text()
    assert "Mean absolute error" in card and "probability" not in card and "AUC" not in card
    files, out = sorted((tmp_path / "clinic" / "coarse").iterdir()), tmp_path / "scores.csv"
    table = ["--table", tmp_path / "clinic" / "participants.tsv"]
    for _ in range(2):  # The second replaces the first one's files.
        words = [sent, "--out", out, "--measures", tmp_path / "measures.csv", *table, *files]
        said = invoke("predict", *words, home=tmp_path / "nowhere")
        assert said.exit_code == 0 and "r_adjusted" in said.output, said.output
    served = pyfunc.load_model(str(sent)).predict(pd.DataFrame({"file": map(str, files)}))
    assert_allclose(served["predicted"], pd.read_csv(out)["predicted"], atol=1e-4)
