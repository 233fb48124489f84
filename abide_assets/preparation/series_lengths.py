"""Refuses, before any fit, scans that a model of time series could not train on or score."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, get_args

import numpy as np

from abide_assets.catalog import SERIES
from abide_assets.cohort.names import listing
from abide_assets.errors import StudyError
from abide_assets.evaluation.splits import Split
from abide_assets.features.windows import least_volumes, longest_window, runs_of
from abide_assets.study.models import Scheme, StudyModel
from abide_assets.views.sample import ABSENT, read_parts

if TYPE_CHECKING:
    from abide_assets.preparation.inputs import StudyInputs


def require_long_enough_series(inputs: "StudyInputs", splits: Mapping[str, Split]) -> None:
    for model in inputs.study.classifiers:
        if SERIES in model.stored_views:
            lengths = [_lengths(one, model) for one in inputs.pool.members.values()]
            _check_lengths(inputs, model, np.concatenate(lengths), splits)


def _lengths(inputs: "StudyInputs", model: StudyModel) -> np.ndarray:
    """Of each subject's longest run. Infinite for those who lack the parcellation."""
    if model.parcellation not in inputs.rows:
        return np.full(len(inputs.subjects), np.inf)
    rows = inputs.rows[model.parcellation]
    scans, is_matrix = read_parts(inputs.features[model.parcellation].feature(SERIES))
    if (ready := (rows != ABSENT) & is_matrix[rows]).any():
        raise StudyError(
            f"{model.title} reads time series, but {listing(inputs.subjects['subject'][ready], 3)} "
            'came as ready matrices. Give time series, or set view = "matrix".'
        )
    return np.array(
        [np.inf if row == ABSENT else longest_window(runs_of(scans[row])) for row in rows], float
    )


def _check_lengths(
    inputs: "StudyInputs", model: StudyModel, lengths: np.ndarray, splits: Mapping[str, Split]
) -> None:
    least = np.full(len(lengths), model.settings.get("window") or 0)
    if not least.any():
        left_out = set(get_args(Scheme)) - set(model.parameters.schemes)
        for split in splits.values():
            shortest = lengths[split.train].min(initial=np.inf)
            if not (split.skipped or split.scheme in left_out or np.isinf(shortest)):
                least[split.test] = np.maximum(least[split.test], least_volumes(int(shortest)))
    if (short := lengths < least).any():
        needed = least[short].max()
        raise StudyError(
            f"{model.title} needs a run of {needed} volumes, which "
            f"{listing(inputs.pool.subjects['subject'][short], 3)} lack. Set "
            f"`window = {lengths.min():.0f}` in [parameters.{model.name}], or leave short scans "
            f"out with `min_volumes = {needed}` in [quality]."
        )
