"""No sentence, caption or figure speaks of what a study lacks."""

import re

import numpy as np
import pandas as pd
import pytest

from abide_assets.pipeline.training import run_probes
from abide_assets.reporting.report.blocks import written
from abide_assets_tests import cohorts
from abide_assets_tests.final_models import scans
from abide_assets_tests.reporting.pages import report_of
from abide_assets_tests.studies import (
    COHORT,
    PARCELLATION,
    fit_all,
    open_analysis,
    small_cohort,
    write_study,
)

pytestmark = [
    pytest.mark.slow,
    pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning"),
]

PROBES = "[evaluation]\npermutations = 3\nlearning_curve = [0.5]\n"
PRIVATE = r"unit|schemes?|views?|partitions?|kernel models?|learners?|contrasts?"
SLIPS = r"nan|None|1 (rows|subjects|sites|models|times)|(?P<twice>[a-z]+) (?P=twice)"
OF_GROUPS = r"cases?|controls?|AUC|accuracy|classifi\w+|diagnos[ie]s|ROC|sensitivity|labels?"


def finished(folder, models, **sections):
    analysis = open_analysis(write_study(folder, models, **sections), folder / "home")
    fit_all(analysis)
    if analysis.study.evaluation.permutations:
        run_probes(analysis, "label_permutation")
        run_probes(analysis, "learning_curve")
    return analysis


def mentions(words, page):
    """Each place in the page or a figure, but for the list of what could not be checked."""
    text = re.sub(r"Not recorded[^.]*\.", "", page.everything)
    found = re.finditer(rf"(?<![\w.])({words})(?!\w)", text, re.IGNORECASE)
    return "\n".join(text[max(0, one.start() - 40) : one.end() + 20] for one in found)


def test_a_bare_study_is_told_as_bare(tmp_path):
    small_cohort(tmp_path, subjects=30, regions=6)
    cohorts.write_table(tmp_path, cohorts.read_table(tmp_path)[["participant_id", "group"]])
    for scan in scans(tmp_path):
        pd.read_csv(scan, sep="\t").corr().to_csv(scan, sep="\t", index=False)
    cohort, parcellation = COHORT.partition("site = ")[0], "[parcellations.scans]\n"
    parcellation += 'files = "coarse/{subject}_timeseries.tsv"\n'
    analysis = finished(
        tmp_path, ["ridge_corr"], cohort=cohort, parcellations=parcellation, more=PROBES
    )
    page = report_of(analysis)

    assert {"roc", "learning_curve", "label_permutation", "quality"} <= set(page.figures)
    lacking = (
        r"sites?|motion|moved|ages?|sex|repeats?|time series|volumes|missing|duplicated|matched|"
        r"adjusted (AUC|for)|the confounds|baseline|comparisons?|best|autoencoders?|torch|topology|"
        r"test cohort"
    )
    assert mentions(f"{lacking}|{PRIVATE}|{SLIPS}", page) == ""
    assert (
        "Parcellation scans: 30 scans" in page.everything
        and "Chance" in page.drawn["learning_curve"]
    )
    assert re.search(r"penalty [\d.]+ .*penalties = \d+ values from", page.text)


def test_a_study_of_a_number_says_nothing_of_groups(tmp_path):
    small_cohort(tmp_path, regions=6)
    cohort = COHORT.replace('diagnosis = "group"', 'target = "age"').replace('age = "age"\n', "")
    cohort = cohort.replace('case = "ASD"\ncontrol = "TC"\n', "")
    analysis = finished(tmp_path, ["ridge_corr", "cpm", "confounds"], cohort=cohort, more=PROBES)
    page = report_of(analysis)

    assert mentions(f"{OF_GROUPS}|{PRIVATE}|{SLIPS}", page) == ""
    assert page.figures[0] == "predicted" and not {"roc", "confusion"} & set(page.figures)
    metrics = analysis.table("metrics").query("scheme == 'kfold' and model != 'confounds'")
    best = metrics.loc[metrics["r_adjusted"].idxmax()]
    assert f"the best of 2 imaging models, {best['model']}, predicting age" in page.text
    titles = {
        f"Cross-validation: r = {written(best['r'], '.3f')}",
        f"Confounds removed: r = {written(best['r_adjusted'], '.3f')}",
    }
    assert titles | {"A site’s mean"} <= set(page.drawn["predicted"])


