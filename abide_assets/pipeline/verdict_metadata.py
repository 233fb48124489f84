"""The verdicts, which come first wherever Dagster shows a result."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from dagster import AssetExecutionContext, AssetKey, AssetMaterialization, MetadataValue

from abide_assets.fitting.plan import Plan
from abide_assets.pipeline.previews import records, with_intervals
from abide_assets.pipeline.provenance import latest
from abide_assets.preparation.partitions import FINAL, OUTSIDE
from abide_assets.results.analysis import Analysis
from abide_assets.results.leaderboard import Leaderboard, best_of, every_ranking
from abide_assets.results.schemes import SCHEME_TITLES

_WHERE = ("scheme", "cohort")


def headline(analysis: Analysis) -> dict[str, Any]:
    """The verdict on the best model, as the report gives it. An unfinished study has none."""
    leaderboard = Leaderboard(analysis)
    if not leaderboard.settled:
        return {}
    outside: dict[str, Any] = {}
    for name, cohort in analysis.outside.items():
        if (own := Leaderboard(cohort)).settled:
            outside |= {f"{key} on {name}": words for key, words in _verdict(own.best).items()}
    return outside | _verdict(leaderboard.best)


def every_model(analysis: Analysis, with_reasons: bool) -> dict[str, MetadataValue]:
    """In the report's order, however many there are."""
    if not analysis.fit_records.finished:
        return {}
    table = with_intervals(every_ranking(analysis)).fillna({"verdict": "not finished"})
    target = analysis.study.target
    columns = [target.measure, *(["reason"] if with_reasons else target.shown)]
    return {
        "every model": records(
            table.filter(["parcellation", "model", *_WHERE, "verdict", *columns])
        )
    }


def model_pages(
    context: AssetExecutionContext, analysis: Analysis
) -> Iterator[AssetMaterialization]:
    """A model's page shows only its latest materialization, so `final` is reported once more."""
    leaderboard = Leaderboard(analysis)
    if not leaderboard.settled:
        return
    measures = [analysis.study.target.measure, *analysis.study.target.shown]
    by_model = dict(iter(every_ranking(analysis).groupby(["parcellation", "model"])))
    for model in (model for model in analysis.study.classifiers if model.key in by_model):
        key, rows = AssetKey([analysis.study.name, *model.key]), by_model[model.key]
        record = latest(context, key, FINAL)
        if (final := record.asset_materialization if record else None) is None:
            continue
        fit = Plan(analysis.inputs, model).partition(FINAL)
        if final.metadata.get("fingerprint") == MetadataValue.text(fit.key):
            held_out = records(with_intervals(rows).filter([*_WHERE, "verdict", *measures]))
            own = {**_verdict(best_of(rows)), "on held-out subjects": held_out}
            # The verdict goes first, and replaces an earlier one.
            metadata = own | dict(final.metadata) | own
            yield AssetMaterialization(key, metadata=metadata, partition=FINAL, tags=final.tags)


def _verdict(row: pd.Series) -> dict[str, Any]:
    whose = f"{row['parcellation']}/{row['model']}, {SCHEME_TITLES[row['scheme']].lower()}"
    if row["scheme"] == OUTSIDE and "cohort" in row:
        whose += f" {row['cohort']}"
    return {"verdict": f"{row['verdict']} ({whose})", "reason": row["reason"]}
