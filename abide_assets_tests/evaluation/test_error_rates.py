"""A quick form of `benchmarks.error_rates`. Its bounds leave room for so few cohorts' luck."""

import numpy as np
import pandas as pd
import pytest

from abide_assets.evaluation import uncertainty
from benchmarks import outside_error_rates
from benchmarks.error_rates import AT_CHANCE, TRAPS, trapped, trial


@pytest.mark.parametrize("controls_per_case", [1, 10])
def test_intervals_and_tests_err_no_more_than_they_say(controls_per_case):
    found = pd.concat(trial(60, controls_per_case, batch, 40) for batch in (1, 2))
    errors = found[[*AT_CHANCE, "above chance", "noise differ", "a differ"]].mean()
    assert (errors < 0.09).all()
    assert found["power"].mean() > 0.35


def test_taking_folds_for_independent_would_be_caught(monkeypatch):
    monkeypatch.setattr(uncertainty, "SHARED_TRAINING", 1)
    monkeypatch.setattr(uncertainty, "LEAST_VARIANCE", np.ones(2))
    assert pd.concat(trial(60, 1, batch, 40) for batch in (1, 2))["auc_adjusted"].mean() >= 0.09


@pytest.mark.parametrize("trap", TRAPS)
def test_a_confound_is_no_finding_and_hides_none(trap):
    assert [trapped(trap, 300, seed) for seed in range(3)] == ["confounded"] * 3
    assert trapped(trap, 300, 0, effect=1.5) == "above chance"


def test_a_test_cohorts_intervals_hold_and_its_own_confound_is_no_finding():
    errors = outside_error_rates.rates(60, 0.5, cohorts=25)
    assert errors.pop("Motion, unadjusted") > 0.6
    assert (errors <= 0.12).all()
