"""The commands of the manual, as a user types them."""

import shutil
import signal

import psutil
import pytest
from click.testing import CliRunner

from abide_assets.cli import main
from abide_assets.pipeline import launch
from abide_assets.pipeline.instance import open_instance
from abide_assets.store.home import Home
from abide_assets_tests.assembly.test_stray_code import BAIT, plant, ran
from abide_assets_tests.faults.runs import each_living, is_alive, logged_runs, started, wait_until
from abide_assets_tests.pipeline.runs import MODELS, PARTITIONS, fit_times, materialize
from abide_assets_tests.studies import abide, result, write_study

pytestmark = pytest.mark.slow
EVERY_PARTITION = ("--partition-range", "fold-01...final")


def history(home):
    with open_instance(Home(home)) as instance:
        return [run.status.value for run in instance.get_runs(ascending=True)]


@pytest.fixture(scope="module")
def whole_run(fitted_folder, tmp_path_factory, pytestconfig):
    """A folder set up as the checkout is, after one plain command on its empty `data`."""
    folder = tmp_path_factory.mktemp("commands") / "checkout"
    shutil.copytree(fitted_folder, folder, ignore=shutil.ignore_patterns("home"))
    shutil.copy(pytestconfig.rootpath / "dagster.yaml", folder)
    plant(folder, *BAIT)
    materialize("*", *EVERY_PARTITION, home="", cwd=folder, ABIDE_STUDY="small.toml")
    return folder


@pytest.fixture
def checkout(whole_run, tmp_path):
    return shutil.copytree(whole_run, tmp_path / "checkout")


def test_one_plain_command_runs_a_whole_study(whole_run):
    home = whole_run / "data"
    assert set(fit_times(home)) == {(model, name) for model in MODELS for name in PARTITIONS}
    assert list(result(home, "small", "metrics")["complete"]) == [True] * 4
    assert (home / "studies/small/results/report.html").exists()
    assert len(logged_runs(home)) == 4
    assert history(home) == ["SUCCESS"]
    assert ran(whole_run) == []


@pytest.mark.exhaustive
def test_abide_run_goes_on_in_the_same_history(checkout):
    home = checkout / "data"
    before = fit_times(home)
    finished = abide("run", "small.toml", home="", cwd=checkout)
    assert finished.stdout.endswith("Dagster and MLflow: abide ui small.toml\n")
    assert fit_times(home) == before
    assert history(home) == ["SUCCESS"] * 2
    assert len(logged_runs(home)) == 4


@pytest.mark.exhaustive
def test_one_partition_is_redone_and_then_only_the_tables(checkout):
    home, place = checkout / "data", {"home": "", "cwd": checkout, "ABIDE_STUDY": "small.toml"}
    before, scores = fit_times(home), result(home, "small", "predictions")
    materialize("small/coarse/svm_corr", "--partition", "site-West", ABIDE_REFIT="1", **place)
    assert result(home, "small", "predictions").equals(scores)
    materialize("small/predictions*", ABIDE_REFIT="1", **place)
    redone = {fit for fit, time in fit_times(home).items() if time != before[fit]}
    assert redone == {("svm_corr", "site-West")}
    assert result(home, "small", "predictions").equals(scores)
    assert len(logged_runs(home)) == 4


@pytest.mark.exhaustive
def test_one_model_runs_on_one_site_from_an_empty_home(study, tmp_path):
    study, home = study.rename(study.with_name("2024 data.toml")), tmp_path / "empty"
    place = {"home": home, "cwd": tmp_path, "ABIDE_STUDY": str(study)}
    materialize("2024_data/coarse/svm_corr", "--partition", "site-West", **place)
    assert list(fit_times(home, "2024_data")) == [("svm_corr", "site-West")]


@pytest.mark.exhaustive
def test_one_built_in_study_is_picked_from_all(demo_home, tmp_path):
    home = shutil.copytree(demo_home, tmp_path / "home")
    shutil.rmtree(home / "studies/demo/fits/coarse/ridge_corr")
    materialize('key:"demo/*"', *EVERY_PARTITION, home=home, cwd=tmp_path)
    assert result(home, "demo", "predictions").equals(result(demo_home, "demo", "predictions"))
    assert [folder.name for folder in (home / "studies").iterdir()] == ["demo"]


