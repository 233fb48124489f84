"""Refuses a scan that is unlike the training scans: a model would give it a confident score."""

from collections.abc import Sequence
from pathlib import Path

from abide_assets.catalog import SERIES
from abide_assets.cohort.scans.scan import Scan
from abide_assets.cohort.scans.unlike import how_unlike
from abide_assets.errors import InputError
from abide_assets.features.windows import longest_window, runs_of
from abide_assets.scoring.final_model import FinalModel


def require_like_training(model: FinalModel, name: str, scan: Scan, files: Sequence[Path]) -> None:
    reason = _no_window(model, scan)
    if reason or (name in model.typical and (reason := how_unlike(scan, model.typical[name]))):
        which = str(files[0]) if len(files) == 1 else f"The scan of {files[0]} and others in {name}"
        raise InputError(f"{which} is unlike the training scans: {reason}")


def _no_window(model: FinalModel, scan: Scan) -> str | None:
    if SERIES not in model.recipe.views:
        return None
    if scan.is_matrix:
        return "it is a ready matrix, which has no time series. Give the series."
    volumes, least = longest_window(runs_of(scan.values)), model.load().estimator.least_volumes
    if volumes < least:
        return (
            f"its longest run has {volumes} volumes, and this model needs {least}. "
            f"To score such scans, train with `window = {volumes}`."
        )
    return None
