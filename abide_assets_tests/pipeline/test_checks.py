import shutil
from dataclasses import replace

import pandas as pd
import pytest

from abide_assets.pipeline.checks import CHECKS, fault_lines, run_checks
from abide_assets.preparation import inputs
from abide_assets_tests.pipeline.runs import execute, failures_of, metadata_of
from abide_assets_tests.studies import open_analysis


def faults(name, table, analysis):
    """The text of each check that fails."""
    results = run_checks(name, table, analysis)
    return {r.check_name: " ".join(fault_lines(r.metadata)) for r in results if not r.passed}


def scan(study, number):
    return study.parent / f"coarse/sub-{number:03}_timeseries.tsv"


@pytest.fixture
def analysis(study, home):
    return open_analysis(study, home)


@pytest.fixture
def leaking_splits(monkeypatch):
    def make_splits(study, subjects, honest=inputs.make_splits):
        splits = honest(study, subjects)
        return splits | {"fold-02": replace(splits["fold-02"], train=subjects.index.to_numpy())}

    monkeypatch.setattr(inputs, "make_splits", make_splits)


def test_every_check_runs_and_passes_on_a_sound_study(study, home):
    run = execute(study, home, *{check.table for check in CHECKS})
    passed = {check.check_name for check in run.get_asset_check_evaluations() if check.passed}
    assert passed == {check.name for check in CHECKS} - {"predictions_vary"}  # For a number.


@pytest.mark.parametrize(
    ("column", "value"), [("age", -3.0), ("label", 2), ("subject", "sub-002"), ("sex", "m")]
)
def test_a_wrong_phenotype_fails_the_schema(analysis, column, value):
    table = analysis.phenotypes()
    table.loc[0, column] = value
    assert f"{column}: {value!r} fails" in faults("phenotypes", table, analysis)["schema_holds"]


def test_a_copied_scan_is_named(study, analysis):
    shutil.copy(scan(study, 1), scan(study, 7))
    found = faults("quality", analysis.table("quality"), analysis)
    assert list(found) == ["no_duplicate_scans"]
    assert "sub-001 and sub-007 have the same scan in coarse" in found["no_duplicate_scans"]
    assert not faults("splits", analysis.table("splits"), analysis)


def test_a_constant_region_is_counted(study, analysis):
    series = pd.read_csv(scan(study, 3), sep="\t")
    series.assign(**{series.columns[2]: 5.0}).to_csv(scan(study, 3), sep="\t", index=False)
    found = faults("quality", analysis.table("quality"), analysis)
    assert list(found) == ["no_constant_regions"]
    assert "coarse has 1 scan with" in found["no_constant_regions"]


def test_identical_scans_on_both_sides_are_an_overlap(study, analysis):
    shutil.copy(scan(study, 1), scan(study, 7))
    splits = analysis.table("splits")
    twin = (splits["split"] == "final") & (splits["subject"] == "sub-007")
    splits.loc[twin, "side"] = "test"
    assert faults("splits", splits, analysis) == {
        "no_train_test_overlap": "final has a subject, a scan or a group on both sides."
    }


@pytest.mark.usefixtures("leaking_splits")
def test_an_overlap_blocks_the_models_and_a_later_run_of_the_tables(study, home):
    run = execute(study, home, "splits", "coarse/ridge_corr")
    (check,) = [check for check in run.get_asset_check_evaluations() if check.blocking]
    assert not run.success and not check.passed
    assert list(metadata_of(run)) == [("splits", None)]

    (failure,) = failures_of(execute(study, home, "metrics"))
    assert "no_train_test_overlap" in failure and "fold-02 has a subject" in failure
    assert not (home / "studies/small/results/metrics.csv").exists()


@pytest.mark.parametrize("spoil", [lambda rows: rows[1:], lambda rows: [0, *rows]])
def test_a_lost_or_repeated_prediction_is_found(analysis, spoil):
    table = analysis.table("predictions")
    found = faults("predictions", table.iloc[spoil(list(table.index))], analysis)
    assert found == {
        "every_subject_predicted_once": "coarse/ridge_corr (kfold, repeat 1): "
        "1 of 48 subjects are not predicted exactly once."
    }


def test_tables_of_unfinished_fits_say_so(study, home):
    next(home.glob("studies/small/fits/coarse/svm_corr/site-West.record.*")).unlink()
    run = execute(study, home, "predictions")
    (failed,) = [check for check in run.get_asset_check_evaluations() if not check.passed]
    assert "1 of 3 splits are not fitted yet" in fault_lines(failed.metadata)[0]
    assert "not the study's result" in metadata_of(run)["predictions", None]["UNFINISHED"].value


def test_a_model_that_predicts_one_class_is_named(analysis):
    table = analysis.table("predictions")
    table.loc[(table["model"] == "svm_corr") & (table["scheme"] == "site"), "predicted"] = 0
    assert faults("predictions", table, analysis) == {
        "both_classes_predicted": "coarse/svm_corr (site) predicts one class for everyone."
    }


def test_many_faults_are_cut_to_a_few_lines(analysis):
    table = analysis.phenotypes().assign(age=-1.0)
    (result,) = run_checks("phenotypes", table, analysis)
    *_, last = lines = fault_lines(result.metadata)
    assert len(lines) == 3 and last.endswith("(45 more like it)")
