"""What a worker does for one model and split. Held-out labels never reach it."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from abide_assets.assembly.classifier import Classifier, fit_autoencoders
from abide_assets.assembly.model_file import load_model, require_storable, save_model
from abide_assets.assembly.regressor import WHOLE_MODELS
from abide_assets.catalog import Learner
from abide_assets.catalog.learner import TWO_GROUPS
from abide_assets.catalog.views.connectivity import CORRELATIONS
from abide_assets.errors import TrainingError
from abide_assets.evaluation.brain_patterns import gradient_pattern, haufe_weights
from abide_assets.evaluation.recentring import MIN_SCANS
from abide_assets.fitting.plan import Fit
from abide_assets.models.own_code import allow_imports_from
from abide_assets.preparation.partitions import FINAL
from abide_assets.store.entry import open_entry, write_entry
from abide_assets.views.sample import Sample

# Under this share of cases or of controls, a learner's own threshold favours the larger group.
_EVEN_SHARE = 0.45
# How many training subjects a model scores, before and after it is stored.
_STORAGE_CHECK_SUBJECTS = 6


@dataclass(frozen=True)
class Task:
    fit: Fit
    train: Sample
    labels: np.ndarray
    groups: np.ndarray
    test: Sample
    autoencoders: Path | None
    study_folder: Path
    about: Mapping[str, Any]


def run_task(task: Task) -> None:
    """Writes the model, then the record, whose presence marks the fit as finished."""
    fit, arrays = task.fit, {}
    allow_imports_from(task.study_folder)
    start, core_start = time.perf_counter(), time.process_time()
    try:
        if not fit.model.learner.classifies:
            settings = fit.model.settings
            fitted = estimator = fit_autoencoders(
                settings, task.train, task.labels, task.groups, fit.seed
            )
        elif fit.labelings is not None:
            fitted = estimator = None
            arrays["score"] = _classifier(fit).scores_under(
                fit.labelings, task.train, task.groups, task.test
            )
        else:
            fitted = _fit_classifier(task)
            estimator = fitted.estimator
        seconds, core_seconds = time.perf_counter() - start, time.process_time() - core_start
        if isinstance(fitted, Classifier) and len(task.test):
            arrays = _evaluate(fitted, task)
        # A study's own code always scores from its stored form, so it needs no such check.
        if isinstance(fitted, Classifier) and fit.model_file and not fit.model.parameters.own_code:
            _require_storable(fitted, task)
    except TrainingError as error:
        raise TrainingError(f"{fit.model.title} on {fit.split.name}: {error}") from error

    notes = {
        "seconds": seconds,
        "core_seconds": core_seconds,
        "settings": _settings(estimator),
        "chosen": _chosen(estimator, fit.model.learner.chooses),
        "curves": getattr(estimator, "curves_", {}),
        "model": fit.model_file and save_model(fit.model_file, fit.key, fitted, task.about),
    }
    write_entry(fit.record_file, fit.key, arrays, notes)


def _classifier(fit: Fit) -> Classifier:
    recipe = fit.recipe
    return WHOLE_MODELS[recipe.predicts](
        recipe.learner,
        recipe.views,
        recipe.settings,
        recipe.pretraining,
        recipe.harmonize,
        recipe.regress_confounds,
        fit.seed,
    )


def _fit_classifier(task: Task) -> Classifier:
    autoencoders = task.autoencoders and load_model(open_entry(task.autoencoders))
    training = (task.train, task.labels, task.groups, autoencoders)
    classifier = _classifier(task.fit).fit(*training)
    if classifier.predicts != TWO_GROUPS:
        return classifier
    uneven = not _EVEN_SHARE <= task.labels.mean() <= 1 - _EVEN_SHARE
    if classifier.calibrator_ is None and (task.fit.calibration_refit or uneven):
        classifier.calibrate_by_refit(*training)
    return classifier


def _require_storable(classifier: Classifier, task: Task) -> None:
    """Only the final model is scored again: that would add a few percent to every fold."""
    if task.fit.split.scheme != FINAL:
        return require_storable(classifier)
    rows = np.linspace(0, len(task.train) - 1, _STORAGE_CHECK_SUBJECTS, dtype=int)
    few = task.train.subset(np.unique(rows))
    return require_storable(classifier, lambda model: model.decision_function(few))


def _evaluate(classifier: Classifier, task: Task) -> dict[str, np.ndarray]:
    arrays, adapts = {}, {"": False}
    if task.fit.adapt:
        adapts["adapted_"] = len(task.test) >= MIN_SCANS
    for prefix, adapt in adapts.items():
        scores = classifier.decision_function(task.test, adapt)
        if not np.isfinite(scores).all():
            raise TrainingError("the model gave scores that are not finite. Check its settings.")
        arrays[f"{prefix}score"] = scores
        if classifier.predicts == TWO_GROUPS:
            arrays[f"{prefix}probability"] = classifier.probability(scores)
    if task.fit.pattern and task.fit.model.spans_parcellations:
        # Its patterns follow from these, for all folds in one pass over each parcellation.
        arrays["training_score"] = classifier.estimator.inner_scores_
    elif task.fit.pattern:
        pattern = _pattern(classifier, task.fit.model.learner, task.train)
        arrays["pattern"] = pattern.astype(np.float32)
    return arrays


def _pattern(classifier: Classifier, learner: Learner, train: Sample) -> np.ndarray:
    """How much each connection matters to the model, judged on the training split."""
    prepared = classifier.prepared(train)
    estimator = classifier.estimator
    if hasattr(estimator, "input_gradient"):
        inputs, _ = classifier.inputs(prepared)
        return gradient_pattern(prepared.view(CORRELATIONS)[0], estimator.input_gradient(inputs))
    inner = learner.pattern_from_inner_scores
    scores = estimator.inner_scores_ if inner else classifier.learner_scores(prepared)
    return prepared.weighted_sum(CORRELATIONS, 0, haufe_weights(scores))


def _settings(estimator: Any) -> dict[str, str]:
    """Defaults included, so that a run's record is whole."""
    settings = {} if estimator is None else estimator.get_params(deep=False)
    return {name: str(value) for name, value in settings.items() if name != "random_state"}


def _chosen(estimator: Any, names: tuple[str, ...]) -> dict[str, Any]:
    """What the search inside the training split settled on."""
    found = {name: np.asarray(getattr(estimator, f"{name}_", None), object) for name in names}
    return {
        name: np.asarray(value.tolist()).tolist()
        for name, value in found.items()
        if value.size <= 8 and all(isinstance(item, int | float | np.number) for item in value.flat)
    }
