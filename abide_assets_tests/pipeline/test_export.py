import json
import shutil
import socket
from types import SimpleNamespace

import pandas as pd
import pytest
from numpy.testing import assert_allclose

from abide_assets.fitting.predict import predict
from abide_assets.results.leaderboard import Leaderboard
from abide_assets.store.home import Home
from abide_assets.tracking.mlflow_store import connect, tracking_uri
from abide_assets.tracking.registry import EXPERIMENT
from abide_assets_tests.final_models import invoke, scans
from abide_assets_tests.pipeline.tracked import SVM, log_study, report_of, runs_in
from abide_assets_tests.studies import (
    COHORT,
    abide,
    command,
    fit_all,
    open_analysis,
    small_cohort,
    write_study,
)

pytestmark = pytest.mark.slow

MODELS = ["ridge_corr", "mine"]
MINE = """
[parameters.mine]
estimator = "exported_code:Mine"
harmonize = true
regress_confounds = true
"""
CODE = "from sklearn.svm import SVC\nclass Mine(SVC): ..."
LOAD = """
import json, sys, mlflow.pyfunc, pandas
rows = pandas.read_csv(sys.argv[1])
models = [mlflow.pyfunc.load_model(uri) for uri in sys.argv[2:]]
print(json.dumps([model.predict(rows)["score"].tolist() for model in models]))
"""


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    root = tmp_path_factory.mktemp("export")
    folder, home = root / "study", root / "home"
    small_cohort(folder)
    (folder / "exported_code.py").write_text(CODE)
    validation = "[validation]\nfolds = 2\nleave_site_out = false\n"
    table = pd.read_csv(folder / "participants.tsv", sep="\t")
    table.assign(iq=table.index * 7.5 % 31 + 85).to_csv(
        folder / "participants.tsv", sep="\t", index=False
    )
    cohort = COHORT.replace("[cohort]", '[cohort]\ncovariates = ["iq"]')
    study = write_study(folder, MODELS, cohort=cohort, validation=validation, more=MINE)
    analysis = open_analysis(study, home)
    fit_all(analysis)
    metrics = Leaderboard(analysis).metrics.set_index("model")

    def export(model):
        return invoke("export", study, "--model", model, home=home).output

    for model in MODELS:
        assert f"Registered: models:/small.coarse.{model}/1" in export(model)
    client = connect(Home(home))
    return SimpleNamespace(
        folder=folder, home=home, study=study, metrics=metrics, export=export, client=client
    )


def test_a_new_process_gives_the_same_scores_without_the_study(exported, tmp_path):
    shutil.copytree(exported.folder / "coarse", tmp_path / "coarse")
    files, table = scans(tmp_path), exported.folder / "participants.tsv"
    expected = [
        predict(exported.study, model, files, table=table, home=exported.home).scores["score"]
        for model in MODELS
    ]
    rows = pd.read_csv(table, sep="\t").rename(columns={"mean_fd": "motion"}).assign(file=files)
    rows[["file", "site", "age", "sex", "motion", "iq"]].to_csv(tmp_path / "rows.csv", index=False)
    words = ["-c", LOAD, "rows.csv", *(f"models:/small.coarse.{model}/1" for model in MODELS)]
    registry = tracking_uri(Home(exported.home))
    away = exported.folder.rename(tmp_path / "away")
    try:
        loaded = command(
            "python", *words, home=tmp_path / "empty", cwd=tmp_path, MLFLOW_TRACKING_URI=registry
        )
    finally:
        away.rename(exported.folder)
    assert_allclose(json.loads(loaded.stdout), expected, atol=1e-9)


def test_the_export_has_a_card_and_a_signature_and_no_pickle(exported):
    from mlflow.models import Model

    card = exported.client.get_model_version("small.coarse.mine", "1").description
    row = exported.metrics.loc["mine"]
    assert card.splitlines()[2].startswith(f"**Verdict: {row['verdict']}.**")
    for name in ("auc_adjusted", "accuracy", "sensitivity", "specificity"):
        assert f"{row[name]:.3f} ({row[f'{name}_low']:.3f}" in card
    assert "filt_global" not in card and "pretraining" not in card
    said = ["not a diagnosis", "simulated", "24 cases, 24 controls", "harmonize = True"]
    assert all(words in card for words in [*said, 'A case has "ASD" in the column "group"'])
    (folder,) = (code.parents[3] for code in exported.home.rglob("exported_code.py"))
    inputs = Model.load(folder).signature.inputs
    assert inputs.required_input_names() == ["file", "age", "sex", "motion", "iq"]
    own = [file for file in folder.rglob("*") if file.is_file() and file.suffix != ".whl"]
    content = b"".join(file.read_bytes() for file in own)
    assert b"training_scans" not in content and b"sub-0" not in content
    kinds = {file.suffix for file in folder.rglob("*") if file.is_file()}
    assert kinds <= {"", ".md", ".yaml", ".txt", ".json", ".safetensors", ".tsv", ".py", ".whl"}
    assert {found.name for found in exported.client.search_experiments()} == {"Default", EXPERIMENT}


