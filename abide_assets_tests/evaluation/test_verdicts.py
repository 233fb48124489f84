import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import balanced_accuracy_score, roc_auc_score

from abide_assets.evaluation.confound_effects import confound_effects
from abide_assets.evaluation.confounds import Confounds, confound_notes, confound_table
from abide_assets.evaluation.held_out import held_out
from abide_assets.evaluation.metrics import metrics
from abide_assets.evaluation.overlap import association_p, overlap_weights, terms_of
from abide_assets.evaluation.targets import target_named
from abide_assets.evaluation.verdicts import verdicts
from abide_assets_tests.evaluation.simulated import make_fits, make_predictions, make_subjects

# The oldest scikit-learn passes SciPy a deprecated option.
pytestmark = pytest.mark.filterwarnings("error", "ignore:scipy.optimize:DeprecationWarning")


def judge(predictions, subjects, **options):
    measured = metrics(predictions, make_fits(predictions), subjects, seed=0)
    effects = confound_effects(predictions, subjects)
    return verdicts(measured, confound_table(subjects), effects, **options).set_index("model")


@given(st.integers(0, 1000))
def test_the_weights_give_both_groups_the_same_confounds(seed):
    subjects = make_subjects(240, seed=seed)
    subjects.loc[::7, "age"] = np.nan
    weights = Confounds(subjects).weights(held_out(make_predictions(subjects), subjects))
    columns = pd.get_dummies(subjects[["site", "sex"]]).assign(
        motion=subjects.motion.rank(pct=True), unknown_age=subjects.age.isna()
    )
    cases, controls = (
        np.average(columns[side].to_numpy(float), axis=0, weights=weights[side])
        for side in (subjects.label == 1, subjects.label == 0)
    )
    assert cases == pytest.approx(controls, abs=0.005)


def test_the_weights_of_one_category_are_its_share_of_the_other_group():
    site, label = pd.Series(["A"] * 35 + ["B"] * 35), np.arange(70) % 35 < np.repeat([30, 5], 35)
    expected = np.where(label == (site == "A"), 5 / 35, 30 / 35)
    assert overlap_weights([terms_of(site)], label) == pytest.approx(expected, abs=0.002)
    chi_squared = stats.chi2_contingency(pd.crosstab(site, label), correction=False)
    assert association_p([terms_of(site)], label) == pytest.approx(chi_squared.pvalue)


def test_a_column_of_noise_is_seldom_said_to_go_with_the_diagnosis():
    generator, label = np.random.default_rng(0), np.arange(80) < 20
    columns = pd.DataFrame(generator.lognormal(size=(80, 400)))
    found = [association_p([terms_of(column)], label) < 0.05 for _, column in columns.items()]
    assert 0.02 < np.mean(found) < 0.075


def test_adjusted_figures_are_scikit_learns_under_the_weights():
    subjects = make_subjects()
    predictions = make_predictions(subjects)
    weights = Confounds(subjects).weights(held_out(predictions, subjects))
    row = metrics(predictions, make_fits(predictions), subjects, seed=0).iloc[0]
    assert row.auc_adjusted == pytest.approx(
        roc_auc_score(subjects.label, predictions.score, sample_weight=weights)
    )
    assert row.balanced_accuracy_adjusted == pytest.approx(
        balanced_accuracy_score(subjects.label, predictions.predicted, sample_weight=weights)
    )


def test_with_no_confound_the_adjusted_figure_is_the_plain_one():
    subjects = make_subjects().assign(site="all", age=np.nan, sex=None, motion=0.1)
    row = judge(make_predictions(subjects), subjects).iloc[0]
    assert row.auc_adjusted == pytest.approx(row.auc_pooled)
    assert row.reason.endswith("not ruled out: site, age, sex, volumes, runs and missing regions.")


def test_the_best_of_many_models_needs_more_evidence():
    subjects = make_subjects().assign(motion=np.nan)
    noise = np.random.default_rng(1).normal(size=120)
    predictions = make_predictions(subjects, scores=noise + 0.5 * (subjects.label - 0.5))
    alone, among_many = (judge(predictions, subjects, tried={"kfold": n}).iloc[0] for n in (1, 40))
    assert (alone.verdict, among_many.verdict) == ("above chance", "no evidence")
    assert among_many.p_adjusted == pytest.approx(40 * alone.p_value)
    assert "allowing for 40 models" in among_many.reason


def test_a_baseline_or_a_backward_model_is_never_above_chance():
    subjects = make_subjects(600)
    good = make_predictions(subjects, "confounds")
    backward = good.assign(model="backward", score=-good.score)
    table = judge(pd.concat([good, backward]), subjects, baselines=["confounds"])
    assert table.verdict.to_dict() == {"backward": "no evidence", "confounds": "confounded"}


def test_a_backward_model_on_a_test_cohort_points_to_the_codes():
    subjects = make_subjects(300)
    good = make_predictions(subjects, "good", scheme="outside").assign(split="outside-clinic")
    backward = good.assign(model="backward", score=-good.score)
    parts = [good, backward, backward.assign(model="confounds")]
    table = judge(pd.concat(parts), subjects, baselines=["confounds"])
    assert "clearly below chance. Check that this cohort's case" in table.reason["backward"]
    assert table.verdict["backward"] == "no evidence" and "below" not in table.reason["good"]
    assert "learnt from the training subjects" in table.reason["confounds"]


def test_groups_with_nothing_in_common_are_confounded():
    subjects = make_subjects().assign(age=lambda table: table.age + 30 * table.label)
    row = judge(make_predictions(subjects), subjects).iloc[0]
    assert row.verdict == "confounded" and row.reason.startswith("Too few")


@pytest.mark.parametrize("column", [None, "y"])
def test_gaps_are_told_apart_from_values_and_counted(column):
    target, subjects = target_named(column), make_subjects(200)
    noise = np.random.default_rng(3).normal(size=(3, 200))
    if column:
        subjects["label"] = subjects.label + noise[0] / 4
    subjects["covariate:iq"] = np.where(subjects.label + noise[1] / 2 > 0.8, np.nan, noise[2])
    notes = " ".join(confound_notes(target.confounds(subjects)))
    assert "whether iq is recorded" in notes

    subjects["covariate:iq"] = np.where(np.arange(200) % 4, subjects.label + noise[2], np.nan)
    assert "whether" not in " ".join(confound_notes(target.confounds(subjects)))
    row = judge_as(target, subjects, subjects.label - 0.5 + noise[1] / 4)
    assert "is of 150 of 200 subjects" in row.reason


def judge_as(target, subjects, scores):
    predictions = make_predictions(subjects.assign(label=subjects.label > 0.5), scores=scores)
    predictions["label"] = subjects.label.to_numpy()
    measured = target.metrics(predictions, make_fits(predictions), subjects, seed=0)
    effects = target.confound_effects(predictions, subjects)
    return target.verdicts(measured, target.confounds(subjects), effects).iloc[0]


def test_a_number_that_is_ranked_but_missed_is_said_to_be():
    noise = np.random.default_rng(3).normal(size=(2, 120))
    subjects = make_subjects().assign(label=noise[0])
    near, far = (
        judge_as(target_named("y"), subjects, noise[0] + noise[1] / 2 + by) for by in (0, 3)
    )
    assert near.verdict == far.verdict == "above chance" and "further off" not in near.reason
    assert "rank people, but are further off than guessing" in far.reason
