"""What the report says, on a small study with awkward names."""

import shutil

import pandas as pd
import pytest

from abide_assets.catalog import LEARNERS
from abide_assets.errors import StoreError
from abide_assets.pipeline.training import run_probes
from abide_assets.preparation.inputs import StudyInputs
from abide_assets.reporting.figures import files
from abide_assets.reporting.report.page import write_report
from abide_assets.reporting.report.references import REFERENCES, cited_in
from abide_assets.results.analysis import Analysis
from abide_assets.results.leaderboard import Leaderboard
from abide_assets.study.load import load_study
from abide_assets_tests.reporting.pages import (
    Page,
    in_this_process,
    methods_text,
    report_of,
    texts_in,
)
from abide_assets_tests.studies import COHORT, fit_all, open_analysis, small_cohort, write_study

SITES = ("<b>Zürich</b> & co", "$\\frac{a}$ 5%", "東京")
REGION = "<script>é$x$</script>"
VALIDATION = "[validation]\nfolds = 3\nadapt_to_site = true\n"
MODELS = ("ridge_corr", "svm_corr", "ensemble_age_sex", "confounds")


def never(function, tasks, *progress):
    assert not tasks
    return []


@pytest.fixture(autouse=True)
def no_workers(monkeypatch):
    """So that a warning while drawing fails the test."""
    monkeypatch.setattr(files, "spread", in_this_process)


pytestmark = pytest.mark.filterwarnings("error::UserWarning", "error::RuntimeWarning")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("report")
    small_cohort(folder, sites=SITES)
    labels = pd.read_csv(folder / "coarse_labels.tsv", sep="\t")[["index", "name"]]
    for scan in (folder / "coarse").iterdir():
        scan.write_text(scan.read_text().replace("simulated_coarse", REGION), encoding="utf-8")
    labels["name"] = labels["name"].str.replace("simulated_coarse", REGION)
    labels.to_csv(folder / "coarse_labels.tsv", sep="\t", index=False)
    more = "[evaluation]\npermutations = 3\n"
    study = write_study(folder, MODELS, validation=VALIDATION, more=more)
    analysis = open_analysis(study, folder / "home")
    fit_all(analysis)
    report_of(analysis)
    return analysis


@pytest.fixture
def page(finished):
    return Page(finished.results.folder / "report.html")


@pytest.fixture
def reopened(finished, tmp_path):
    """Opens the study on a copy of its home."""
    home = shutil.copytree(finished.inputs.home.root, tmp_path / "home")
    return lambda: open_analysis(finished.study.folder / "small.toml", home)


def test_it_opens_with_the_best_imaging_model_and_its_caveats(finished, page):
    metrics = finished.table("metrics").query("scheme == 'kfold'").set_index("model")
    best = metrics.loc[["ridge_corr", "svm_corr"]].sort_values("auc_adjusted").iloc[-1]
    top = page.text.partition("Figure 1.")[0]
    verdict = finished.table("verdicts").set_index(["model", "scheme"]).loc[best.name, "kfold"]
    assert f"{verdict['verdict'].capitalize()}: the best of 2 imaging models, {best.name}," in top
    assert verdict["reason"] in top and f"{best['auc_adjusted']:.3f}" in verdict["reason"]
    assert "A model of age, sex, motion and site, with no imaging," in top
    for caveat in ("Simulated data.", "not a diagnostic tool", "Picking the top model flatters"):
        assert caveat in top


def test_age_sex_and_adapted_results_never_lead_even_when_best(finished, monkeypatch):
    metrics = finished.table("metrics")
    apart = (metrics["model"] == "ensemble_age_sex") | (metrics["scheme"] == "site_adapted")
    flattered = metrics.assign(auc_adjusted=metrics["auc_adjusted"].mask(apart, 2.0))
    tables = {"metrics": flattered, "verdicts": finished.table("verdicts")}
    monkeypatch.setattr(finished, "table", tables.get)
    leaderboard = Leaderboard(finished)
    assert leaderboard.best["auc_adjusted"] <= 1
    assert leaderboard.leading(leaderboard.metrics, 5)["auc_adjusted"].max() <= 1


def test_age_sex_and_adapted_results_are_marked_wherever_they_show(finished, page):
    results = page.text.partition("We analysed")[0]
    assert results.count("ensemble_age_sex") == results.count("ensemble_age_sex †") > 0
    assert results.count("Adapted to the site") == results.count("Adapted to the site ‡") > 0
    ranking = texts_in((finished.results.folder / "figures" / "ranking.svg").read_bytes())
    assert {"ensemble_age_sex †", "Adapted to the site ‡"} <= set(ranking)


