import json
import shutil
from itertools import product
from pathlib import Path

import pytest

from abide_assets.results.leaderboard import Leaderboard
from abide_assets.store.home import Home
from abide_assets.tracking.mlflow_store import NOTE, connect, experiment_id
from abide_assets.tracking.run_parameters import describe_change, run_parameters
from abide_assets_tests.pipeline.runs import MODELS, edit_table, execute, free_ports, metadata_of
from abide_assets_tests.pipeline.tracked import (
    PENALTY,
    RIDGE,
    SVM,
    log_study,
    refit,
    report_of,
    runs_in,
)
from abide_assets_tests.studies import fit_all, open_analysis, write_study

NAMES = {f"{model} coarse {scheme} (simulated)" for model in MODELS for scheme in ("kfold", "site")}
REPORT = "report (simulated)"

pytestmark = pytest.mark.usefixtures("logged_home")


def ids(runs):
    return {name: run.info.run_id for name, run in runs.items()}


def stored_files(home):
    files = (path for path in (home / "mlflow").rglob("*") if path.is_file())
    return sorted((path.name, path.read_text()) for path in files)


def test_each_model_and_scheme_has_a_run_that_equals_the_tables(study, home):
    runs, analysis = log_study(study, home), open_analysis(study, home)
    assert set(runs) == {*NAMES, REPORT}
    splits = analysis.table("split_metrics").groupby(["model", "scheme"])
    for row in analysis.table("metrics").itertuples():
        run = runs[f"{row.model} coarse {row.scheme} (simulated)"]
        assert run.info.status == "FINISHED"
        assert run.data.tags["dagster_run_id"] == "a-dagster-run"
        assert run.data.params["cohort_fingerprint"] == analysis.inputs.key
        assert (run.data.params["model"], run.data.params["scheme"]) == (row.model, row.scheme)
        assert any(name.startswith("settings.") for name in run.data.params)
        assert len(run.data.metrics) <= 24
        for name in ("accuracy", "accuracy_low", "auc", "sensitivity", "n"):
            assert run.data.metrics[name] == getattr(row, name)
        (cohort,) = run.inputs.dataset_inputs
        sizes = {"num_rows": 48, "cases": 24, "controls": 24, "sites": 3}
        assert json.loads(cohort.dataset.profile) == sizes
        chosen = run.data.params["chosen.cost" if row.model == "svm_corr" else "chosen.penalty"]
        assert len(json.loads(chosen)) == 3
        steps = connect(Home(home)).get_metric_history(run.info.run_id, "split/auc")
        expected = splits.get_group((row.model, row.scheme))
        assert {step.step: step.value for step in steps} == dict(enumerate(expected["auc"], 1))
        assert f"2 `{expected['split'].iloc[1]}`" in run.data.tags[NOTE]


def test_runs_lead_with_their_verdict_and_rank_as_in_the_report(study, home):
    runs, ranking = log_study(study, home), Leaderboard(open_analysis(study, home)).metrics
    client, experiment = connect(Home(home)), runs[SVM].info.experiment_id
    view = json.loads(client.get_experiment(experiment).tags["mlflow.sharedViewState.site"])
    assert "metrics.`auc_pooled`" in view["selectedColumns"]
    shown = client.search_runs([experiment], view["searchFilter"], order_by=[view["orderByKey"]])
    for run, row in zip(shown, ranking.query("scheme == 'site'").itertuples(), strict=True):
        assert (run.data.params["model"], run.data.tags["verdict"]) == (row.model, row.verdict)
        assert run.data.tags[NOTE].startswith(f"**Verdict: {row.verdict}.**")
        assert run.data.metrics["auc_adjusted"] == row.auc_adjusted


def test_logging_again_changes_nothing(study, home):
    assert ids(log_study(study, home)) == ids(log_study(study, home))


def test_a_removed_or_unfinished_model_has_no_current_run(study, home):
    first = ids(log_study(study, home))
    write_study(study.parent, ["svm_corr"])
    next(home.glob("studies/small/fits/coarse/svm_corr/site-West.record.*")).unlink()
    assert ids(log_study(study, home)) == {SVM: first.pop(SVM)}
    assert ids(runs_in(home, superseded="true")) == first


