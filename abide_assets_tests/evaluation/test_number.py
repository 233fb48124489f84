"""The measures of a number against outside references, and how often their tests err."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_absolute_error, r2_score

from abide_assets.evaluation import uncertainty
from abide_assets.evaluation.label_permutation import number_permutation_summary
from abide_assets.evaluation.number import uncertainty as number_uncertainty
from abide_assets.evaluation.number.confounds import adjusted_predictions
from benchmarks.number_error_rates import DESIGNS, NUMBER, trial
from benchmarks.simulated_studies import subject_table

SIZE = 150
rng = np.random.default_rng(0)
SITE, FOLD = rng.integers(3, size=SIZE), np.arange(SIZE) % 5
OWN, NOISE, OTHER = rng.normal(size=(3, SIZE))


def cohort(y, **confounds):
    return subject_table(y, site=SITE.astype(str), **confounds).assign(
        **dict.fromkeys({"age", "sex", "motion"} - confounds.keys(), np.nan)
    )


def predicted(subjects, **scores):
    run = {"parcellation": "p", "scheme": "kfold", "repeat": 1, "split": FOLD.astype(str)}
    rows = subjects[["subject", "site", "label"]].assign(**run)
    return pd.concat(
        [rows.assign(model=name, score=own, predicted=own) for name, own in scores.items()]
    )


def measured(predictions, subjects):
    fits = predictions.drop_duplicates(["model", "split"]).assign(seconds=0.0)
    return NUMBER.metrics(predictions, fits, subjects, seed=0)


def verdicts(subjects, unused=None, **scores):
    predictions = predicted(subjects, **scores)
    suspects = None if unused is None else NUMBER.suspects(predictions, subjects, unused, seed=0)
    table = NUMBER.verdicts(
        measured(predictions, subjects),
        NUMBER.confounds(subjects),
        NUMBER.confound_effects(predictions, subjects),
        ["baseline"],
        suspects=suspects,
    )
    return table.set_index("model")


@pytest.mark.parametrize(("offset", "scale"), [(0, 1), (1e6, 1e3), (0, 1e-8)])
def test_the_measures_are_the_usual_ones_in_any_unit(offset, scale):
    y, score = offset + scale * (SITE + OWN), offset + scale * (SITE + OWN + NOISE) / 2
    subjects = cohort(y)
    predictions = predicted(subjects, ridge=score)
    row = measured(predictions, subjects).iloc[0]
    design = np.hstack([np.eye(3)[SITE], np.eye(5)[FOLD]])
    left = [one - design @ np.linalg.lstsq(design, one, rcond=None)[0] for one in (y, score)]
    expected = {
        "r": np.corrcoef(y, score)[0, 1],
        "r2": r2_score(y, score),
        "mae": mean_absolute_error(y, score),
        "r_adjusted": np.corrcoef(*left)[0, 1],
    }
    for name, value in expected.items():
        assert row[name] == pytest.approx(value, rel=1e-6, abs=0)
        assert row[f"{name}_low"] < value < row[f"{name}_high"]
    shown = adjusted_predictions(predictions, subjects)
    assert shown["label"].corr(shown["score"]) == pytest.approx(row["r_adjusted"])


def test_each_folds_training_mean_is_chance_and_beating_it_is_no_finding():
    y = OWN + FOLD / 2
    subjects, means = cohort(y), np.array([y[fold != FOLD].mean() for fold in FOLD])
    predictions = predicted(subjects, mean=means, noise=NOISE)
    row = measured(predictions, subjects).iloc[0]
    assert row["r"] < -0.4 and row["r_adjusted"] == 0
    contrast = [(("p", "noise"), ("p", "mean"))]
    compared = NUMBER.comparisons(predictions, subjects, contrast, seed=0).iloc[0]
    assert compared["p_value"] > 0.05 and compared["r_difference_low"] < 0


def test_a_sites_mean_is_no_finding_and_hides_none():
    subjects = cohort(2.0 * SITE + OWN)
    scores = {"site": SITE + NOISE / 4, "real": SITE + OWN + NOISE, "noise": NOISE}
    found = verdicts(subjects, baseline=2.0 * SITE, **scores)
    assert found["verdict"].to_dict() == {
        "baseline": "confounded",
        "noise": "no evidence",
        "real": "above chance",
        "site": "confounded",
    }
    assert "Adjusting for site alone removes" in found["reason"]["site"]


def test_a_target_that_is_all_motion_is_confounded():
    motion = np.exp(OWN)
    found = verdicts(cohort(np.sin(OWN) + OWN, motion=motion), exact=np.sin(OWN) + OWN)
    assert found["verdict"]["exact"] == "confounded"


def test_a_product_that_the_target_follows_faintly_and_the_score_closely_is_no_finding():
    found = []
    for seed in range(12):
        age, motion, own, noise = np.random.default_rng(seed).normal(size=(4, SIZE))
        subjects = cohort(0.3 * age * motion + own, age=age, motion=motion)
        found.append(measured(predicted(subjects, ridge=age * motion + 0.3 * noise), subjects))
    assert abs(pd.concat(found)["r_adjusted"].mean()) < 0.05


def test_a_score_that_follows_an_unused_column_is_confounded():
    room = (OTHER > 0) * 2.0
    subjects, unused = cohort(room + OWN), pd.DataFrame({"room": room})
    found = verdicts(subjects, unused, room=room + NOISE / 3, real=room + OWN + NOISE)
    assert found["verdict"].to_dict() == {"real": "above chance", "room": "confounded"}


def test_a_site_falls_behind_by_its_r_and_not_by_its_mean():
    subjects = cohort(OWN + SITE)
    score = np.where(SITE == 0, NOISE, OWN + NOISE / 3) + 5 * (SITE == 1)
    table = NUMBER.site_metrics(predicted(subjects, ridge=score), subjects, seed=0)
    assert table["below_rest"].tolist() == [True, False, False]
    assert table["predicted_mean"][1] - table["observed_mean"][1] > 3


@pytest.mark.parametrize("size", [0, 1, 3])
@pytest.mark.parametrize("y", [OWN, np.ones(SIZE)], ids=["varied", "constant"])
def test_a_few_subjects_give_every_table_and_no_finding(size, y):
    subjects = cohort(y)
    predictions = predicted(subjects, a=y, b=NOISE).groupby("model").head(size)
    subjects = subjects[: max(size, 1)]
    table = measured(predictions, subjects)
    effects = NUMBER.confound_effects(predictions, subjects)
    judged = NUMBER.verdicts(table, NUMBER.confounds(subjects), effects)
    assert set(judged["verdict"]) <= {"no evidence"}
    compared = NUMBER.comparisons(predictions, subjects, [(("p", "a"), ("p", "b"))], seed=0)
    assert compared["p_value"].isna().all()
    for build in (NUMBER.site_metrics, NUMBER.subgroups):
        assert build(predictions, subjects, seed=0)["r_low"].isna().all()


def test_shuffles_are_beaten_by_a_higher_r_and_a_lower_error():
    shuffled = np.array([rng.permutation(OWN) for _ in range(19)])
    found = number_permutation_summary(OWN, OWN + NOISE / 2, shuffled, np.tile(NOISE, (19, 1)))
    assert found["r_p_value"] == found["mae_p_value"] == 0.05


def error_rates(designs, seeds):
    return pd.concat(trial(name, 60, seed, 6) for name in designs for seed in seeds).mean()


def test_intervals_and_tests_err_no_more_than_they_say():
    found = error_rates(DESIGNS, [0, 1])
    assert found["above chance"] < 0.05
    assert (found[["misses", "blank differ", "a differ"]] < 0.09).all()
    assert found["power"] > 0.2 and found["plain r"] > 0.3


@pytest.mark.exhaustive
@pytest.mark.parametrize("design", DESIGNS)
def test_each_design_errs_no_more_than_it_says(design):
    found = error_rates([design], range(14))
    assert (found[["above chance", "blank differ", "a differ"]] < 0.08).all()


@pytest.mark.exhaustive
def test_taking_folds_for_independent_would_be_caught(monkeypatch):
    monkeypatch.setattr(uncertainty, "SHARED_TRAINING", 1)
    monkeypatch.setattr(number_uncertainty, "LEAST_VARIANCE", np.ones(2))
    assert error_rates(["Noise"], range(20))["misses"] >= 0.09
