"""Makes the cross-validation inside a user's scikit-learn estimator keep groups whole."""

import warnings
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.ensemble import VotingClassifier, VotingRegressor
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.model_selection import check_cv
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils.validation import has_fit_parameter

Splits = list[tuple[np.ndarray, np.ndarray]]

# These fit their parts on every row, in order, so row numbers mean the same inside them.
_PASS_ROWS_ON = (
    Pipeline,
    FeatureUnion,
    ColumnTransformer,
    VotingClassifier,
    VotingRegressor,
    TransformedTargetRegressor,
    SelectFromModel,
    RFE,
)


def fit_with_groups(model: Any, X: np.ndarray, y: np.ndarray, groups: np.ndarray) -> None:
    """Passing `groups` is not enough: a search's default folds take them, and ignore them."""
    _fix_folds(model, X, y, groups)
    model.fit(X, y, **dict.fromkeys(_group_keywords(model), groups))


def _group_keywords(model: Any) -> list[str]:
    if isinstance(model, Pipeline):
        return [f"{name}__{key}" for name, step in model.steps for key in _group_keywords(step)]
    return ["groups"] if hasattr(model, "fit") and has_fit_parameter(model, "groups") else []


def _fix_folds(model: Any, X: np.ndarray, y: np.ndarray, groups: np.ndarray) -> None:
    """Replaces each `cv` setting by the rows of its folds."""
    if _cross_validates(model):
        # With no two subjects in a group, a mere number of folds is right as it is.
        if len(np.unique(groups)) < len(groups) or hasattr(model.cv, "split"):
            # A number is always a float, so that whole-numbered scores are not taken for classes.
            splitter = check_cv(model.cv, y, classifier=y.dtype.kind != "f")
            model.cv = _whole_splits(splitter, X, y, groups)
    elif isinstance(model, _PASS_ROWS_ON):
        for name, part in model.get_params().items():
            if "__" not in name:
                _fix_folds(part, X, y, groups)


def _cross_validates(model: Any) -> bool:
    """A class with a `fit` of its own may mean anything by `cv`, and "prefit" means no folds."""
    if not (hasattr(model, "cv") and hasattr(model, "fit")):
        return False
    return model.fit.__module__.startswith("sklearn.") and not isinstance(model.cv, str)


def _whole_splits(splitter: Any, X: np.ndarray, y: np.ndarray, groups: np.ndarray) -> Splits:
    """The splitter's own splits, unless one divides a group. Then it splits the groups instead."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The groups parameter is ignored")
        splits = list(splitter.split(X, y, groups))
    if not any(np.isin(groups[test], groups[train]).any() for train, test in splits):
        return splits
    _, first, group = np.unique(groups, return_index=True, return_inverse=True)
    return [
        (np.flatnonzero(np.isin(group, train)), np.flatnonzero(np.isin(group, test)))
        for train, test in splitter.split(X[first], y[first])
    ]
