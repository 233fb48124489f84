"""How a study's models stand, and the few that figures show where all would not fit."""

from functools import cached_property

import pandas as pd

from abide_assets.catalog import EVERY_PARCELLATION
from abide_assets.catalog.model import MODEL_KEYS
from abide_assets.evaluation.held_out import ADAPTED
from abide_assets.results.analysis import Analysis
from abide_assets.results.by_cohort import CohortAnalysis
from abide_assets.results.contents import tables_of
from abide_assets.results.schemes import SCHEME_NAMES
from abide_assets.study.study import Study


def ranked(study: Study, metrics: pd.DataFrame, verdicts: pd.DataFrame) -> pd.DataFrame:
    """With the verdicts. By scheme; within one, imaging-only models from the best, then others."""
    table = metrics.merge(verdicts[[*MODEL_KEYS, "verdict", "reason"]], on=MODEL_KEYS, how="left")
    learners = {model.name: model.learner for model in study.classifiers}
    table = table.assign(
        imaging=table["model"].isin([name for name in learners if learners[name].imaging_only]),
        is_baseline=table["model"].isin([name for name in learners if learners[name].baseline]),
        order=table["scheme"].map(list(SCHEME_NAMES).index),
    )
    return table.sort_values(
        ["order", "imaging", study.target.measure, study.target.plain],
        ascending=[True, False, False, False],
        ignore_index=True,
    )


def in_order_of(own: pd.DataFrame, ranking: pd.DataFrame) -> pd.DataFrame:
    """A test cohort's `ranking` in the order of the study's `own`, so that it chooses no model."""
    keys = ["parcellation", "model"]
    place = own[keys].drop_duplicates().assign(place=lambda table: range(len(table)))
    table = ranking.merge(place, on=keys, how="left")
    table = table.sort_values(["imaging", "place", *keys], ascending=[False, True, True, True])
    return table.drop(columns="place").reset_index(drop=True)


def every_ranking(analysis: Analysis) -> pd.DataFrame:
    """The test cohorts' rows and then the study's own, with `cohort` if there are any of those."""
    if not analysis.outside:
        return Leaderboard(analysis).metrics
    cohorts = (one for one in (*analysis.outside.values(), analysis) if one.fit_records.finished)
    tables = [Leaderboard(one).metrics.assign(cohort=one.cohort) for one in cohorts]
    return pd.concat(tables, ignore_index=True)


def best_of(ranking: pd.DataFrame) -> pd.Series:
    """The top row of the first scheme that has an imaging-only model."""
    unadapted = ranking[ranking["scheme"] != ADAPTED]
    return unadapted.loc[unadapted["imaging"].idxmax()]


class Leaderboard:
    """Tables gain `name` (the model, marked † if it reads age and sex) and `title` (with its
    parcellation, if the study has several).
    """

    def __init__(self, analysis: Analysis) -> None:
        self.analysis, self.study = analysis, analysis.study
        self._with_covariates = {
            model.name
            for model in self.study.classifiers
            if model.learner.covariates and not model.learner.baseline
        }

    @property
    def settled(self) -> bool:
        """Whether every fit is finished, so that there is a result to show."""
        fit_records = self.analysis.fit_records
        return bool(fit_records.finished) and not fit_records.unfinished

    def table(self, name: str) -> pd.DataFrame:
        """A result table, or an empty one if the study lacks it or its probes have not run."""
        kind = tables_of(self.study).get(name)
        if kind is None or (kind.probes and not self.analysis.has_table(name)):
            return pd.DataFrame()
        return self.named(self.analysis.table(name))

    def named(self, table: pd.DataFrame) -> pd.DataFrame:
        if table.empty or "model" not in table:
            return table
        table = table.assign(
            name=table["model"].map(self._name),
            title=list(map(self.title, table["parcellation"], table["model"])),
        )
        if "baseline_parcellation" in table:
            table["baseline_name"] = table["baseline"].map(self._name)
            table["baseline_title"] = list(
                map(self.title, table["baseline_parcellation"], table["baseline"])
            )
        return table

    def title(self, parcellation: str, model: str) -> str:
        plain = parcellation == EVERY_PARCELLATION or len(self.study.parcellations) == 1
        return self._name(model) if plain else f"{self._name(model)} ({parcellation})"

    @cached_property
    def metrics(self) -> pd.DataFrame:
        ranking = ranked(self.study, self.table("metrics"), self.analysis.table("verdicts"))
        if not isinstance(self.analysis, CohortAnalysis):
            return ranking
        return in_order_of(Leaderboard(self.analysis.whole).metrics, ranking)

    @cached_property
    def best(self) -> pd.Series:
        return best_of(self.metrics)

    @property
    def scheme(self) -> str:
        return self.best["scheme"]

    def leading(self, table: pd.DataFrame, count: int, baseline: bool = False) -> pd.DataFrame:
        """The unadapted rows of the table's best `count` imaging-only models, best first."""
        if table.empty:
            return table
        order = self.metrics[self.metrics["title"].isin(table["title"])].drop_duplicates("title")
        titles = [*order["title"][order["imaging"]][:count]]
        if baseline or not titles:
            titles += [*order["title"][order["is_baseline"]][:1]]
        titles = titles or [*order["title"][:count]]
        rows = table[table["title"].isin(titles)]
        if "scheme" in rows:
            rows = rows[rows["scheme"] != ADAPTED]
        return rows.sort_values("title", key=lambda title: title.map(titles.index), kind="stable")

    def _name(self, model: str) -> str:
        return f"{model} †" if model in self._with_covariates else model
