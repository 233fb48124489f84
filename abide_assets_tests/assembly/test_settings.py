from pkgutil import resolve_name
from typing import get_type_hints

import pytest

from abide_assets.assembly.settings import require_valid_settings
from abide_assets.catalog import LEARNERS
from abide_assets.errors import StudyError
from abide_assets.study.load import load_study
from abide_assets_tests.final_models import invoke
from abide_assets_tests.studies import COHORT, small_cohort, write_study

BILLION = 10**9


@pytest.mark.parametrize("learner", LEARNERS)
def test_every_number_among_a_learners_settings_has_a_limit(learner):
    constructor = resolve_name(LEARNERS[learner].estimator).__init__
    settings = get_type_hints(constructor, include_extras=True)
    unlimited = {name for name, kind in settings.items() if not hasattr(kind, "__metadata__")}
    assert unlimited <= {"return", "random_state", "device", "estimator", "module", "arguments"}


@pytest.mark.parametrize(
    ("table", "setting", "value", "expected"),
    [
        ("rf_corr", "trees", 0, "from 1 to 20,000"),
        ("rf_corr", "trees", "true", "a whole number"),
        ("rf_corr", "depths", [3, BILLION], "from 1 to 100"),
        ("svm_corr", "folds", BILLION, "from 2 to 100"),
        ("svm_corr", "costs", [1] * 51, "1 to 50 values"),
        ("svm_corr", "costs", "[inf]", "at most a million"),
        ("ridge_corr", "penalties", "[nan]", "above 0"),
        ("ridge_tangent", "shrinkage", 1, "above 0 and below 1"),
        ("ensemble", "penalty", 0, "from 0.01 to 100"),
        ("nn3_corr", "depth", 4, "3, 5 or 7"),
        ("nn3_corr", "epochs", BILLION, "from 1 to 20,000"),
        ("nn3_corr", "dropout", 1, "below 1"),
        ("sdae_scratch", "widths", [8, BILLION], "from 1 to 10,000"),
        ("sdae_scratch", "widths", [8] * 11, "1 to 10 values"),
        ("autoencoders", "epochs", [1, BILLION], "from 1 to 20,000"),
        ("autoencoders", "epochs", [1], "one length"),
    ],
)
def test_a_setting_beyond_its_limit_is_refused_without_data(
    tmp_path, table, setting, value, expected
):
    model = "svm_ae1" if table == "autoencoders" else table
    study = write_study(tmp_path, [model], more=f"[parameters.{table}]\n{setting} = {value}")
    with pytest.raises(StudyError, match=rf"\[parameters.{table}\].*`{setting}`.*{expected}"):
        require_valid_settings(load_study(study, tmp_path))


def test_check_refuses_a_billion_trees(tmp_path):
    small_cohort(tmp_path, subjects=18, regions=6)
    study = write_study(tmp_path, ["rf_corr"], more=f"[parameters.rf_corr]\ntrees = {BILLION}")
    checked = invoke("check", study, home=tmp_path / "home")
    assert checked.exit_code == 1
    assert "`trees` must be a whole number from 1 to 20,000" in checked.output


def test_further_covariates_serve_the_models_that_need_a_confound(tmp_path):
    cohort = COHORT.partition("site = ")[0].replace("case =", 'covariates = ["iq"]\ncase =')
    more = "[parameters.ridge_corr]\nregress_confounds = true\n"
    study = write_study(tmp_path, ["confounds", "ridge_corr"], cohort=cohort, more=more)
    require_valid_settings(load_study(study, tmp_path))
    study.write_text(study.read_text() + "harmonize = true")
    with pytest.raises(StudyError, match="needs a column for site"):
        require_valid_settings(load_study(study, tmp_path))
