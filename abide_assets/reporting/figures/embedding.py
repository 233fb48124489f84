"""Subjects on a t-SNE map, by the target and by site."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from abide_assets.features.tsne import tsne
from abide_assets.reporting.facts import Facts
from abide_assets.reporting.figures.style import (
    GREY,
    GROUPS,
    WIDTH,
    Style,
    key,
    panels,
    series_style,
    short,
    styled,
)

_SITES_NAMED = 20
# A name, who belongs, and how they are drawn.
_Group = tuple[str, pd.Series, Style]


@styled()
def subject_map(components: np.ndarray, subjects: pd.DataFrame, facts: Facts) -> Figure:
    """`components` is (subjects, k), the largest first; `subjects` has `label` and `site`."""
    points, sites = tsne(components), subjects["site"].value_counts().index
    figure, axes = panels(1, min(2, len(sites)), 3.4, WIDTH if len(sites) > 1 else WIDTH / 1.7)
    size = np.clip(90 / np.sqrt(len(points)), 2, 4.5)
    if facts.of_groups:
        groups: list[_Group] = [
            (name, subjects["label"] == label, {"color": colour, "marker": marker})
            for label, (name, colour, marker) in GROUPS.items()
        ]
        _draw_groups(axes[0], points, groups, size)
    else:
        shown = axes[0].scatter(
            points[:, 0], points[:, 1], size**2, subjects["label"], linewidths=0
        )
        figure.colorbar(shown, ax=axes[0])
    axes[0].set_title(f"By {short(facts.target)}")
    if len(sites) > 1:
        named = sorted(sites[:_SITES_NAMED])
        groups = [
            (short(site), subjects["site"] == site, series_style(position))
            for position, site in enumerate(named)
        ]
        if len(sites) > len(named):
            groups.append(("Others", ~subjects["site"].isin(named), {"color": GREY, "marker": "."}))
        _draw_groups(axes[1], points, groups, size)
        axes[1].set_title("By site")
    for ax in axes:
        ax.set(xticks=[], yticks=[], xlabel="t-SNE 1", ylabel="t-SNE 2")
    return figure


def _draw_groups(ax: Axes, points: np.ndarray, groups: list[_Group], size: float) -> None:
    for _, inside, style in groups:
        chosen = points[inside.to_numpy(bool)]
        ax.plot(*chosen.T, linestyle="", markersize=size, markeredgewidth=0, alpha=0.8, **style)
    entries = [key(name, linestyle="", **style) for name, _, style in groups]
    beside: Style = {"loc": "upper left", "bbox_to_anchor": (1, 1), "borderaxespad": 0}
    ax.legend(handles=entries, fontsize=7, labelspacing=0.25, handletextpad=0, **beside)
