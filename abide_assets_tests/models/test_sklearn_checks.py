"""scikit-learn's own checks, on every public estimator."""

import itertools

import numpy as np
import pytest
from sklearn.utils import estimator_checks

from abide_assets.models.combat import ComBat
from abide_assets.models.confounds import ConfoundClassifier, ConfoundRegression, ConfoundRegressor
from abide_assets.models.cpm import CPMClassifier, CPMRegressor
from abide_assets.models.ensemble import Ensemble
from abide_assets.models.forest import Forest
from abide_assets.models.kernel_classifier import KernelClassifier
from abide_assets.models.ridge import KernelRidge, KernelRidgeRegressor
from abide_assets.models.svm import KernelSVM
from abide_assets.models.tangent import TangentRidge, TangentRidgeRegressor, TangentSpace
from abide_assets_tests.models.networks import simulated

# Before 1.6 the checks read other tags, and give three classes to a classifier of two.
pytest.importorskip("sklearn", minversion="1.6")


def cannot_apply(estimator):
    reason = "The check passes features, not a kernel. test_contract.py checks the same."
    is_kernel = isinstance(estimator, KernelClassifier)
    return {"check_decision_proba_consistency": reason} if is_kernel else {}


def first_column(X):
    """It follows a subject through any reordering. Faulty input is left for the estimator."""
    try:
        return np.asarray(X).real.astype(float)[:, 0]
    except (TypeError, ValueError, IndexError):
        return np.zeros(0)


def with_metadata(transformer, name, make):
    """The checks pass no metadata, so this subclass makes it up from `X`."""

    class Supplied(transformer):
        def fit(self, X, y=None, **_):
            return super().fit(X, y, **{name: make(first_column(X))})

        def transform(self, X, *_):
            return super().transform(X, make(first_column(X)))

    Supplied.__name__ = Supplied.__qualname__ = f"Supplied{transformer.__name__}"
    return Supplied


SuppliedComBat = with_metadata(ComBat, "sites", lambda column: column > 0.5)
SuppliedConfoundRegression = with_metadata(ConfoundRegression, "covariates", np.tanh)
FEW_EPOCHS = {"epochs": 3, "batch_size": 32}


@estimator_checks.parametrize_with_checks(
    [
        Forest(trees=10, depths=(3,)),
        KernelRidge(),
        KernelSVM(costs=(1.0,), folds=2),
        ConfoundClassifier(),
        KernelRidgeRegressor(),
        ConfoundRegressor(),
        CPMClassifier(),
        CPMRegressor(),
        SuppliedComBat(),
        SuppliedConfoundRegression(),
        simulated.autoencoders(epochs=(1, 1)),
        simulated.fine_tuned(**FEW_EPOCHS, learning_rate=1e-3),
        simulated.branches(**FEW_EPOCHS),
        simulated.module(**FEW_EPOCHS, learning_rate=0.03),
    ],
    expected_failed_checks=cannot_apply,
)
def test_on_any_features(estimator, check):
    check(estimator)


def as_connections(X):
    """Repeats columns until they fill a triangle."""
    regions = next(n for n in itertools.count(2) if n * (n - 1) // 2 >= X.shape[1])
    columns = np.arange(regions * (regions - 1) // 2) % X.shape[1]
    return X[:, columns]


@estimator_checks.parametrize_with_checks(
    [TangentSpace(), TangentRidge(), TangentRidgeRegressor(), Ensemble()]
)
def test_on_connectivity(estimator, check, monkeypatch):
    def adapted(estimator, X, X_test=None, **_):
        return as_connections(X) if X_test is None else (as_connections(X), as_connections(X_test))

    def make_blobs(*arguments, make=estimator_checks.make_blobs, **settings):
        X, y = make(*arguments, **settings)
        return as_connections(X), y

    # The first is where the checks turn features into a kernel for an estimator that needs one.
    monkeypatch.setattr(estimator_checks, "_enforce_estimator_tags_X", adapted)
    monkeypatch.setattr(estimator_checks, "make_blobs", make_blobs)
    check(estimator)
