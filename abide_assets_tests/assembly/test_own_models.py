import re
import runpy
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB

from abide_assets.assembly.own_models import OwnEstimator, OwnRegressor
from abide_assets.assembly.settings import require_valid_settings
from abide_assets.errors import StoreError, StudyError, TrainingError
from abide_assets.fitting.predict import predict
from abide_assets.models.own_code import allow_imports_from, import_own_class, own_code_version
from abide_assets.study.load import load_study
from abide_assets_tests.final_models import in_study_scores, invoke, scans
from abide_assets_tests.studies import (
    COHORT,
    abide,
    fit_all,
    open_analysis,
    small_cohort,
    write_study,
)

PAGE = Path(__file__).parents[2] / "docs" / "own-models.md"
LOGISTIC = "sklearn.linear_model:LogisticRegression"
Y = np.arange(40) % 2
X = np.random.default_rng(0).normal(size=(40, 6)) + Y[:, None] / 2
FAULTY = """
import fractions
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

class Broken(LogisticRegression):
    def fit(self, X, y):
        return 1 / 0

class Foreign(LogisticRegression):
    def fit(self, X, y):
        self.share_ = fractions.Fraction(1, 2)
        return super().fit(X, y)

def anonymous():
    return make_pipeline(FunctionTransformer(lambda X: X), LogisticRegression())

def trees():
    return make_pipeline(ExtraTreesClassifier(3))
"""
SCALED = """
from sklearn.base import BaseEstimator
from scale import SCALE

class Scaled(BaseEstimator):
    def fit(self, X, y, groups):
        self.scale_ = SCALE * 1
        return self

    def decision_function(self, X):
        return self.scale_ * X[:, 0]
"""


@pytest.fixture
def faulty(tmp_path):
    (tmp_path / "faulty.py").write_text(FAULTY)
    allow_imports_from(tmp_path)


def own_study(folder, settings):
    small_cohort(folder)
    return write_study(folder, ["mine"], more=f"[parameters.mine]\n{settings}")


def test_the_score_is_the_decision_function_or_else_the_log_odds():
    own = OwnEstimator(LOGISTIC, {"C": 0.1}).fit(X, Y).decision_function(X)
    assert_allclose(own, LogisticRegression(C=0.1).fit(X, Y).decision_function(X))
    own = OwnEstimator("sklearn.naive_bayes:GaussianNB").fit(X, Y).decision_function(X)
    control, case = GaussianNB().fit(X, Y).predict_log_proba(X).T
    assert_allclose(own, case - control, atol=1e-6)


def test_a_regressor_gets_the_target_as_it_is():
    age = 20 + 5 * X[:, 0]
    own = OwnRegressor("sklearn.linear_model:Ridge", {"alpha": 3}).fit(X, age).predict(-X)
    assert_allclose(own, Ridge(alpha=3).fit(X, age).predict(-X))


def test_a_classifier_of_a_number_is_refused_as_the_study_is_checked(tmp_path):
    small_cohort(tmp_path)
    cohort, more = f'{COHORT}target = "age"\n', f'[parameters.mine]\nestimator = "{LOGISTIC}"'
    study = write_study(tmp_path, ["mine"], cohort=cohort, more=more)
    with pytest.raises(StudyError, match="is a classifier, but the study predicts a number"):
        require_valid_settings(load_study(study, tmp_path / "home"))


def test_the_seed_reaches_into_a_pipeline(faulty):
    first, again, other = (
        OwnEstimator("faulty:trees", random_state=seed).fit(X, Y).decision_function(-X)
        for seed in (1, 1, 2)
    )
    assert np.isfinite(first).all()
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("faulty:Broken", r"faulty:Broken failed: ZeroDivisionError.*\(faulty.py, line 10\)"),
        ("faulty:Foreign", "holds fractions.Fraction"),
        ("faulty:anonymous", "holds faulty.<lambda>"),
        ("sklearn.linear_model:LinearRegression", "neither decision_function nor predict_proba"),
    ],
)
def test_an_unusable_estimator_is_explained(faulty, path, message):
    with pytest.raises(TrainingError, match=message):
        OwnEstimator(path).fit(X, Y)


def test_another_version_of_scikit_learn_is_refused(monkeypatch):
    model = OwnEstimator(LOGISTIC).fit(X, Y)
    monkeypatch.setattr("sklearn.__version__", "9.9")
    with pytest.raises(StoreError, match=r"and this is 9\.9"):
        model.decision_function(X)


def test_two_studies_may_have_modules_of_one_name(tmp_path):
    for name in ("first", "second", "first"):
        (tmp_path / name).mkdir(exist_ok=True)
        (tmp_path / name / "namesake.py").write_text(f"Model = {name!r}")
        allow_imports_from(tmp_path / name)
        assert import_own_class("namesake:Model") == name


