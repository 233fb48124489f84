"""What the tables' assets do when they run."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from dagster import AssetExecutionContext, AssetKey, MaterializeResult, MetadataValue

from abide_assets.pipeline.checks import run_checks
from abide_assets.pipeline.previews import file_metadata, table_metadata
from abide_assets.pipeline.resources import Workspace
from abide_assets.pipeline.step import Events, result_of_fits
from abide_assets.pipeline.training import run_probes
from abide_assets.pipeline.verdict_metadata import every_model, headline, model_pages
from abide_assets.reporting.figures.contents import FIGURES
from abide_assets.reporting.figures.files import Drawings, draw_ahead, figure_files
from abide_assets.reporting.figures.inline import preview_uri
from abide_assets.results import fit_tables
from abide_assets.results.analysis import Analysis, rows_of
from abide_assets.results.contents import COHORT, Build, Table
from abide_assets.study.study import Study


def make_table(
    study: Study, table: Table, context: AssetExecutionContext, workspace: Workspace
) -> Events:
    before_checks = table.group == COHORT
    analysis = workspace.unchecked_analysis(study) if before_checks else workspace.analysis(study)
    if table.probes:
        run_probes(analysis, table.name)
    run = _OWN_STEPS.get(table.build, _with_preview)
    yield from run(_Step(table, analysis, context, workspace.state.drawings))


@dataclass
class _Step:
    table: Table
    analysis: Analysis
    context: AssetExecutionContext
    drawings: Drawings

    @cached_property
    def content(self) -> pd.DataFrame:
        return self.analysis.stored_table(self.table.name)

    @property
    def path(self) -> Path:
        return self.analysis.results_of(self.table.name).folder / f"{self.table.name}.parquet"

    def figure(self) -> dict[str, Any]:
        """Empty if the table has no figure, or the study no data for it."""
        name = self.table.figure
        if name and (files := figure_files(self.analysis, [name], self.drawings)):
            _, png = files[name]
            return {"figure": MetadataValue.md(f"![{FIGURES[name].title}]({preview_uri(png)})")}
        return {}

    def result(self, page: dict[str, Any]) -> MaterializeResult:
        own = rows_of(self.content, self.analysis.cohort)
        checked = run_checks(self.table.name, own, self.analysis)
        if self.table.reads_fits:
            return result_of_fits(self.analysis, page, check_results=checked)
        return MaterializeResult(metadata=page, check_results=checked)


def _with_preview(step: _Step) -> Events:
    preview = table_metadata(step.content, step.path)
    yield step.result(step.figure() | preview)


def _predictions(step: _Step) -> Events:
    """The fits are over, so a run that goes on to the report can start on its slow figures."""
    selection = step.context.run.asset_selection
    if not selection or AssetKey([step.analysis.study.name, "report"]) in selection:
        step.drawings |= draw_ahead(step.analysis)
    yield from _with_preview(step)


def _metrics(step: _Step) -> Events:
    yield step.result(_ranking_page(step, with_reasons=False))


def _verdicts(step: _Step) -> Events:
    page = _ranking_page(step, with_reasons=True)
    yield from model_pages(step.context, step.analysis)
    yield step.result(page)


def _ranking_page(step: _Step, with_reasons: bool) -> dict[str, Any]:
    file, figure = file_metadata(step.content, step.path), step.figure()
    return headline(step.analysis) | every_model(step.analysis, with_reasons) | figure | file


_OWN_STEPS: dict[Build, Callable[[_Step], Events]] = {
    fit_tables.predictions: _predictions,
    fit_tables.metrics: _metrics,
    fit_tables.verdicts: _verdicts,
}
