"""Saves and loads a fitted model. Class names and fitted attributes are part of the format."""

import json
from collections.abc import Callable, Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np

from abide_assets.catalog import FITTED_VIEWS, LEARNERS
from abide_assets.catalog.learners.ensemble import ENSEMBLE
from abide_assets.errors import StoreError, TrainingError
from abide_assets.store.entry import Entry, write_entry
from abide_assets.store.estimators import UndeclaredClass, flatten, restore

_CLASSES = (
    *(path for learner in LEARNERS.values() for path in learner.estimators.values()),
    *(path for learner in LEARNERS.values() for path in learner.holds),
    *(view.transformer for view in FITTED_VIEWS.values() if view.transformer),
    "abide_assets.assembly.classifier:Classifier",
    "abide_assets.assembly.corrections:Corrections",
    "abide_assets.assembly.kernels:OnKernels",
    "abide_assets.assembly.regressor:WholeRegressor",
    "abide_assets.models.calibration:Calibrator",
    "abide_assets.models.combat:ComBat",
    "abide_assets.models.confounds:ConfoundRegression",
    "abide_assets.models.covariates:CovariateScaler",
    "abide_assets.models.measures:MeasureScaler",
)
DECLARED = {path.partition(":")[2]: path for path in _CLASSES}
KINDS = DECLARED | {
    # Earlier releases stored an estimator of features inside a wrapper of this name.
    "OnFeatures": f"{__name__}:_unwrapped",
    # They also stored a setting that the ensemble no longer has.
    "Ensemble": f"{__name__}:_ensemble",
}


def save_model(path: Path, key: str, estimator: Any, about: Mapping[str, Any]) -> str:
    """`about` says what the model is and what scans it takes. Returns the file's checksum."""
    arrays: dict[str, np.ndarray] = {}
    notes = {"about": about, "estimator": flatten(estimator, arrays)}
    return write_entry(path, key, arrays, notes)


def load_model(entry: Entry) -> Any:
    return restore(entry.notes["estimator"], entry.arrays, KINDS)


def stored_target(entry: Entry) -> str:
    """What a stored model predicts, without loading it."""
    kind = entry.notes["estimator"]["kind"]
    if kind not in KINDS:
        raise UndeclaredClass(kind)
    return resolve_name(KINDS[kind]).predicts


def require_storable(model: Any, score: Callable[[Any], np.ndarray] | None = None) -> None:
    """Stores and loads the model in memory. With `score`, both must give the same scores."""
    expected = score(model) if score else np.empty(0)
    arrays: dict[str, np.ndarray] = {}
    try:
        loaded = restore(json.loads(json.dumps(flatten(model, arrays))), arrays, KINDS)
        if score is None or np.allclose(score(loaded), expected, atol=1e-6, equal_nan=True):
            return
        fault = "Once loaded, it gives other scores."
    except UndeclaredClass as error:
        fault = f"It holds a {error.args[0]}, which is not in its learner's `holds`."
    except StoreError as error:
        fault = str(error)
    except Exception as error:  # An estimator that has lost a part can fail in any way.
        fault = f"Once loaded, it fails with {type(error).__name__}: {error}."
    raise TrainingError(
        f"the model cannot be stored. {fault} Only settings and attributes named like `coef_` are "
        "kept: arrays of numbers, plain values, and estimators of the classes in `holds`. Keep to "
        'those, or name the class in the study, as estimator = "module:Class" (docs/own-models.md).'
    )


def _unwrapped(estimator: Any, learner: str, views: tuple[str, ...]) -> Any:
    return estimator


def _ensemble(max_tangent_regions: int | None = None, **settings: Any) -> Any:
    return resolve_name(ENSEMBLE.estimator)(**settings)
