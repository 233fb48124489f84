"""A study is called unchanged only if a run would change nothing."""

import os
import shutil

import pytest

from abide_assets import run_study
from abide_assets.pipeline.last_runs import Finished, LastRuns
from abide_assets.store.home import Home
from abide_assets.study.load import load_study
from abide_assets.tracking.mlflow_store import connect
from abide_assets_tests.studies import small_cohort, write_study

pytestmark = pytest.mark.slow
VALIDATION = "[validation]\nfolds = 2\nleave_site_out = false\n"


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("last_runs")
    small_cohort(folder)
    path, home = write_study(folder, validation=VALIDATION), Home(folder / "home")
    finished = run_study(path, home)
    again = run_study(path, home)
    return path, home, finished, again


@pytest.fixture
def study(first_run):
    """As the run left it: each test puts back what it changed."""
    path, home, finished, _ = first_run
    last_runs(path, home).remember(finished)
    assert last_runs(path, home).unchanged()
    return path, home


def last_runs(path, home):
    return LastRuns(load_study(path, home.root), home)


def edited_unseen(file, edit):
    """Keeps the size and the time, as a careless copy could. Returns a function that undoes it."""
    content, status = file.read_bytes(), file.stat()

    def write(content):
        file.write_bytes(content)
        os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))

    assert edit(content) != content
    write(edit(content))
    return lambda: write(content)


def last_digit_changed(content):
    place = max(content.rfind(b"%d" % digit) for digit in range(10))
    return content[:place] + (b"3" if content[place] != ord("3") else b"2") + content[place + 1 :]


def test_a_second_run_starts_no_dagster_run_and_says_the_same(first_run):
    _, home, finished, again = first_run
    assert not finished.unchanged
    assert again == Finished(finished.warnings, [], finished.results, unchanged=True)
    runs = [file for file in (home.dagster / "history/runs").glob("*.db") if file.stem != "index"]
    assert len(runs) == 1


@pytest.mark.parametrize(
    "pattern",
    [
        "small.toml",
        "participants.tsv",
        "coarse_labels.tsv",
        "coarse/*.tsv",
        "home/features/corr/*",
        "home/studies/small/fits/coarse/ridge_corr/final.model.*",
        "home/studies/small/fits/coarse/ridge_corr/fold-01.record.*",
        "home/studies/small/results/metrics.csv",
        "home/studies/small/results/report.html",
        "home/mlflow/*/artifacts/report.html",
    ],
)
def test_one_changed_digit_in_any_file_means_a_run(study, pattern):
    path, home = study
    undo = edited_unseen(min(path.parent.glob(pattern)), last_digit_changed)
    try:
        assert last_runs(path, home).unchanged() is None
    finally:
        undo()


def test_a_scan_that_is_gone_means_a_run_but_one_copied_back_does_not(study, tmp_path):
    path, home = study
    scan = min(path.parent.glob("coarse/*.tsv"))
    shutil.move(scan, tmp_path / "scan")
    try:
        assert last_runs(path, home).unchanged() is None
    finally:
        shutil.copy(tmp_path / "scan", scan)
    last_runs(path, home).remember(Finished([], [], home.results("small")))
    assert last_runs(path, home).unchanged()


def test_a_run_deleted_in_mlflow_or_another_store_means_a_run(study, monkeypatch):
    path, home = study
    with monkeypatch.context() as patch:
        patch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{path.parent}/other.db")
        assert last_runs(path, home).unchanged() is None
    client = connect(home)
    run, *_ = client.search_runs([client.get_experiment_by_name("small").experiment_id])
    client.delete_run(run.info.run_id)
    assert last_runs(path, home).unchanged() is None


def test_the_run_of_another_study_leaves_this_one_unchanged(study):
    path, home = study
    other = last_runs(write_study(path.parent, name="other"), home)
    connect(home).create_experiment("other")
    other.remember(Finished([], [], home.results("other")))
    assert last_runs(path, home).unchanged()


@pytest.mark.parametrize("content", ["", "[]", '{"format": 1}'])
def test_a_damaged_record_means_a_run(study, content):
    path, home = study
    (home.root / "last_runs.json").write_text(content)
    assert last_runs(path, home).unchanged() is None
