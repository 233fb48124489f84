"""What a worker does for one figure. It imports matplotlib, but none of the statistics."""

from pkgutil import resolve_name
from typing import Any, NamedTuple

FORMATS = ("svg", "png")


class Task(NamedTuple):
    name: str
    # As in `FigureKind`.
    draw: str
    arguments: tuple[Any, ...]
    simulated: bool
    # Empty for the study's own.
    cohort: str


def draw(task: Task) -> dict[str, bytes]:
    from abide_assets.reporting.figures.style import mark, render

    figure = resolve_name(f"{__package__}.{task.draw}")(*task.arguments)
    mark(figure, task.simulated, task.cohort)
    return render(figure, FORMATS)
