"""Every figure's style: Okabe and Ito's colour-blind-safe palette, at a journal's width."""

import io
import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from abide_assets.reporting.facts import Facts
from abide_assets.results.schemes import SCHEME_NAMES

# Keywords for one of matplotlib's drawing functions.
Style = dict[str, Any]

WIDTH = 7.2
BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
)
INK, GREY, FAINT = "#222222", "#777777", "#E6E6E6"
COLOURS = (BLUE, VERMILION, GREEN, PURPLE, ORANGE, INK, SKY)
# No parcellation has a model's colour. Those beyond Okabe and Ito's are Paul Tol's.
_OF_MODELS = (BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY, "#882255", "#117733", "#AA4499")
_OF_PARCELLATIONS = ("#332288", "#999933", "#CC6677", "#44AA99", "#663333")
# Series differ in shape too, so that they survive a grey print.
MARKERS = ("o", "s", "^", "D", "v", "P")
DIVERGING, SEQUENTIAL = "RdBu_r", "Blues"
GROUPS = {1: ("Cases", VERMILION, "^"), 0: ("Controls", BLUE, "o")}
GROUP_DASHES: dict[int, Any] = {1: "-", 0: (0, (3, 1))}
REFERENCE: Style = {"color": GREY, "linewidth": 0.8, "linestyle": "--", "zorder": 1}

_LONGEST_NAME = 28
_SAVING: dict[str, dict[str, Any]] = {
    # With a date, the same figure would be another file each time.
    "svg": {"metadata": {"Date": None}},
    "png": {"pil_kwargs": {"compress_level": 3}},
}
_SETTINGS: dict[Any, Any] = {
    "font.size": 8,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "axes.titlesize": 8.5,
    "axes.titlelocation": "left",
    # Left to matplotlib, finding this place takes a tenth of a figure's time.
    "axes.titley": 1.0,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.axisbelow": True,
    "grid.color": FAINT,
    "grid.linewidth": 0.6,
    "xtick.labelsize": 7.5,
    "ytick.labelsize": 7.5,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "legend.frameon": False,
    "legend.fontsize": 7.5,
    "figure.labelsize": 8,
    "lines.linewidth": 1.2,
    "lines.markersize": 4,
    "figure.dpi": 200,
    "figure.constrained_layout.w_pad": 0.07,
    "figure.constrained_layout.h_pad": 0.05,
    # Unhinted text is as wide in a PNG as in an SVG, so one layout serves both.
    "text.hinting": "no_hinting",
    "svg.fonttype": "none",
    "svg.hashsalt": "abide-assets",
    # A site may be called "$A$".
    "text.parse_math": False,
}


@contextmanager
def styled() -> Iterator[None]:
    """Applies the style over matplotlib's defaults, whatever the user's own settings are."""
    with mpl.rc_context(), warnings.catch_warnings():
        mpl.rcdefaults()
        mpl.rcParams.update(_SETTINGS)
        # An SVG keeps such a name as text, for the viewer's fonts to draw.
        warnings.filterwarnings("ignore", r"Glyph \d+|Matplotlib currently does not support")
        yield


def panels(
    rows: int, columns: int, height: float, width: float = WIDTH, **options: Any
) -> tuple[Figure, list[Axes]]:
    figure = Figure((width, height), layout="constrained")
    return figure, list(figure.subplots(rows, columns, squeeze=False, **options).flat)


def series_style(position: int) -> Style:
    return {"color": COLOURS[position % len(COLOURS)], "marker": MARKERS[position % len(MARKERS)]}


def style_of(name: str, facts: Facts) -> Style:
    """A model's or a parcellation's colour and shape, which are the same in every figure."""
    for names, colours in ((facts.models, _OF_MODELS), (facts.parcellations, _OF_PARCELLATIONS)):
        if name in names:
            position = names.index(name)
            colour = colours[position] if position < len(colours) else INK
            return {"color": colour, "marker": MARKERS[position % len(MARKERS)]}
    return {"color": GREY if name in facts.baselines else INK, "marker": "o"}


def key(label: str, **style: Any) -> Line2D:
    """A legend entry."""
    return Line2D([], [], label=label, **style)


def dot_key(label: str, colour: str, hollow: bool = False) -> Line2D:
    face = "white" if hollow else colour
    return key(label, color=colour, marker="o", markerfacecolor=face, linestyle="")


def legend_below(figure: Figure, entries: Sequence[Artist], columns: int = 4) -> None:
    """At most `columns` wide, in rows that are as even as they can be."""
    rows = math.ceil(len(entries) / columns)
    figure.legend(handles=entries, loc="outside lower center", ncols=math.ceil(len(entries) / rows))


def percent(axis: Axis, ticks: int = 5) -> None:
    """Shows fractions as percentages. The axis's label gives the unit."""
    axis.set_major_locator(MaxNLocator(ticks, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(lambda share, _: f"{round(100 * share, 6) + 0:g}".replace("-", "−"))


def short(name: str) -> str:
    """A user's name for something, on one line that leaves room for the plot."""
    line = "".join(letter if letter.isprintable() else " " for letter in name)
    half = _LONGEST_NAME // 2
    return line if len(line) <= _LONGEST_NAME else f"{line[:half]}…{line[1 - half :]}"


def by_scheme(table: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """The table's rows under each scheme's name, in the usual order."""
    parts = {name: table[table["scheme"] == scheme] for scheme, name in SCHEME_NAMES.items()}
    return {name: rows for name, rows in parts.items() if len(rows)}


@styled()
def mark(figure: Figure, simulated: bool, cohort: str = "") -> None:
    """Says whose data a figure shows, since its file may be seen apart from the report."""
    labels = {f"Cohort {cohort}": cohort, "Simulated data": simulated}
    if text := " · ".join(label for label, applies in labels.items() if applies):
        colour = VERMILION if simulated else INK
        figure.suptitle(text, x=0.99, ha="right", color=colour, weight="bold", size=8)


@styled()
def render(figure: Figure, formats: Sequence[str]) -> dict[str, bytes]:
    # With one canvas for both, the PNG finds its text measured by the layout.
    FigureCanvasAgg(figure)
    # Laying out takes as long as drawing, so it is done once for all formats.
    if (engine := figure.get_layout_engine()) is not None:
        engine.execute(figure)
        figure.set_layout_engine(None)
    rendered = {}
    for name in formats:
        content = io.BytesIO()
        figure.savefig(content, format=name, **_SAVING.get(name, {}))
        rendered[name] = content.getvalue()
    return rendered
