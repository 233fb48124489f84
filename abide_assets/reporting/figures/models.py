"""Models against chance, against each other and against the papers."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from abide_assets.catalog import EVERY_PARCELLATION
from abide_assets.evaluation.significance import ALPHA
from abide_assets.reporting.facts import Facts, heading
from abide_assets.reporting.figures.intervals import CROSS, forest
from abide_assets.reporting.figures.style import (
    INK,
    REFERENCE,
    Style,
    by_scheme,
    dot_key,
    key,
    legend_below,
    styled,
)
from abide_assets.results.schemes import SCHEME_NAMES, marks_in


def _with_series(table: pd.DataFrame) -> pd.DataFrame:
    """A series for each parcellation if a model runs on several. Otherwise names say which."""
    if table.groupby("name")["parcellation"].nunique().max() > 1:
        series = table["parcellation"].replace(EVERY_PARCELLATION, "no single parcellation")
        return table.assign(series=series)
    return table.assign(series="", name=table["title"], baseline_name=table.get("baseline_title"))


def _marks(table: pd.DataFrame, facts: Facts) -> list[Line2D]:
    return [key(note, linestyle="") for note in marks_in(table, facts.also_read)]


def _fills(hollow: pd.Series, if_filled: str, if_hollow: str) -> list[Line2D]:
    """The legend's entries for the kinds of marker that are drawn."""
    kinds = ((False, if_filled), (True, if_hollow))
    return [dot_key(label, INK, kind) for kind, label in kinds if (hollow == kind).any()]


@styled()
def ranking(metrics: pd.DataFrame, facts: Facts) -> Figure:
    """Models that are not imaging only sit below a rule."""
    table = _with_series(metrics).assign(
        row=lambda table: table["name"], hollow=~metrics["above_chance"]
    )
    keys = _fills(table["hollow"], "Above chance", "Not above chance")
    if facts.adjusted_for:
        table["cross"] = metrics[facts.plain]
        keys.append(key(heading(facts.unadjusted()), color=INK, **CROSS))
    names = table.sort_values("imaging", ascending=False, kind="stable").drop_duplicates("name")
    parts = by_scheme(table.sort_values("series", kind="stable"))
    rows = {name: name for name in names["name"]}
    figure, axes, entries = forest(parts, rows, facts.measure, heading(facts.adjusted()), facts)
    if metrics["n"].nunique() > 1:
        sizes = table.groupby("series")["n"].max()
        for entry in entries:
            entry.set_label(f"{entry.get_label()} (n = {sizes[entry.get_label()]:,})")
    for ax in axes:
        ax.axvline(facts.chance, **REFERENCE)
        if names["imaging"].nunique() > 1:
            ax.axhline(names["imaging"].sum() - 0.5, color=INK, linewidth=0.6)
    legend_below(figure, [*entries, *keys, *_marks(metrics, facts)], columns=3)
    return figure


@styled()
def differences(comparisons: pd.DataFrame, facts: Facts) -> Figure:
    table, gap = _with_series(comparisons), f"{facts.measure}_difference"
    same = table["parcellation"] == table["baseline_parcellation"]
    baseline = table["baseline_name"].where(same, table["baseline_title"])
    table = table.assign(
        row=table["name"] + " − " + baseline,
        against=baseline,
        hollow=~(table["p_adjusted"] < ALPHA),
    )
    parts = by_scheme(table.sort_values("series", kind="stable"))
    order = pd.concat(parts.values()).drop_duplicates("row")
    rows = order.sort_values(["against", gap], ascending=[True, False])["row"]
    label = f"Difference in {facts.adjusted()}"
    figure, axes, entries = forest(parts, {row: row for row in rows}, gap, label, facts)
    for ax in axes:
        ax.axvline(0, **REFERENCE)
    verdicts = _fills(table["hollow"], f"Holm’s p < {ALPHA:g}", "No clear difference")
    legend_below(figure, [*entries, *verdicts, *_marks(comparisons, facts)], columns=3)
    return figure


@styled()
def replication(accuracies: pd.DataFrame, facts: Facts) -> Figure:
    """The rows of the `replication` table whose measure is accuracy."""
    table = accuracies.drop_duplicates(["parcellation", "model", "scheme", "detail"])
    place = (table["detail"] + " left out").where(
        table["detail"] != "", table["scheme"].map(SCHEME_NAMES).str.lower()
    )
    plain = table["scheme"].nunique() == 1 and (table["detail"] == "").all()
    table = table.assign(row=table["name"] if plain else table["name"] + ", " + place, series="")
    parts = dict(iter(table.groupby("parcellation")))
    rows = {row: row for row in table["row"]}
    figure, axes, _ = forest(parts, rows, "ours", "Accuracy, mean over splits (%)", facts)
    published: Style = {
        "color": INK,
        "marker": "D",
        "linestyle": "",
        "markerfacecolor": "none",
    }
    for ax, part in zip(axes, parts.values(), strict=True):
        ax.plot(part["published"], np.array(part["row"].map(list(rows).index)), **published)
    legend_below(figure, [key("Ours", color=INK, marker="o"), key("Published", **published)])
    return figure
