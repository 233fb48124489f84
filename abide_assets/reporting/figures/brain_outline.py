"""A glass brain's outlines, from nilearn's files: importing its plotting takes over a second."""

import json
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.path import Path as Curve


class Side(NamedTuple):
    file: str
    # Which of x, y and z run across it and up it.
    axes: tuple[int, int]
    # From the drawing to MNI millimetres, as nilearn has fitted them.
    scale: tuple[float, float]
    shift: tuple[float, float]
    # What lies at its left and at its right.
    ends: str


SIDES = (
    Side("side", (1, 2), (0.38, 0.38), (-108, -70), "PA"),
    Side("back", (0, 2), (0.39, 0.39), (-73, -73), "LR"),
    Side("top", (0, 1), (0.36, 0.37), (-71, -107), "LR"),
)
_STEPS = {2: Curve.LINETO, 3: Curve.CURVE3, 4: Curve.CURVE4}


def draw_outline(ax: Axes, side: Side, offset: np.ndarray) -> None:
    nilearn = find_spec("nilearn")
    assert nilearn is not None and nilearn.origin is not None
    folder = Path(nilearn.origin).parent / "plotting" / "glass_brain_files"
    drawing = json.loads((folder / f"brain_schematics_{side.file}.json").read_bytes())["paths"]
    curves = []
    for line in drawing:
        pieces = [item["pts"] for item in line["items"]]
        codes = [
            code
            for piece in pieces
            for code in (Curve.MOVETO, *[_STEPS[len(piece)]] * (len(piece) - 1))
        ]
        points = np.concatenate(pieces) * side.scale + side.shift + offset
        curves.append(Curve(points, codes))
    style = {
        "edgecolors": [line["edgecolor"] for line in drawing],
        "linewidths": [0.45 * line["linewidth"] for line in drawing],
    }
    ax.add_collection(PathCollection(curves, facecolors="none", alpha=0.4, **style), autolim=False)
