"""The folds on which a learner tunes itself inside its training split."""

import numpy as np

from abide_assets.errors import TrainingError
from abide_assets.models.checks import checked_seed
from abide_assets.models.folds import quartiles, stratified_folds


def inner_folds(
    y: np.ndarray, folds: int, seed: int, groups: np.ndarray | None, number: bool = False
) -> list[np.ndarray]:
    """An (n,) mask of held-out subjects per fold, but for folds that would take a whole class.

    If `y` is a `number`, its quartiles take the place of classes.
    """
    if number:
        fold = stratified_folds(quartiles(y), folds, checked_seed(seed), groups)
        return [fold == index for index in np.unique(fold) if (fold != index).any()]
    if len(np.unique(y)) != 2:
        raise TrainingError("The training subjects must include both cases and controls.")
    fold = stratified_folds(y, folds, checked_seed(seed), groups)
    masks = [fold == index for index in np.unique(fold)]
    return [mask for mask in masks if len(np.unique(y[~mask])) == 2]