@pytest.mark.exhaustive
def test_a_reversed_range_fails(study, home, tmp_path):
    place = {"home": home, "cwd": tmp_path, "ABIDE_STUDY": str(study), "check": False}
    refused = materialize("*", "--partition-range", "final...fold-01", **place)
    assert refused.returncode == 1
    assert "Write it as fold-01...final" in refused.stderr


def test_dagster_refuses_a_wrong_study_without_a_traceback(tmp_path):
    study = write_study(tmp_path, ["svm_cor"])
    place = {"home": tmp_path / "home", "cwd": tmp_path, "ABIDE_STUDY": str(study)}
    refused = materialize("*", *EVERY_PARTITION, check=False, **place)
    assert refused.returncode == 1 and "Traceback" not in refused.stderr
    assert "did you mean 'svm_corr'?" in refused.stderr.splitlines()[-1]


@pytest.fixture
def invoke(monkeypatch):
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    return lambda *words, home: CliRunner().invoke(
        main, list(map(str, words)), env={"ABIDE_HOME": str(home)}
    )


@pytest.mark.parametrize(
    ("right", "wrong", "advice"),
    [
        ("folds = 3", "fold = 3", "did you mean 'folds'?"),
        ('"svm_corr"', '"svm_cor"', "did you mean 'svm_corr'?"),
        ('"mean_fd"', '"mean_FD_power"', "mean_FD_power"),
        ("folds = 3", "folds = 50", "Set [validation] folds to 24 or less"),
    ],
)
def test_abide_run_refuses_a_wrong_study_before_any_work(
    invoke, study, tmp_path, right, wrong, advice
):
    study.write_text(study.read_text().replace(right, wrong))
    refused = invoke("run", study, home=tmp_path / "new")
    message = refused.output.partition("Error: ")[2]
    assert refused.exit_code == 1 and advice in message and len(message.splitlines()) <= 2
    assert not (tmp_path / "new/features").exists()


@pytest.mark.parametrize(("errors", "status"), [([], 0), (["Some are missing."], 1)])
def test_only_a_failed_check_of_severity_error_fails_the_command(
    invoke, whole_run, monkeypatch, errors, status
):
    monkeypatch.setattr(
        launch, "run_study", lambda *_: launch.Finished(["Two are twins."], errors, None)
    )
    finished = invoke("run", whole_run / "small.toml", home=whole_run / "data")
    assert finished.exit_code == status
    assert "coarse/svm_corr" in finished.output and "Warning: Two are twins." in finished.output
    assert ("Failed check: Some are missing." in finished.output) == bool(errors)


def test_the_demo_ends_with_its_table_and_where_things_are(demo_home):
    output = (demo_home.parent / "output.txt").read_text()
    metrics = result(demo_home, "demo", "metrics").query("scheme == 'kfold'")
    best = metrics.loc[metrics["auc_adjusted"].idxmax()]
    first_row = output.partition("Cross-validation (simulated data)\n")[2].splitlines()[3]
    assert "Plain" in output and "auc_pooled" in output
    name, *_, n, adjusted, _, pooled, accuracy, _ = first_row.split()
    assert (name, n) == (f"{best['parcellation']}/{best['model']}", str(best["n"]))
    assert (adjusted, pooled) == (f"{best['auc_adjusted']:.3f}", f"{best['auc_pooled']:.3f}")
    assert accuracy == f"{best['accuracy']:.1%}"
    *lines, report, tables, models, ui = output.splitlines()
    assert max(map(len, lines)) <= 80 and "Warning" not in output
    assert report.endswith("report.html") and tables.endswith("results") and models.endswith("fits")
    assert ui == "Dagster and MLflow: abide ui"


@pytest.mark.exhaustive
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_run_that_is_stopped_ends_cleanly(study, tmp_path, stop):
    home, log = tmp_path / "new", tmp_path / "log"
    with started("abide", "run", study, home=home, log=log) as run:
        wait_until(lambda: run.poll() is not None or list(home.glob("features/corr/*")))
        family = [psutil.Process(run.pid), *psutil.Process(run.pid).children(recursive=True)]
        # A terminal sends Ctrl-C to the workers too.
        told = family if stop == signal.SIGINT else family[:1]
        list(each_living(told, lambda process: process.send_signal(stop)))
        assert run.wait(120) == 130
    wait_until(lambda: not any(map(is_alive, family)))
    assert "Traceback" not in log.read_text() and "Finished fits are kept" in log.read_text()
    assert history(home) == ["CANCELED"]
