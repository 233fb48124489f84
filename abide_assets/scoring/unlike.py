"""Refuses a scan that is unlike the training scans: a model would give it a confident score."""

from collections.abc import Sequence
from pathlib import Path

from abide_assets.cohort.scans.scan import Scan
from abide_assets.cohort.scans.unlike import how_unlike
from abide_assets.errors import InputError
from abide_assets.scoring.final_model import FinalModel


def require_like_training(model: FinalModel, name: str, scan: Scan, files: Sequence[Path]) -> None:
    if name in model.typical and (reason := how_unlike(scan, model.typical[name])):
        which = str(files[0]) if len(files) == 1 else f"The {name} scan of {files[0]} and others"
        raise InputError(f"{which} is unlike the training scans: {reason}")
