"""How well the models do in parts of the cohort: by site, head motion and subgroup."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from abide_assets.reporting.facts import Facts, heading
from abide_assets.reporting.figures.intervals import forest
from abide_assets.reporting.figures.style import (
    GROUPS,
    INK,
    REFERENCE,
    WIDTH,
    by_scheme,
    dot_key,
    legend_below,
    panels,
    percent,
    short,
    style_of,
    styled,
)
from abide_assets.results.schemes import SCHEME_NAMES

_GROUPINGS = {
    "sex": "Sex: {}",
    "age": "Age: {}",
    "motion": "Motion: {}",
    "motion_matched": "Matched on motion",
    "complete": "With every parcellation",
}
_SITES_NAMED = 20
_SIDES = np.array([(0, 1), (0, -1), (1, 0), (-1, 0)])


@styled()
def sites(site_metrics: pd.DataFrame, facts: Facts) -> Figure:
    table = site_metrics.assign(
        row=site_metrics["site"],
        series=site_metrics["title"],
        hollow=site_metrics["below_rest"].fillna(False),
    )
    rows = _with_sizes(table.sort_values("n", ascending=False, kind="stable"))
    label = heading(facts.unadjusted())
    figure, axes, entries = forest(by_scheme(table), rows, facts.plain, label, facts)
    for ax in axes:
        ax.axvline(facts.chance, **REFERENCE)
    axes[0].set_ylabel("Site (subjects)")
    if table["hollow"].any():
        entries.append(dot_key("Below the other sites", INK, hollow=True))
    if entries:
        legend_below(figure, entries)
    return figure


@styled()
def subgroups(subgroups: pd.DataFrame, facts: Facts) -> Figure:
    """For two groups, balanced accuracy: a subgroup's share of cases may be far from a half."""
    names = [
        _GROUPINGS[grouping].format(group) if grouping in _GROUPINGS else f"{grouping}: {group}"
        for grouping, group in zip(subgroups["grouping"], subgroups["group"], strict=True)
    ]
    table = subgroups.assign(row=names, series=subgroups["title"])
    rows = _with_sizes(table)
    measure, label = facts.plain, heading(facts.unadjusted())
    if facts.of_groups:
        measure, label = "balanced_accuracy", "Balanced accuracy (%)"
    figure, axes, entries = forest(by_scheme(table), rows, measure, label, facts)
    axes[0].axvline(facts.chance, **REFERENCE)
    axes[0].set_ylabel("Subgroup (subjects)")
    if entries:
        legend_below(figure, entries)
    return figure


def _with_sizes(table: pd.DataFrame) -> dict[str, str]:
    """Each row's name with its subjects: a range, where the models do not have the same ones."""
    sizes = table.groupby("row", sort=False)["n"].agg(["min", "max"])
    return {
        row: f"{short(row)} ({least:,}–{most:,})" if most > least else f"{short(row)} ({least:,})"
        for row, least, most in sizes.itertuples()
    }


@styled()
def motion(fifths: pd.DataFrame, site_metrics: pd.DataFrame, facts: Facts) -> Figure:
    """Both tables are of one model and scheme, and `fifths` is from `accuracy_by_fifth`."""
    several = site_metrics["motion"].count() > 1
    figure, axes = panels(1, 2 if several else 1, 3.1, WIDTH if several else WIDTH / 1.7)
    scheme = SCHEME_NAMES[site_metrics["scheme"].iloc[0]].lower()
    _by_subject(axes[-1], fifths)
    axes[-1].set_title(f"By subject, {scheme}")
    if several:
        _by_site(axes[0], site_metrics.dropna(subset="motion"), facts)
        axes[0].set_title(f"By site, {scheme}")
    for ax in axes:
        percent(ax.yaxis)
        ax.grid(axis="y")
    legend_below(figure, axes[-1].get_legend_handles_labels()[0])
    return figure


def _by_site(ax: Axes, table: pd.DataFrame, facts: Facts) -> None:
    colour = style_of(table["title"].iloc[0], facts)["color"]
    sizes = 8 + 110 * table["n"] / table["n"].max()
    ax.scatter(table["motion"], table["accuracy"], s=sizes, color=colour, alpha=0.6, linewidths=0)
    ax.set(xlabel="The site’s mean head motion", ylabel="Accuracy (%)")
    ax.margins(0.15)
    ax.locator_params(axis="x", nbins=5)
    if len(table) <= _SITES_NAMED:
        names = [short(site) for site in table["site"]]
        _name_points(ax, table[["motion", "accuracy"]].to_numpy(float), names)


def _name_points(ax: Axes, points: np.ndarray, names: list[str]) -> None:
    """Puts each name on the side of its point that has the most room."""
    low, high = np.transpose([ax.get_xlim(), ax.get_ylim()])
    places = (points - low) / (high - low)
    # Boxes as fractions of the axes: a centre and a half size.
    centres, halves = list(places), [np.array([0.015, 0.018])] * len(places)
    for place, name in zip(places, names, strict=True):
        half = np.array([0.0095 * len(name), 0.018])
        options = place + _SIDES * (half + np.array([0.022, 0.026]))
        room = [
            (np.abs(centres - option) / (halves + half)).max(axis=1).min() for option in options
        ]
        x, y = centre = options[np.argmax(room)]
        centres.append(centre)
        halves.append(half)
        ax.text(x, y, name, transform=ax.transAxes, ha="center", va="center", size=6.5)


def _by_subject(ax: Axes, fifths: pd.DataFrame) -> None:
    for label, (name, colour, marker) in GROUPS.items():
        if len(own := fifths[fifths["label"] == label]):
            ax.vlines(own["motion"], own["low"], own["high"], color=colour, linewidth=0.8)
            ax.plot(own["motion"], own["right"], color=colour, marker=marker, label=name)
    ax.set(xlabel="Head motion (median of each fifth)", ylabel="Classified correctly (%)")


@styled()
def adaptation(costs: pd.DataFrame, facts: Facts) -> Figure:
    figure, (ax,) = panels(1, 1, 2.9, WIDTH / 1.3)
    for title, rows in costs.groupby("title", sort=False):
        style, share = style_of(title, facts), rows["case_share"]
        ax.plot(share, rows["difference"], label=title, **style)
        ends = rows["difference_low"], rows["difference_high"]
        ax.fill_between(share, *ends, color=style["color"], alpha=0.12, linewidth=0)
    ax.axhline(0, **REFERENCE)
    ax.set(xlabel="Share of cases at the new site (%)", ylabel="Gain from adapting (points)")
    percent(ax.xaxis, 9)
    percent(ax.yaxis)
    legend_below(figure, ax.get_legend_handles_labels()[0], columns=3)
    return figure
