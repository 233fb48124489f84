"""A weighted mean of ridge models: one for each parcellation and each table of measures."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from abide_assets.errors import TrainingError
from abide_assets.features.precision import is_whole_brain, precision_connections
from abide_assets.models import limits
from abide_assets.models.binary import BinaryClassifier
from abide_assets.models.checks import (
    UnusableInput,
    checked_groups,
    checked_table,
    is_list_of_tables,
    new_covariates,
    new_features,
    note_columns,
    require_same_columns,
    training_covariates,
    training_features,
)
from abide_assets.models.measures import MeasureScaler
from abide_assets.models.pooling import Pooling
from abide_assets.models.precision import earlier_scores
from abide_assets.models.regressor import Regressor
from abide_assets.models.score_parts import ScoreParts
from abide_assets.models.vectors import Vectors
from abide_assets.models.view_ridge import ViewRidge

PENALTY = limits.number("from 0.01 to 100", lambda value: 0.01 <= value <= 100)
# Each has weights as long as a subject's features.
_LABELINGS_AT_ONCE = 256
# Predictions that have no skill still differ a little, so that their correlation is defined.
_LEAST_SKILL = 0.01

Tables = Sequence[np.ndarray]


class _Ensemble(BaseEstimator):
    """Fits several labelings side by side, which are the first axis of what it holds."""

    __metadata_request__fit: ClassVar = {"covariates": False}
    # A model that was fitted without covariates ignores them.
    __metadata_request__predict: ClassVar = {"covariates": True}
    __metadata_request__score: ClassVar = {"covariates": True}

    def __init__(self, penalty: Annotated[float, PENALTY] = 0.6, random_state: int = 0) -> None:
        self.penalty = penalty
        self.random_state = random_state

    def fit(
        self,
        X: Any,
        y: np.ndarray,
        groups: np.ndarray | None = None,
        covariates: np.ndarray | None = None,
        measures: Tables = (),
    ) -> Self:
        note_columns(self, "X", X)
        X = _checked(X, partial(training_features, self))
        y, groups = self._fit_labels(y, groups, len(X[0]))
        views = _precisions(X)
        self.n_features_in_ = sum(view.width for view in views)
        self.inner_scores_ = self._fit_labelings(views, y[None], groups, covariates, measures)[0]
        self.weights_ = self.poolings_[0].weights_
        return self._calibrate(y)

    def scores_under(
        self,
        labelings: np.ndarray,
        X: Any,
        X_new: Any,
        groups: np.ndarray | None = None,
        covariates: tuple[Any, Any] | None = None,
        measures: tuple[Tables, Tables] = ((), ()),
    ) -> np.ndarray:
        """The (labelings, new subjects) scores that a refit on each row of labels would give.

        `covariates` and `measures` are pairs: the training subjects', and the new subjects'.
        """
        views, new_views = _precisions(_checked(X)), _precisions(_checked(X_new))
        labelings = self._checked_labelings(labelings)
        groups = checked_groups(groups, len(views[0]))
        known, known_new = zip(covariates or (None, None), measures, strict=True)
        model, scores = clone(self), []
        for some in np.array_split(labelings, math.ceil(len(labelings) / _LABELINGS_AT_ONCE)):
            model._fit_labelings(views, some, groups, *known)
            scores.append(model._scores(model._with_tables(new_views, *known_new)))
        return np.concatenate(scores)

    def score_parts(
        self, X: Any, covariates: np.ndarray | None = None, measures: Tables = ()
    ) -> ScoreParts:
        """What each connection, each table of measures and the covariates add to each score."""
        if hasattr(self, "members_"):
            raise UnusableInput(
                "An earlier release fitted this ensemble, so its scores cannot be taken apart. "
                "Fit it again with `abide run`."
            )
        views = self._with_tables(self._new_parcellations(X), covariates, measures)
        (pooling,), present = self.poolings_, np.array([view.present for view in views])
        factors = self.scale_[0] * pooling.factors(present)
        # The views' offsets sum to another constant for a subject who lacks some. The difference
        # belongs to no connection, so it is spread over all that the subject has.
        offsets = np.array([ridge.intercept_[0] for ridge in self.ridges_])
        complete = self.scale_[0] * pooling.factors(np.ones((len(views), 1), bool))
        shifts = offsets @ (factors - complete) / ([view.width for view in views] @ present)
        parts = [
            factor[:, None] * ridge.parts(view) + (shifts * view.present)[:, None]
            for ridge, view, factor in zip(self.ridges_, views, factors, strict=True)
        ]
        count = len(views) - len(self.scalers_)
        tables = [part.sum(axis=1) for part in parts[count:]]
        of_covariates = tables.pop() if self.reads_covariates_ else None
        return ScoreParts(parts[:count], tables, of_covariates)

    def _fit_labelings(
        self,
        views: list[Vectors],
        labelings: np.ndarray,
        groups: np.ndarray | None,
        covariates: np.ndarray | None,
        measures: Tables,
    ) -> np.ndarray:
        """Returns the (labelings, subjects) inner scores."""
        limits.check_settings(self)
        size = labelings.shape[1]
        groups = np.arange(size) if groups is None else groups
        if all(len(np.unique(groups[view.present])) < 2 for view in views):
            raise TrainingError(
                "No parcellation has training subjects from two groups. "
                "Check the cohort's files and its `group` column."
            )
        tables = [checked_table(table, allow_nan=True) for table in measures]
        self.reads_covariates_ = covariates is not None
        if self.reads_covariates_:
            tables.append(training_covariates(self, covariates, size))
        self.scalers_ = [MeasureScaler().fit(_finite(table)) for table in tables]
        self.ridges_ = [ViewRidge(self.penalty, is_whole_brain(view.width)) for view in views]
        self.ridges_ += [ViewRidge(self.penalty, False) for _ in tables]

        is_number = isinstance(self, Regressor)
        members = zip(self.ridges_, self._with_tables(views, covariates, measures), strict=True)
        scores = [
            ridge.fit_scores(view, labelings, groups, not is_number) for ridge, view in members
        ]
        inner = np.stack(scores, axis=1)
        self.poolings_ = [Pooling().fit(*one) for one in zip(inner, labelings, strict=True)]
        pooled = self._pooled(inner)
        self.offset_, self.scale_ = np.zeros((len(pooled), 1)), np.ones((len(pooled), 1))
        if is_number:
            self.offset_ = labelings.mean(axis=1, keepdims=True)
            slope = np.mean(pooled * (labelings - self.offset_), axis=1, keepdims=True)
            self.scale_ = np.maximum(slope, _LEAST_SKILL * labelings.std(axis=1, keepdims=True))
        return self.offset_ + self.scale_ * pooled

    def _new_parcellations(self, X: Any) -> list[Vectors]:
        check_is_fitted(self)
        require_same_columns(self, "X", X)
        return _precisions(_checked(X, partial(new_features, self)))

    def _with_tables(
        self, views: list[Vectors], covariates: np.ndarray | None, measures: Tables
    ) -> list[Vectors]:
        """The parcellations, then each table of measures, then the covariates."""
        size, scalers = len(views[0]), self.scalers_
        if len(views) != (count := len(self.ridges_) - len(scalers)):
            raise UnusableInput(f"The model needs {count} parcellations, not {len(views)}.")
        tables = [checked_table(table, allow_nan=True) for table in measures]
        if self.reads_covariates_:
            tables.append(new_covariates(self, covariates, size, len(scalers[-1].mean_)))
        shapes = [(size, len(scaler.mean_)) for scaler in scalers]
        if [table.shape for table in tables] != shapes:
            expected = shapes[: len(shapes) - self.reads_covariates_]
            raise UnusableInput(f"`measures` must list tables of the shapes {expected}.")
        scaled = []
        for scaler, table in zip(scalers, map(_finite, tables), strict=True):
            present = ~np.isnan(table).all(axis=1)
            scaled.append(Vectors.of(scaler.transform(table)[present], present))
        return views + scaled

    def _scores(self, views: list[Vectors]) -> np.ndarray:
        scores = [ridge.scores(view) for ridge, view in zip(self.ridges_, views, strict=True)]
        return self.offset_ + self.scale_ * self._pooled(np.stack(scores, axis=1))

    def _pooled(self, scores: np.ndarray) -> np.ndarray:
        """From (labelings, views, subjects)."""
        pairs = zip(self.poolings_, scores, strict=True)
        return np.array([pooling.pool(own) for pooling, own in pairs])


class Ensemble(BinaryClassifier, _Ensemble):
    """A ridge model of each parcellation's precision matrices, pooled with learned weights.

    `X` is one parcellation's (subjects, connections) correlations, or a list of such arrays with a
    row of NaN where a subject lacks one. Cross-validation cannot split a list by subject, so give
    it `pandas.concat({name: frame, ...}, axis=1)`, which has a block of columns for each.

    The model is imaging only, unless `fit` gets (subjects, k) `covariates`, or a list of such
    tables as `measures`. Each gets a ridge model too, and may hold NaN. `covariates` are routed to
    it only after `set_fit_request(covariates=True)`.

    Parameters
    ----------
    penalty : float from 0.01 to 100
        Of every ridge model, in units of its features' total variance.
    random_state : int
        Unused, as the fit is deterministic. Every model takes it.

    Attributes
    ----------
    weights_ : array
        The share of each parcellation, then of each table of measures, then of the covariates.
    inner_scores_ : (training subjects,) array
        Each subject's score when left out with their group.
    """

    __metadata_request__decision_function: ClassVar = {"covariates": True}
    __metadata_request__predict_proba: ClassVar = {"covariates": True}

    def decision_function(
        self, X: Any, covariates: np.ndarray | None = None, measures: Tables = ()
    ) -> np.ndarray:
        """The (subjects,) scores. Above zero means `classes_[1]`."""
        views = self._new_parcellations(X)
        if hasattr(self, "members_"):
            return earlier_scores(self, views, covariates)
        return self._scores(self._with_tables(views, covariates, measures))[0]


class EnsembleRegressor(Regressor, _Ensemble):
    """`Ensemble` for a number, with the same inputs, settings and attributes."""

    def predict(
        self, X: Any, covariates: np.ndarray | None = None, measures: Tables = ()
    ) -> np.ndarray:
        """The (subjects,) predicted values."""
        return self._scores(self._with_tables(self._new_parcellations(X), covariates, measures))[0]


def _precisions(X: list[Any]) -> list[Vectors]:
    """Each parcellation's precision vectors. A study has computed them already."""

    def of(correlations: np.ndarray) -> Vectors:
        present = _present(correlations)
        source = correlations if present.all() else correlations[present]
        return Vectors.of(precision_connections(source), present, source)

    return [one if isinstance(one, Vectors) else of(one) for one in X]


