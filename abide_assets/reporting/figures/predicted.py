"""A number's predictions against its observed values."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from abide_assets.reporting.facts import Facts
from abide_assets.reporting.figures.style import (
    INK,
    REFERENCE,
    Style,
    by_scheme,
    key,
    legend_below,
    panels,
    short,
    style_of,
    styled,
)

_SITE: Style = {"color": INK, "marker": "D", "linestyle": "", "markerfacecolor": "white"}
# An SVG holds a larger cloud of points as a picture.
_MOST_AS_SHAPES = 1500


@styled()
def predicted(
    plain: pd.DataFrame, adjusted: pd.DataFrame, metrics: pd.DataFrame, facts: Facts
) -> Figure:
    """One model's predictions, as they are and less the confounds, and its rows of `metrics`."""
    parts, name = by_scheme(plain), short(facts.target)
    columns = 2 if facts.adjusted_for and len(adjusted) else 1
    figure, axes = panels(len(parts), columns, 0.5 + 2.9 * len(parts), 0.6 + 3.2 * columns)
    colour = style_of(plain["title"].iloc[0], facts)["color"]
    entries = [key("Predicted = observed", **REFERENCE)]
    for position, (title, rows) in enumerate(parts.items()):
        ax, scheme = axes[columns * position], rows["scheme"].iloc[0]
        figures = metrics[metrics["scheme"] == scheme].iloc[0]
        _scatter(ax, rows, colour, name)
        ax.set_title(title + _with_r(figures[facts.plain]))
        if facts.several_sites:
            means = rows.groupby("site")[["label", "score"]].mean()
            ax.plot(means["label"], means["score"], **_SITE)
        if columns == 2:
            ax = axes[2 * position + 1]
            _scatter(ax, adjusted[adjusted["scheme"] == scheme], colour, f"{name}, adjusted")
            ax.set_title("Confounds removed" + _with_r(figures[facts.measure]))
    if facts.several_sites:
        entries.append(key("A site’s mean", **_SITE))
    legend_below(figure, entries)
    return figure


def _with_r(r: float) -> str:
    return "" if pd.isna(r) else f": r = {r:z.3f}".replace("-", "−")


def _scatter(ax: Axes, rows: pd.DataFrame, colour: str, name: str) -> None:
    """Both axes have one scale, so that a model that hardly varies looks flat."""
    points = rows[["label", "score"]].to_numpy(float)
    style: Style = {"markersize": 4 if len(rows) < 300 else 2.5, "markeredgewidth": 0}
    ax.plot(
        *points.T, "o", color=colour, alpha=0.5, rasterized=len(rows) > _MOST_AS_SHAPES, **style
    )
    ends = min(ax.get_xlim() + ax.get_ylim()), max(ax.get_xlim() + ax.get_ylim())
    ax.plot(ends, ends, **REFERENCE)
    ax.set(xlim=ends, ylim=ends, xlabel=f"Observed {name}", ylabel=f"Predicted {name}")
