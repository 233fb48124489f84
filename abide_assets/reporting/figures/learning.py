"""How the models learn: by epoch, by the size of the training set, and on shuffled labels."""

import math

import pandas as pd
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from abide_assets.catalog.learners.autoencoders import AUTOENCODERS
from abide_assets.reporting.facts import Facts, heading
from abide_assets.reporting.figures.intervals import forest
from abide_assets.reporting.figures.style import (
    GREY,
    INK,
    REFERENCE,
    WIDTH,
    Style,
    key,
    legend_below,
    panels,
    percent,
    style_of,
    styled,
)
from abide_assets.wording import counted

_DASHES = {"training": "-", "validation": "--"}


@styled()
def loss_curves(losses: pd.DataFrame, facts: Facts) -> Figure:
    """A panel for each network or autoencoder, with a line for each split."""
    names = losses["curve"].str.extract(r"^(?:autoencoder_(\d+)_)?(training|validation)_loss$")
    titles = [
        title if pd.isna(layer) else title.replace(AUTOENCODERS, f"Autoencoder {layer}")
        for title, layer in zip(losses["title"], names[0], strict=True)
    ]
    networks = losses.assign(panel=titles, part=names[1].to_numpy()).groupby("panel", sort=False)
    columns = 2 if networks.ngroups == 4 else min(3, networks.ngroups)
    rows = math.ceil(networks.ngroups / columns)
    figure, axes = panels(rows, columns, 0.5 + 1.9 * rows, min(WIDTH, 0.6 + 3 * columns))
    for ax, (title, network) in zip(axes, networks, strict=False):
        for part, curves in network.groupby("part"):
            lines = [curve[["epoch", "loss"]].to_numpy() for _, curve in curves.groupby("split")]
            own = style_of(network["title"].iloc[0], facts)["color"]
            colour, dashes = own if part == "training" else GREY, _DASHES[part]
            style: Style = {"color": colour, "linestyle": dashes, "linewidth": 0.7, "alpha": 0.6}
            ax.add_collection(LineCollection(lines, **style))
        ax.autoscale_view()
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
        squared = network["model"].iloc[0] == AUTOENCODERS or not facts.of_groups
        ax.set(xlabel="Epoch", ylabel="Mean squared error" if squared else "Cross-entropy")
        ax.set_title(title)
    for ax in axes[networks.ngroups :]:
        ax.remove()
    entries = [
        key(part.capitalize(), color=INK if part == "training" else GREY, linestyle=dashes)
        for part, dashes in _DASHES.items()
        if (names[1] == part).any()
    ]
    legend_below(figure, entries)
    return figure


@styled()
def learning_curve(curve: pd.DataFrame, facts: Facts) -> Figure:
    figure, axes = panels(1, 2, 3.1)
    models = curve.groupby("title", sort=False)
    nudge = 0.008 * curve["training_subjects"].max()
    # To guess the mean gives an R² of 0, which is `chance` for a number too.
    plain, label = (
        ("balanced_accuracy", "balanced accuracy (%)") if facts.of_groups else ("r2", "R²")
    )
    labels = {plain: facts.unadjusted(label), facts.measure: facts.adjusted()}
    for ax, measure in zip(axes, labels, strict=True):
        for position, (title, rows) in enumerate(models):
            style = style_of(title, facts)
            size = rows["training_subjects"] + nudge * (position - (models.ngroups - 1) / 2)
            ends = rows[f"{measure}_low"], rows[f"{measure}_high"]
            ax.vlines(size, *ends, color=style["color"], linewidth=0.7)
            ax.plot(size, rows[measure], label=title, **style)
        ax.axhline(facts.chance, label="Chance", **REFERENCE)
        ax.set(xlabel="Training subjects", ylabel=heading(labels[measure]))
        ax.set_xlim(left=0)
        ax.grid(axis="y")
    if facts.of_groups:
        percent(axes[0].yaxis)
    legend_below(figure, axes[0].get_legend_handles_labels()[0], columns=3)
    return figure


@styled()
def label_permutation(summary: pd.DataFrame, facts: Facts) -> Figure:
    """`summary` is as `result_data.shuffles` gives it."""
    table = summary.assign(row=summary["title"], series="")
    parts = {
        f"{how}, {counted(rows['shuffles'].max(), 'time')}": rows
        for how, rows in table.groupby("shuffled", sort=False)
    }
    rows = {title: title for title in table["row"]}
    figure, axes, _ = forest(parts, rows, "null", heading(facts.unadjusted()), facts)
    observed: Style = {"color": INK, "marker": "*", "markersize": 7, "linestyle": ""}
    for ax, part in zip(axes, parts.values(), strict=True):
        ax.plot(part["observed"], part["row"].map(list(rows).index), **observed)
        ax.axvline(facts.chance, **REFERENCE)
    null = key("Shuffled: mean and middle 95%", color=INK, marker="o")
    legend_below(figure, [null, key("Not shuffled", **observed)])
    return figure
