"""The models ranked, and the differences between them."""

import pandas as pd

from abide_assets.catalog import CATALOG, VIEWS
from abide_assets.evaluation.confounds import told
from abide_assets.evaluation.significance import ALPHA
from abide_assets.evaluation.verdicts import subjects_in
from abide_assets.reporting.facts import Facts, heading
from abide_assets.reporting.figures import result_data
from abide_assets.reporting.report.blocks import (
    Blocks,
    Cell,
    Picture,
    digits_for,
    estimate,
    listing,
    number,
    only_if,
    p_value,
    with_validation,
)
from abide_assets.reporting.shown import Shown
from abide_assets.results.schemes import SCHEME_NAMES, marks_in
from abide_assets.wording import joined


def ranking(shown: Shown) -> Blocks:
    metrics, facts = shown.metrics, shown.facts
    adjusted = only_if(facts.adjusted_for, f", adjusted for {joined(list(facts.adjusted_for))},")
    in_order = " The models stand in the order that the main cohort gave them."
    yield Picture(
        "ranking",
        f"Held-out {facts.word}{adjusted} with 95% intervals. The dashed line is chance."
        + only_if(shown.main is not shown and shown.main.settled and len(metrics) > 1, in_order)
        + _marks(metrics, facts),
    )
    columns = {"n": subjects_in, heading(facts.adjusted()): estimate(facts.measure, ".3f", 1)}
    if facts.adjusted_for:
        if facts.of_groups:
            columns["Adjusted balanced accuracy (%)"] = estimate("balanced_accuracy_adjusted")
        columns[heading(facts.unadjusted())] = estimate(facts.plain, ".3f", 1)
    for scheme, rows in metrics.groupby("scheme", sort=False):
        yield from listing(
            f"{SCHEME_NAMES[scheme]}: each verdict, and the figures that it rests on."
            + only_if(
                rows[facts.plain].notna().any(),
                f" 95% intervals are from resampling {rows['resampled'].iloc[0]}.",
            )
            + only_if(
                (rows["n_adjusted"] < rows["n"]).any(),
                " Adjusted figures are of the first n, whose confounds are recorded.",
            )
            + _marks(rows, facts),
            rows,
            {"Model": "title", "Verdict": "verdict", **columns},
        )
    yield from listing(
        "The reason for each verdict.",
        with_validation(metrics),
        {"Validation": "validation", "Model": "title", "Verdict": "verdict", "Reason": "reason"},
        folded=len(metrics) > 1,
    )
    yield from _plain_figures(shown)
    confounds = shown.measured("confounds", "auc" if facts.of_groups else "r")
    if confounds.empty:
        return
    if facts.of_groups:
        what = "tells cases from controls", "the share of the cohort that it leaves to compare"
        strength, share, note = {"AUC": number("auc", ".3f")}, "Comparable (%)", ""
    else:
        what = f"predicts {facts.target}", "the share of its variance that is left"
        strength, share = {"Shrunken r": number("r", ".3f")}, "Variance left (%)"
        note = " r is the multiple correlation less what chance would give, and never below 0."
    if confounds["left_out"].any():
        strength = {"Left out": number("left_out"), **strength}
    yield from listing(
        f"How well each confound alone {what[0]}, fitted and measured on the same subjects, and "
        f"{what[1]}.{note}",
        told(confounds),
        {
            "Confound": "confound",
            **strength,
            share: number("comparable_share", ".0f", 100),
            "Holm’s p": p_value("p_adjusted"),
        },
    )


def _plain_figures(shown: Shown) -> Blocks:
    metrics, facts = with_validation(shown.metrics), shown.facts
    if facts.of_groups:
        note = "Accuracy depends on the sizes of the groups. Rates are in percent."
        columns = {
            "Accuracy": estimate("accuracy"),
            "Balanced": number("balanced_accuracy", ".1f", 100),
            "Sensitivity": number("sensitivity", ".1f", 100),
            "Specificity": number("specificity", ".1f", 100),
        }
        if shown.main is shown:
            columns["Mean AUC of the splits"] = estimate("auc", ".3f", 1)
        else:
            columns["Called cases"] = number("called_cases", ".1f", 100)
    else:
        note = f"The error is in the units of {facts.target}. R² is 0 for guessing the mean."
        columns = {
            "r": estimate("r", ".3f", 1),
            "R²": estimate("r2", ".3f", 1),
            "Mean absolute error": estimate("mae", digits_for(metrics["mae"].median()), 1),
        }
    confounded = only_if(facts.adjusted_for, " They include whatever the confounds give.")
    yield from listing(
        f"Plain figures, to set beside published ones.{confounded} {note}{_marks(metrics, facts)}",
        metrics,
        {"Validation": "validation", "Model": "title", **columns},
    )


def differences(shown: Shown) -> Blocks:
    facts = shown.facts
    comparisons = with_validation(shown.measured("comparisons", f"{facts.measure}_difference"))
    scheme, measure = SCHEME_NAMES[shown.scheme].lower(), facts.adjusted()
    yield Picture(
        "differences",
        f"Differences in {measure} on the subjects that both models have, with uncorrected 95% "
        "intervals. No model counts as worse than chance. Holm’s correction covers the "
        "comparisons of one panel.",
    )
    yield Picture(
        "p_values",
        f"Uncorrected p-values of the differences in {measure}, {scheme}; * marks those under "
        f"{ALPHA:g} after Holm’s correction. Only the pairs that were planned have a value.",
    )
    if grid := result_data.grid(shown):
        yield Picture(
            "grid",
            f"{heading(measure)} of each method on each set of features, {scheme}. "
            f"{_abbreviations(grid[0])}",
        )
    columns: dict[str, str | Cell] = {
        "Validation": "validation",
        "Model": "title",
        "Baseline": "baseline_title",
        "n": number("n"),
        f"Difference in {measure}": estimate(f"{facts.measure}_difference", "+.3f", 1),
        "p": p_value("p_value"),
        "Holm’s p": p_value("p_adjusted"),
    }
    yield from listing("Every planned comparison.", comparisons, columns)
    yield from listing(
        "Each model of topology and correlations against the same method on correlations alone.",
        with_validation(shown.table("topology_verdict")),
        {name: cell for name, cell in columns.items() if name not in ("Baseline", "p")}
        | {"Verdict": "verdict"},
    )


def _abbreviations(models: pd.DataFrame) -> str:
    """What the parts of the models' names stand for, where a name says which features it reads."""
    named = {
        f"{part} is {VIEWS[view].words}": None
        for name in models["model"]
        for part, view in zip(name.split("_")[1:], CATALOG[name].views, strict=False)
        if part == view
    }
    return only_if(named, f"In their names, {joined(list(named))}.")


def _marks(table: pd.DataFrame, facts: Facts) -> str:
    return "".join(
        f" {note}, so it is set apart from the ranking."
        for note in marks_in(table, facts.also_read)
    )
