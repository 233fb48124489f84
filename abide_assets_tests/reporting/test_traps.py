"""Simulated cohorts with nothing to find, in which something other than the brain tells."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from abide_assets.cohort.drafting.survey import draft_study
from abide_assets.errors import StudyError
from abide_assets.evaluation.confounds import confound_notes
from abide_assets.preparation.diagnose import diagnose
from abide_assets.reporting.console import print_results
from abide_assets.reporting.report.answer import answer
from abide_assets.reporting.shown import Shown
from abide_assets.results.leaderboard import Leaderboard
from abide_assets.store.home import Home
from abide_assets_tests.features.simulated_people import People
from abide_assets_tests.studies import fit_all, open_analysis

SUBJECTS, REGIONS = 80, 40
STUDY = """models = {models}
[cohort]
source = "files"
simulated = true
table = "participants.tsv"
case = "case"
control = "control"
columns = {{ subject = "participant_id", diagnosis = "diagnosis"{columns} }}
{cohort}
[validation]
folds = 5
leave_site_out = false
[parcellations.a]
files = "{{subject}}_ses-*.npy"
layout = "time_by_regions"
{more}
"""
COIN = np.random.default_rng(0).permutation(SUBJECTS) % 2
# Nine in ten subjects follow their diagnosis.
MOSTLY = COIN ^ (np.arange(SUBJECTS) % 10 == 0)


@pytest.fixture(autouse=True)
def one_worker(monkeypatch):
    monkeypatch.setenv("ABIDE_WORKERS", "1")


@pytest.fixture
def people():
    return People(REGIONS, individuality=0.3)


@pytest.fixture
def study(tmp_path):
    """Writes each subject's list of scans, and returns a function that opens a study of them."""

    def write(visits, is_case=COIN, **table):
        names = [f"sub-{number:03}" for number in range(len(visits))]
        for name, scans in zip(names, visits, strict=True):
            for number, scan in enumerate(scans, 1):
                np.save(tmp_path / f"{name}_ses-{number}.npy", scan)
        columns = {"participant_id": names, "diagnosis": np.where(is_case, "case", "control")}
        pd.DataFrame(columns | table).to_csv(tmp_path / "participants.tsv", sep="\t", index=False)

        def opened(roles=(), cohort="", more="", models=("ridge_tangent",)):
            named = "".join(f', {role} = "{role}"' for role in roles)
            text = STUDY.format(models=list(models), columns=named, cohort=cohort, more=more)
            (tmp_path / "trap.toml").write_text(text)
            return open_analysis(tmp_path / "trap.toml", tmp_path / "home")

        return opened

    return write


def judged(analysis):
    fit_all(analysis)
    return Leaderboard(analysis).best


def coupled(scan, strength):
    """Makes the first regions move together, as head motion does."""
    scan[:, :10] += strength * np.random.default_rng(int(1e6 * abs(scan[0, 0]))).normal(
        size=(len(scan), 1)
    )
    return scan


def test_nothing_gives_no_evidence_and_a_planted_effect_is_found(study, people):
    assert judged(study([[people.scan(n)] for n in range(SUBJECTS)])()).verdict == "no evidence"
    scans = [[coupled(people.scan(n), 1.5 * case)] for n, case in enumerate(COIN)]
    best = judged(study(scans, age=np.arange(SUBJECTS) + 5)(["age"]))
    assert best.verdict == "above chance"
    assert best.reason.startswith("Adjusted for age, its AUC is")
    assert best.reason.endswith("so not ruled out: site, sex and motion.")


