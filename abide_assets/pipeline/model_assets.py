"""One asset per model and parcellation, with a partition per split, and one for them all."""

from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING

from dagster import (
    AssetExecutionContext,
    AssetKey,
    AssetMaterialization,
    AssetsDefinition,
    DataVersion,
    MaterializeResult,
    StaticPartitionsDefinition,
)

from abide_assets.catalog.learners.autoencoders import AUTOENCODERS
from abide_assets.errors import AbideError, TrainingError
from abide_assets.pipeline.feature_assets import feature_paths
from abide_assets.pipeline.provenance import DATA_VERSION, is_recorded, provenance
from abide_assets.pipeline.resources import Workspace
from abide_assets.pipeline.step import RANGE_START, Events, result_of_fits, study_asset
from abide_assets.pipeline.versions import digest, model_settings
from abide_assets.results.contents import RESULTS
from abide_assets.study.models import StudyModel
from abide_assets.study.study import Study

if TYPE_CHECKING:
    from abide_assets.fitting.plan import Fit, Plan

FITS = "fits"
# Groups that keep the lineage graph readable with forty models.
_MODELS_IN_ONE_GROUP = 12
# A run with one of these tags was told which partitions to fit.
_CHOICE_OF_PARTITIONS = {RANGE_START, "dagster/partition", "dagster/backfill"}


def model_assets(
    study: Study, partitions: StaticPartitionsDefinition
) -> Iterator[AssetsDefinition]:
    models = [*study.pretraining.values(), *study.classifiers]
    yield from (_model(study, model, partitions) for model in models)
    yield _every_fit(study, models, partitions.get_partition_keys())


def _model(
    study: Study, model: StudyModel, partitions: StaticPartitionsDefinition
) -> AssetsDefinition:
    pretraining = [(model.parcellation, AUTOENCODERS)] if model.pretrained else []
    sources = [("splits",), *feature_paths(model), *pretraining]
    group = "models"
    if len(study.classifiers) > _MODELS_IN_ONE_GROUP:
        group = f"{model.learner.group}_{model.parcellation}"
    about, settings = model.description, model_settings(study, model)

    @study_asset(study, model.key, group, about, sources, settings, partitions_def=partitions)
    def fitted(context: AssetExecutionContext, workspace: Workspace) -> Events:
        from abide_assets.fitting.plan import Plan
        from abide_assets.pipeline.partition_metadata import partition_metadata
        from abide_assets.pipeline.training import fit_model

        analysis = workspace.analysis(study)
        plan = Plan(analysis.inputs, model)
        fits = {name: plan.partition(name) for name in partitions.get_partition_keys()}
        selected, version = [fits[name] for name in context.partition_keys], _version(fits.values())
        try:
            fresh = {fit.split.name for fit in fit_model(analysis, plan, selected, workspace.refit)}
        except AbideError:
            # Dagster would show every partition of the step as failed.
            yield from _finished(context, plan, selected, version)
            raise
        for name, metadata in partition_metadata(plan, selected, fresh).items():
            context.add_asset_metadata(metadata, partition_key=name)
        yield MaterializeResult(data_version=DataVersion(version))

    return fitted


def _every_fit(study: Study, models: list[StudyModel], names: Sequence[str]) -> AssetsDefinition:
    """Acts for the models in "Materialize unsynced", which never lists a partitioned asset."""
    description = "Every model on every split. With no partitions chosen, fits what is unfinished."
    # With the models' own sources, which must come first in a run that leaves the models out.
    features = [path for model in models for path in feature_paths(model)]
    sources = [*(model.key for model in models), ("splits",), *features]

    @study_asset(study, [FITS], RESULTS, description, sources)
    def every_fit(context: AssetExecutionContext, workspace: Workspace) -> Events:
        from abide_assets.fitting.plan import Plan
        from abide_assets.pipeline.training import fit_model

        analysis, versions, problems = workspace.analysis(study), [], []
        for model in models:
            plan = Plan(analysis.inputs, model)
            fits, fresh = [plan.partition(name) for name in names], []
            versions.append(_version(fits))
            if _CHOICE_OF_PARTITIONS.isdisjoint(context.run.tags):
                try:
                    fresh = [
                        fit.split.name for fit in fit_model(analysis, plan, fits, workspace.refit)
                    ]
                except TrainingError as error:
                    problems.append(str(error))
            tags = provenance(context, _key(plan)) | {DATA_VERSION: versions[-1]}
            unrecorded = [
                fit
                for fit in fits
                if fit.split.name in fresh
                or not is_recorded(context, _key(plan), fit.split.name, tags)
            ]
            yield from _finished(context, plan, unrecorded, versions[-1], fresh)
        if problems:
            raise TrainingError("\n".join(dict.fromkeys(problems)))
        records = analysis.fit_records
        yield result_of_fits(
            analysis,
            {"finished": records.total - records.unfinished, "planned": records.total},
            # Dagster noted the models' state as the step began, before they were reported.
            tags=provenance(context, context.asset_key),
            data_version=DataVersion(digest(versions)),
        )

    return every_fit


def _finished(
    context: AssetExecutionContext,
    plan: "Plan",
    fits: Sequence["Fit"],
    version: str,
    fresh: Collection[str] = (),
) -> Iterator[AssetMaterialization]:
    """Reports those of a model's partitions that the store has, as its own step would."""
    from abide_assets.pipeline.partition_metadata import partition_metadata

    tags = provenance(context, _key(plan)) | {DATA_VERSION: version}
    finished = [fit for fit in fits if fit.split.skipped or fit.finished()]
    for name, metadata in partition_metadata(plan, finished, fresh).items():
        yield AssetMaterialization(_key(plan), metadata=metadata, partition=name, tags=tags)


def _key(plan: "Plan") -> AssetKey:
    return AssetKey([plan.inputs.study.name, *plan.model.key])


def _version(fits: Collection["Fit"]) -> str:
    return digest([fit.key for fit in fits])
