"""A test cohort is scored and changes nothing else. A training cohort trains and is not scored."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest

from abide_assets import load_data, predict
from abide_assets.errors import InputError, StudyError
from abide_assets.results.contents import tables_of
from abide_assets.study.load import load_study
from abide_assets_tests.cohorts import add_cohort, read_table, scan, section, split_off, write_table
from abide_assets_tests.studies import COHORT, PARCELLATION, fit_all, open_analysis, write_study

FINE = '[parcellations.fine]\nfiles = "fine/{subject}_timeseries.tsv"\n'
MODELS = ["ridge_corr", "confounds"]


@pytest.fixture(scope="module")
def population(tmp_path_factory):
    folder = tmp_path_factory.mktemp("population")
    split_off(folder, "clinic", "extra")
    return folder


@pytest.fixture
def folder(population, tmp_path):
    return shutil.copytree(population, tmp_path / "data")


def opened(folder, more, models=MODELS, **options):
    return open_analysis(write_study(folder, models, more=more, **options), folder / "home")


def outside_scores(analysis, name="clinic"):
    fit_all(analysis, [f"outside-{name}"])
    table = analysis.outside[name].fit_records.predictions
    return table.set_index(["parcellation", "model", "subject"])["score"].sort_index()


def rewrite(folder, change, subjects=None):
    for subject in subjects or read_table(folder)["participant_id"]:
        change(pd.read_csv(scan(folder, subject), sep="\t"), scan(folder, subject))


def save(table, path, **options):
    table.to_csv(path, sep="\t", index=False, **options)


def test_a_test_cohort_changes_no_fit_and_no_figure_of_the_study(folder):
    # It has a new category, a longer site name, and someone who could link two of the study's.
    table = read_table(folder)
    write_table(folder, table.assign(hand=["left", "right", "right"] * 20, family=range(60)))
    add_cohort(folder, "clinic", table[:1])
    clinic = read_table(folder / "clinic").assign(hand="both", family=[*range(100, 120), 7])
    write_table(folder / "clinic", clinic)
    keys = 'covariates = ["hand"]'
    cohort = COHORT.replace("source =", f"{keys}\nsource =") + 'group = "family"\n'
    further = section("clinic", keys=keys).replace("motion =", 'group = "family"\nmotion =')

    options = {"cohort": cohort, "validation": "[validation]\nfolds = 2\nleave_site_out = false\n"}
    alone = opened(folder, "", **options)
    fit_all(alone)
    names = ("metrics", "verdicts", "subgroups", "confounds", "quality", "connections")
    before = {name: alone.table(name) for name in names}
    stored = {
        path: path.stat().st_mtime_ns for path in alone.inputs.home.features.rglob("*.safetensors")
    }

    both = opened(folder, further, **options)
    assert fit_all(both) == [(model, "outside-clinic") for model in MODELS]
    assert stored == {path: path.stat().st_mtime_ns for path in stored}
    for name in names:
        pd.testing.assert_frame_equal(both.table(name), before[name])
    trained = both.inputs.subjects["subject"][both.inputs.splits["outside-clinic"].train]
    assert set(table["participant_id"]) - set(trained) == set(table["participant_id"][[0, 7]])


def test_its_labels_and_other_scans_change_no_score_and_predict_gives_the_same(folder):
    more = (
        section("clinic")
        + '[parameters.corrected]\nbase = "ridge_corr"\n'
        + "harmonize = true\nregress_confounds = true\n"
    )
    models = ["ensemble", "corrected", "confounds"]
    analysis = opened(folder, more, models)
    before = outside_scores(analysis)
    fit_all(analysis, ["final"])
    subjects = list(read_table(folder / "clinic")["participant_id"])
    files = [scan(folder / "clinic", subject) for subject in subjects[:3]]
    alone = predict(analysis.study, "ensemble", files, home=folder / "home").scores
    assert list(alone["score"]) == pytest.approx(list(before["all", "ensemble"][:3]), abs=1e-4)
    assert not alone["in_training"].any()

    table = read_table(folder / "clinic")
    table["group"] = table["group"].map({"ASD": "TC", "TC": "ASD"})
    table.loc[3:, ["age", "mean_fd"]] = "60", "0.9"
    write_table(folder / "clinic", table)
    rewrite(folder / "clinic", lambda series, path: save(series[:70], path), subjects[3:])
    after = outside_scores(opened(folder, more, models))
    watched = before.index.get_level_values("subject").isin(subjects[:3])
    assert np.allclose(before[watched], after[watched], atol=1e-6)
    assert not np.allclose(before[~watched], after[~watched], atol=1e-3)


@pytest.mark.exhaustive
def test_each_test_cohort_has_its_own_rows_even_a_few_patients(folder):
    table = read_table(folder / "extra")
    write_table(folder / "extra", table[table["group"] == "ASD"][:3])
    # They come with nothing that the baseline reads.
    bare = re.sub(r"(site|age|sex|motion) = .*", "", section("extra"))
    analysis = opened(folder, section("clinic") + bare)
    fit_all(analysis, ["outside-clinic", "outside-extra"])
    tables = {name: analysis.stored_table(name) for name in tables_of(analysis.study)}
    metrics, verdicts = (
        tables[name].query("model == 'ridge_corr' and scheme == 'outside'").set_index("cohort")
        for name in ("metrics", "verdicts")
    )
    assert metrics["n"].to_dict() == {"clinic": 20, "extra": 3}
    patients = metrics.loc["extra"]
    assert patients["called_cases"] == patients["sensitivity"]
    assert patients[["auc_adjusted", "specificity"]].isna().all()
    assert verdicts.loc["extra", "verdict"] == "no evidence"
    assert "only cases" in verdicts.loc["extra", "reason"]
    assert set(tables["subgroups"]["cohort"]) == {"clinic", "extra"}
    assert tables["same_person"].empty, "the cohorts share their ids, and no people"


@pytest.mark.parametrize("others", [0, 20])
def test_someone_in_both_cohorts_never_trains_the_model_that_tests_them(folder, others):
    table, clinic = read_table(folder), read_table(folder / "clinic")
    write_table(folder / "clinic", clinic[:others])
    twice = table["participant_id"][5]
    (again,) = add_cohort(folder, "clinic", table[5:6])
    # Another pipeline: the scan is shorter, and a signal is common to every region.
    noise = np.random.default_rng(0).normal(size=(80, 1))
    rewrite(
        folder / "clinic",
        lambda series, path: save(series[:80] + noise * series.std().mean() / 2, path),
    )
    analysis = opened(folder, section("clinic"))
    pairs = analysis.stored_table("same_person")
    assert pairs[["subject", "cohort", "other", "other_cohort"]].to_numpy().tolist() == [
        [again, "clinic", twice, "main"]
    ]
    splits, subjects = analysis.inputs.splits, analysis.inputs.subjects["subject"]
    assert set(subjects) - set(subjects[splits["outside-clinic"].train]) == {twice}
    assert len(splits["final"].train) == len(subjects)


@pytest.mark.exhaustive
def test_a_training_cohort_joins_every_split_but_for_its_held_out_people_and_site(folder):
    table, extra = read_table(folder), read_table(folder / "extra")
    extra.loc[:3, "site"] = "north"
    write_table(folder / "extra", extra)
    (again,) = add_cohort(folder, "extra", table[table["site"] == "South"][:1].assign(site="x"))
    twice = table["participant_id"][table["site"] == "South"].iloc[0]
    validation = "[validation]\nfolds = 3\nwithin_site_folds = 2\n"
    alone = opened(folder, "", validation=validation).inputs.splits
    analysis = opened(folder, section("extra", "train") + section("clinic"), validation=validation)
    table = analysis.stored_table("splits")
    assert set(table.query("cohort == 'extra'")["side"]) == {"train"}
    assert set(table.query("cohort == 'clinic'")["side"]) == {"test"}
    northern, everyone = set(extra["participant_id"][:4]), {*extra["participant_id"], again}
    for name, rows in table.groupby("split"):
        expected = everyone - northern if name == "site-North" else everyone
        if name.startswith("within"):
            expected = northern if "North" in name else set()
        if twice in set(rows.query("cohort == 'main' and side == 'test'")["subject"]):
            expected = expected - {again}
        assert set(rows.query("cohort == 'extra'")["subject"]) == expected, name
    for name, split in alone.items():
        assert list(analysis.inputs.splits[name].test) == list(split.test)

    fit_all(analysis, ["fold-01", "outside-clinic", "final"])
    assert set(analysis.stored_table("predictions")["cohort"]) == {"main", "clinic"}
    files = [scan(folder / name, "sub-002") for name in ("extra", "clinic")]
    found = predict(analysis.study, "ridge_corr", files, home=folder / "home").scores
    assert list(found["in_training"]) == [True, False]
    data = load_data(analysis.study, scheme="outside", home=folder / "home")
    ((train, test),) = data.cv
    assert data.X.shape[0] == len(data.y) == len(train) + len(test) == 101
    assert set(data.phenotypes["cohort"][test]) == {"clinic"}
    assert len(load_data(analysis.study, home=folder / "home").X) == 81


@pytest.mark.exhaustive
def test_a_training_cohort_is_learnt_from_as_if_it_were_in_the_table(folder):
    apart = outside_scores(opened(folder, section("extra", "train") + section("clinic")))
    extra = read_table(folder / "extra")
    for subject in extra["participant_id"]:
        shutil.copy(scan(folder / "extra", subject), scan(folder, f"x{subject}"))
    extra["participant_id"] = "x" + extra["participant_id"]
    write_table(folder, pd.concat([read_table(folder), extra]))
    together = outside_scores(opened(folder, section("clinic")))
    assert np.allclose(apart, together[apart.index], atol=1e-5)


def test_a_training_cohort_of_one_group_is_refused(folder):
    write_table(folder / "extra", read_table(folder / "extra").query("group == 'TC'"))
    with pytest.raises(StudyError, match="recognize its scanner"):
        _ = opened(folder, section("extra", "train")).inputs.splits


def renumbered(series, path):
    """In reverse, under the numbers of a table of its own."""
    names = series.columns[::-1]
    save(
        pd.DataFrame({"index": range(1, len(names) + 1), "name": names}),
        path.parents[1] / "own.tsv",
    )
    save(series[names], path, header=range(1, len(names) + 1))


SAME_SCANS = {
    "another order": lambda series, path: save(series[series.columns[::-1]], path),
    "no labels": lambda series, path: save(series, path, header=False),
    "the atlas's numbers": lambda series, path: save(
        series.set_axis(range(1, series.shape[1] + 1), axis=1).iloc[:, ::-1], path
    ),
    "matrices": lambda series, path: series.corr().to_csv(path, sep="\t"),
    "its own numbers": renumbered,
}


@pytest.fixture(scope="module")
def plain_scores(population, tmp_path_factory):
    folder = shutil.copytree(population, tmp_path_factory.mktemp("plain") / "data")
    return outside_scores(opened(folder, section("clinic"), ["ridge_corr"]))


@pytest.mark.parametrize("form", SAME_SCANS)
def test_regions_are_matched_by_label_or_by_the_atlas(folder, form, plain_scores):
    rewrite(folder / "clinic", SAME_SCANS[form])
    own = 'labels = "clinic/own.tsv"\n' if SAME_SCANS[form] is renumbered else ""
    found = outside_scores(opened(folder, section("clinic") + own, ["ridge_corr"]))
    assert np.allclose(found, plain_scores, atol=1e-4)


def shuffled(series, path):
    order = np.random.default_rng(1).permutation(series.shape[1])
    save(series.iloc[:, order], path, header=list(series.columns))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda s, path: save(s.rename(columns={s.columns[0]: "Pons"}), path), "adds 'Pons'"),
        (lambda s, path: save(s.iloc[:, 1:], path), "lack 1 of the study's 24 regions"),
        (lambda s, path: save(s.iloc[:, 1:], path, header=False), "23 columns without labels"),
        (shuffled, "scans are unlike the study's own"),
    ],
)
def test_other_regions_are_refused(folder, change, message):
    rewrite(folder / "clinic", change)
    with pytest.raises(InputError, match=rf"^\[cohorts.clinic\]: .*{message}"):
        _ = opened(folder, section("clinic")).inputs.splits


@pytest.mark.exhaustive
def test_a_cohort_may_lack_a_parcellation(folder):
    models = ["ridge_corr", "ensemble"]
    analysis = opened(folder, section("clinic"), models, parcellations=PARCELLATION + FINE)
    scored = outside_scores(analysis).groupby(["parcellation", "model"]).size()
    assert scored.to_dict() == {("coarse", "ridge_corr"): 20, ("all", "ensemble"): 20}
    assert (
        "clinic has no scans in fine, so fine/ridge_corr cannot score it."
        in analysis.inputs.cohort_notes
    )


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("role =", "rol =", "unknown key 'cohorts.clinic.rol'; did you mean 'role'"),
        ("table =", "tabel =", "unknown key 'cohorts.clinic.tabel'; did you mean 'table'"),
        ('"test"', '"validate"', "cohorts.clinic.role = 'validate'"),
        ("parcellations.coarse", "parcellations.aal", "for none of the study's"),
        ("files = ", "variable = ", r"\[cohorts.clinic.parcellations.coarse\] needs a pattern"),
        ("cohorts.clinic", "cohorts.main", "rename"),
        ('source = "files"', "", r"\[cohorts.clinic\] needs source"),
    ],
)
def test_a_wrong_table_is_named(tmp_path, old, new, message):
    with pytest.raises(StudyError, match=message):
        load_study(write_study(tmp_path, more=section("clinic").replace(old, new)), tmp_path)


def test_one_unlike_scan_is_left_out_with_its_reason(folder):
    rewrite(folder / "clinic", shuffled, ["sub-004"])
    clinic = opened(folder, section("clinic")).inputs.further["clinic"]
    ((subject, _, reason),) = clinic.exclusions.to_numpy()
    assert (subject, len(clinic.subjects)) == ("sub-004", 19)
    assert reason.startswith("unlike the study's own scans: its connectome correlates")


def test_a_scan_that_is_left_out_still_keeps_its_person_from_training(folder):
    table = read_table(folder)
    twice = table["participant_id"][0]
    add_cohort(folder, "clinic", table[:1])
    rewrite(folder, lambda series, path: save(series[:60], path), [twice])
    more = section("clinic") + "[quality]\nmin_volumes = 70\n"
    inputs = opened(folder, more, parcellations=PARCELLATION + FINE).inputs
    assert inputs.subjects["subject"][0] == twice
    assert 0 not in inputs.splits["outside-clinic"].train


@pytest.mark.exhaustive
def test_measures_are_matched_by_name_and_a_cohort_may_lack_them_and_covariates(folder):
    for own, columns in ((folder, ["a", "b"]), (folder / "clinic", ["B", "a"])):
        table = read_table(own)
        telling = (table["group"] == "ASD") + np.linspace(0, 0.1, len(table))
        values = {"a": telling, "b": -telling, "B": -telling}
        save(table[["participant_id"]].assign(**{c: values[c] for c in columns}), own / "size.tsv")
    write_table(folder, read_table(folder).assign(iq=range(80, 140)))
    more = section("clinic") + '[cohorts.clinic.measures.size]\nfiles = "clinic/size.tsv"\n'
    more += section("extra", "train").replace('sex = "sex"\n', "")
    more += '[measures.size]\nfiles = "size.tsv"\n'
    more += '[parameters.sized]\nbase = "ridge_corr"\nmeasures = ["size"]\n'
    cohort = COHORT.replace("source =", 'covariates = ["iq"]\nsource =')
    analysis = opened(folder, more, ["ensemble", "sized", "confounds"], cohort=cohort)
    outside_scores(analysis)
    assert (
        analysis.outside["clinic"].table("metrics").set_index("model")["auc"][["ensemble", "sized"]]
        > 0.95
    ).all()
    notes = " ".join(analysis.inputs.cohort_notes)
    assert "extra has no measures size, so coarse/sized cannot train on it" in notes
    assert "extra has no sex and iq" in notes


@pytest.mark.exhaustive
@pytest.mark.parametrize("size", [1, 8])
def test_a_number_is_predicted_for_a_test_cohort_of_any_size(folder, size):
    write_table(folder / "clinic", read_table(folder / "clinic")[:size])
    target = 'target = "age"'
    more = section("clinic", keys=target) + section("extra", "train", keys=target)
    analysis = opened(folder, more, cohort=f"{COHORT}{target}\n")
    scores = outside_scores(analysis)["coarse", "ridge_corr"]
    tables = {name: analysis.outside["clinic"].table(name) for name in tables_of(analysis.study)}
    ages = read_table(folder / "clinic")["age"].astype(float).to_numpy()
    metrics = tables["metrics"].set_index("model").loc["ridge_corr"]
    assert metrics["mae"] == pytest.approx(np.abs(scores - ages).mean())
    assert set(tables["verdicts"]["verdict"]) == {"no evidence"}
    assert not tables["verdicts"]["reason"].str.contains(r"\bnan\b").any()