FORMS = {
    "runs": lambda scan, case: np.array_split(scan, 2)[: 1 + case],
    "volumes": lambda scan, case: [scan[: 20 if case else None]],
    "missing regions": lambda scan, case: [scan * (np.arange(REGIONS) >= 3 * case)],
    "other missing regions": lambda scan, case: [scan * (np.arange(REGIONS) // 3 != case)],
}


@pytest.mark.parametrize("form", FORMS)
def test_scans_that_differ_in_form_are_refused_with_a_remedy_that_works(study, people, form):
    opened = study([FORMS[form](people.scan(n), case) for n, case in enumerate(COIN)])
    with pytest.raises(StudyError, match=form.removeprefix("other ")) as refusal:
        fit_all(opened())
    remedy = re.search(r"set `(.+?)` in \[parcellations.a]", str(refusal.value))[1]
    assert judged(opened(more=remedy)).verdict == "no evidence"


@pytest.mark.parametrize("form", ["volumes", "missing regions", "other missing regions"])
def test_scans_that_mostly_differ_in_form_are_confounded(study, people, form):
    best = judged(study([FORMS[form](people.scan(n), odd) for n, odd in enumerate(MOSTLY)])())
    assert best.auc_pooled > 0.7
    assert best.verdict == "confounded"
    assert f"Adjusting for {form.removeprefix('other ')} alone" in best.reason


def test_one_person_under_two_names_is_never_on_both_sides(study):
    people = People(60)
    analysis = study([[people.scan(n // 2)] for n in range(SUBJECTS)], COIN[:40].repeat(2))()
    assert judged(analysis).verdict == "no evidence"
    pairs = analysis.table("same_person")
    assert list(pairs.subject) == [f"sub-{n:03}" for n in range(0, SUBJECTS, 2)]
    sides = analysis.table("splits").pivot(index="subject", columns="split", values="side")
    assert (sides.loc[pairs.subject].to_numpy() == sides.loc[pairs.other].to_numpy()).all()


@pytest.mark.parametrize(
    ("column", "settings"),
    [
        ("site", {"roles": ["site"]}),
        ("site", {}),
        ("scanner", {}),
        ("coil", {"cohort": 'covariates = ["coil"]'}),
    ],
)
def test_a_diagnosis_that_follows_the_scanner_is_confounded(study, people, column, settings):
    scans = [[people.scan(n, site)] for n, site in enumerate(MOSTLY)]
    analysis = study(scans, **{column: np.where(MOSTLY, "new", "old")})(**settings)
    best = judged(analysis)
    assert best.auc_pooled > 0.75
    assert best.verdict == "confounded"
    opening = next(answer(Shown(analysis)))
    assert opening.lead.startswith("Confounded:")
    assert re.search(r"Adjusting for (site|coil) alone removes \d+% of its lead", opening.text)


@pytest.mark.parametrize("role", ["motion", "age"])
def test_a_diagnosis_that_follows_an_amount_is_confounded(study, people, role, capsys):
    generator = np.random.default_rng(0)
    level = generator.uniform(0, 2, SUBJECTS)
    is_case = generator.random(SUBJECTS) < expit(4 * (level - 1))
    scans = [[coupled(people.scan(n), 1.5 * own)] for n, own in enumerate(level)]
    analysis = study(scans, is_case, **{role: np.exp(level).round(2)})([role])
    best = judged(analysis)
    assert best.auc_pooled > 0.75
    assert best.verdict == "confounded"
    analysis.table("same_person")
    print_results(analysis.study, analysis.inputs.home, "trap.toml", [], [])
    assert capsys.readouterr().out.split("\n")[1] == "Verdict (simulated data): confounded"


def test_a_site_that_is_the_diagnosis_is_kept_by_init_and_refused_by_check(study, people, tmp_path):
    study([[people.scan(n, site)] for n, site in enumerate(COIN)], site=COIN)(["site"])
    assert '\nsite = "site"' in draft_study(tmp_path, tmp_path / "draft.toml")
    (problem,) = diagnose(tmp_path / "trap.toml", Home(tmp_path / "home")).problems
    assert "told apart by site" in problem and "scanned at one site" in problem
    assert "remove" not in problem.lower()


def test_an_unused_column_that_goes_with_the_diagnosis_is_named(study, people):
    table = {"room": np.where(MOSTLY, "east", "west"), "shoe": np.arange(SUBJECTS) % 11}
    table["kin"] = 2 * (np.arange(SUBJECTS) // 10) + COIN
    analysis = study([[people.scan(n)] for n in range(SUBJECTS)], **table)()
    assert "go with the diagnosis: room and kin. " in " ".join(
        confound_notes(analysis.table("confounds"))
    )


@pytest.mark.parametrize(("shown", "verdict"), [(MOSTLY, "confounded"), (COIN, "above chance")])
def test_an_unused_column_confounds_only_if_the_score_follows_it(study, people, shown, verdict):
    scans = [[coupled(people.scan(n), 1.5 * own)] for n, own in enumerate(shown)]
    best = judged(study(scans, room=np.where(MOSTLY, "east", "west"))())
    assert best.auc_adjusted > 0.75
    assert best.verdict == verdict
    assert ("unused column 'room'" in best.reason) == (verdict == "confounded")


def test_gaps_in_a_confound_do_not_let_it_through(study, people):
    scans = [[coupled(people.scan(n), 1.5 * own)] for n, own in enumerate(MOSTLY)]
    room = np.where(np.arange(SUBJECTS) % 7 < 3, "n/a", np.where(MOSTLY, "east", "west"))
    analysis = study(scans, room=room)(cohort='covariates = ["room"]')
    assert judged(analysis).verdict == "confounded"
    assert "no room for 36 subjects" in " ".join(confound_notes(analysis.table("confounds")))


def test_telling_gaps_are_found_among_commoner_ones(study, people):
    blocks = np.random.default_rng(0).random((SUBJECTS, 5)) < 0.5
    gaps = np.column_stack([COIN, blocks.repeat(4, axis=1), np.zeros((SUBJECTS, REGIONS - 21))])
    opened = study([[people.scan(n) * (1 - own)] for n, own in enumerate(gaps)])
    with pytest.raises(StudyError, match=r'`ignore_regions = \["1"]`'):
        fit_all(opened())


@pytest.mark.parametrize("lacking", [MOSTLY, COIN], ids=["mostly cases", "the cases"])
def test_lacking_a_parcellation_counts_as_missing_regions_alone(study, people, tmp_path, lacking):
    opened = study([[people.scan(n)] for n in range(SUBJECTS)])
    for number in np.flatnonzero(lacking == 0):
        scan = np.load(tmp_path / f"sub-{number:03}_ses-1.npy")
        np.save(tmp_path / f"b-sub-{number:03}.npy", scan[:, :20])
    second = '[parcellations.b]\nfiles = "b-{subject}.npy"\nlayout = "time_by_regions"'
    inputs = opened(more=second).inputs
    confounds = inputs.confounds.set_index("confound")
    assert list(confounds["status"][["volumes", "runs"]]) == ["constant", "constant"]
    assert confounds["p_value"]["missing regions"] < 0.001
    if lacking is COIN:
        with pytest.raises(StudyError, match="Add the scans that b lacks"):
            _ = inputs.splits


def test_one_very_short_scan_does_not_set_everyones_length(study, people):
    lengths = [12, *np.where(COIN, 60, 150)[1:]]
    with pytest.raises(StudyError, match=r"`max_volumes = 60` .* and `min_volumes = 60`"):
        fit_all(study([[people.scan(n)[:length]] for n, length in enumerate(lengths)])())


def test_folds_that_part_every_family_are_refused(study, people):
    table = {"group": np.arange(SUBJECTS) // 2, "fold": np.arange(SUBJECTS) % 2}
    with pytest.raises(StudyError, match=r"No split of this study can be tested.* Relatives"):
        fit_all(study([[people.scan(n)] for n in range(SUBJECTS)], **table)(table))


def test_covariates_join_the_baseline_the_regression_and_the_subgroups(study, people):
    scans = [[people.scan(n, site)] for n, site in enumerate(MOSTLY)]
    opened = study(scans, coil=np.where(MOSTLY, "new", "old"), IQ=70 + np.arange(SUBJECTS))
    analysis = opened(
        cohort='covariates = ["coil", "IQ"]',
        more='[parameters.cleaned]\nbase = "ridge_corr"\nregress_confounds = true',
        models=["ridge_corr", "cleaned", "confounds"],
    )
    fit_all(analysis)
    plain = analysis.table("metrics").set_index("model")["auc_pooled"]
    assert min(plain["confounds"], plain["ridge_corr"]) > 0.75 and plain["cleaned"] < 0.6
    groups = analysis.table("subgroups").query("model == 'cleaned'").groupby("grouping").size()
    assert (groups["coil"], groups["IQ"]) == (2, 3)


def test_every_kind_of_model_calls_both_classes_when_cases_are_few(study, people):
    own = '[parameters.own]\nestimator = "sklearn.linear_model:LogisticRegression"\n'
    analysis = study([[people.scan(n)] for n in range(SUBJECTS)], np.arange(SUBJECTS) % 5 == 0)(
        models=["svm_corr", "nn3_corr", "own"],
        more=f"{own}[parameters.nn3_corr]\nepochs = 20\n[evaluation]\ncalibration_refit = false",
    )
    fit_all(analysis)
    predictions = analysis.table("predictions")
    assert predictions.groupby("model")["predicted"].mean().between(0.2, 0.8).all()
    assert (predictions["predicted"] == (predictions["probability"] > 0.5)).all()
    assert analysis.table("metrics")[["ppv", "npv", "prevalence"]].isna().all(axis=None)


def test_the_baseline_of_a_matched_cohort_is_not_below_chance(study, people):
    scans, age = [[people.scan(n)] for n in range(SUBJECTS)], 6 + np.arange(SUBJECTS) // 2
    opened = study(scans, np.arange(SUBJECTS) % 2, age=age, sex=np.where(age % 3, "M", "F"))
    analysis = opened(["age", "sex"], models=["ridge_corr", "confounds"])
    fit_all(analysis)
    baseline = analysis.table("metrics").set_index("model").loc["confounds"]
    assert baseline[["balanced_accuracy", "auc_pooled"]].tolist() == pytest.approx([0.5, 0.5])