def test_an_edit_to_an_editable_package_is_seen_and_run(tmp_path, monkeypatch):
    (package := tmp_path / "checkout" / "our_lab").mkdir(parents=True)
    monkeypatch.syspath_prepend(package.parent)
    (package / "__init__.py").touch()
    (package / "nets.py").write_text("from .sizes import WIDTH")
    allow_imports_from(tmp_path)
    versions = set()
    for width in (1, 2):
        (package / "sizes.py").write_text(f"WIDTH = {width}")
        versions.add(own_code_version("our_lab.nets:WIDTH"))
        assert import_own_class("our_lab.nets:WIDTH") == width
    assert len(versions) == 2


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (f'estimator = "{LOGISTIC}"\narguments = {{ c = 1 }}', "unexpected keyword argument 'c'"),
        (f'estimator = "{LOGISTIC}"\nC = 1', "unknown key 'C'.*settings are: .*arguments"),
        ('estimator = "sklearn.svm:SVR"', "SVR is a regressor, but the study predicts two groups"),
        ('estimator = "nowhere:Model"', "Cannot import 'nowhere:Model'"),
    ],
)
def test_wrong_settings_are_refused_before_any_work(tmp_path, settings, message):
    with pytest.raises(StudyError, match=message):
        fit_all(open_analysis(own_study(tmp_path, settings), tmp_path / "home"))
    assert not (tmp_path / "home" / "features").exists()


@pytest.mark.slow
def test_an_edit_refits_with_the_new_code_in_the_same_workers(tmp_path):
    study, home = own_study(tmp_path, 'estimator = "scaled:Scaled"'), tmp_path / "home"
    (tmp_path / "scale.py").write_text("SCALE = 1")
    (tmp_path / "scaled.py").write_text(SCALED)

    def refit():
        assert fit_all(open_analysis(study, home), ["final"]) == [("mine", "final")]
        assert fit_all(open_analysis(study, home), ["final"]) == []
        return predict(study, "mine", scans(tmp_path)[:3], home=home).scores["score"]

    first = refit()
    (tmp_path / "scale.py").write_text("SCALE = 2")
    with pytest.raises(StudyError, match="the code of scaled:Scaled was different"):
        predict(study, "mine", scans(tmp_path), home=home)
    assert_allclose(refit(), 2 * first)
    (tmp_path / "scaled.py").write_text(SCALED.replace("* 1", "* 4"))
    assert_allclose(refit(), 8 * first)


@pytest.mark.slow
@pytest.mark.parametrize(
    "view",
    [
        '"tangent"\nharmonize = true',
        '"robust"',
        pytest.param('"pl"', marks=pytest.mark.exhaustive),
        pytest.param('"pi"\n[topology]\nimage_resolution = 10', marks=pytest.mark.exhaustive),
        pytest.param(
            '"ae2"\n[parameters.autoencoders]\nwidths = [8, 4]\nepochs = [2, 2]',
            marks=pytest.mark.exhaustive,
        ),
    ],
    ids=lambda view: view.split('"')[1],
)
def test_any_view_scores_new_files_as_the_study_does(tmp_path, view):
    study = own_study(tmp_path, f'estimator = "{LOGISTIC}"\nview = {view}')
    analysis, table = open_analysis(study, tmp_path / "home"), tmp_path / "participants.tsv"
    fit_all(analysis, ["final"])
    found = predict(study, "mine", scans(tmp_path), table=table, home=tmp_path / "home").scores
    assert found["score"].nunique() == 48
    assert_allclose(found["score"], in_study_scores(analysis, "mine"), atol=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize("dagster", [False, pytest.param(True, marks=pytest.mark.exhaustive)])
def test_the_manual_page_works_as_written(tmp_path, monkeypatch, dagster):
    monkeypatch.chdir(tmp_path)
    page, home = PAGE.read_text(), tmp_path / "home"
    for name, content in re.findall(r"```\w+\n# ([\w.]+)[^\n]*\n(.*?)```", page, re.S):
        with Path(name).open("a") as file:
            file.write(content)
    (script,) = re.findall(r"```sh\n(.*?)```", page, re.S)
    for program, *words in map(shlex.split, script.splitlines()):
        if program == "python":
            runpy.run_path(*words)
        elif words[0] != "run":
            assert invoke(*words, home=home).exit_code == 0
        elif dagster:
            abide(*words, home=home, cwd=tmp_path)
        else:
            fit_all(open_analysis(words[1], home))

    metrics = open_analysis("mine.toml", home).table("metrics")
    assert set(metrics["model"]) == {"ridge_tangent", "selected", "graph"}
    assert metrics["complete"].all()
    assert (metrics["auc"] > 0.65).all()
    assert pd.read_csv("scores.csv")["probability"].between(0, 1).all()
