"""Models that read measures: what they may know, and when they are fitted again."""

import numpy as np
import pytest

from abide_assets import load_data
from abide_assets.errors import StudyError
from abide_assets.fitting.plan import Plan
from abide_assets.preparation.diagnose import diagnose
from abide_assets.store.home import Home
from abide_assets.study.load import load_study
from abide_assets_tests.fitting.every_model import frozen_cohort
from abide_assets_tests.measured import MEASURES, READERS, anatomy, parameters, write_anatomy
from abide_assets_tests.studies import COHORT, fit_all, open_analysis, write_study

QUICK = ["ridge_alone", "ridge_beside", "forest_alone"]


def study_of(folder, models, table):
    write_anatomy(folder, table)
    cohort = f'{COHORT}fold = "fold"\n'
    study = write_study(folder, models, cohort=cohort, more=parameters(models))
    return open_analysis(study, folder / "home")


def scores_of(folder, models, table):
    analysis = study_of(folder, models, table)
    fit_all(analysis, ["fold-01"])
    return analysis.fit_records.predictions.set_index(["model", "subject"]).sort_index()


@pytest.mark.slow
@pytest.mark.parametrize(
    "models", [[*QUICK, "ensemble"], pytest.param(READERS, marks=pytest.mark.exhaustive)]
)
def test_measures_inform_a_score_but_other_held_out_subjects_do_not(tmp_path, models):
    people, table = frozen_cohort(tmp_path), anatomy(tmp_path)
    held = people["participant_id"][people["fold"] == 1].tolist()
    watched, others = held[:4], held[4:]
    before = scores_of(tmp_path, models, table)
    table.loc[others] *= 3
    after = scores_of(tmp_path, models, table.drop(others[0]))
    for model in models:
        old, new = before.loc[model, "score"], after.loc[model, "score"]
        assert np.allclose(old[watched], new[watched], atol=1e-6), model
        assert not np.allclose(old[others[1:]], new[others[1:]], atol=1e-3), model


@pytest.mark.slow
def test_rows_that_only_cases_lack_inform_no_score_and_are_a_confound(tmp_path):
    people = frozen_cohort(tmp_path)
    lacking = people["participant_id"][people["group"] == "ASD"].iloc[::2]
    analysis = study_of(tmp_path, QUICK, anatomy(tmp_path, effect=0).drop(lacking))
    fit_all(analysis, ["fold-01"])
    subjects = analysis.inputs.subjects["subject"]
    for model in analysis.study.classifiers:
        split = Plan(analysis.inputs, model).partition("fold-01").split
        assert set(subjects[[*split.train, *split.test]]) == set(subjects) - set(lacking)
    assert set(analysis.fit_records.predictions["subject"]).isdisjoint(lacking)
    confound = analysis.inputs.confounds.set_index("confound").loc["lack of anatomy"]
    assert confound["status"] == "adjusted for" and confound["p_value"] < 0.01


@pytest.mark.slow
def test_a_changed_value_redoes_only_the_models_that_read_it(tmp_path):
    frozen_cohort(tmp_path)

    def keys(table):
        inputs = study_of(tmp_path, ["ridge_corr", "ridge_beside"], table).inputs
        plans = [Plan(inputs, model) for model in inputs.study.classifiers]
        return np.array([inputs.key, *(plan.partition("final").key for plan in plans)])

    table = anatomy(tmp_path)
    before = keys(table)
    assert list(keys(table.iloc[::-1, ::-1])) == list(before)
    table.iloc[3, 3] += 0.001
    assert list(keys(table) == before) == [False, True, False]


@pytest.mark.slow
def test_a_check_and_a_notebook_see_the_measures(tmp_path):
    frozen_cohort(tmp_path)
    table, home = anatomy(tmp_path).iloc[2:], tmp_path / "home"
    study = study_of(tmp_path, ["ridge_corr"], table).study
    findings = diagnose(study.file, Home(home))
    assert "anatomy: 20 measures of 46 subjects, from 1 table." in findings.summary
    assert "'sub-001', 'sub-002'" in findings.warnings[0] and "No model" in findings.warnings[1]
    alone, beside = (load_data(study, view=view, home=home) for view in ("measures", "corr"))
    assert list(alone.phenotypes["subject"]) == list(table.index)
    assert np.allclose(alone.X, table[sorted(table)])
    assert beside.measures["anatomy"].isna().all(axis=1).tolist() == [True] * 2 + [False] * 46


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ('base = "ridge_tangent"\nmeasures = ["anatomy"]', "cannot read measures"),
        ('base = "cpm"\nmeasures = ["anatomy"]', "cannot read measures"),
        ('base = "ensemble"\nview = "measures"', "cannot read measures alone"),
        ('module = "a:B"\nview = "series"\nmeasures = ["anatomy"]', "cannot read measures"),
        ('base = "svm_corr"\nmeasures = ["other"]', "'other', which is not in"),
        ('base = "svm_corr"\nview = "measures"\nharmonize = true', "on connectivity"),
    ],
)
def test_a_model_that_cannot_read_measures_is_refused(tmp_path, keys, words):
    with pytest.raises(StudyError, match=words):
        load_study(write_study(tmp_path, ["mine"], more=f"{MEASURES}[parameters.mine]\n{keys}"))