def test_an_earlier_run_stays_with_its_report_and_can_be_current_again(study, home, tmp_path):
    first = log_study(study, home, "before")
    second = refit(study, home, "after", more=PENALTY)
    changed, earlier = second[f"{RIDGE} #2 penalties=[0.5]"], runs_in(home, superseded="true")
    assert ids(second)[SVM] == ids(first)[SVM] and ids(earlier)[RIDGE] == ids(first)[RIDGE]
    assert report_of(earlier[RIDGE], home, tmp_path) == "before"
    assert report_of(changed, home, tmp_path) == report_of(second[SVM], home, tmp_path) == "after"

    assert ids(refit(study, home, "before")) == ids(first)
    assert len(runs_in(home, superseded="true")) == 3


def test_a_superseded_run_and_its_report_say_so_until_they_are_current(study, home, tmp_path):
    first = log_study(study, home, "<body>\nbefore")
    refit(study, home, "<body>\nafter", more=PENALTY)
    log_study(study, home, "<body>\nafter")
    earlier = runs_in(home, superseded="true")
    for run in earlier.values():
        note = run.data.tags[NOTE]
        assert note.startswith("**Superseded") and note.count("Superseded") == 1
        assert "Verdict:" not in note
    tags, verdict = earlier[RIDGE].data.tags, first[RIDGE].data.tags["verdict"]
    assert (tags["rank"], tags["verdict"]) == ("superseded", f"superseded (was {verdict})")
    assert report_of(earlier[RIDGE], home, tmp_path).count("Superseded") == 1
    assert report_of(runs_in(home)[SVM], home, tmp_path) == "<body>\nafter"

    again = refit(study, home, "<body>\nbefore")
    assert all(run.data.tags == first[name].data.tags for name, run in again.items())
    assert report_of(again[RIDGE], home, tmp_path) == "<body>\nbefore"


@pytest.mark.parametrize(
    ("changes", "name", "parameter"),
    [
        ({"validation": "[validation]\nfolds = 4\n"}, "folds=4", "validation.folds"),
        ({"more": "[quality]\nmin_volumes = 9\n"}, "min_volumes=9", "quality.min_volumes"),
    ],
)
def test_a_change_is_a_parameter_and_names_the_run(study, home, changes, name, parameter):
    before = log_study(study, home)[SVM].data.params
    after = refit(study, home, **changes)[f"{SVM} #2 {name}"].data.params
    assert before[parameter] != after[parameter] == name.partition("=")[2]


def test_a_changed_label_supersedes_every_run(study, home):
    first = ids(log_study(study, home))
    edit_table(study, lambda table: table.assign(group=["ASD", *table["group"][1:]]))
    assert log_study(study, home) == {}
    assert f"{SVM} #2 cases=25, controls=23, labels changed" in refit(study, home)
    assert ids(runs_in(home, superseded="true")) == first


@pytest.mark.parametrize(
    ("change", "name"),
    [
        (lambda table: table.assign(group=table["group"][::-1].to_numpy()), "labels changed"),
        (lambda table: table.assign(age=table["age"] + 1), "phenotypes changed"),
        (lambda table: table[1:], "controls=23, subjects changed"),
    ],
)
def test_a_change_of_the_data_is_named_for_what_it_is(study, home, change, name):
    def parameters():
        analysis = open_analysis(study, home)
        fit_all(analysis, ["fold-01"])
        return run_parameters(analysis, analysis.study.classifiers[0], "kfold")

    before = parameters()
    edit_table(study, change)
    assert describe_change(before, parameters()) == name


def test_a_users_tags_notes_and_runs_are_left_alone(study, home):
    first, client = log_study(study, home), connect(Home(home))
    experiment = first[REPORT].info.experiment_id
    mine = client.create_run(experiment, run_name="mine")
    note = client.get_experiment(experiment).tags[NOTE] + "\n\nSee the [report](#/mine)."
    client.set_experiment_tag(experiment, NOTE, note)
    own = {NOTE: "Mine.", "liked": "yes"}
    for name, tag in product((RIDGE, SVM), own.items()):
        client.set_tag(first[name].info.run_id, *tag)
    refit(study, home, more=PENALTY)
    for name in (RIDGE, SVM):
        assert own.items() <= client.get_run(first[name].info.run_id).data.tags.items()
    assert client.get_run(mine.info.run_id).data.tags == mine.data.tags
    assert client.get_experiment(experiment).tags[NOTE].splitlines()[1:] == note.splitlines()[1:]


