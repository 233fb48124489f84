"""What every estimator asks of the features, labels and groups that it is given."""

from collections.abc import Callable, Hashable, Sized
from functools import partial
from itertools import zip_longest
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.utils import validation

from abide_assets.errors import TrainingError

# Floats of either width are used as they are, without a copy. Anything else becomes the first.
FLOATS = (np.float64, np.float32)
_SEEDS = 2**31 - 1
# Before scikit-learn 1.6 this function was a method.
_validate_data = getattr(validation, "validate_data", None) or BaseEstimator._validate_data


class UnusableInput(TrainingError):
    """An estimator was given something that it can neither fit on nor score."""


def training_features(
    estimator: BaseEstimator, X: Any, dtype: Any = FLOATS, allow_nan: bool = False
) -> np.ndarray:
    """The (subjects, features) floats of a fit. The estimator notes their number and names."""
    check = partial(_validate_data, estimator, dtype=dtype, ensure_min_samples=2)
    note_columns(estimator, "X", X)
    return _checked(check, X, allow_nan)


def new_features(
    estimator: BaseEstimator, X: Any, dtype: Any = FLOATS, allow_nan: bool = False
) -> np.ndarray:
    """The floats that a fitted estimator is applied to, which must have its training columns."""
    validation.check_is_fitted(estimator)
    check = partial(_validate_data, estimator, dtype=dtype, ensure_min_samples=0, reset=False)
    values = _checked(check, X, allow_nan)
    require_same_columns(estimator, "X", X)
    return values


def note_columns(estimator: BaseEstimator, name: str, table: Any) -> None:
    """scikit-learn notes only those of `X`, and only texts: not the pairs of `pandas.concat`."""
    vars(estimator).pop(f"{name}_columns_", None)
    if columns := _columns(table):
        setattr(estimator, f"{name}_columns_", columns)


def require_same_columns(estimator: BaseEstimator, name: str, table: Any) -> None:
    """An array has no names, so it is taken by position."""
    trained, given = getattr(estimator, f"{name}_columns_", []), _columns(table)
    if trained and given and trained != given:
        wanted, found = next(pair for pair in zip_longest(trained, given) if pair[0] != pair[1])
        raise UnusableInput(
            f"`{name}` must have the columns that it had in `fit`, in the same order. "
            f"It has {found!r} in place of {wanted!r}."
        )


def checked_table(
    X: Any, width: int | None = None, dtype: Any = FLOATS, allow_nan: bool = False
) -> np.ndarray:
    """Floats in rows and columns, for an input that is not an estimator's only `X`."""
    check = partial(
        validation.check_array, dtype=dtype, ensure_min_samples=0, ensure_min_features=0
    )
    values = _checked(check, X, allow_nan)
    if width not in (None, values.shape[1]):
        raise UnusableInput(f"Expected (subjects, {width}), got {values.shape}.")
    return values


def is_list_of_tables(X: Any) -> bool:
    """Whether `X` holds several views of the subjects, as against one table in any form."""
    depth = 0
    while isinstance(X, list | tuple) and X:
        X, depth = X[0], depth + 1
    return depth + getattr(X, "ndim", 0) > 2


def training_covariates(estimator: BaseEstimator, covariates: Any, subjects: int) -> np.ndarray:
    """A (subjects, k) array, in which any value may be missing. One covariate may be a vector."""
    note_columns(estimator, "covariates", covariates)
    return _covariates(covariates, subjects)


def new_covariates(
    estimator: BaseEstimator, covariates: Any, subjects: int, width: int
) -> np.ndarray:
    require_same_columns(estimator, "covariates", covariates)
    return _covariates(covariates, subjects, width)


def _covariates(covariates: Any, subjects: int, width: int | None = None) -> np.ndarray:
    if np.ndim(required(covariates, "covariates")) == 1:
        covariates = np.asarray(covariates)[:, None]
    values = checked_table(covariates, width, allow_nan=True)
    if len(values) != subjects:
        raise UnusableInput(f"Got covariates of shape {values.shape} for {subjects} subjects.")
    return values


def two_classes(y: Any, *subject_counts: int) -> tuple[np.ndarray, np.ndarray]:
    """The two labels in sorted order, and `y` as 0 for the first and 1 for the second.

    `subject_counts` says how many subjects each input holds.
    """
    labels = _one_label_each(y, subject_counts)
    # Taken from `y` itself, as NumPy turns a NaN in a list of texts into the text "nan".
    distinct = set(np.asarray(y, dtype=object).flat)
    if not (all(isinstance(label, str) for label in distinct) or all(map(_is_whole, distinct))):
        raise UnusableInput(
            "The labels must be all texts or all whole numbers, with none missing. "
            "A continuous measure, such as age, cannot be classified: it needs a regressor."
        )
    classes, codes = np.unique(labels, return_inverse=True)
    if len(classes) != 2:
        shown = ", ".join(map(repr, classes[:4].tolist())) + (", ..." if len(classes) > 4 else "")
        raise UnusableInput(
            "Only binary classification is supported. Training needs exactly two classes, such as "
            f"both cases and controls, but the labels hold {len(classes)}: {shown}."
        )
    return classes, codes.astype(np.int64).reshape(labels.shape)


