"""Figures that are tables of shaded cells."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from abide_assets.catalog import EVERY_PARCELLATION
from abide_assets.evaluation.significance import ALPHA
from abide_assets.reporting.facts import Facts, heading
from abide_assets.reporting.figures.style import DIVERGING, INK, SEQUENTIAL, WIDTH, panels, styled

_GROUP = {1: "Case", 0: "Control"}


@styled()
def grid(metrics: pd.DataFrame, facts: Facts) -> Figure:
    """Figure 4 of Rathore et al. 2019, from one scheme's models named `<learner>_<features>`."""
    names = metrics["model"].str.partition("_")
    table = metrics.assign(learner=names[0], features=names[2])
    features, learners = table["features"].unique(), table["learner"].unique()
    parts = table.groupby("parcellation")
    width = min(WIDTH, 1.9 + parts.ngroups * (0.3 + 0.6 * len(learners)))
    figure, axes = panels(1, parts.ngroups, 1.1 + 0.25 * len(features), width, sharey=True)
    values = table[facts.measure]
    scale = Normalize(min(facts.chance, values.min()), max(facts.chance + 0.1, values.max()))
    for ax, (parcellation, part) in zip(axes, parts, strict=True):
        cells = part.pivot(index="features", columns="learner", values=facts.measure)
        cells = cells.reindex(index=features, columns=learners)
        mesh = _shade(ax, cells, cells.map("{:z.3f}".format), SEQUENTIAL, scale)
        ax.set(title=f"{parcellation} (n = {part['n'].max():,})", xlabel="Method")
    axes[0].set_ylabel("Features")
    figure.colorbar(mesh, ax=axes, label=heading(facts.adjusted()))
    return figure


@styled()
def p_values(comparisons: pd.DataFrame, facts: Facts) -> Figure:
    """The left half of Figure 5 of Rathore et al. 2019, from one scheme's contrasts."""
    own, gap = comparisons["parcellation"], f"{facts.measure}_difference"
    table = comparisons.assign(
        panel="", row=comparisons["title"], against=comparisons["baseline_title"]
    )
    if own[own != EVERY_PARCELLATION].nunique() > 1:
        same = own == table["baseline_parcellation"]
        against = table["baseline_name"].where(same, table["against"])
        table = table.assign(panel=own, row=table["name"], against=against)
    stars = np.where(table["p_adjusted"] < ALPHA, "*", "")
    table["text"] = [f"{p:.3f}" if p >= 0.001 else "<0.001" for p in table["p_value"]]
    table["text"] += stars
    parts = [
        (name, part.pivot(index="row", columns="against", values=[gap, "text"]))
        for name, part in table.groupby("panel")
    ]
    heights = [0.9 + 0.2 * len(cells) for _, cells in parts]
    width = min(WIDTH, 3 + 1.2 * table["against"].nunique())
    rows = [len(cells) for _, cells in parts]
    figure, axes = panels(len(parts), 1, 0.6 + sum(heights), width, height_ratios=rows)
    reach = max(0.05, table[gap].abs().max())
    for ax, (name, cells) in zip(axes, parts, strict=True):
        texts = cells["text"]
        mesh = _shade(ax, cells[gap], texts, DIVERGING, Normalize(-reach, reach))
        ax.set(title=name, xlabel="Baseline", ylabel="Model")
        if len(texts.columns) > 5:
            ax.set_xticks(
                ax.get_xticks(), texts.columns, rotation=30, ha="right", rotation_mode="anchor"
            )
    label = f"Model − baseline ({facts.adjusted()})"
    figure.colorbar(mesh, ax=axes, label=label, aspect=12 * len(parts) + 8)
    return figure


@styled()
def confusion(predictions: pd.DataFrame) -> Figure:
    """One matrix per model of one scheme's predictions. Counts are means over repeats."""
    models = predictions.groupby("title", sort=False)
    figure, axes = panels(
        1, models.ngroups, 2.1, min(WIDTH, 0.8 + 1.7 * models.ngroups), sharey=True
    )
    for ax, (title, rows) in zip(axes, models, strict=True):
        counts = pd.crosstab(rows["label"].to_numpy(), rows["predicted"].to_numpy())
        counts = counts.reindex(index=[1, 0], columns=[1, 0], fill_value=0)
        counts = counts.rename(index=_GROUP, columns=_GROUP) / rows["repeat"].nunique()
        counts = counts[counts.sum(axis=1) > 0]
        shares = counts.div(counts.sum(axis=1), axis=0)
        texts = shares.map("{:.0%}\n".format) + counts.map("({:,.0f})".format)
        _shade(ax, shares, texts, SEQUENTIAL, Normalize(0, 1))
        ax.set_xlabel("Predicted")
        ax.set_title(title, size=8)
    axes[0].set_ylabel("Diagnosis")
    return figure


def _shade(
    ax: Axes, cells: pd.DataFrame, texts: pd.DataFrame, colours: str, scale: Normalize
) -> QuadMesh:
    values = cells.to_numpy(float)
    mesh = ax.pcolormesh(values, cmap=colours, norm=scale, edgecolors="white", linewidth=1)
    for row, column in np.argwhere(~np.isnan(values)):
        red, green, blue, _ = mesh.cmap(scale(values[row, column]))
        ink = "white" if 0.3 * red + 0.59 * green + 0.11 * blue < 0.5 else INK
        text = texts.iloc[row, column]
        ax.text(column + 0.5, row + 0.5, text, ha="center", va="center", color=ink, size=7.5)
    ax.set_xticks(np.arange(values.shape[1]) + 0.5, cells.columns)
    ax.set_yticks(np.arange(values.shape[0]) + 0.5, cells.index)
    ax.set_ylim(len(values), 0)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    return mesh
