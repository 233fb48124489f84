"""Subjects on a t-SNE map, by diagnosis and by site."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from abide_assets.features.tsne import tsne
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


@styled()
def subject_map(components: np.ndarray, subjects: pd.DataFrame) -> Figure:
    """`components` is (subjects, k), the largest first; `subjects` has `label` and `site`."""
    points = tsne(components)
    sites = subjects["site"].value_counts().index
    colourings: dict[str, list[tuple[str, pd.Series, Style]]] = {
        "By diagnosis": [
            (name, subjects["label"] == label, {"color": colour, "marker": marker})
            for label, (name, colour, marker) in GROUPS.items()
        ]
    }
    if len(sites) > 1:
        named = sorted(sites[:_SITES_NAMED])
        colourings["By site"] = [
            (short(site), subjects["site"] == site, series_style(position))
            for position, site in enumerate(named)
        ]
        if len(sites) > len(named):
            others = ~subjects["site"].isin(named)
            colourings["By site"].append(("Others", others, {"color": GREY, "marker": "."}))

    figure, axes = panels(1, len(colourings), 3.4, WIDTH if len(sites) > 1 else WIDTH / 1.7)
    size = np.clip(90 / np.sqrt(len(points)), 2, 4.5)
    for ax, (title, groups) in zip(axes, colourings.items(), strict=True):
        for _, inside, style in groups:
            chosen = points[inside.to_numpy(bool)]
            ax.plot(*chosen.T, linestyle="", markersize=size, markeredgewidth=0, alpha=0.8, **style)
        entries = [key(name, linestyle="", **style) for name, _, style in groups]
        beside: Style = {"loc": "upper left", "bbox_to_anchor": (1, 1), "borderaxespad": 0}
        ax.legend(handles=entries, fontsize=7, labelspacing=0.25, handletextpad=0, **beside)
        ax.set(title=title, xticks=[], yticks=[], xlabel="t-SNE 1", ylabel="t-SNE 2")
    return figure