def test_what_a_user_deleted_comes_back(study, home):
    first, client = log_study(study, home), connect(Home(home))
    client.delete_run(first[REPORT].info.run_id)
    client.delete_run(first[RIDGE].info.run_id)
    client.set_terminated(first[SVM].info.run_id, "KILLED")
    second = log_study(study, home)
    assert set(second) == set(first) and second[SVM].info.status == "FINISHED"
    client.delete_experiment(first[REPORT].info.experiment_id)
    assert set(log_study(study, home)) == set(second)


def test_runs_from_before_history_was_kept_are_superseded(study, home):
    client, store = connect(Home(home)), {"abide_store": Home(home).open()}
    experiment = experiment_id(client, Home(home), "small")
    for name, tag in ((SVM, "fingerprint"), (REPORT, "report_fingerprint")):
        run = client.create_run(experiment, tags={**store, tag: "old", NOTE: "Old."}, run_name=name)
        client.set_terminated(run.info.run_id)
    log_study(study, home)
    earlier = runs_in(home, superseded="true")
    assert {name: run.data.tags[NOTE] for name, run in earlier.items()} == dict.fromkeys(
        (SVM, REPORT), "Old."
    )


def test_a_copied_home_with_any_name_keeps_its_own_report(study, home, tmp_path):
    first = log_study(study, home, "first")
    copy = shutil.copytree(home, tmp_path / "a b%41?c#d" / "home")
    assert ids(log_study(study, copy, "second")) == ids(first)
    assert stored_files(home) == [("report.html", "first")]
    assert stored_files(copy) == [("report.html", "second")]
    assert {path.name for path in tmp_path.iterdir()} == {"study", "a b%41?c#d"}


def test_a_server_that_is_down_costs_nothing_but_a_warning(study, home, monkeypatch):
    with monkeypatch.context() as down:
        down.setenv("MLFLOW_TRACKING_URI", f"http://me:secret@127.0.0.1:{free_ports(1)[0]}")
        run = execute(study, home, "coarse/svm_corr", "mlflow_runs")
    warning = metadata_of(run)["mlflow_runs", None]["warning"].value
    assert run.success and "results are kept" in warning and "secret" not in warning
    assert (home / "studies/small/results/metrics.csv").exists()

    monkeypatch.setenv("ABIDE_MLFLOW_PORT", "5123")
    run = execute(study, home, "mlflow_runs")
    links, runs = metadata_of(run)["mlflow_runs", None], runs_in(home)
    for name in NAMES:
        assert runs[name].data.tags["dagster_run_id"] == run.run_id
        assert links[name].value.startswith("http://127.0.0.1:5123/#/")
        assert f"/runs/{runs[name].info.run_id}?" in links[name].value
    events = [event for event in run.all_events if event.is_asset_observation]
    seen = [event.asset_observation_data.asset_observation for event in events]
    linked = {(one.asset_key.path[-1], one.partition): one.metadata for one in seen}
    assert linked["svm_corr", "fold-02"]["mlflow_run"].value == links[SVM].value


@pytest.mark.slow
def test_the_demo_logs_loss_curves_and_its_report(demo_home, tmp_path):
    shutil.copy(demo_home / "mlflow.db", tmp_path)
    shutil.copytree(demo_home / "mlflow", tmp_path / "mlflow")
    client = connect(Home(tmp_path))
    runs = client.search_runs([client.get_experiment_by_name("demo").experiment_id])
    runs = {run.info.run_name: run for run in runs}
    network = runs["sdae coarse kfold (simulated)"]
    for prefix in ("loss/", "autoencoders/"):
        curve = next(name for name in network.data.metrics if name.startswith(prefix))
        assert len(client.get_metric_history(network.info.run_id, curve)) > 1
    files = Path(client.download_artifacts(runs[REPORT].info.run_id, "", str(tmp_path)))
    report = demo_home / "studies/demo/results/report.html"
    assert (files / "report.html").read_bytes() == report.read_bytes()
    assert list(files.glob("figures/*.png"))
