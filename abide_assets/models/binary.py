"""What makes an estimator with a decision function a scikit-learn classifier."""

from typing import Any, ClassVar, Self

import numpy as np
from scipy import special
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score

from abide_assets.models.calibration import Calibrator
from abide_assets.models.checks import checked_groups, two_classes


class BinaryClassifier(ClassifierMixin, BaseEstimator):
    """Takes any two labels. `classes_` has them sorted, and a score above zero means the second.

    In each method, `known` is whatever else `decision_function` takes, such as `sites`.
    """

    __metadata_request__fit: ClassVar = {"groups": True}

    classes_: np.ndarray
    # None for an estimator that has no out-of-sample scores: its score is taken for log-odds.
    calibrator_: Calibrator | None = None

    def predict(self, X: Any, **known: Any) -> np.ndarray:
        """The (subjects,) labels."""
        is_second = self.decision_function(X, **known) > 0
        return self.classes_[is_second.astype(int)]

    def predict_proba(self, X: Any, **known: Any) -> np.ndarray:
        """The (subjects, 2) probabilities of `classes_`. The greater is always `predict`'s.

        They are calibrated on the training subjects' out-of-sample scores, as if both classes were
        equally common. A network has no such scores, and its probabilities are overconfident.
        """
        scores = self.decision_function(X, **known).astype(np.float64)
        second = (self.calibrator_.probability if self.calibrator_ else special.expit)(scores)
        # A score that is barely above zero would round to one half, which means the first class.
        second[(scores > 0) & (second == 0.5)] = np.nextafter(0.5, 1)
        return np.column_stack([1 - second, second])

    def score(self, X: Any, y: Any, sample_weight: Any = None, **known: Any) -> float:
        """The accuracy of `predict`."""
        return accuracy_score(y, self.predict(X, **known), sample_weight=sample_weight)

    def _fit_labels(
        self, y: Any, groups: Any, *subject_counts: int
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """Sets `classes_`, and returns the labels as 0 and 1, and the groups as an array."""
        self.classes_, labels = two_classes(y, *subject_counts)
        return labels, checked_groups(groups, len(labels))

    def _checked_labelings(self, labelings: Any) -> np.ndarray:
        return two_classes(labelings)[1]

    def _calibrate(self, labels: np.ndarray) -> Self:
        """The last step of a fit that has set `inner_scores_`."""
        self.calibrator_ = Calibrator().fit(self.inner_scores_, labels)
        return self

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
