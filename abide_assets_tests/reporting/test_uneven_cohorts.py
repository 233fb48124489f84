"""What is said of cohorts that are unbalanced, lack covariates, or have small or linked sites."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from abide_assets.cleaning import clean
from abide_assets.pipeline.training import run_probes
from abide_assets.reporting.console import print_results
from abide_assets.reporting.figures import files
from abide_assets.reporting.report.answer import answer
from abide_assets.reporting.report.blocks import Text, estimate
from abide_assets.reporting.report.methods import methods
from abide_assets.reporting.shown import Shown
from abide_assets.results.findings import splits_as_planned
from abide_assets_tests.final_models import scans
from abide_assets_tests.reporting.pages import methods_text, texts_in
from abide_assets_tests.studies import (
    COHORT,
    PARCELLATION,
    VALIDATION,
    fit_all,
    open_analysis,
    small_cohort,
    write_study,
)


@pytest.fixture(autouse=True)
def one_worker(monkeypatch):
    monkeypatch.setenv("ABIDE_WORKERS", "1")


@pytest.fixture
def opened(tmp_path):
    """Opens a study of 48 subjects, after `edit` has changed their table."""
    small_cohort(tmp_path, regions=6)
    path = tmp_path / "participants.tsv"

    def open_study(models=("ridge_corr",), edit=lambda table: table, **sections):
        edit(pd.read_csv(path, sep="\t")).to_csv(path, sep="\t", index=False)
        return open_analysis(write_study(tmp_path, models, **sections), tmp_path / "home")

    return open_study


def opening(analysis):
    blocks = answer(Shown(analysis))
    return " ".join(f"{block.lead} {block.text}" for block in blocks if isinstance(block, Text))


def test_naming_the_larger_class_does_not_win(opened, monkeypatch, capsys):
    groups = ["ASD"] * 12 + ["TC"] * 36
    analysis = opened(
        ["svm_corr", "ridge_corr"],
        lambda table: table.assign(group=np.random.default_rng(0).permutation(groups)),
    )
    fit_all(analysis)
    analysis.table("verdicts")
    analysis.table("same_person")
    metrics, table = analysis.table("metrics"), analysis.table
    lazy = metrics["model"] == "svm_corr"
    metrics["accuracy"] = np.where(lazy, 0.75, 0.7)
    metrics["auc_adjusted"] = np.where(lazy, 0.5, 0.68)
    metrics.loc[metrics["scheme"] == "site", "n"] = 32
    monkeypatch.setattr(analysis, "table", lambda n: metrics if n == "metrics" else table(n))

    text = opening(analysis)
    assert "the best of 2 imaging models, ridge_corr," in text and "), on 32 subjects." in text
    svg, _ = files.figure_files(analysis, ["ranking"])["ranking"]
    assert "Adjusted AUC" in texts_in(svg.read_bytes())

    metrics.to_parquet(analysis.results.folder / "metrics.parquet")
    print_results(analysis.study, analysis.inputs.home, "small.toml", [], [])
    printed = capsys.readouterr().out
    assert printed.index("0.680") < printed.index("svm_corr")


def test_only_covariates_with_values_are_named(opened):
    analysis = opened(
        ["ridge_corr", "confounds"],
        lambda table: table.assign(mean_fd=np.nan),
        cohort=COHORT.replace('site = "site"\n', ""),
        more="[parameters.ridge_corr]\nregress_confounds = true",
    )
    fit_all(analysis)
    assert "A model of age and sex, with no imaging," in opening(analysis)
    written = str(list(methods(Shown(analysis))))
    assert "a baseline on age and sex with" in written and "regressed out age and sex" in written
    assert "motion" not in written


def test_ready_matrices_are_not_called_outlier_resistant(opened, tmp_path):
    assert "outlier-resistant" in methods_text(opened(["ensemble"]))
    for scan in scans(tmp_path):
        pd.read_csv(scan, sep="\t").corr().to_csv(scan, sep="\t", index=False)
    text = methods_text(opened(["ensemble"]))
    assert "ready matrices" in text and "outlier-resistant" not in text


def test_skipped_splits_and_dropped_relatives_are_listed(opened):
    def edit(table):
        table = table.assign(family=table["participant_id"], age=20)
        north, west = (table.index[table["site"] == site] for site in ("North", "West"))
        table.loc[[north[0], west[0]], "family"] = "twins"
        table.loc[table.index.difference([*north, *west])[:2], "site"] = "Old"
        return table.assign(age=table["age"].mask(table["site"] == "Old", 90))

    cohort = COHORT + 'group = "family"\n'
    analysis = opened(edit=edit, cohort=cohort.replace("[cohort]", "[cohort]\nage = [1, 50]"))
    north, west = splits_as_planned(None, analysis)
    twins = analysis.inputs.subjects.query("group == 'twins'").set_index("site")["subject"]
    assert north.startswith("Left out of training in site-North") and north.endswith(
        f": {twins['West']!r}"
    )
    assert west.startswith("Left out of training in site-West") and west.endswith(
        f": {twins['North']!r}"
    )
    within = f"{VALIDATION}within_site_folds = 3\n"
    unrelated = opened(edit=lambda table: table.drop(columns="family"), validation=within)
    found = splits_as_planned(None, unrelated)
    assert [line.partition(":")[0] for line in found] == [
        f"Split within-Old-{fold} is skipped" for fold in (1, 2, 3)
    ]


def test_a_site_of_few_scans_is_not_adapted_to(opened):
    analysis = opened(
        edit=lambda table: table.assign(site=table["site"].mask(table.index < 9, "Tiny")),
        validation=f"{VALIDATION}adapt_to_site = true\n",
        more="[parameters.ridge_corr]\nharmonize = true",
    )
    fit_all(analysis, ["site-Tiny", "site-North"])
    scores = analysis.fit_records.predictions.pivot(
        index=["site", "subject"], columns="scheme", values="score"
    )
    changed = (scores["site"] != scores["site_adapted"]).groupby("site").any()
    assert changed.to_dict() == {"North": True, "Tiny": False}


def test_a_probes_figure_appears_once_the_fits_are_finished(opened):
    analysis = opened(more="[evaluation]\npermutations = 2\n")
    run_probes(analysis, "label_permutation")
    assert files.figure_files(analysis, ["label_permutation"]) == {}
    fit_all(analysis)
    assert list(files.figure_files(analysis, ["label_permutation"])) == ["label_permutation"]


def test_cleaning_frees_the_fold_models_that_a_study_stopped_keeping(opened):
    fit_all(opened())
    analysis = opened(more="[parameters.ridge_corr]\nkeep_weights = false")
    assert fit_all(analysis) == []
    assert clean(analysis.inputs.home).files == {"fits of small": 6}
    left = analysis.inputs.home.studies.rglob("*.model.*")
    assert [path.name for path in left] == ["final.model.safetensors"]
    assert fit_all(analysis) == []


def test_results_follow_an_atlas_that_the_study_file_does_not_name(opened, tmp_path):
    def keys():
        analysis = opened(parcellations=PARCELLATION.partition("labels")[0])
        located = analysis.inputs.located
        located["coarse"] = replace(located["coarse"], labels=labels)
        return analysis.inputs.key, analysis.key("connections")

    labels = tmp_path / "coarse_labels.tsv"
    cohort, results = keys()
    assert keys() == (cohort, results)
    labels.write_text(labels.read_text().replace("simulated", "other"))
    assert keys()[0] == cohort and keys()[1] != results


def test_an_interval_that_is_missing_is_left_out():
    row = {"auc": 0.75, "auc_low": np.nan, "auc_high": np.nan}
    assert estimate("auc", ".3f", 1)(row) == "0.750"
