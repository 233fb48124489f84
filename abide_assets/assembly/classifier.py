"""A whole model: its corrections, its encoders, its learner and its calibration."""

from collections.abc import Mapping
from pkgutil import resolve_name
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import has_fit_parameter

from abide_assets.assembly.kernels import OnKernels
from abide_assets.catalog import FITTED_VIEWS, LEARNERS
from abide_assets.catalog.arguments import Arguments
from abide_assets.catalog.learner import TWO_GROUPS
from abide_assets.catalog.learners.autoencoders import PRETRAINING
from abide_assets.catalog.view import MEASURES, connectivity_of
from abide_assets.evaluation.recentring import recentre
from abide_assets.models.calibration import LEAST_SPREAD, Calibrator
from abide_assets.models.folds import stratified_folds
from abide_assets.models.measures import MeasureScaler
from abide_assets.models.threshold import class_midpoint
from abide_assets.views.sample import Sample

_CALIBRATION_FOLDS = 4


class Classifier(BaseEstimator):
    """`pretraining` holds the autoencoders' settings, for a model that starts from them."""

    predicts = TWO_GROUPS
    # Where the learner's own score turns from control to case, if `calibrate_by_refit` moved it.
    threshold_ = 0.0
    # Scales the sample's measures, where they are one more view to the learner.
    measures_: MeasureScaler | None = None

    def __init__(
        self,
        learner: str,
        views: tuple[str, ...],
        settings: Mapping[str, Any],
        pretraining: Mapping[str, Any] | None,
        harmonize: bool,
        regress_confounds: bool,
        random_state: int,
    ) -> None:
        self.learner = learner
        self.views = views
        self.settings = settings
        self.pretraining = pretraining
        self.harmonize = harmonize
        self.regress_confounds = regress_confounds
        self.random_state = random_state

    def fit(
        self, train: Sample, labels: np.ndarray, groups: np.ndarray, autoencoders: Any = None
    ) -> Self:
        """`autoencoders`, if they are at hand, were fitted on these same subjects."""
        train = self._fit_measures(self._fit_corrections(train))
        if self.pretraining is not None and autoencoders is None:
            autoencoders = fit_autoencoders(
                self.pretraining, train, labels, groups, self.random_state
            )
        fitted = FITTED_VIEWS.get(self.views[0]) if self.views else None
        layer = fitted and fitted.code_layer
        self.encoders_ = autoencoders.first(layer) if layer else None
        if fitted and fitted.transformer:
            self.encoders_ = resolve_name(fitted.transformer)().fit(train.view(fitted.source)[0])
        start = {"autoencoders": autoencoders} if autoencoders is not None and not layer else {}
        X, known = self.inputs(self._encoded(train))
        head = self._head()
        # An estimator with no folds of its own has no use for groups.
        grouped = {"groups": groups} if has_fit_parameter(head, "groups") else {}
        self.head_ = head.fit(X, labels, **grouped, **known, **start)
        self.calibrator_ = getattr(self.estimator, "calibrator_", None)
        return self

    def calibrate_by_refit(
        self, train: Sample, labels: np.ndarray, groups: np.ndarray, autoencoders: Any = None
    ) -> None:
        """For a learner with no out-of-sample scores of its own: one more fit gives some.

        They put its threshold between the classes, and give its probabilities.
        """
        held = stratified_folds(labels, _CALIBRATION_FOLDS, self.random_state, groups) == 0
        rest, scores = np.flatnonzero(~held), np.full(len(labels), np.nan)
        if np.bincount(labels[rest], minlength=2).min() > 1:
            twin = clone(self).fit(train.subset(rest), labels[rest], groups[rest], autoencoders)
            scores[held] = twin.decision_function(train.subset(np.flatnonzero(held)))
        self.threshold_ = float(class_midpoint(scores, labels))
        self.calibrator_ = Calibrator().fit(scores - self.threshold_, labels)

    @property
    def estimator(self) -> Any:
        return self.head_.estimator if isinstance(self.head_, OnKernels) else self.head_

    def decision_function(self, sample: Sample, adapt: bool = False) -> np.ndarray:
        """Above zero means case. With `adapt`, the sample is one new site's unlabelled scans."""
        scores = self.learner_scores(self.prepared(sample, adapt)).astype(np.float64)
        scores = recentre(scores) if adapt else scores - self.threshold_
        # Rounding alone must not call anyone a case.
        return np.where(np.abs(scores) < LEAST_SPREAD, 0.0, scores)

    def probability(self, scores: np.ndarray) -> np.ndarray:
        if self.calibrator_ is None:
            return np.full(len(scores), np.nan)
        return self.calibrator_.probability(scores)

    def scores_under(
        self, labelings: np.ndarray, train: Sample, groups: np.ndarray, test: Sample
    ) -> np.ndarray:
        """The test scores of a whole fit on each labeling. Label-free work is done once."""
        train, self.encoders_ = self._fit_measures(self._fit_corrections(train)), None
        (X, known), (X_new, known_new) = self.inputs(train), self.inputs(self.prepared(test))
        pairs = {name: (known[name], known_new[name]) for name in known}
        return self._head().scores_under(labelings, X, X_new, groups=groups, **pairs)

    def prepared(self, sample: Sample, adapt: bool = False) -> Sample:
        """The sample as the learner sees it."""
        if self.corrections_ is not None:
            sample = self.corrections_.transform(sample, adapt)
        return self._encoded(self._with_measures(sample))

    def inputs(self, prepared: Sample) -> Arguments:
        """The learner's `X`, and what else it is told of each subject."""
        arguments = LEARNERS[self.learner].arguments
        return (prepared, {}) if arguments is None else arguments(prepared, self._views_read)

    def learner_scores(self, prepared: Sample) -> np.ndarray:
        X, known = self.inputs(prepared)
        return self.head_.decision_function(X, **known)

    def _fit_corrections(self, train: Sample) -> Sample:
        self.corrections_: Any = None
        if not (self.harmonize or self.regress_confounds):
            return train
        from abide_assets.assembly.corrections import Corrections

        (view,) = connectivity_of(self.views)
        self.corrections_ = Corrections(view, self.harmonize, self.regress_confounds).fit(train)
        return self.corrections_.transform(train)

    @property
    def _views_read(self) -> tuple[str, ...]:
        return self.views if self.measures_ is None else (*self.views, MEASURES)

    def _fit_measures(self, train: Sample) -> Sample:
        if train.measures and not LEARNERS[self.learner].adds_measures:
            self.measures_ = MeasureScaler().fit(np.hstack(list(train.measures.values())))
        return self._with_measures(train)

    def _with_measures(self, sample: Sample) -> Sample:
        if self.measures_ is None:
            return sample
        scaled = self.measures_.transform(np.hstack(list(sample.measures.values())))
        return sample.with_view(MEASURES, MEASURES, scaled)

    def _encoded(self, sample: Sample) -> Sample:
        if self.encoders_ is None:
            return sample
        (view,) = self.views
        codes = self.encoders_.transform(sample.view(FITTED_VIEWS[view].source)[0])
        return sample.with_view(view, sample.parcellation, codes)

    def _head(self) -> Any:
        learner = LEARNERS[self.learner]
        estimator = learner.build(self.settings, self.random_state, self.predicts)
        return OnKernels(estimator, self._views_read) if learner.takes_kernels else estimator


def fit_autoencoders(
    settings: Mapping[str, Any], train: Sample, labels: np.ndarray, groups: np.ndarray, seed: int
) -> Any:
    autoencoders = PRETRAINING.learner.build(settings, seed)
    return autoencoders.fit(train.view(PRETRAINING.views[0])[0], labels, groups=groups)
