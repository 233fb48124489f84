"""What age, sex, motion and site explain: removed from the features, or used as a baseline."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from scipy import special
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.linear_model import LogisticRegression, Ridge

from abide_assets.models.binary import BinaryClassifier
from abide_assets.models.checks import (
    new_covariates,
    new_features,
    site_names,
    training_covariates,
    training_features,
)
from abide_assets.models.covariates import CovariateScaler, least_squares
from abide_assets.models.inner_folds import inner_folds
from abide_assets.models.regressor import Regressor
from abide_assets.models.threshold import class_midpoint

Sites = Sequence[str] | np.ndarray

COSTS = (0.01, 0.1, 1.0, 10.0)
FOLDS = 5


class ConfoundRegression(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Removes the linear effect of covariates from (subjects, features) arrays.

    The effect is fitted on the training subjects alone (Snoek et al. 2019). Features keep their
    training mean, and a missing covariate removes nothing.

    Every method needs the (subjects, k) `covariates`, and metadata routing sends them by default.

    Attributes
    ----------
    coef_ : (k, features) array
        The effect of one standard deviation of each covariate.
    """

    __metadata_request__fit: ClassVar = {"covariates": True}
    __metadata_request__transform: ClassVar = {"covariates": True}

    def fit(self, X: np.ndarray, y: Any = None, *, covariates: np.ndarray | None = None) -> Self:
        """`y` is ignored."""
        X = training_features(self, X)
        covariates = training_covariates(self, covariates, len(X))
        self.scaler_ = CovariateScaler().fit(covariates)
        solver = least_squares(self.scaler_.transform(covariates))
        self.coef_ = solver.astype(np.result_type(X, np.float32)) @ (X - X.mean(axis=0))
        return self

    def transform(self, X: np.ndarray, covariates: np.ndarray | None = None) -> np.ndarray:
        X = new_features(self, X)
        covariates = new_covariates(self, covariates, len(X), len(self.coef_))
        return X - self.scaler_.transform(covariates).astype(self.coef_.dtype) @ self.coef_

    def fit_transform(
        self, X: np.ndarray, y: Any = None, *, covariates: np.ndarray | None = None
    ) -> np.ndarray:
        return self.fit(X, covariates=covariates).transform(X, covariates)


