"""A column of numbers as the target: how it is named, read and kept from the models."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from abide_assets.assembly.settings import require_valid_settings
from abide_assets.cohort.drafting.survey import draft_study
from abide_assets.cohort.phenotypes import load_phenotypes, schema_of
from abide_assets.errors import InputError, StudyError
from abide_assets.evaluation.confounds import SAME_AS_TARGET, UNKNOWN, confound_notes, named
from abide_assets.preparation.known_columns import description_of
from abide_assets.scoring.owners import OutsideTable, read_outside_table
from abide_assets.study.load import load_study
from abide_assets_tests.studies import small_cohort

SIZE = 40
FILES = 'source = "files"\ntable = "people.csv"\n'


def people(**columns):
    rng = np.random.default_rng(0)
    age = rng.uniform(6, 18, SIZE).round(2)
    usual = {"id": [f"s{number}" for number in range(SIZE)], "years": age}
    usual |= {"iq": rng.integers(70, 140, SIZE), "kind": ["ASD", "TC"] * (SIZE // 2)}
    return pd.DataFrame(usual).assign(**columns)


def study(folder, cohort, models='"ridge_corr"', more=""):
    scans = "" if "abide" in cohort else 'files = "{subject}.tsv"'
    path = folder / "number.toml"
    path.write_text(
        f"models = [{models}]\n[cohort]\n{cohort}\n[parcellations.cc200]\n{scans}\n{more}"
    )
    return load_study(path)


def read(folder, table, target="iq", roles="", more=""):
    table.to_csv(folder / "people.csv", index=False)
    keys = f'{FILES}target = "{target}"\ncolumns = {{ subject = "id"{roles} }}\n{more}'
    cohort = study(folder, keys).cohort
    phenotypes = load_phenotypes(cohort, folder)
    schema_of(cohort).validate(phenotypes.table)
    return phenotypes


def test_the_target_may_stand_in_columns_or_beside_it(tmp_path):
    inside = study(tmp_path, FILES + 'columns = { subject = "id", target = "iq" }')
    beside = study(tmp_path, FILES + 'columns = { subject = "id" }\ntarget = "iq"')
    assert inside.cohort == beside.cohort and inside.target.name == "iq"
    for key in ('target = "age"', 'columns = { target = "age" }', 'target = "AGE_AT_SCAN"'):
        form = study(tmp_path, f'source = "abide"\n{key}').cohort.form()
        assert form.columns.target == "AGE_AT_SCAN"


@pytest.mark.parametrize(
    ("cohort", "models", "more", "message"),
    [
        (
            'target = "age"',
            '"svm_corr", "cpm"',
            "",
            "svm_corr cannot .* These can: .*ridge_tangent",
        ),
        ('target = "age"', '"cpm"', "[validation]\nadapt_to_site = true", "is for two groups"),
        ('target = "age"', '"cpm"', "[evaluation]\nprevalence = 0.1", "is for two groups"),
        ('target = "age"\ncolumns = { target = "FIQ" }', '"cpm"', "", "keep one"),
        ('only = "cases"', '"cpm"', "", "needs a `target`"),
    ],
)
def test_what_is_for_groups_is_refused_as_the_study_loads(tmp_path, cohort, models, more, message):
    with pytest.raises(StudyError, match=message):
        study(tmp_path, f'source = "abide"\n{cohort}', models, more)


@pytest.mark.parametrize("cell", ["", "n/a", "-999", "-9999.0", "NaN"])
def test_a_missing_target_excludes_with_a_reason(tmp_path, cell):
    table = people()
    found = read(tmp_path, table.assign(iq=[cell, *table["iq"][1:]]))
    assert found.exclusions.to_numpy().tolist() == [["s0", "no iq"]]
    assert found.table["label"].tolist() == table["iq"][1:].tolist()


@pytest.mark.parametrize(
    ("target", "code"),
    [
        ("iq", 999),
        ("iq", 9999),
        ("iq", 888),
        ("iq", -998),
        ("iq", -1),
        ("years", 99),
        ("years", -9),
    ],
)
def test_a_code_for_a_missing_value_is_never_learnt(tmp_path, target, code):
    table = people()
    table.loc[:2, target] = code
    with pytest.raises(InputError, match=f"has {code},.* write n/a"):
        read(tmp_path, table, target)


@pytest.mark.parametrize(
    "values",
    [range(-3, 17), range(80, 100), range(980, 1000), np.linspace(-1, 3, 20), range(-20, 0)],
)
def test_real_values_are_not_taken_for_codes(tmp_path, values):
    found = read(tmp_path, people(iq=[*values] * 2))
    assert found.table["label"].tolist() == pytest.approx([*values] * 2)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["low", "mid", "high", "low"] * 10, "holds text"),
        ([*range(39), "refused"], "line 41 of 'iq': 'refused' is not a number"),
        ([7] * 40, "is 7 for everyone"),
        ([0, 1] * 20, "it is two groups"),
        ([f"1,{number:03}" for number in range(40)], "may mark thousands"),
        (["n/a"] * 40, "No subjects are left"),
    ],
)
def test_a_column_that_is_no_amount_is_named(tmp_path, values, message):
    with pytest.raises((InputError, StudyError), match=message):
        read(tmp_path, people(iq=values))


def test_a_row_of_means_is_nobody(tmp_path):
    table = pd.concat([people(), pd.DataFrame({"id": ["Mean"], "iq": [104.5]})])
    assert len(read(tmp_path, table).table) == SIZE


def test_a_diagnosis_is_a_confound_or_picks_one_group(tmp_path):
    both = read(tmp_path, people(), roles=', diagnosis = "kind"')
    assert set(both.table["covariate:diagnosis"]) == {"ASD", "TC"}
    unlisted = read(tmp_path, people().rename(columns={"kind": "dx"}))
    assert "covariate:dx" in unlisted.likely_confounds
    more = 'case = "ASD"\nonly = "cases"'
    cases = read(tmp_path, people(), roles=', diagnosis = "kind"', more=more)
    assert set(cases.table["covariate:diagnosis"]) == {"ASD"}
    assert set(cases.exclusions["reason"]) == {"not among the cases"}


def test_the_target_in_any_form_is_no_confound_and_no_covariate(tmp_path):
    table = people()
    years = table["years"]
    table = table.assign(
        months=(12 * years).round(),
        age=years.round(),
        birth_year=2020 - years // 1,
        age_group=np.where(years < 12, "child", "teen"),
    )
    more = 'age = [7, 18]\ncovariates = ["months", "birth_year", "age_group", "iq"]'
    found = read(tmp_path, table, "years", ', age = "years"', more)
    assert len(found.table) == (years >= 7).sum()
    known = found.table.filter(regex="^(age|covariate:)").dropna(axis="columns", how="all")
    assert list(known) == ["covariate:iq"]
    assert found.likely_confounds.shape[1] == 0


def test_what_only_resembles_the_target_stays_a_confound(tmp_path):
    table = people()
    noise = np.random.default_rng(1).normal(size=SIZE)
    table = table.assign(age_of_onset=table["years"] / 2 + noise / 2, fd=table["iq"] / 500)
    assert read(tmp_path, table, "age_of_onset", ', age = "years"').table["age"].notna().all()
    assert read(tmp_path, table, "iq", ', motion = "fd"').table["motion"].notna().all()


def test_age_as_the_target_is_not_called_unrecorded(tmp_path):
    found = read(tmp_path, people().rename(columns={"years": "Age"}), "Age")
    target = load_study(tmp_path / "number.toml").target
    table = target.confounds(found.table, found.unused, found.same_as_target)
    assert named(table, SAME_AS_TARGET) == ["age"] and "age" not in named(table, UNKNOWN)


def test_init_drafts_a_study_of_a_target(tmp_path):
    small_cohort(tmp_path / "lab", subjects=16, parcellations=["coarse"])
    path = tmp_path / "lab.toml"
    path.write_text(draft_study(tmp_path / "lab", path, target="ADOS"))
    drafted = load_study(path)
    assert "TODO" not in path.read_text()
    assert (drafted.target.name, drafted.validation.folds) == ("ados", 4)
    with pytest.raises(InputError, match="no column 'iq'"):
        draft_study(tmp_path / "lab", path, target="iq")


@pytest.mark.parametrize("name", ["vocabulary", "y"])
def test_a_target_that_follows_age_closely_is_not_age(tmp_path, name):
    table = people()
    noise = np.random.default_rng(1).normal(size=SIZE)
    table[name] = (20 * table["years"] ** 0.5 + 0.3 * noise).round(2)
    found = read(tmp_path, table, name, ', age = "years"')
    assert found.table["age"].notna().all() and found.same_as_target.shape[1] == 0
    target = load_study(tmp_path / "number.toml").target
    confounds = target.confounds(found.table, found.unused, found.same_as_target)
    assert target.too_little_left(confounds.set_index("confound")["comparable_share"]["age"], SIZE)
    assert "beside age. That is no plain change of unit" in " ".join(confound_notes(confounds))


def test_a_kindred_name_needs_the_order_and_another_name_a_straight_line(tmp_path):
    table = people()
    noise = np.random.default_rng(1).normal(size=SIZE)
    table = table.assign(iq_z=table["iq"] / 15 + noise / 2, points=2.5 * table["iq"] - 3)
    found = read(tmp_path, table, more='covariates = ["iq_z", "points"]')
    assert list(found.same_as_target) == ["covariate:points"]


def test_an_unnamed_diagnosis_counts_for_new_subjects_too_unless_opted_out(tmp_path):
    table = people().rename(columns={"kind": "DX"})
    model = SimpleNamespace(covariates=(), further_covariates={})
    for roles, expected in (("", {"ASD", "TC"}), (', diagnosis = ""', {None})):
        found = read(tmp_path, table, roles=roles)
        assert ("covariate:DX" in found.likely_confounds) == (not roles)
        cohort = load_study(tmp_path / "number.toml").cohort
        listed, _ = read_outside_table(OutsideTable(tmp_path / "people.csv"), cohort, model)
        assert {person.diagnosis for person in listed} == expected


def test_no_sentence_names_a_column_that_is_the_target(tmp_path):
    table = people(sex=["M", "F"] * (SIZE // 2))
    table["months"] = (12 * table["years"]).round()
    roles, more = ', age = "years", sex = "sex"', 'covariates = ["months", "iq"]'
    found = read(tmp_path, table, "years", roles, more)
    cohort = f'{FILES}target = "years"\ncolumns = {{ subject = "id"{roles} }}\n{more}'
    loaded = study(tmp_path, cohort, '"ensemble_age_sex", "confounds"')
    inputs = SimpleNamespace(subjects=found.table, study=loaded)
    assert {description_of(inputs, model) for model in loaded.classifiers} == {
        "The ensemble with sex: not imaging only.",
        "Baseline from sex and iq, with no imaging.",
    }


def test_a_module_of_two_logits_is_refused_before_any_fit(tmp_path):
    cohort = FILES + 'target = "iq"\ncolumns = { subject = "id" }'
    mine = '[parameters.mine]\nmodule = "torch.nn:Linear"\narguments = {{ out_features = {} }}'
    require_valid_settings(study(tmp_path, cohort, '"mine"', mine.format(1)))
    with pytest.raises(StudyError, match="with one number for each"):
        require_valid_settings(study(tmp_path, cohort, '"mine"', mine.format(2)))
