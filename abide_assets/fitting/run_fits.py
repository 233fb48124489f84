"""Runs the fits that are not finished yet."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import numpy as np

from abide_assets.cohort.measures.unlike import usual_measures
from abide_assets.fitting.fit import Task, run_task
from abide_assets.fitting.plan import Fit, Plan
from abide_assets.preparation.known_columns import description_of
from abide_assets.preparation.memory import fits_at_once
from abide_assets.preparation.partitions import FINAL
from abide_assets.scoring.final_model import final_file
from abide_assets.scoring.study_changes import (
    TABLES,
    cohort_settings,
    further_tables,
    reads_covariates,
)
from abide_assets.scoring.training_scans import keep_training_scans
from abide_assets.store.atomic import discard_drafts
from abide_assets.store.folder_owner import table_fingerprint
from abide_assets.views.sample import ABSENT
from abide_assets.workers.spread import spread


def unfinished(fits: Sequence[Fit], refit: bool = False) -> list[Fit]:
    return [fit for fit in fits if not fit.split.skipped and (refit or not fit.finished())]


def train(plan: Plan, fits: Sequence[Fit], refit: bool = False, work: str = "") -> list[Fit]:
    """Returns the fits that had to be run."""
    inputs, model = plan.inputs, plan.model
    with plan.lock(), ExitStack() as held:
        pending = unfinished(fits, refit)
        if not pending:
            _keep_training_scans(plan)
            return []
        discard_drafts(pending[0].record_file.parent)
        starts = {}
        if names := [fit.split.name for fit in pending if fit.shares_autoencoders]:
            pretraining = Plan(inputs, inputs.study.pretraining[model.parcellation])
            # To the end: a run of an edited study could replace them with ones of other subjects.
            held.enter_context(pretraining.lock())
            starts = {name: pretraining.partition(name) for name in names}
            train(pretraining, list(starts.values()))
        regions = {name: len(store.regions) for name, store in inputs.features.items()}
        spread(
            run_task,
            _tasks(plan, pending, starts),
            work or model.title,
            inputs.progress,
            fits_at_once(inputs.study, model, len(inputs.pool.training.subjects), regions),
            inputs.home,
            _device(plan, pending),
        )
        _keep_training_scans(plan)
    return pending


def _device(plan: Plan, fits: Sequence[Fit]) -> str:
    """Where the fits' networks train, counting autoencoders that a fit trains for itself."""
    networks = [plan.model.settings] if plan.model.learner.torch else []
    if plan.recipe.pretraining is not None and not all(fit.shares_autoencoders for fit in fits):
        networks.append(plan.recipe.pretraining)
    devices = (settings.get("device", "auto") for settings in networks)
    return next((device for device in devices if device != "cpu"), "cpu")


def _keep_training_scans(plan: Plan) -> None:
    """Only once the final model is stored: `abide clean` removes what no such model names."""
    inputs, model = plan.inputs, plan.model
    if not model.learner.classifies:
        return
    if final_file(inputs.home, inputs.study.name, *model.key).is_file():
        for name, rows in _training_rows(plan, inputs.splits[FINAL].train).items():
            store = inputs.pool.training.features[name]
            keep_training_scans(inputs.home, inputs.study.name, store, rows)


def _training_rows(plan: Plan, subjects: np.ndarray) -> dict[str, np.ndarray]:
    """The positions of these subjects' scans in each of the model's parcellations."""
    rows = {
        name: plan.inputs.pool.training.rows[name][subjects] for name in plan.model.parcellations
    }
    return {name: own[own != ABSENT] for name, own in rows.items()}


def _tasks(plan: Plan, fits: Sequence[Fit], starts: dict[str, Fit]) -> list[Task]:
    everyone, about = plan.everyone(), _about(plan)
    return [
        Task(
            fit,
            everyone.subset(fit.split.train),
            plan.labels[fit.split.train],
            plan.groups(fit.split),
            plan.sample(fit.split.test) if fit.split.cohort else everyone.subset(fit.split.test),
            starts[fit.split.name].model_file if fit.shares_autoencoders else None,
            plan.inputs.study.folder,
            {**about, **_trained_on(plan, fit)},
        )
        # The largest first, so that no core waits long for the last.
        for fit in sorted(fits, key=lambda fit: -len(fit.split.train))
    ]


def _about(plan: Plan) -> dict[str, Any]:
    """What a stored model says of itself, so that it can be used without the training data."""
    study = plan.inputs.study
    return {
        "study": study.name,
        "model": plan.model.name,
        "description": description_of(plan.inputs, plan.model),
        "simulated": study.simulated,
        "regions": {name: plan.inputs.features[name].regions for name in plan.model.parcellations},
        "conventions": {
            name: plan.inputs.features[name].conventions for name in plan.model.parcellations
        },
        "topology": study.topology.model_dump(),
        "versions": plan.recipe.view_versions,
        "own_code": plan.recipe.own_code,
    }


def _trained_on(plan: Plan, fit: Fit) -> dict[str, Any]:
    """The final model also keeps what tells a changed study, and a scan that it has seen."""
    about: dict[str, Any] = {"training_subjects": len(fit.split.train)}
    if fit.split.scheme == FINAL:
        inputs = plan.inputs.pool.training
        about["settings"] = cohort_settings(inputs.study, plan.model)
        about["covariates"] = inputs.categories if reads_covariates(plan.model) else {}
        if copies := list(plan.inputs.phenotypes.same_as_target):
            about["same_as_target"] = copies
        if plan.model.measures:
            about["measures"] = [
                [name, list(inputs.measures[name].values)] for name in plan.model.measures
            ]
            about["usual_measures"] = {
                name: usual_measures(inputs.measures[name].values) for name in plan.model.measures
            }
        about["table"] = table_fingerprint(inputs.study)
        if tables := further_tables(inputs.study, plan.model):
            about[TABLES] = tables
        about["training_scans"] = {
            name: sorted(inputs.features[name].digests[rows].tolist())
            for name, rows in _training_rows(plan, fit.split.train).items()
        }
    return about
