"""One asset per table."""

from collections.abc import Iterator, Sequence

from dagster import AssetExecutionContext, AssetsDefinition

from abide_assets.pipeline.checks import check_specs
from abide_assets.pipeline.feature_assets import feature_paths
from abide_assets.pipeline.model_assets import FITS
from abide_assets.pipeline.resources import Workspace
from abide_assets.pipeline.sources import cohort_paths, measure_paths
from abide_assets.pipeline.step import Events, study_asset
from abide_assets.pipeline.versions import model_settings
from abide_assets.results import contents
from abide_assets.results.probe_tables import probed_models
from abide_assets.study import recipe
from abide_assets.study.study import Study


def result_assets(study: Study) -> Iterator[AssetsDefinition]:
    tables = contents.tables_of(study)
    stand_ins: dict[str, Sequence[Sequence[str]]] = {
        contents.CONNECTIVITY: [
            ("phenotypes",),
            *((key, "connectivity") for key in study.parcellations),
            *measure_paths(study.measures),
            *cohort_paths(study),
        ],
        contents.MODELS: [(FITS,)],
        contents.PROBED_FEATURES: [
            path for model in probed_models(study) for path in feature_paths(model)
        ],
        **{name: [(name,)] for name in tables},
    }
    for name, table in tables.items():
        sources = [path for source in table.sources for path in stand_ins.get(source, [])]
        yield _table(study, name, table, sources)


def _table(
    study: Study, name: str, kind: contents.Table, sources: list[Sequence[str]]
) -> AssetsDefinition:
    checks = check_specs(study, name)
    settings: list[object] = [recipe.settings(study, *kind.sections)]
    if kind.probes:
        settings += [model_settings(study, model) for model in probed_models(study)]

    @study_asset(study, [name], kind.group, kind.description, sources, settings, check_specs=checks)
    def table(context: AssetExecutionContext, workspace: Workspace) -> Events:
        from abide_assets.pipeline.table_steps import make_table

        return make_table(study, kind, context, workspace)

    return table
