"""A model's pattern: on a glass brain, as in Heinsfeld et al. 2018, and by pairs of networks."""

import math
import re

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from abide_assets.evaluation.significance import ALPHA
from abide_assets.reporting.figures.brain_outline import SIDES, draw_outline
from abide_assets.reporting.figures.style import (
    BLUE,
    GREY,
    INK,
    VERMILION,
    WIDTH,
    Style,
    short,
    styled,
)

_COLOURS = LinearSegmentedColormap.from_list("pattern", [BLUE, "#E4E4E4", VERMILION])
# In inches. The figures are laid out by hand, as matplotlib's own layout doubles their time.
_BRAIN, _TITLE, _KEY_LINE, _SCALE = 2.35, 0.3, 0.128, 0.6
# In millimetres: where each side's origin lies, and the room that the three take.
_OFFSETS = np.array([(108, 0), (278, 0), (440, 22)])
_ROOM = ((-6, 522), (-88, 100))
_MOST_NUMBERED, _LONGEST_NAME = 24, 64


@styled()
def connections(connections: pd.DataFrame, of_groups: bool) -> Figure:
    """One model's rows of the `connections` table, with coordinates in MNI millimetres."""
    parts = [(sign, rows, _regions(rows)) for sign, rows in connections.groupby("sign")]
    keys = [_key(regions) for _, _, regions in parts]
    heights = [_TITLE + _BRAIN + _KEY_LINE * math.ceil(len(key) / 2) + 0.1 for key in keys]
    height = sum(heights) + _SCALE
    figure, top = Figure((WIDTH, height)), height
    scale = _scale(connections["pattern"])
    for (sign, rows, regions), key, own_height in zip(parts, keys, heights, strict=True):
        title = f"{sign.capitalize()}{' in cases' if of_groups else ''}: {_title(rows)}"
        figure.text(0.02, (top - _TITLE + 0.06) / height, title, size=8.5)
        bottom = (top - _TITLE - _BRAIN) / height
        _draw_brain(figure.add_axes((0, bottom, 1, _BRAIN / height)), rows, regions, scale)
        half = math.ceil(len(key) / 2)
        for left, lines in ((0.02, key[:half]), (0.52, key[half:])):
            figure.text(left, bottom, "\n".join(lines), size=6.5, va="top", linespacing=1.4)
        top -= own_height
    _draw_scale(figure, scale, "Change in correlation", of_groups)
    return figure


@styled()
def brain_networks(pairs: pd.DataFrame, of_groups: bool) -> Figure:
    """One model's rows of the `brain_networks` table: a matrix for each parcellation."""
    parts = [rows for _, rows in pairs.groupby("parcellation", sort=False)]
    columns = min(len(parts), 2)
    networks = pd.unique(pairs[["network_a", "network_b"]].to_numpy().ravel())
    margin = 0.25 + 0.058 * max(len(short(name)) for name in networks)
    side = min(WIDTH / columns - margin - 0.15, 1.4 + 0.22 * len(networks))
    width = max(columns * (margin + side + 0.15), 4.8)
    row_height = _TITLE + 0.15 + side + margin * 0.75
    height = math.ceil(len(parts) / columns) * row_height + _SCALE
    figure, scale = Figure((width, height)), _scale(pairs["pattern_mean"])
    for position, rows in enumerate(parts):
        row, column = divmod(position, columns)
        left = (column + 0.5) * width / columns - (side - margin) / 2
        bottom = height - row * row_height - _TITLE - 0.15 - side
        ax = figure.add_axes((left / width, bottom / height, side / width, side / height))
        _draw_matrix(ax, rows, scale, side)
    _draw_scale(figure, scale, "Mean change in correlation", of_groups)
    return figure


def _title(rows: pd.DataFrame) -> str:
    return f"{short(rows['name'].iloc[0])} on {short(rows['parcellation'].iloc[0])}"


def _scale(values: pd.Series) -> Normalize:
    reach = values.abs().max() or 1
    return Normalize(-reach, reach)


def _draw_scale(figure: Figure, scale: Normalize, what: str, of_groups: bool) -> None:
    height = figure.get_figheight()
    score = "score towards a case" if of_groups else "prediction"
    figure.colorbar(
        ScalarMappable(scale, _COLOURS),
        cax=figure.add_axes((0.3, 0.42 / height, 0.4, 0.09 / height)),
        orientation="horizontal",
        ticks=MaxNLocator(4, symmetric=True),
        label=f"{what} per standard deviation of the {score}",
    )