@pytest.mark.exhaustive
def test_test_cohorts_come_first_and_pick_no_model(tmp_path):
    cohorts.split_off(tmp_path, "clinic", "extra", subjects=40, each=12)
    twice = cohorts.read_table(tmp_path).head(2)
    cohorts.add_cohort(tmp_path, "clinic", twice.assign(site="clinic scanner"))
    more = cohorts.section("clinic") + cohorts.section("extra", "train")
    validation = "[validation]\nfolds = 2\nleave_site_out = false\n"
    analysis = finished(tmp_path, ["ridge_corr", "cpm"], validation=validation, more=more)
    page = report_of(analysis)

    metrics, clinic = analysis.table("metrics"), analysis.outside["clinic"]
    picked = metrics.loc[metrics["auc_adjusted"].idxmax(), "model"]
    verdict = clinic.table("verdicts").set_index("model").loc[picked]
    called = clinic.table("predictions").query("model == @picked")["predicted"].mean()
    opening = page.text.partition("in the main cohort.")[0]
    assert f"{verdict['verdict'].capitalize()}: {picked}, on the test cohort clinic." in opening
    assert verdict["reason"] in opening and f"It calls {called:.0%} of them cases" in opening
    assert "2 probably also appear in" in opening and "trained without 2 subjects" in opening
    assert all(
        subject in page.text.partition("Main cohort: the models")[2]
        for subject in twice["participant_id"]
    )

    own = [name.removeprefix("cohort-clinic-") for name in page.figures if "clinic" in name]
    assert page.figures[0] == "cohort-clinic-ranking" and "cohort-extra-quality" in page.figures
    assert {"roc", "confusion", "calibration", "motion", "subgroups", "quality"} <= set(own)
    assert "Parcellation coarse: 14 scans" in " ".join(page.drawn["cohort-clinic-quality"])
    assert "Training cohort extra. We analysed simulated data of 12 subjects" in page.text
    assert mentions(f"{PRIVATE}|{SLIPS}", page) == ""


@pytest.mark.exhaustive
@pytest.mark.parametrize("target", ["", 'target = "age"'])
def test_odd_test_cohorts_and_measures_are_reported(tmp_path, target):
    """One is of patients alone, one is a single person, and neither has the second atlas."""
    cohorts.split_off(tmp_path, "patients", "one", subjects=36, each=12)
    for name, size in (("patients", 6), ("one", 1)):
        table = cohorts.read_table(tmp_path / name)
        cohorts.write_table(tmp_path / name, table[table["group"] == "ASD"][:size])
    people = cohorts.read_table(tmp_path)[["participant_id"]][3:]
    sizes = np.random.default_rng(0).normal(size=(2, len(people)))
    people.assign(left=sizes[0], right=sizes[1]).to_csv(tmp_path / "sizes.csv", index=False)
    analysis = open_analysis(
        write_study(
            tmp_path,
            ["ridge_corr", "ensemble", "confounds"],
            cohort=COHORT.replace("[cohort]", f"[cohort]\n{target}"),
            parcellations=PARCELLATION + PARCELLATION.replace("coarse", "fine"),
            validation="[validation]\nfolds = 2\nleave_site_out = false\n",
            more='[measures.anatomy]\nfiles = "sizes.csv"\n'
            + "".join(cohorts.section(name, keys=target) for name in ("patients", "one")),
        ),
        tmp_path / "home",
    )
    assert "Test cohort patients" in report_of(analysis).text.partition("Figure 1.")[0]
    fit_all(analysis)
    page = report_of(analysis)

    assert mentions(f"{PRIVATE}|{SLIPS}", page) == ""
    assert "on the test cohort patients." in page.text and "tested on 1 subject." in page.text
    assert not any(
        "Confounds removed" in text for text in page.drawn.get("cohort-patients-predicted", [])
    )
    first = "predicted" if target else "confusion"
    assert "Cohort patients · Simulated data" in page.drawn[f"cohort-patients-{first}"]
    assert not {"cohort-one-ranking", "cohort-one-differences", "cohort-one-roc"} & {*page.figures}
    assert "The measures named anatomy had 2 columns and 33 subjects" in page.text
    assert "scored from their scans alone by ensemble" in page.text
    assert re.search(r"weights .* for coarse, .* for fine and .* for anatomy", page.text)


@pytest.mark.parametrize(
    ("value", "form", "text"),
    [
        (-0.001, ".2f", "0.00"),
        (-0.0004, "+.3f", "0.000"),
        (-0.006, ".2f", "−0.01"),
        (10, "g", "10"),
    ],
)
def test_what_rounds_to_zero_has_no_sign(value, form, text):
    assert written(value, form) == text
