"""Takes a whole model's score apart, whichever way its learner is handed the scans."""

from pkgutil import resolve_name

import numpy as np

from abide_assets.assembly.classifier import Classifier
from abide_assets.assembly.kernels import OnKernels
from abide_assets.catalog import LEARNERS
from abide_assets.catalog.view import MEASURES
from abide_assets.catalog.views.connectivity import CORRELATIONS
from abide_assets.models.score_parts import ScoreParts
from abide_assets.study.recipe import Recipe
from abide_assets.views.sample import Sample


def has_parts(recipe: Recipe) -> bool:
    """Whether the score is a sum over connections."""
    learner = LEARNERS[recipe.learner]
    if learner.takes_kernels:
        return tuple(recipe.views) == (CORRELATIONS,)
    return hasattr(resolve_name(learner.estimators[recipe.predicts]), "score_parts")


def score_parts(
    classifier: Classifier, sample: Sample, adapt: bool, mean: np.ndarray | None
) -> ScoreParts:
    """A kernel machine keeps only its weights, so it needs the training scans' `mean`."""
    prepared = classifier.prepared(sample, adapt)
    if not isinstance(classifier.head_, OnKernels):
        X, known = classifier.inputs(prepared)
        return classifier.head_.score_parts(X, **known)
    # A view whose weights would all be zero has none.
    weights = {term["view"]: term["weights"] for term in classifier.head_.terms_}
    connections = (prepared.view(CORRELATIONS)[0] - mean) * weights.get(CORRELATIONS, 0)
    if not sample.measures:
        return ScoreParts([connections])
    measures = prepared.view(MEASURES)[0] * weights.get(MEASURES, 0)
    ends = np.cumsum([table.shape[1] for table in sample.measures.values()])
    tables = np.hsplit(measures, ends[:-1])
    return ScoreParts([connections], [table.sum(axis=1) for table in tables])
