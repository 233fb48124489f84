import numpy as np
import pytest

from abide_assets.fitting.plan import Plan
from abide_assets.models.ensemble import Ensemble
from abide_assets_tests.studies import (
    PARCELLATION,
    fit_all,
    open_analysis,
    small_cohort,
    write_study,
)


@pytest.mark.slow
def test_stored_gram_matrices_give_the_public_estimators_scores(tmp_path):
    small_cohort(tmp_path)
    for file in sorted(tmp_path.glob("fine/*_timeseries.tsv"))[::7]:
        file.unlink()
    both = PARCELLATION + '[parcellations.fine]\nfiles = "fine/{subject}_timeseries.tsv"\n'
    analysis = open_analysis(
        write_study(tmp_path, ["ensemble"], parcellations=both), tmp_path / "home"
    )
    fit_all(analysis, ["fold-01"])
    plan = Plan(analysis.inputs, analysis.study.classifiers[0])
    fit, everyone = plan.partition("fold-01"), plan.everyone()
    assert everyone.features["fine"].matrices("precision") is not None
    X, new = (
        [everyone.subset(side).view("robust", name)[0] for name in everyone.features]
        for side in (fit.split.train, fit.split.test)
    )
    assert np.isnan(X[1]).any() and np.isnan(new[1]).any()
    model = Ensemble().fit(X, plan.labels[fit.split.train], plan.groups(fit.split))
    assert model.decision_function(new) == pytest.approx(fit.record().arrays["score"], abs=1e-5)
