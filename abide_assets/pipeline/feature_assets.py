"""Phenotypes, and each parcellation's label-free features."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dagster import AssetExecutionContext, AssetsDefinition, MaterializeResult, MetadataValue

from abide_assets.catalog import DIAGRAM_KERNELS, FEATURES, SERIES, VIEWS
from abide_assets.catalog.view import lineage
from abide_assets.catalog.views.connectivity import CORRELATIONS
from abide_assets.pipeline.checks import check_specs, run_checks
from abide_assets.pipeline.previews import table_metadata
from abide_assets.pipeline.resources import Workspace
from abide_assets.pipeline.sources import PARTICIPANTS, SCANS, measure_paths
from abide_assets.pipeline.step import Events, study_asset
from abide_assets.store.keys import feature_key, pairwise_key
from abide_assets.study import recipe
from abide_assets.study.models import StudyModel
from abide_assets.study.study import Study
from abide_assets.wording import counted

# The asset of each thing that is stored for a parcellation.
ASSETS = {SERIES: "time_series"} | {
    name: view.asset for kinds in (FEATURES, DIAGRAM_KERNELS) for name, view in kinds.items()
}


def feature_paths(model: StudyModel) -> list[tuple[str, ...]]:
    views = model.stored_views
    stored = [(name, ASSETS[view]) for name in model.parcellations for view in views]
    return [*stored, *measure_paths(model.measures)]


def feature_assets(study: Study) -> Iterator[AssetsDefinition]:
    yield _phenotypes(study)
    for parcellation in study.parcellations:
        users = [model for model in study.classifiers if parcellation in model.parcellations]
        read = [CORRELATIONS, *(view for model in users for view in model.stored_views)]
        kinds = dict.fromkeys([SERIES, *(view.name for view in lineage(read))])
        yield from (_feature(study, parcellation, kind) for kind in kinds)


def _phenotypes(study: Study) -> AssetsDefinition:
    description = "The subjects who pass the cohort's filters: diagnosis, site, age, sex, motion."
    checks = check_specs(study, "phenotypes")
    sources = [(PARTICIPANTS,)] if study.cohort.own_table else []
    settings = recipe.settings(study, "cohort")

    @study_asset(
        study, ["phenotypes"], "subjects", description, sources, settings, check_specs=checks
    )
    def phenotypes(context: AssetExecutionContext, workspace: Workspace) -> Events:
        analysis = workspace.unchecked_analysis(study)
        table = analysis.phenotypes()
        counts = study.target.counts(study.target.values(table))
        counts["sites"] = table["site"].nunique()
        yield MaterializeResult(
            metadata=table_metadata(table, analysis.results.folder / "phenotypes.parquet") | counts,
            check_results=run_checks("phenotypes", table, analysis),
        )

    return phenotypes


def _feature(study: Study, parcellation: str, kind: str) -> AssetsDefinition:
    name, view = ASSETS[kind], None if kind == SERIES else VIEWS[kind]
    sources: list[tuple[str, ...]]
    if view:
        sources = [(parcellation, ASSETS[view.source])]
        key = pairwise_key if kind in DIAGRAM_KERNELS else feature_key
        settings = [key(kind, study.topology)]
    else:
        # Observed scans cover who is in the study, so a changed label leaves the features alone.
        sources = [(parcellation, SCANS) if study.cohort.own_table else ("phenotypes",)]
        chosen = recipe.settings(study, "cohort", "parcellations")
        settings = [chosen["cohort"], chosen["parcellations"][parcellation]]
    content = view.words if view else "standardized signals, region by region"
    scope = "every pair of subjects" if kind in DIAGRAM_KERNELS else "every subject"
    description = f"For {scope}: {content}. No label is used."
    group = f"features_{parcellation}"

    @study_asset(study, [parcellation, name], group, description, sources, settings)
    def feature(context: AssetExecutionContext, workspace: Workspace) -> Events:
        analysis = workspace.unchecked_analysis(study)
        store = analysis.inputs.features[parcellation]
        stored = store.pairwise(kind) if kind in DIAGRAM_KERNELS else store.feature(kind)
        metadata = {"subjects": len(store.subjects), "regions": len(store.regions), **_file(stored)}
        if kind == CORRELATIONS:
            values, connections = analysis.connectivity(parcellation)
            metadata |= _file(values) | {
                "features": store.connectivity.shape[1],
                "regions_of_each_feature": MetadataValue.path(connections),
            }
        if view is None and (absent := len(analysis.inputs.located[parcellation].exclusions)):
            metadata["warning"] = f"{parcellation} lacks {counted(absent, 'scan')}; see exclusions."
            context.log.warning(metadata["warning"])
        yield MaterializeResult(metadata=metadata)

    return feature


def _file(path: Path) -> dict[str, Any]:
    return {"path": MetadataValue.path(path), "megabytes": round(path.stat().st_size / 1e6, 1)}