def test_only_a_new_fit_adds_a_version_and_stale_figures_stay_off_its_card(exported):
    name, table = "small.coarse.ridge_corr", exported.folder / "participants.tsv"
    assert f"Already registered: models:/{name}/1" in exported.export("ridge_corr")
    original = table.read_text()
    table.write_text(original.replace("ASD", "TC", 1))
    fit_all(open_analysis(exported.study, exported.home), ["final"])
    table.write_text(original)
    fit_all(open_analysis(exported.study, exported.home), ["fold-01", "fold-02"])
    open_analysis(exported.study, exported.home).table("metrics")
    assert f"Registered: models:/{name}/2" in exported.export("ridge_corr")
    assert "No cross-validated figures" in exported.client.get_model_version(name, "2").description
    fit_all(open_analysis(exported.study, exported.home), ["final"])
    assert f"Already registered: models:/{name}/1" in exported.export("ridge_corr")


def test_a_moved_home_still_loads_its_models(exported, tmp_path, monkeypatch):
    from mlflow.pyfunc import load_model

    moved = Home(exported.home.rename(tmp_path / "moved"))
    try:
        monkeypatch.setenv("MLFLOW_TRACKING_URI", tracking_uri(moved))
        imports = abide("models", home=moved.root, PYTHONPROFILEIMPORTTIME="1").stderr
        assert not {"mlflow", "numpy", "sqlalchemy"} & set(imports.split())
        model = load_model("models:/small.coarse.ridge_corr/1")
        assert len(model.predict(pd.DataFrame({"file": map(str, scans(exported.folder))}))) == 48
    finally:
        moved.root.rename(exported.home)
        monkeypatch.undo()
        connect(Home(exported.home))


def test_a_command_creates_no_home_and_bears_a_damaged_database(tmp_path):
    assert invoke("models", home=tmp_path / "home").exit_code == 0
    assert not (tmp_path / "home").exists()
    (tmp_path / "mlflow.db").write_text("no database" * 100)
    assert invoke("models", home=tmp_path).exit_code == 0


def test_a_card_without_figures_is_announced_and_the_remedy_works(study, logged_home):
    def export():
        return invoke("export", study, "--model", "svm_corr", home=logged_home).output

    def card(version):
        client = connect(Home(logged_home))
        return client.get_model_version("small.coarse.svm_corr", version).description

    assert "no performance. The model's validation is not finished" in export()
    open_analysis(study, logged_home).table("metrics")
    assert "Warning" not in export() and "Verdict: none" not in card("1")

    scan = study.parent / "coarse/sub-001_timeseries.tsv"
    pd.read_csv(scan, sep="\t").iloc[5:].to_csv(scan, sep="\t", index=False)
    assert "Warning: The study's data, settings or libraries have changed" in export()
    connect(Home(logged_home)).delete_registered_model("small.coarse.svm_corr")
    said = export()
    assert "no verdict and no performance" in said and f"`abide run {study}`" in said
    fit_all(open_analysis(study, logged_home))
    assert "Warning" not in export() and "Verdict: none" not in card("2")


def test_the_source_run_leads_to_the_report_and_an_edited_card_stays(study, logged_home, tmp_path):
    log_study(study, logged_home, "the report")
    client, name = connect(Home(logged_home)), "small.coarse.svm_corr"
    invoke("export", study, "--model", "svm_corr", home=logged_home)
    source = client.get_run(client.get_model_version(name, "1").run_id)
    assert report_of(source, logged_home, tmp_path) == "the report"
    logged = runs_in(logged_home)[SVM].data
    assert source.data.metrics["kfold/auc_adjusted"] == logged.metrics["auc_adjusted"]
    assert source.data.tags["verdict"] == logged.tags["verdict"]

    client.update_model_version(name, "1", description="Mine.")
    again = invoke("export", study, "--model", "svm_corr", home=logged_home)
    assert "Already registered" in again.output
    assert client.get_model_version(name, "1").description == "Mine."


def test_a_server_that_is_down_gives_a_plain_message(exported, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{closed.getsockname()[1]}")
        assert "Error: MLflow did not take the model" in exported.export("ridge_corr")
