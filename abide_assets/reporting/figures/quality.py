"""What the scans are like."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from abide_assets.reporting.facts import Facts
from abide_assets.reporting.figures.style import (
    GROUP_DASHES,
    GROUPS,
    REFERENCE,
    WIDTH,
    key,
    legend_below,
    panels,
    style_of,
    styled,
)
from abide_assets.wording import counted

_MEASURES = {
    "volumes": "Volumes",
    "missing_regions": "Missing regions",
    "motion": "Head motion",
    "distance": "Distance (robust z)",
}
_BINS = 25


@styled()
def quality(quality: pd.DataFrame, far: float, facts: Facts) -> Figure:
    """A row of histograms for each parcellation, over every scan. `far` is a distance."""
    measures = {name: label for name, label in _MEASURES.items() if quality[name].notna().any()}
    if not quality["missing_regions"].any():
        del measures["missing_regions"]
    parts = quality.groupby("parcellation", sort=False)
    width = min(WIDTH, 4.2 + 1.5 * len(measures))
    figure, axes = panels(parts.ngroups, len(measures), 0.5 + 1.8 * parts.ngroups, width)
    rows = np.array(axes, object).reshape(parts.ngroups, -1)
    for row, (parcellation, scans) in zip(rows, parts, strict=True):
        for ax, (measure, label) in zip(row, measures.items(), strict=True):
            _histograms(ax, scans.dropna(subset=measure), measure, facts)
            ax.set_xlabel(label, size=7.5)
        row[0].set_ylabel("Scans")
        if "distance" in measures:
            row[-1].axvline(far, **REFERENCE)
        counts = {
            "with missing regions": (scans["missing_regions"] > 0).sum(),
            "duplicated": scans["duplicate"].sum(),
            "far from the rest": scans["outlier"].sum(),
            "left out": scans["excluded_for"].notna().sum(),
        }
        faults = [f"{count:,} {what}" for what, count in counts.items() if count]
        summary = f"Parcellation {parcellation}: " + ", ".join(
            [counted(len(scans), "scan"), *faults]
        )
        # The title spans the row, so only its height may count in the layout.
        row[0].set_title(" ", pad=12)
        text = row[0].text(0, 1.06, summary, transform=row[0].transAxes)
        text.set_in_layout(False)
    entries = [
        key(name, color=colour, linestyle=GROUP_DASHES[label])
        for label, (name, colour, _) in GROUPS.items()
        if facts.of_groups and (quality["label"] == label).any()
    ]
    legend_below(figure, [*entries, key("Far from the rest", **REFERENCE)])
    return figure


def _histograms(ax: Axes, scans: pd.DataFrame, measure: str, facts: Facts) -> None:
    values = scans[measure].to_numpy(float)
    edges = np.histogram_bin_edges(values, _BINS)
    if measure in ("volumes", "missing_regions") and len(values):
        step = np.ceil((np.ptp(values) + 1) / _BINS)
        edges = np.arange(values.min() - 0.5, values.max() + step, step)
        ax.xaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
        ax.set_xlim(edges[0] - step / 3, max(edges[-1] + step / 3, edges[0] + 4))
    groups = [(values, style_of(name, facts)["color"], "-") for name in scans["parcellation"][:1]]
    if facts.of_groups:
        groups = [
            (values[scans["label"] == label], colour, GROUP_DASHES[label])
            for label, (_, colour, _) in GROUPS.items()
        ]
    for own, colour, dashes in groups:
        counts, _ = np.histogram(own, edges)
        ax.stairs(counts, edges, color=colour, fill=True, alpha=0.2, linewidth=0)
        ax.stairs(counts, edges, color=colour, linestyle=dashes, linewidth=0.9)
    ax.yaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 5, 10]))
    if measure == "missing_regions":
        # Nearly every scan has none, which would hide those that do.
        ax.set_yscale("symlog", linthresh=1)
        ax.set_ylim(0, 2 * len(values))
        ax.yaxis.set_major_formatter("{x:g}")