def _checked(X: Any, check_one: Callable[..., np.ndarray] = checked_table) -> list[Any]:
    """One for each parcellation. An array's row is either all numbers, or all NaN."""
    if isinstance(X, list) and X and isinstance(X[0], Vectors):
        return X
    if getattr(getattr(X, "columns", None), "nlevels", 1) > 1:
        X = [X[name] for name in X.columns.unique(level=0)]
    if not is_list_of_tables(X):
        return [check_one(X)]
    arrays = [checked_table(vectors, allow_nan=True) for vectors in X]
    if len({len(vectors) for vectors in arrays}) != 1:
        raise UnusableInput("X must list arrays that each have a row for every subject.")
    for vectors in arrays:
        if not all(np.isfinite(row).all() or np.isnan(row).all() for row in vectors):
            raise UnusableInput("X holds infinity, or NaN in only a part of a subject's row.")
    if not (has_any := np.any([_present(vectors) for vectors in arrays], axis=0)).all():
        raise UnusableInput(f"Subject {has_any.argmin()} has only NaN, in every parcellation.")
    return arrays


def _present(vectors: np.ndarray) -> np.ndarray:
    return ~np.isnan(vectors[:, 0])


def _finite(table: np.ndarray) -> np.ndarray:
    return np.where(np.isfinite(table), table, np.nan)
