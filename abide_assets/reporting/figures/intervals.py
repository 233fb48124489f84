"""Forest plots: a row for each thing, and in it a point with its interval for each series."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from abide_assets.reporting.facts import Facts
from abide_assets.reporting.figures.style import Style, key, panels, percent, style_of

_BAND = "#F4F4F4"
CROSS: Style = {"marker": "x", "linestyle": "", "markersize": 4, "markeredgewidth": 0.7}


def forest(
    parts: Mapping[str, pd.DataFrame],
    rows: Mapping[str, str],
    measure: str,
    label: str,
    facts: Facts,
) -> tuple[Figure, list[Axes], list[Line2D]]:
    """A panel for each part, and the legend's entries for the series, if there are several.

    A part has the columns `row`, `series`, the measure with its `_low` and `_high`, and perhaps
    `hollow` and `cross`, a second value to mark. `rows` gives each row's text, from the top.
    A series is a model or a parcellation. Where it is "", each point has its `title`'s colour.
    """
    whole = pd.concat(parts.values())
    series = list(whole["series"].unique())
    crowd = max(part.groupby("row").size().max() for part in parts.values())
    height = 1.25 + len(rows) * max(0.19, 0.075 * crowd + 0.05)
    figure, axes = panels(1, len(parts), height, sharex=True, sharey=True)
    positions = {row: position for position, row in enumerate(rows)}
    for ax, (title, part) in zip(axes, parts.items(), strict=True):
        _draw_points(ax, part, positions, series, measure, facts)
        for position in range(0, len(rows), 2):
            ax.axhspan(position - 0.5, position + 0.5, color=_BAND, linewidth=0, zorder=0)
        ax.set_title(title, size=8.5 if len(parts) < 4 else 7.5)
        ax.set_xlabel(label)
        ax.grid(axis="x")
        ax.tick_params(axis="y", length=0)
        ax.spines["left"].set_visible(False)
        ticks = {1: 8, 2: 6}.get(len(parts), 5)
        if label.endswith("(%)"):
            percent(ax.xaxis, ticks)
        else:
            ax.locator_params(axis="x", nbins=ticks - 1)
    axes[0].set_yticks(range(len(rows)), list(rows.values()))
    axes[0].set_ylim(len(rows) - 0.5, -0.5)
    entries = [key(name, **style_of(name, facts)) for name in series]
    return figure, axes, entries if len(series) > 1 else []


def _draw_points(
    ax: Axes,
    part: pd.DataFrame,
    positions: Mapping[str, int],
    series: Sequence[str],
    measure: str,
    facts: Facts,
) -> None:
    part = part.sort_values("series", key=lambda names: names.map(series.index), kind="stable")
    in_row = part.groupby("row")["series"]
    crowd = in_row.transform("size").to_numpy(float)
    offset = (in_row.cumcount().to_numpy() - (crowd - 1) / 2) * 0.8 / crowd
    y = part["row"].map(positions).to_numpy(float) + offset
    value, low, high = (part[measure + end].to_numpy(float) for end in ("", "_low", "_high"))
    hollow = part["hollow"].to_numpy(bool) if "hollow" in part else np.zeros(len(part), bool)
    owners = part["series"] if any(series) else part["title"]
    for name in owners.unique():
        style, own = style_of(name, facts), (owners == name).to_numpy(bool)
        ax.hlines(y[own], low[own], high[own], color=style["color"], linewidth=1)
        if "cross" in part:
            ax.plot(part["cross"][own], y[own], color=style["color"], **CROSS)
        for chosen, face in ((own & ~hollow, style["color"]), (own & hollow, "white")):
            if chosen.any():
                ax.plot(value[chosen], y[chosen], linestyle="", markerfacecolor=face, **style)