def test_names_stay_text_on_the_page_and_in_figures(finished, page):
    assert not page.tags & {"b", "script"}
    assert all(name in page.text for name in (*SITES, REGION))
    for name in ("sites", "motion", "tsne_correlations"):
        drawn = " ".join(texts_in((finished.results.folder / f"figures/{name}.svg").read_bytes()))
        assert all(site in drawn for site in SITES), name


def test_parts_without_data_are_left_out(page):
    assert "Connections that are correlated" in page.text
    assert not {"connections", "loss_curves", "replication", "group_topology"} & set(page.figures)
    assert "Published figures" not in page.text


def test_probes_are_shown_once_they_exist_but_never_started(page, reopened):
    analysis = reopened()
    assert "label_permutation" not in page.figures
    with pytest.raises(StoreError, match="further fit"):
        analysis.table("label_permutation")
    assert not list(analysis.inputs.home.studies.rglob("*@shuffled*"))
    run_probes(analysis, "label_permutation")
    assert "label_permutation" in Page(write_report(analysis)).figures


def test_an_unchanged_study_redraws_nothing(reopened, monkeypatch):
    analysis = reopened()
    written = (analysis.results.folder / "report.html").stat().st_mtime_ns
    monkeypatch.setattr(files, "spread", never)
    assert write_report(analysis).stat().st_mtime_ns == written


def test_a_damaged_figure_is_drawn_again_the_same(reopened):
    analysis = reopened()
    figure = analysis.results.folder / "figures" / "ranking.svg"
    whole = figure.read_bytes()
    figure.write_bytes(whole[:100])
    write_report(analysis)
    assert figure.read_bytes() == whole


def test_an_unfinished_study_says_so_and_ranks_nothing(reopened):
    next(reopened().inputs.home.studies.rglob("svm_corr/fold-02.record.*")).unlink()
    analysis = reopened()
    page = Page(write_report(analysis))
    assert "This study is not finished. 1 of its 24 fits remains" in page.text
    assert "Verdict" not in page.text
    assert set(page.figures) == {"quality", "tsne_correlations"}
    assert "not finished" not in Page(analysis.results.folder / "report.html").text
    assert analysis.fit_records.unfinished == 1


def test_methods_follow_the_settings_and_list_just_what_they_cite(finished, tmp_path):
    settings = "[validation]\nfolds = 4\nrepeats = 2\nleave_site_out = false\n"
    more = "[quality]\nmin_volumes = 11\n[parameters.rf_corr]\nharmonize = true\n"
    study = write_study(
        finished.study.folder, ["rf_corr"], name="b", validation=settings, more=more
    )
    other = open_analysis(study, finished.inputs.home.root)
    first, second = methods_text(finished), methods_text(other)

    assert "3-fold" in first and "each site in turn" in first and "ComBat" not in first
    assert "4-fold" in second and "repeated 2 times" in second and "each site" not in second
    assert "fewer than 11 volumes" in second and other.inputs.key in second
    cited = {REFERENCES[key] for key in ("combat", "overlap", "shared", "holm", "tsne")}
    assert set(cited_in(second)) == {LEARNERS["forest"].reference, *cited}


@pytest.mark.exhaustive
@pytest.mark.parametrize("model", ["ridge_corr", "confounds", "svm_pl"])
def test_a_bare_study_of_one_model_and_no_covariates_has_a_report(tmp_path, model):
    small_cohort(tmp_path, subjects=12, regions=4)
    cohort = COHORT.partition("site = ")[0] + 'age = "age"\n' * (model == "confounds")
    analysis = open_analysis(write_study(tmp_path, [model], cohort=cohort), tmp_path / "home")
    assert "not finished" in Page(write_report(analysis)).text
    fit_all(analysis)
    page = Page(write_report(analysis))
    assert f": the model, {model}, under cross-validation." in page.text
    assert "flatters" not in page.text and "nan" not in page.text.lower().split()
    assert not {"sites", "motion", "differences"} & set(page.figures)


def test_figures_that_nothing_vouches_for_go_and_the_users_own_stay(reopened):
    analysis = reopened()
    run_probes(analysis, "label_permutation")
    figures = write_report(analysis).parent / "figures"
    for name in ("replication.svg", "mine.svg"):
        (figures / name).write_text("left here")
    folder, home = analysis.study.folder, analysis.inputs.home.root
    study = load_study(folder / "small.toml", home)
    fewer = study.model_copy(update={"evaluation": type(study.evaluation)()})
    assert (figures / "label_permutation.svg").exists()
    write_report(Analysis(StudyInputs(fewer, analysis.inputs.home)))
    left = {path.stem for path in figures.iterdir()}
    assert {"mine", "ranking"} <= left and not {"replication", "label_permutation"} & left