class _Baseline(BaseEstimator, ABC):
    """A penalized linear model of covariates and site. A subclass says which, and its loss."""

    __metadata_request__fit: ClassVar = {"sites": True}
    __metadata_request__predict: ClassVar = {"sites": True}
    __metadata_request__score: ClassVar = {"sites": True}

    def __init__(self, random_state: int = 0) -> None:
        self.random_state = random_state

    def fit(
        self,
        X: np.ndarray,
        y: np.ndarray,
        groups: np.ndarray | None = None,
        sites: Sites | None = None,
    ) -> Self:
        covariates = training_features(self, X, allow_nan=True)
        y, groups = self._fit_labels(y, groups, len(covariates))
        self.scaler_ = CovariateScaler().fit(covariates)
        self.sites_ = [] if sites is None else np.unique(site_names(sites, len(y))).tolist()
        design = self._design(covariates, sites)

        scores, prior = np.full((len(COSTS), len(y)), np.nan), np.full(len(y), np.nan)
        number = isinstance(self, Regressor)
        for mask in inner_folds(y, FOLDS, self.random_state, groups, number):
            prior[mask] = self._prior(y[~mask])
            for row, cost in zip(scores, COSTS, strict=True):
                coef, intercept = self._line(design[~mask], y[~mask], cost)
                row[mask] = design[mask] @ coef + intercept
        losses = self._loss(scores, y)
        best = int(np.argmin(losses))
        if losses[best] < self._loss(prior, y):
            self.cost_, inner_scores = COSTS[best], scores[best]
            self.coef_, intercept = self._line(design, y, self.cost_)
        else:
            intercept = float(y.mean()) if number else 0.0
            self.cost_, inner_scores = 0.0, np.full(len(y), intercept)
            self.coef_ = np.zeros(design.shape[1])
        midpoint = 0.0 if number else float(class_midpoint(inner_scores, y))
        self.intercept_, self.inner_scores_ = intercept - midpoint, inner_scores - midpoint
        return self._calibrate(y)

    @abstractmethod
    def _line(self, design: np.ndarray, y: np.ndarray, cost: float) -> tuple[np.ndarray, float]:
        """The fitted weights and intercept."""

    @abstractmethod
    def _prior(self, y: np.ndarray) -> float:
        """The best score for a subject of whom nothing is known."""

    @abstractmethod
    def _loss(self, scores: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The mean over the last axis."""

    def _new_scores(self, X: np.ndarray, sites: Sites | None) -> np.ndarray:
        covariates = new_features(self, X, allow_nan=True)
        return self._design(covariates, sites) @ self.coef_ + self.intercept_

    def _design(self, covariates: np.ndarray, sites: Sites | None) -> np.ndarray:
        at_site = np.zeros((len(covariates), len(self.sites_)))
        if self.sites_:
            names = site_names(sites, len(covariates))
            at_site[:] = names[:, None] == np.array(self.sites_, dtype=str)
        return np.hstack([self.scaler_.transform(covariates), at_site])

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


class ConfoundClassifier(BinaryClassifier, _Baseline):
    """The baseline without imaging: logistic regression on covariates and on site.

    Inner folds choose the penalty, by log loss. If none beats the share of cases alone, everyone
    scores zero: on matched groups, what is learnt from some subjects is wrong for the rest, and
    the baseline would fall below chance. A site unseen in training has no effect.

    `X` is the (subjects, k) covariates, in which NaN is allowed. The (subjects,) `sites` are
    optional, but a model that was fitted with them needs them to score. Metadata routing sends them
    by default.

    Parameters
    ----------
    random_state : int
        Seeds the inner folds.

    Attributes
    ----------
    sites_ : list of str
    coef_ : (k + sites,) array
    cost_ : float
        The chosen C, or 0 if the inner folds showed no skill.
    inner_scores_ : (training subjects,) array
        The out-of-fold scores.
    """

    __metadata_request__decision_function: ClassVar = {"sites": True}
    __metadata_request__predict_proba: ClassVar = {"sites": True}

    def decision_function(self, X: np.ndarray, sites: Sites | None = None) -> np.ndarray:
        """The (subjects,) log odds of `classes_[1]`, less the point between the classes."""
        return self._new_scores(X, sites)

    def _line(self, design: np.ndarray, y: np.ndarray, cost: float) -> tuple[np.ndarray, float]:
        model = LogisticRegression(C=cost, max_iter=1000).fit(design, y)
        return model.coef_[0], float(model.intercept_[0])

    def _prior(self, y: np.ndarray) -> float:
        return special.logit(y.mean())

    def _loss(self, scores: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.logaddexp(0, (1 - 2.0 * y) * np.nan_to_num(scores)).mean(axis=-1)


class ConfoundRegressor(Regressor, _Baseline):
    """`ConfoundClassifier` for a number: ridge regression, with a penalty of 1 / `cost_`.

    If no penalty beats the mean alone on the inner folds, it predicts the mean for everyone.
    To remove confounds from features instead, see `ConfoundRegression`.
    """

    def predict(self, X: np.ndarray, sites: Sites | None = None) -> np.ndarray:
        """The (subjects,) predicted values."""
        return self._new_scores(X, sites)

    def _line(self, design: np.ndarray, y: np.ndarray, cost: float) -> tuple[np.ndarray, float]:
        model = Ridge(alpha=1 / cost).fit(design, y)
        return model.coef_, float(model.intercept_)

    def _prior(self, y: np.ndarray) -> float:
        return y.mean()

    def _loss(self, scores: np.ndarray, y: np.ndarray) -> np.ndarray:
        return np.mean((scores - y) ** 2, axis=-1)
