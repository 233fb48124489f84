"""A study with a training cohort and two test cohorts, from `abide check` to MLflow."""

import pytest
from click.testing import CliRunner
from dagster import AssetKey

from abide_assets import load_study, run_study
from abide_assets.cli import main
from abide_assets.pipeline.graph import build_definitions
from abide_assets.pipeline.resources import Workspace
from abide_assets.preparation.diagnose import diagnose
from abide_assets.reporting.console import print_results
from abide_assets.store.home import Home
from abide_assets.tracking.mlflow_store import connect
from abide_assets.tracking.tracked_runs import tracked_runs
from abide_assets_tests.cohorts import add_cohort, read_table, scan, section, split_off, write_table
from abide_assets_tests.studies import open_analysis, result, write_study

EVERY_COHORT = section("clinic") + section("few") + section("extra", "train")


@pytest.fixture
def study(tmp_path):
    split_off(tmp_path, "clinic", "few", "extra")
    add_cohort(tmp_path, "clinic", read_table(tmp_path)[:1])
    write_table(tmp_path / "few", read_table(tmp_path / "few").query("group == 'TC'")[:2])
    validation = "[validation]\nfolds = 2\nleave_site_out = false\n"
    return write_study(tmp_path, validation=validation, more=EVERY_COHORT)


def test_check_describes_each_cohort_and_finds_the_faults_of_all(study, tmp_path):
    home = Home(tmp_path / "home")
    findings = diagnose(study, home)
    assert not findings.problems
    summary = "\n".join(findings.summary)
    assert "Of clinic's 21 subjects, 1 probably also appears in the study's own cohort" in summary
    assert "Training cohort extra: 20 subjects (10 cases, 10 controls)" in summary

    scan(tmp_path / "clinic", "sub-003").write_text("no scan")
    (tmp_path / "extra" / "participants.tsv").unlink()
    first, second = diagnose(study, home).problems
    assert first.startswith("[cohorts.clinic]: ")
    assert "sub-003" in first
    assert second.startswith("[cohorts.extra]: ")


def test_dagster_knows_the_partitions_and_the_files_before_they_exist(tmp_path):
    split_off(tmp_path)
    study = load_study(write_study(tmp_path, more=EVERY_COHORT), tmp_path)
    graph = build_definitions([study], Workspace(home=str(tmp_path))).resolve_asset_graph()
    model = graph.get(AssetKey(["small", "coarse", "ridge_corr"]))
    assert model.partitions_def.get_partition_keys()[-3:] == [
        "outside-clinic",
        "outside-few",
        "final",
    ]
    assert AssetKey(["small", "cohorts", "extra", "files"]) in model.parent_keys


@pytest.mark.exhaustive
def test_a_whole_run_reports_and_tracks_each_test_cohort(study, tmp_path, capsys, monkeypatch):
    home = Home(tmp_path / "home")
    finished = run_study(study, home)
    assert finished.errors == []
    verdicts = result(home.root, "small", "verdicts")
    assert sorted(zip(verdicts["scheme"], verdicts["cohort"], strict=True)) == [
        ("kfold", "main"),
        ("outside", "clinic"),
        ("outside", "few"),
    ]
    print_results(load_study(study, home.root), home, str(study), [], [])
    printed = " ".join(capsys.readouterr().out.split())
    assert printed.index("Verdict on the test cohort clinic") < printed.index("Cross-validation")
    assert "The cohort has only controls" in printed

    # Cleaning spares every cohort's features, and another test cohort leaves the runs as they are.
    stored = set(home.features.rglob("*.safetensors"))
    monkeypatch.setenv("ABIDE_HOME", str(home.root))
    assert CliRunner().invoke(main, ["clean"]).exit_code == 0
    assert set(home.features.rglob("*.safetensors")) == stored
    client = connect(home)
    runs = client.search_runs([client.get_experiment_by_name("small").experiment_id])
    logged = {
        (run.data.params["scheme"], run.data.tags.get("cohort")): run.data.tags["fingerprint"]
        for run in runs
        if "scheme" in run.data.params
    }
    assert logged.pop(("outside", "few"))
    assert logged.keys() == {("kfold", None), ("outside", "clinic")}
    study.write_text(study.read_text().replace(section("few"), ""))
    assert {run.key for run in tracked_runs(open_analysis(study, home.root))} == {*logged.values()}