def _regions(rows: pd.DataFrame) -> pd.DataFrame:
    """Those that the connections join, from the strongest connection's."""
    columns = ["region", "name", "network", "x", "y", "z"]
    ends = rows[[f"{column}_{end}" for end in "ab" for column in columns]].to_numpy(object)
    return pd.DataFrame(ends.reshape(-1, len(columns)), columns=columns).drop_duplicates("region")


def _key(regions: pd.DataFrame) -> list[str]:
    lines = []
    for number, region in enumerate(regions[:_MOST_NUMBERED].to_dict("records"), 1):
        name = re.sub(r"^(L)eft |^(R)ight ", r"\1\2 ", " ".join(region["name"].split()))
        name = name.removesuffix(" division")
        network = "" if pd.isna(region["network"]) else f" ({short(region['network'])})"
        room = _LONGEST_NAME - len(network)
        lines.append(f"{number}  {name if len(name) <= room else name[: room - 1] + '…'}{network}")
    return lines


def _draw_brain(ax: Axes, rows: pd.DataFrame, regions: pd.DataFrame, scale: Normalize) -> None:
    rows = rows.sort_values("importance")
    ends = np.stack([rows[[f"{axis}_{end}" for axis in "xyz"]].to_numpy(float) for end in "ab"], 1)
    centres = regions[["x", "y", "z"]].to_numpy(float)
    dashes = ["-" if p_value < ALPHA else (0, (1.5, 1)) for p_value in rows["p_adjusted"]]
    colours = _COLOURS(scale(rows["pattern"].to_numpy()))
    for side, offset in zip(SIDES, _OFFSETS, strict=True):
        draw_outline(ax, side, offset)
        lines = list(ends[:, :, side.axes] + offset)
        ax.add_collection(LineCollection(lines, colors=colours, linestyles=dashes, linewidths=1.6))
        numbered, others = np.split(centres[:, side.axes] + offset, [_MOST_NUMBERED])
        ax.scatter(others[:, 0], others[:, 1], s=6, color=INK, zorder=3)
        # Where two regions lie behind each other, the stronger one is on top.
        dot: Style = {"facecolors": "white", "edgecolors": INK, "linewidths": 0.5, "zorder": 4}
        ax.scatter(numbered[::-1, 0], numbered[::-1, 1], s=62, **dot)
        for at in _uncovered(numbered):
            x, y = numbered[at]
            ax.text(x, y, str(at + 1), size=5, ha="center", va="center_baseline", zorder=5)
        left = offset[0] + side.shift[0]
        for x, letter in zip(
            (left + 4, left + (182 if side.ends == "PA" else 140)), side.ends, strict=True
        ):
            ax.text(x, 84, letter, size=7, color=GREY, ha="center")
    ax.set(xlim=_ROOM[0], ylim=_ROOM[1], aspect="equal")
    ax.set_axis_off()


def _uncovered(points: np.ndarray) -> np.ndarray:
    """Those whose number no earlier point's dot would hide."""
    near = np.linalg.norm(points[:, None] - points, axis=2) < 6
    return np.flatnonzero(~np.tril(near, -1).any(axis=1))


def _draw_matrix(ax: Axes, rows: pd.DataFrame, scale: Normalize, side: float) -> None:
    names = pd.Index(pd.unique(rows[["network_a", "network_b"]].to_numpy().ravel()))
    across, down = (names.get_indexer(rows[end]) for end in ("network_a", "network_b"))
    across, down = np.minimum(across, down), np.maximum(across, down)
    values = np.full((len(names), len(names)), np.nan)
    values[down, across] = rows["pattern_mean"]
    ax.pcolormesh(values, cmap=_COLOURS, norm=scale, edgecolors="white", linewidth=0.6)
    cell = 72 * side / len(names)
    linked = (rows["p_adjusted"] < ALPHA).to_numpy()
    star: Style = {"marker": "*", "color": INK, "edgecolors": "white", "linewidths": 0.3}
    ax.scatter(across[linked] + 0.5, down[linked] + 0.5, s=min(cell * 0.6, 9) ** 2, **star)
    places, labels, size = np.arange(len(names)) + 0.5, names.map(short), min(7.5, cell)
    ax.set_xticks(places, labels, rotation=45, ha="right", rotation_mode="anchor", size=size)
    ax.set_yticks(places, labels, size=size)
    ax.set(xlim=(0, len(names)), ylim=(len(names), 0))
    ax.set_title(_title(rows), y=1)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
