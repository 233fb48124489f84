"""Whether a model found anything: one verdict for each model and scheme, with its reason."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from abide_assets.evaluation.columns import (
    COUNT,
    RUN,
    TEXT,
    Row,
    numbers,
    typed_table,
    with_intervals,
)
from abide_assets.evaluation.confounds import ADJUSTED, UNKNOWN, named
from abide_assets.evaluation.held_out import OUTSIDE
from abide_assets.evaluation.significance import ALPHA, holm
from abide_assets.evaluation.yardstick import AUC, Yardstick
from abide_assets.wording import joined

ABOVE_CHANCE, NO_EVIDENCE, CONFOUNDED = "above chance", "no evidence", "confounded"
_VERDICT = RUN | {"verdict": TEXT, "reason": TEXT, "n": COUNT}
# With less of the plain lead lost, the evidence is thin, rather than the confounds strong.
_LEAD_LOST = 0.25
_LITTLE_OVERLAP = 0.5
# In fewer subjects, the confounds often explain everything by chance.
_FEW = 30


def verdicts(
    metrics: pd.DataFrame,
    confounds: pd.DataFrame,
    effects: pd.DataFrame,
    baselines: Collection[str] = (),
    tried: Mapping[str, int] | None = None,
    suspects: pd.DataFrame | None = None,
    by: Yardstick = AUC,
) -> pd.DataFrame:
    """From the tables `metrics`, `confounds` and `confound_effects`, and from `suspects`.

    Holm's correction is over a scheme's models, less the `baselines`, which read no scan. `tried`
    has each scheme's number of them, if some are not in `metrics` yet.
    """
    rows = []
    for scheme, table in metrics.groupby("scheme"):
        reads_scans = ~table["model"].isin(baselines)
        models = max(int(reads_scans.sum()), (tried or {}).get(str(scheme), 0))
        for corrected, column in (("p_adjusted", "p_value"), ("p_plain", "p_value_plain")):
            p_values = table[column][reads_scans].fillna(1).to_numpy()
            padded = np.append(p_values, np.ones(models - len(p_values)))
            table = table.assign(**{corrected: table[column]})
            table.loc[reads_scans, corrected] = holm(padded)[: len(p_values)]
        for row in table.to_dict("records"):
            if scheme == OUTSIDE and (reason := _why_no_test(row, by)):
                verdict = NO_EVIDENCE
            elif row["model"] in baselines:
                verdict, reason = _of_baseline(row, by)
            else:
                verdict, reason = _of_model(row, models, confounds, _own(effects, row), by)
            if verdict == ABOVE_CHANCE and suspects is not None:
                verdict, reason = _of_suspects(row, _own(suspects, row), by) or (verdict, reason)
            if row["model"] not in baselines:
                reason += _caveats(row, verdict, by)
            rows.append(row | {"verdict": verdict, "reason": reason})
    figures = with_intervals(by.measure) | numbers(*by.beside, "p_value", "p_adjusted")
    return typed_table(rows, _VERDICT | figures)


def subjects_in(row: Row) -> str:
    """Of a row of `metrics`: "110 of 200" if the adjusted figures leave some out."""
    return f"{row['n_adjusted']} of {row['n']}" if row["n_adjusted"] < row["n"] else str(row["n"])


def _caveats(row: Row, verdict: str, by: Yardstick) -> str:
    caveats = ""
    if row["n_adjusted"] < row["n"] and not np.isnan(row[by.measure]):
        caveats += (
            f" The adjusted {by.word} is of {subjects_in(row)} subjects, as a confound is not "
            "recorded for the others."
        )
    if row.get("r2", 0) < 0:
        ranks = "rank people, but " if verdict == ABOVE_CHANCE else ""
        caveats += (
            f" Its predictions {ranks}are further off than guessing these subjects' mean: "
            f"R squared is {row['r2']:.3g}."
        )
    return caveats


def _own(table: pd.DataFrame, row: Row) -> pd.DataFrame:
    return table[(table[list(RUN)] == [row[key] for key in RUN]).all(axis=1)]


def _of_suspects(row: Row, suspects: pd.DataFrame, by: Yardstick) -> tuple[str, str] | None:
    half_the_lead = (row[by.measure] + by.chance) / 2
    fatal = suspects[(suspects["p_value"] >= ALPHA) & (suspects[by.measure] < half_the_lead)]
    if fatal.empty:
        return None
    worst = fatal.loc[fatal[by.measure].idxmin()]
    return CONFOUNDED, (
        f"Its score follows the table's unused column {worst['column']!r} rather than the "
        f"{by.noun}. Adjusting for that too takes its {by.word} from {row[by.measure]:z.3f} to "
        f"{worst[by.measure]:z.3f}, which is not clearly above chance. List the column under "
        "covariates in the study file, or as the severity if it measures the condition itself."
    )


def _why_no_test(row: Row, by: Yardstick) -> str:
    """A test cohort may be a handful of people, or all of one group. That is not confounding."""
    if np.isnan(row[by.plain]):
        return by.why_alike(row)
    unadjustable = by.too_little_left(row["comparable_share"], row["n"])
    if (
        (unadjustable or np.isnan(row["p_value"]))
        and row["n"] < _FEW
        and not row["p_plain"] < ALPHA
    ):
        return (
            f"{row['n']} subjects are too few to allow for the confounds. Its plain {by.word} is "
            f"{row[by.plain]:z.3f}, which is not clearly above chance."
        )
    return ""


def _of_baseline(row: Row, by: Yardstick) -> tuple[str, str]:
    below = by.why_below if row[f"{by.measure}_high"] < by.chance else ""
    if row["p_plain"] < ALPHA:
        plain = f"{by.word} of {row[by.plain]:z.3f}"
        return CONFOUNDED, f"It reads no scan, so its plain {plain} is all confounds.{below}"
    if row["scheme"] == OUTSIDE:
        return NO_EVIDENCE, (
            "It reads no scan, and what it learnt from the training subjects does no better than "
            "chance here."
        )
    return NO_EVIDENCE, f"It reads no scan, and does no better than chance.{below}"


def _of_model(
    row: Row, models: int, confounds: pd.DataFrame, effects: pd.DataFrame, by: Yardstick
) -> tuple[str, str]:
    adjusted, unknown = (joined(named(confounds, status)) for status in (ADJUSTED, UNKNOWN))
    if adjusted and by.too_little_left(row["comparable_share"], row["n"]):
        return CONFOUNDED, by.why_too_little.format(adjusted)
    if np.isnan(row[by.measure]):
        return NO_EVIDENCE, by.why_missing

    p_value = "p < 0.001" if row["p_adjusted"] < 0.001 else f"p = {row['p_adjusted']:.3f}"
    if models > 1:
        p_value += f", allowing for {models} models"
    value, low, high = (row[by.measure + end] for end in ("", "_low", "_high"))
    figure = f"{value:z.3f} ({low:z.3f} to {high:z.3f}; {p_value})"
    subject = f"Adjusted for {adjusted}, its {by.word}" if adjusted else f"Its {by.word}"
    if row["p_adjusted"] < ALPHA:
        caveat = f" Not recorded, and so not ruled out: {unknown}." if unknown else ""
        return ABOVE_CHANCE, f"{subject} is {figure}.{caveat}"

    if row["scheme"] == OUTSIDE and high < by.chance and row[by.plain] < by.chance:
        return NO_EVIDENCE, (
            f"{subject} is {figure}, which is clearly below chance. {by.if_reversed}"
        )

    lead, lost = row[by.plain] - by.chance, row[by.plain] - row[by.measure]
    explained = lost >= _LEAD_LOST * lead or row["comparable_share"] < _LITTLE_OVERLAP
    if adjusted and row["p_plain"] < ALPHA and explained:
        return CONFOUNDED, (
            f"Its plain {by.word} is {row[by.plain]:z.3f}, but adjusted for {adjusted} it is "
            f"{figure}, which is not clearly above chance. {largest_effect(effects)}"
        ).strip()
    return NO_EVIDENCE, f"{subject} is {figure}, which is not clearly above chance."


def largest_effect(effects: pd.DataFrame) -> str:
    """A sentence on the confound that takes most from one model, if it takes a twentieth."""
    effects = effects[effects["explained"] >= 0.05]
    if effects.empty:
        return ""
    top = effects.loc[effects["explained"].idxmax()]
    return (
        f"Adjusting for {top['confound']} alone removes {min(top['explained'], 1):.0%} of its "
        "lead over chance."
    )
