"""How scores and probabilities go with the diagnosis: ROC curves and calibration."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from abide_assets.reporting.facts import Facts
from abide_assets.reporting.figures.style import (
    REFERENCE,
    WIDTH,
    by_scheme,
    key,
    legend_below,
    panels,
    percent,
    style_of,
    styled,
)

_DASHES = ("-", (0, (4, 1)), (0, (1, 1)), (0, (5, 1, 1, 1)), (0, (2, 2)), (0, (7, 2)))


@styled()
def roc(curves: pd.DataFrame, facts: Facts) -> Figure:
    """A row for each model and scheme, with its `band` from `roc_band` and its `auc_pooled`."""
    parts, titles = by_scheme(curves), list(curves["title"].unique())
    figure, axes = _unit_squares(parts, "1 − specificity (%)", "Sensitivity (%)", len(titles))
    entries = []
    for position, title in enumerate(titles):
        colour, dashes = style_of(title, facts)["color"], _DASHES[position % len(_DASHES)]
        areas = []
        for ax, part in zip(axes, parts.values(), strict=True):
            own = part[part["title"] == title]
            for curve, low, high in own["band"]:
                rates = np.linspace(0, 1, len(curve))
                ax.fill_between(rates, low, high, color=colour, alpha=0.1, linewidth=0)
                ax.plot([0, *rates], [0, *curve], color=colour, linestyle=dashes, clip_on=False)
            areas.append(f"{own['auc_pooled'].iloc[0]:.3f}" if len(own) else "–")
        entries.append(key(f"{title}: AUC {', '.join(areas)}", color=colour, linestyle=dashes))
    legend_below(figure, entries, columns=2 if len(parts) > 1 else 1)
    return figure


@styled()
def calibration(reliability: pd.DataFrame, facts: Facts) -> Figure:
    parts, titles = by_scheme(reliability), list(reliability["title"].unique())
    labels = ("Stated probability of a case (%)", "Observed share of cases (%)")
    figure, axes = _unit_squares(parts, *labels, len(titles))
    for ax, part in zip(axes, parts.values(), strict=True):
        for title, rows in part.groupby("title"):
            style = style_of(title, facts)
            points = rows["probability"], rows["observed"]
            ax.plot(*points, color=style["color"], linewidth=0.8)
            ax.scatter(*points, s=2 + 180 * rows["n"] / rows["n"].sum(), clip_on=False, **style)
    entries = [key(title, **style_of(title, facts)) for title in titles]
    legend_below(figure, entries, columns=3 if len(parts) > 1 else 2)
    return figure


def _unit_squares(
    parts: dict[str, pd.DataFrame], x: str, y: str, series: int
) -> tuple[Figure, list[Axes]]:
    width = min(WIDTH, 1.3 + 2.7 * len(parts))
    height = min(2.8, width / len(parts) - 0.3) + 0.7 + (0.08 if len(parts) > 1 else 0.16) * series
    figure, axes = panels(1, len(parts), height, width, sharey=True)
    for ax, title in zip(axes, parts, strict=True):
        ax.plot([0, 1], [0, 1], **REFERENCE)
        ax.set(title=title, xlabel=x, xlim=(0, 1), ylim=(0, 1))
        percent(ax.xaxis)
        percent(ax.yaxis)
    axes[0].set_ylabel(y)
    return figure, axes
