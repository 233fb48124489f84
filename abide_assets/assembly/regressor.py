"""A whole model of a number: its corrections and its learner."""

import numpy as np

from abide_assets.assembly.classifier import Classifier
from abide_assets.catalog.learner import NUMBER
from abide_assets.views.sample import Sample


class WholeRegressor(Classifier):
    """Its score is the predicted value, in the target's units. It has no threshold to move."""

    predicts = NUMBER

    def decision_function(self, sample: Sample, adapt: bool = False) -> np.ndarray:
        """`adapt` reaches only ComBat: a new site's mean cannot be told from unlabelled scans."""
        return self.learner_scores(self.prepared(sample, adapt)).astype(np.float64)

    def learner_scores(self, prepared: Sample) -> np.ndarray:
        X, known = self.inputs(prepared)
        return self.head_.predict(X, **known)


# The class of a whole model, for each kind of target.
WHOLE_MODELS = {kind.predicts: kind for kind in (Classifier, WholeRegressor)}
