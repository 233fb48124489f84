"""People who are in a study twice, though their scans barely show it."""

import numpy as np
import pytest

from abide_assets.features import identity
from abide_assets.preparation.same_measures import same_rows, same_rows_across
from abide_assets.scoring.final_model import find_final
from abide_assets.scoring.study_changes import cohort_changes
from abide_assets.tracking.model_card import card_and_evidence
from abide_assets_tests import cohorts
from abide_assets_tests.features.simulated_people import People, connectomes
from abide_assets_tests.measured import MEASURES, anatomy, write_anatomy
from abide_assets_tests.studies import fit_all, open_analysis, write_study


def thicknesses(rows=100):
    return np.random.default_rng(0).normal(2.5, 0.2, (rows, 30)).round(3)


def test_equal_rows_are_found_despite_gaps_and_a_column_that_one_table_lacks():
    values = thicknesses()
    values[3, 0] = np.nan
    values[70], values[90:] = values[3], np.nan
    assert same_rows(values) == [(3, 70)]
    values[50:, 1] = np.nan
    assert same_rows_across(values[:50], values[50:]) == [(3, 20)]
    assert same_rows_across(values[:50], values[90:]) == []


@pytest.mark.parametrize("filler", [lambda values: -999, np.mean, np.median])
def test_placeholder_rows_link_nobody(filler):
    values = thicknesses()
    values[:3] = [filler(column) for column in values[3:].T]
    assert same_rows(values) == []


@pytest.mark.parametrize(("columns", "levels"), [(2, 30), (4, 5), (12, 2), (6, 4)])
def test_a_few_whole_numbers_link_nobody(columns, levels):
    values = np.random.default_rng(0).integers(levels, size=(300, columns)).astype(float)
    assert len(np.unique(values, axis=0)) < len(values)
    assert same_rows(values) == []


def compared(regions, shared):
    """Who is matched, and who nearly, of a lab whose first `shared` people are at a clinic too."""
    people = People(regions, individuality=0.15)
    lab, clinic = (
        identity.signatures(connectomes([people.scan(one, site) for one in own]))
        for site, own in enumerate([range(120), [*range(shared), *range(200, 300 - shared)]])
    )
    gallery, _ = identity.match_within(lab)
    found = identity.match_across(clinic, gallery)
    return set(found.second), set(identity.near_misses(clinic, gallery, found).second)


def test_near_misses_hold_most_of_those_whom_a_small_atlas_misses():
    found, near = compared(30, 60)
    missed = set(range(60)) - found
    assert len(missed) >= 15 and len(missed - near) <= 5
    assert len(near - missed) < 30


def test_strangers_and_a_large_atlas_give_no_near_miss():
    assert compared(30, 0)[1] == set()
    assert compared(120, 60) == (set(range(60)), set())


def test_measures_link_people_and_lookalikes_are_only_kept_from_training(tmp_path, monkeypatch):
    cohorts.split_off(tmp_path, "clinic")
    lab, clinic = anatomy(tmp_path), anatomy(tmp_path / "clinic", seed=1)
    tables = [cohorts.read_table(own) for own in (tmp_path, tmp_path / "clinic")]
    other_group = int((tables[1]["group"] != tables[0]["group"][4]).argmax())
    lab.iloc[9], clinic.iloc[other_group] = lab.iloc[2], lab.iloc[4]
    write_anatomy(tmp_path, lab)
    write_anatomy(tmp_path / "clinic", clinic)
    near = identity.Matches(np.array([15]), np.array([30]), np.array([0.2]))
    monkeypatch.setattr(identity, "near_misses", lambda *_: near)
    more = MEASURES + cohorts.section("clinic")
    more += '[cohorts.clinic.measures.anatomy]\nfiles = "clinic/anatomy/*.tsv"\n'
    analysis = open_analysis(write_study(tmp_path, ["ensemble"], more=more), tmp_path / "home")

    pairs = analysis.stored_table("same_person")[["subject", "other"]].to_numpy().tolist()
    assert pairs == [[lab.index[2], lab.index[9]], [clinic.index[other_group], lab.index[4]]]
    assert set(range(60)) - set(analysis.inputs.splits["outside-clinic"].train) == {4, 30}
    notes = " ".join(analysis.inputs.cohort_notes)
    assert "1 of those left out only resemble" in notes and "group" not in notes
    assert "opposite of that in the other cohort for 1 of 1 matched subject" in notes


@pytest.mark.exhaustive
def test_the_card_and_predict_tell_of_repeated_people_and_edited_tables(tmp_path):
    cohorts.split_off(tmp_path, "clinic", "extra", subjects=30, each=10)
    cohorts.add_cohort(tmp_path, "extra", cohorts.read_table(tmp_path)[:2])
    write_anatomy(tmp_path, anatomy(tmp_path))
    more = MEASURES + cohorts.section("clinic") + cohorts.section("extra", "train")
    validation = "[validation]\nfolds = 2\nleave_site_out = false\n"
    study = write_study(tmp_path, ["ensemble"], more=more, validation=validation)
    analysis = open_analysis(study, tmp_path / "home")
    fit_all(analysis)
    analysis.table("metrics")
    study, home, model = analysis.study, analysis.inputs.home, analysis.study.classifiers[0]
    final = find_final(study, home, model)

    card, _, warning = card_and_evidence(study, home, model, final)
    assert "on 42 subjects" in card and "probably 40 people" in card and warning is None
    cohorts.write_table(tmp_path / "clinic", cohorts.read_table(tmp_path / "clinic")[1:])
    card, _, warning = card_and_evidence(study, home, model, final)
    lacking = "for lack of an up-to-date result: Test cohort `clinic`."
    assert lacking in card and lacking in warning

    assert cohort_changes(study, model, final.about) == []
    write_anatomy(tmp_path, anatomy(tmp_path, seed=1))
    cohorts.write_table(tmp_path / "extra", cohorts.read_table(tmp_path / "extra")[1:])
    changes = [
        one.partition(" has changed")[0] for one in cohort_changes(study, model, final.about)
    ]
    assert sorted(changes) == ["a table of the measures anatomy", "the participant table of extra"]
