"""Selects the arguments of each figure of a finished study, or None where it has no such data."""

from typing import Any

import pandas as pd

from abide_assets.catalog import CATALOG
from abide_assets.catalog.learner import TWO_GROUPS
from abide_assets.catalog.learners.autoencoders import AUTOENCODERS
from abide_assets.evaluation.motion import accuracy_by_fifth
from abide_assets.evaluation.number.confounds import adjusted_predictions
from abide_assets.evaluation.roc_band import roc_band
from abide_assets.evaluation.verdicts import ABOVE_CHANCE
from abide_assets.reporting.shown import CURVES, SERIES_IN_A_ROW, Shown

Arguments = tuple[Any, ...] | None

NETWORKS = 6
MOST_SITES = 40
_SMALLEST_MATRIX = 4
_RUN = ["title", "scheme"]
_SHUFFLES = {"within_site": "Shuffled within sites", "across_cohort": "Shuffled across the cohort"}


def _if_any(table: pd.DataFrame, *more: Any) -> Arguments:
    return (table, *more) if len(table) else None


def _under(table: pd.DataFrame, scheme: str) -> pd.DataFrame:
    return table[table["scheme"] == scheme] if len(table) else table


def _compared(shown: Shown) -> pd.DataFrame:
    return shown.measured("comparisons", f"{shown.facts.measure}_difference")


def ranking(shown: Shown) -> Arguments:
    if shown.metrics[[shown.facts.measure, shown.facts.plain]].isna().all(axis=None):
        return None
    above_chance = shown.metrics["verdict"].fillna("") == ABOVE_CHANCE
    return shown.metrics.assign(above_chance=above_chance), shown.facts


def differences(shown: Shown) -> Arguments:
    return _if_any(_compared(shown), shown.facts)


def grid(shown: Shown) -> Arguments:
    table = _under(shown.metrics, shown.scheme).dropna(subset=shown.facts.measure)
    in_grid = table["model"].isin([name for name, model in CATALOG.items() if model.in_grid])
    cells = table[in_grid].drop_duplicates("model")["model"].str.partition("_")
    if len(cells) < _SMALLEST_MATRIX or min(cells[0].nunique(), cells[2].nunique()) < 2:
        return None
    order = list(CATALOG).index
    return table[in_grid].sort_values("model", key=lambda names: names.map(order)), shown.facts


def p_values(shown: Shown) -> Arguments:
    table = _under(_compared(shown), shown.scheme)
    if len(table) < _SMALLEST_MATRIX or table["baseline"].nunique() < 2:
        return None
    return table, shown.facts


def replication(shown: Shown) -> Arguments:
    table = shown.table("replication")
    return _if_any(table[(table["measure"] == "accuracy") & table["ours"].notna()], shown.facts)


def predicted(shown: Shown) -> Arguments:
    """The first repeat alone: a mean over repeats would look better than any one model is."""
    if shown.study.predicts == TWO_GROUPS:
        return None
    plain = shown.leading(shown.table("predictions"), 1)
    plain = plain[plain["repeat"] == plain["repeat"].min()]
    adjusted = adjusted_predictions(plain, shown.analysis.inputs.subjects)
    if pd.isna(shown.best[shown.facts.measure]):
        # Too little is left, once the confounds are out, for a verdict to rest on.
        adjusted = adjusted[:0]
    return plain, adjusted, shown.leading(shown.metrics, 1), shown.facts


def roc(shown: Shown) -> Arguments:
    if not shown.facts.of_groups:
        return None
    predictions = shown.leading(shown.table("predictions"), CURVES, baseline=True)
    units = shown.analysis.inputs.subjects.set_index("subject")["unit"]
    runs = predictions.assign(unit=predictions["subject"].map(units)).groupby(_RUN, sort=False)
    curves = [(*run, roc_band(rows, run[1])) for run, rows in runs if rows["label"].nunique() > 1]
    table = pd.DataFrame(curves, columns=[*_RUN, "band"])
    return (table.merge(shown.metrics[[*_RUN, "auc_pooled"]]), shown.facts) if curves else None


def confusion(shown: Shown) -> Arguments:
    if not shown.facts.of_groups:
        return None
    predictions = _under(shown.table("predictions"), shown.scheme)
    return (shown.leading(predictions, SERIES_IN_A_ROW, baseline=True),)


def calibration(shown: Shown) -> Arguments:
    if not shown.has_both_groups:
        return None
    return _if_any(shown.leading(shown.table("reliability"), SERIES_IN_A_ROW), shown.facts)


def sites(shown: Shown) -> Arguments:
    table = shown.leading(shown.table("site_metrics"), SERIES_IN_A_ROW)
    if table.empty or table["site"].nunique() < 2 or table[shown.facts.plain].isna().all():
        return None
    largest = table.groupby("site")["n"].max().nlargest(MOST_SITES).index
    return table[table["site"].isin(largest)], shown.facts


def motion(shown: Shown) -> Arguments:
    moved = shown.analysis.inputs.subjects[["subject", "motion"]].dropna()
    if moved["motion"].nunique() < 2 or not shown.facts.of_groups:
        return None
    by_site = shown.leading(shown.table("site_metrics"), 1)
    scheme = "site" if (by_site["scheme"] == "site").any() else by_site["scheme"].iloc[0]
    predictions = _under(shown.leading(shown.table("predictions"), 1), scheme)
    return _if_any(
        accuracy_by_fifth(predictions.merge(moved, on="subject"), scheme),
        _under(by_site, scheme),
        shown.facts,
    )


def subgroups(shown: Shown) -> Arguments:
    table = _under(shown.table("subgroups"), shown.scheme)
    if table["balanced_accuracy" if shown.facts.of_groups else shown.facts.plain].isna().all():
        return None
    table = shown.leading(table[table["grouping"] != "site"], SERIES_IN_A_ROW)
    return _if_any(table, shown.facts)


def adaptation(shown: Shown) -> Arguments:
    return _if_any(shown.leading(shown.table("adaptation_costs"), SERIES_IN_A_ROW), shown.facts)


def shuffles(shown: Shown) -> pd.DataFrame:
    """The table `label_permutation`, under the same names for either kind of target."""
    table, facts = shown.table("label_permutation"), shown.facts
    if table.empty:
        return table
    measure = "auc" if facts.of_groups else facts.plain
    names = {"": "observed", "_null_mean": "null", "_p_value": "p_value"}
    names |= {"_null_low": "null_low", "_null_high": "null_high"}
    table = table.rename(columns={measure + end: name for end, name in names.items()})
    if facts.several_sites:
        return table.assign(shuffled=table["shuffle"].map(_SHUFFLES))
    # With one site both kinds of shuffle are the same, so the longer run stands for both.
    longest = table.loc[table["shuffles"].idxmax(), "shuffle"]
    return table[table["shuffle"] == longest].assign(shuffled="Shuffled")


def label_permutation(shown: Shown) -> Arguments:
    return _if_any(shown.leading(shuffles(shown), CURVES), shown.facts)


def learning_curve(shown: Shown) -> Arguments:
    return _if_any(shown.leading(shown.table("learning_curve"), CURVES), shown.facts)


def loss_curves(shown: Shown) -> Arguments:
    table = shown.table("loss_curves")
    if table.empty:
        return None
    # The schemes of splits sort as kfold, site, within.
    first_scheme = table.groupby("title")["scheme"].transform("min")
    table = table[table["scheme"] == first_scheme]
    pretraining = table["model"] == AUTOENCODERS
    return pd.concat(
        [table[pretraining], shown.leading(table[~pretraining], NETWORKS)]
    ), shown.facts
