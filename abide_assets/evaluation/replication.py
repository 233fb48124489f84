"""Each published figure beside ours. This is the only code that reads the published figures."""

from collections.abc import Iterator
from decimal import Decimal
from importlib import resources
from typing import Literal

import numpy as np
import pandas as pd

from abide_assets.evaluation.columns import FLAG, RUN, TEXT, Row, numbers, typed_table
from abide_assets.evaluation.significance import ALPHA

PUBLISHED_SUBJECTS = 1035
RATES = ("accuracy", "sensitivity", "specificity")
REPLICATION = {
    "source": TEXT,
    **RUN,
    "measure": TEXT,
    "detail": TEXT,
    **numbers("published", "ours", "ours_low", "ours_high"),
    "n": "Int64",
    **numbers("difference"),
    "agrees": FLAG,
    "note": TEXT,
}

Figure = tuple[tuple[str, ...], Row]
"""(parcellation, model, scheme, measure, detail), and our value with what goes with it."""


def replication(
    paper: Literal["heinsfeld", "rathore"],
    metrics: pd.DataFrame,
    site_metrics: pd.DataFrame,
    comparisons: pd.DataFrame,
    error_balance: pd.DataFrame,
    severity: pd.DataFrame,
) -> pd.DataFrame:
    """One row per published figure, whether or not this study has its counterpart.

    `severity` is `severity_correlations` with the columns parcellation and model added.
    """
    ours = dict(
        [
            *_overall(metrics),
            *_by_site(site_metrics),
            *_contrasts(comparisons),
            *_wilcoxon(error_balance),
            *_severity(severity),
        ]
    )
    rows = []
    for figure in _published(paper):
        key = tuple(figure[column] for column in (*RUN, "measure", "detail"))
        found = ours.get(key, {"ours": np.nan, "note": "Not in this study."})
        published = Decimal(figure["published"])
        rows.append(
            {
                **figure,
                **found,
                "published": float(published),
                "difference": found["ours"] - float(published),
                "agrees": _agrees(figure["measure"], published, found),
                "note": f"{found.get('note', '')} {figure['note']}".strip(),
            }
        )
    return typed_table(rows, REPLICATION)


def _published(paper: str) -> list[Row]:
    with (resources.files(__package__) / "published" / f"{paper}.csv").open("rb") as file:
        return pd.read_csv(file, comment="#", dtype=str, na_filter=False).to_dict("records")


def _agrees(measure: str, published: Decimal, found: Row) -> bool | None:
    """None where there is nothing to judge by."""
    if np.isnan(found["ours"]):
        return None
    if measure in ("p_value", "wilcoxon_p"):
        return (found["ours"] < ALPHA) == (float(published) < ALPHA)
    if measure in ("n", "below_rest", "severity_n", "correlates_with_severity"):
        return found["ours"] == float(published)
    low, high = found.get("ours_low", np.nan), found.get("ours_high", np.nan)
    if np.isnan(high - low):
        return None
    rounding = 10.0 ** int(published.as_tuple().exponent) / 2
    return low - rounding <= float(published) <= high + rounding


def _key(row: Row, measure: str, detail: str = "") -> tuple[str, ...]:
    return row["parcellation"], row["model"], row["scheme"], measure, detail


def _value(row: Row, column: str) -> Row:
    ends = {f"ours{end}": row.get(column + end, np.nan) for end in ("", "_low", "_high")}
    return {**ends, "n": row["n"]}


def _cohort_note(row: Row) -> str:
    return (
        "" if row["n"] == PUBLISHED_SUBJECTS else f"The paper has {PUBLISHED_SUBJECTS:,} subjects."
    )


def _overall(metrics: pd.DataFrame) -> Iterator[Figure]:
    """The papers' rates are means over folds or sites, so ours are too."""
    for row in metrics.to_dict("records"):
        note = {"note": _cohort_note(row)}
        for rate in RATES:
            yield _key(row, rate), _value(row, f"{rate}_split_mean") | note
        for column in ("accuracy_split_min", "accuracy_split_max", "seconds"):
            yield _key(row, column), _value(row, column) | note
        for column in ("ppv", "npv") if pd.notna(row["prevalence"]) else ():
            prevalence = {"note": f"Ours is at {row['prevalence']:.2%}."}
            yield _key(row, column), _value(row, column) | prevalence


def _by_site(site_metrics: pd.DataFrame) -> Iterator[Figure]:
    for row in site_metrics.to_dict("records"):
        for column in (*RATES, "n", "below_rest"):
            yield _key(row, column, row["site"]), _value(row, column)


def _contrasts(comparisons: pd.DataFrame) -> Iterator[Figure]:
    """Our two-sided p-value as the paper's one-sided one; the null distribution is symmetric."""
    for row in comparisons.to_dict("records"):
        if row["parcellation"] != row["baseline_parcellation"]:
            continue
        for model, baseline, lead in (
            (row["model"], row["baseline"], row["difference"]),
            (row["baseline"], row["model"], -row["difference"]),
        ):
            p_value = row["p_value_swap"] / 2 if lead > 0 else 1 - row["p_value_swap"] / 2
            key = _key(row | {"model": model}, "p_value", baseline)
            yield key, {"ours": p_value, "n": row["n"], "note": _cohort_note(row)}


def _wilcoxon(error_balance: pd.DataFrame) -> Iterator[Figure]:
    for row in error_balance.to_dict("records"):
        yield _key(row, "wilcoxon_z"), {"ours": abs(row["z"]), "n": row["n"]}
        yield _key(row, "wilcoxon_p"), _value(row, "p_value")


def _severity(severity: pd.DataFrame) -> Iterator[Figure]:
    for row in severity.assign(scheme="kfold").to_dict("records"):
        if row["level"] == "mean" and not np.isnan(row["p_adjusted"]):
            yield _key(row, "severity_n"), _value(row, "n")
            finding = {
                "ours": float(row["p_adjusted"] < ALPHA),
                "n": row["n"],
                "note": f"Ours: r = {row['correlation']:.2f}, Holm's p = {row['p_adjusted']:.2g}.",
            }
            yield _key(row, "correlates_with_severity", row["sign"]), finding