def finite_numbers(y: Any, *subject_counts: int) -> np.ndarray:
    """A regressor's target as floats. `subject_counts` says how many subjects each input holds."""
    values = _one_label_each(y, subject_counts)
    if not (values.dtype.kind in "biuf" or all(isinstance(one, Real) for one in values.flat)):
        raise UnusableInput(
            "The target must be all numbers, with none missing. "
            "Groups, such as diagnoses, need a classifier."
        )
    values = values.astype(np.float64)
    if unknown := np.count_nonzero(~np.isfinite(values)):
        raise UnusableInput(
            f"The target is NaN or infinite for {unknown} of the subjects. Leave them out."
        )
    return values


def _one_label_each(y: Any, subject_counts: tuple[int, ...]) -> np.ndarray:
    labels = np.asarray(y)
    for count in subject_counts:
        if labels.shape == (count, 1):
            labels = validation.column_or_1d(labels, warn=True)
        if labels.shape != (count,):
            raise UnusableInput(
                f"Got labels of shape {labels.shape} for {count} subjects: y should be a 1d array."
            )
    return labels


def one_each(values: Any, subjects: int, name: str) -> np.ndarray:
    """Each subject's group or site."""
    array = np.asarray(required(values, name))
    if array.dtype.kind == "U" and not isinstance(values, np.ndarray):
        array = np.asarray(values, dtype=object)  # Or a NaN among texts would become "nan".
    if array.shape != (subjects,):
        raise UnusableInput(f"Got `{name}` of shape {array.shape} for {subjects} subjects.")
    return array


def checked_groups(groups: Any, subjects: int) -> np.ndarray | None:
    """Whole numbers. As in a study, a subject without a group is a group of their own."""
    if groups is None:
        return None
    array = one_each(groups, subjects, "groups")
    if array.dtype.kind in "iu":
        return array
    # Numbers sort first, then texts, then those who are alone.
    keys = [
        (2, row) if _is_missing(group) or group == "" else (int(isinstance(group, str)), group)
        for row, group in enumerate(array.tolist())
    ]
    numbers = {key: number for number, key in enumerate(sorted(set(keys)))}
    return np.array([numbers[key] for key in keys])


def site_names(sites: Any, subjects: int) -> np.ndarray:
    """Each subject's site as text, in which 1 and 1.0 are the same."""
    array = one_each(sites, subjects, "sites")
    if array.dtype.kind in "fO":
        if (missing := np.array([_is_missing(site) for site in array])).any():
            raise UnusableInput(
                f"`sites` is missing for {missing.sum()} of {subjects} subjects, first in row "
                f"{missing.argmax()}. Give each a site, or leave them out."
            )
        array = np.array([int(site) if _is_whole_float(site) else site for site in array], object)
    return array.astype(str)


def checked_seed(random_state: Any) -> int:
    """As in scikit-learn, None or a generator gives another seed each time."""
    if isinstance(random_state, Integral) and int(random_state) >= 0:
        return int(random_state)
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(_SEEDS))
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int(validation.check_random_state(random_state).randint(_SEEDS))
    raise UnusableInput(
        "`random_state` must be a whole number from 0, a NumPy generator or None, "
        f"not {random_state!r:.80}."
    )


def required(values: Sized | None, name: str) -> Any:
    """Going on without them would give another model's scores, and nobody would notice."""
    if values is None:
        raise UnusableInput(
            f"This estimator needs {name}={name}. In a pipeline or a search, turn on "
            "sklearn.set_config(enable_metadata_routing=True) and pass them by name. "
            'Scorers such as "roc_auc" pass nothing on: use scoring=routed_auc, or no `scoring`. '
            "Nor does cross_val_predict, or a search's own predict: call its best_estimator_."
        )
    return values


def _checked(check: Callable[..., np.ndarray], X: Any, allow_nan: bool) -> np.ndarray:
    try:
        # The argument for this changed its name in scikit-learn 1.6; the setting did not.
        with config_context(assume_finite=allow_nan):
            # Given the estimator, the message for a NaN would recommend other ones, at length.
            return check(X, estimator=None)
    except ValueError as error:
        raise UnusableInput(str(error)) from None


def _columns(table: Any) -> list[Any]:
    """The names in a data frame, or a series' one name."""
    is_series = hasattr(table, "iloc") and table.ndim == 1
    names = [table.name] if is_series else getattr(table, "columns", ())
    # Arrow's `columns` are the values, not their names.
    return [name for name in names if name is not None and isinstance(name, Hashable)]


def _is_missing(value: Any) -> bool:
    try:
        return value is None or bool(value != value)  # Only NaN differs from itself.
    except TypeError:  # pandas' NA is neither equal nor unequal.
        return True


def _is_whole_float(value: Any) -> bool:
    return isinstance(value, float | np.floating) and float(value).is_integer()


def _is_whole(label: Any) -> bool:
    if isinstance(label, Integral | np.bool_):
        return True
    return isinstance(label, Real) and float(label).is_integer()
