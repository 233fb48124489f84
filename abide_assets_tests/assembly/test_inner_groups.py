import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    LeaveOneOut,
    StratifiedShuffleSplit,
)
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer

from abide_assets.assembly.inner_groups import fit_with_groups
from abide_assets.assembly.own_models import OwnEstimator

# Everyone is there twice, and the one feature says who it is.
GROUPS = np.tile(np.arange(20), 2)
X, Y = GROUPS[:, None].astype(float), GROUPS % 2
# For each time that a `Spy` scored: the people whom it was given, and those it had been fitted on.
SEEN = []


class Spy(ClassifierMixin, BaseEstimator):
    def fit(self, X, y, groups=None):
        self.classes_, self.people_, self.groups_ = np.unique(y), set(X[:, 0]), groups
        return self

    def decision_function(self, X):
        SEEN.append((set(X[:, 0]), self.people_))
        return X[:, 0] % 2 - 0.5

    def predict(self, X):
        return (self.decision_function(X) > 0).astype(int)


def piped(model):
    return make_pipeline(FunctionTransformer(), Pipeline([("skip", "passthrough"), ("a", model)]))


def nearest():
    return piped(GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 5]}))


@pytest.mark.parametrize("wrap", [lambda model: model, piped], ids=["alone", "piped"])
@pytest.mark.parametrize(
    ("make", "folds"),
    [
        (lambda: GridSearchCV(Spy(), {}), 5),
        (lambda: GridSearchCV(Spy(), {}, cv=3), 3),
        (lambda: GridSearchCV(Spy(), {}, cv=GroupKFold(4)), 4),
        (lambda: GridSearchCV(Spy(), {}, cv=KFold(2, shuffle=True, random_state=0)), 2),
        (lambda: GridSearchCV(Spy(), {}, cv=StratifiedShuffleSplit(1, random_state=0)), 1),
        (lambda: GridSearchCV(Spy(), {}, cv=LeaveOneOut()), 20),
        (lambda: CalibratedClassifierCV(Spy(), cv=3), 3),
    ],
)
def test_no_inner_fold_scores_a_person_whom_it_was_fitted_on(wrap, make, folds):
    SEEN.clear()
    fit_with_groups(wrap(make()), X, Y, GROUPS)
    assert len(SEEN) == folds
    assert all(not scored & fitted and len(scored | fitted) == 20 for scored, fitted in SEEN)


def test_a_step_that_takes_groups_is_given_them():
    spy = Spy()
    fit_with_groups(piped(spy), X, Y, GROUPS)
    assert np.array_equal(spy.groups_, GROUPS)


@pytest.mark.parametrize("cv", [3, KFold(4, shuffle=True, random_state=0)])
def test_without_relatives_a_search_is_as_it_would_be_alone(cv):
    ours, plain = (GridSearchCV(LogisticRegression(), {"C": [1]}, cv=cv) for _ in range(2))
    values = np.random.default_rng(0).normal(size=(40, 3))
    fit_with_groups(ours, values, Y, np.arange(40))
    assert ours.best_score_ == plain.fit(values, Y).best_score_


def test_a_stored_search_was_not_won_by_finding_each_subjects_twin():
    assert nearest().fit(X, Y)[-1][-1].best_score_ == 1
    model = OwnEstimator(f"{__name__}:nearest").fit(X, Y, GROUPS)
    assert model._load()[-1][-1].best_score_ < 0.7


def test_a_regressors_search_keeps_people_whole_and_takes_no_score_for_a_class():
    search = GridSearchCV(KNeighborsRegressor(), {"n_neighbors": [1]})
    # Whole numbers that each occur twice: too few to stratify by.
    y = np.random.default_rng(0).permutation(20)[GROUPS].astype(float)
    model = TransformedTargetRegressor(piped(search))
    fit_with_groups(model, X, y, GROUPS)
    assert model.regressor_[-1][-1].best_score_ < 0.5
