"""Keeps a study's figures in `results/figures/`. matplotlib is imported only by the workers."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path

from abide_assets.reporting.figures.contents import (
    FIGURES,
    OF_RESULTS,
    OF_SCANS,
    OF_TEST_COHORTS,
    Planned,
    figures_of,
)
from abide_assets.reporting.figures.drawing import FORMATS, Task, draw
from abide_assets.reporting.shown import Shown
from abide_assets.results.analysis import Analysis
from abide_assets.results.contents import COHORT, TABLES, tables_of
from abide_assets.store.atomic import replacing
from abide_assets.store.fingerprint import fingerprint
from abide_assets.store.results import Results
from abide_assets.workers.spread import Progress, no_progress, spread

# Raise it when a figure or the report changes, so that they are made again.
VERSION = 5
_NAMES = (*FIGURES, *(Planned(kind, "*").name for kind in OF_TEST_COHORTS))
_FILES = tuple(f"figures/{name}.{form}" for name in _NAMES for form in FORMATS)

# Figures that were begun ahead of need, by name and key.
Drawings = dict[tuple[str, str], Future[dict[str, dict[str, bytes]]]]


def figure_files(
    analysis: Analysis, names: Sequence[str], ahead: Drawings | None = None
) -> dict[str, list[Path]]:
    """The SVG and PNG of each figure that the study has data for. Stale ones are drawn first.

    Those that `draw_ahead` began are taken out of `ahead`.
    """
    keys, ahead = figure_keys(analysis, names), ahead or {}
    with analysis.results.lock():
        for results in {analysis.results, *(_results(analysis, name) for name in keys)}:
            results.sweep(_FILES)
        stale = _stale(analysis, keys)
        begun = {name: ahead.pop((name, keys[name]), None) for name in stale}
        tasks = _tasks(analysis, [name for name in stale if begun[name] is None])
        drawn = _draw(tasks, analysis.inputs.progress)
        for drawing in filter(None, begun.values()):
            drawn |= drawing.result()
        files = {}
        for name, key in keys.items():
            results = _results(analysis, name)
            write = partial(_write, results.folder / "figures" / name, drawn.get(name, {}))
            files[name] = results.produce(f"figures/{name}", key, write)
    return {name: paths for name, paths in files.items() if paths}


def draw_ahead(analysis: Analysis) -> Drawings:
    """Begins the slow figures of the scans on one worker, while the driver builds tables."""
    keys, waiter = figure_keys(analysis, list(OF_SCANS)), ThreadPoolExecutor(1)
    begun = {
        (task.name, keys[task.name]): waiter.submit(_draw, [task], no_progress)
        for task in _tasks(analysis, _stale(analysis, keys))
    }
    waiter.shutdown(wait=False)
    return begun


def figure_keys(analysis: Analysis, names: Sequence[str]) -> dict[str, str]:
    tables, planned, keys = tables_of(analysis.study), figures_of(analysis.study), {}
    for name in names:
        kind = planned[name].kind
        table = FIGURES[kind].table
        if table in tables:
            # A figure starts no fits, so it must be drawn again once those that it shows are there.
            probed = tables[table].probes is not None and analysis.has_table(table)
            optional = [
                # A probe's figure waits for the study's fits, and shows the best of them.
                probed and analysis.fit_records.key,
                FIGURES[kind].also_shows(analysis),
            ]
            key = analysis.key(table)
            if _of_cohort(kind) and kind != table:
                # The study's models and its topology decide whether and how these are drawn.
                key = f"{analysis.study_key}.{key}"
            keys[name] = f"{key}.figure.{fingerprint(VERSION, optional)}"
    return keys


def _of_cohort(kind: str) -> bool:
    return TABLES[FIGURES[kind].table].group == COHORT


def _results(analysis: Analysis, name: str) -> Results:
    kind = figures_of(analysis.study)[name].kind
    return analysis.results if _of_cohort(kind) else analysis.fit_results


def _stale(analysis: Analysis, keys: dict[str, str]) -> list[str]:
    return [
        name for name in keys if not _results(analysis, name).has(f"figures/{name}", keys[name])
    ]


def _tasks(analysis: Analysis, names: Sequence[str]) -> list[Task]:
    main, planned, tasks = Shown(analysis), figures_of(analysis.study), []
    # The slowest figures are the last, and start first.
    for name in reversed(names):
        kind, cohort = planned[name]
        shown = main.further.get(cohort, main)
        if kind in OF_SCANS:
            arguments = OF_SCANS[kind].select(shown.analysis)
        else:
            arguments = OF_RESULTS[kind].select(shown) if shown.settled else None
        if arguments is not None:
            further = "" if shown is main else cohort
            tasks.append(
                Task(name, FIGURES[kind].draw, arguments, analysis.study.simulated, further)
            )
    return tasks


def _draw(tasks: Sequence[Task], progress: Progress) -> dict[str, dict[str, bytes]]:
    work = "figures" if len(tasks) != 1 else f"figures/{tasks[0].name}"
    drawn = spread(draw, tasks, work, progress)
    return {task.name: formats for task, formats in zip(tasks, drawn, strict=True)}


def _write(stem: Path, formats: dict[str, bytes]) -> list[Path]:
    paths = [stem.with_suffix(f".{suffix}") for suffix in formats]
    for path, content in zip(paths, formats.values(), strict=True):
        with replacing(path) as draft:
            draft.write_bytes(content)
    return paths
