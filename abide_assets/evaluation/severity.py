"""Whether the connections that a model relies on go with the severity of autism (ADOS)."""

import numpy as np
import pandas as pd

from abide_assets.evaluation.brain_patterns import UNCORRELATED
from abide_assets.evaluation.columns import COUNT, TEXT, numbers, typed_table
from abide_assets.evaluation.held_out import covariate
from abide_assets.evaluation.partial_correlation import CORRELATION, indicators, partial_correlation
from abide_assets.evaluation.significance import holm

SEVERITY = {
    "level": TEXT,
    "sign": TEXT,
    **dict.fromkeys(("rank", "connection"), "Int64"),
    "n": COUNT,
    **CORRELATION,
    **numbers("p_adjusted"),
}


def severity_correlations(
    connections: pd.DataFrame, connectivity: np.ndarray, subjects: pd.DataFrame
) -> pd.DataFrame:
    """Partial correlations with severity among cases, adjusted for site, age and motion.

    `connections` comes from `rank_connections`, and `connectivity` has a row for each row of
    `subjects`. The mean of each sign's connections is tested too. Holm's correction is over the
    means, and apart from them over the connections.
    """
    connections = connections.sort_values(["sign", "rank"])
    values = connectivity[:, connections["connection"].to_numpy(int)].astype(float)
    rated = (subjects["label"].to_numpy() == 1) & ~np.isnan(covariate(subjects, "severity"))
    rated &= ~np.isnan(values).any(axis=1)
    if not rated.any():
        return typed_table([], SEVERITY)
    cases, values = subjects[rated], values[rated]

    tested = [
        ({"level": "mean", "sign": sign}, values[:, connections["sign"] == sign].mean(1))
        for sign in connections["sign"].unique()
        if sign != UNCORRELATED
    ]
    named = connections[["sign", "rank", "connection"]].assign(level="connection")
    tested += zip(named.to_dict("records"), values.T, strict=True)

    severity, covariates = covariate(cases, "severity"), _design(cases)
    units = cases["unit"].nunique()
    rows = [
        {**names, "n": len(cases), **partial_correlation(value, severity, covariates, units)}
        for names, value in tested
    ]
    table = typed_table(rows, SEVERITY)
    table["p_adjusted"] = table.groupby("level")["p_value"].transform(holm)
    return table


def _design(cases: pd.DataFrame) -> np.ndarray:
    """Site, age and motion. Subjects who lack a value stay in, with an offset of their own."""
    measured = np.column_stack([covariate(cases, "age"), covariate(cases, "motion")])
    sites = indicators(pd.factorize(cases["site"])[0])
    return np.column_stack([sites, np.nan_to_num(measured), np.isnan(measured)])
