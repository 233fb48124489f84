"""Puts the sections together as one self-contained page."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from abide_assets.reporting.figures.contents import FIGURES, Planned, figures_of
from abide_assets.reporting.figures.files import Drawings, figure_files, figure_keys
from abide_assets.reporting.figures.inline import data_uri
from abide_assets.reporting.report import (
    answer,
    cohort,
    further_cohorts,
    interpretation,
    methods,
    published,
    ranking,
    scans,
    validity,
)
from abide_assets.reporting.report.blocks import Block, Blocks, Heading, Picture
from abide_assets.reporting.shown import Shown
from abide_assets.results.analysis import Analysis
from abide_assets.store.atomic import replacing
from abide_assets.store.fingerprint import fingerprint
from abide_assets.wording import counted

Section = Callable[[Shown], Blocks]

# A test cohort has these too, as parts of its own section.
OF_ANY_COHORT: dict[str, Section] = {
    "Predicted against observed": validity.predicted,
    "The models": ranking.ranking,
    "Differences between models": ranking.differences,
    "The subjects": cohort.cohort,
    "Errors and calibration": validity.errors,
    "Subgroups and confounds": validity.confounds,
}
OF_MAIN_COHORT: dict[str, Section] = {
    **OF_ANY_COHORT,
    "Published figures": published.replication,
    "Training": validity.training,
    "Connections": interpretation.connections,
    "Topology": scans.topology,
    "Maps of the subjects": scans.embeddings,
}
# These need no fit.
OF_THE_DATA = (cohort.cohort, scans.topology, scans.embeddings)


def write_report(analysis: Analysis, ahead: Drawings | None = None) -> Path:
    """Writes `report.html` and the figures, unless they are fresh. It never starts a fit."""
    results, names = analysis.fit_results, list(figures_of(analysis.study))
    with results.lock():
        figures = figure_files(analysis, names, ahead)
        (path,) = results.produce(
            "report", report_key(analysis), partial(_write, analysis, figures)
        )
        # What the study no longer has stays as long as the report that showed it.
        results.keep_only(figure_keys(analysis, names), within="figures")
    return path


def report_key(analysis: Analysis) -> str:
    figures = figure_keys(analysis, list(figures_of(analysis.study)))
    return f"{analysis.key('metrics')}.report.{fingerprint(figures)}"


def _has_result(shown: Shown) -> bool:
    return any(one.settled for one in (shown, *shown.tested.values()))


def _sections(shown: Shown, drawn: Collection[str]) -> Iterator[tuple[str, list[Block]]]:
    """Test cohorts come first, since they are the strongest evidence."""
    settled = _has_result(shown)
    if settled:
        yield "The answer", [*further_cohorts.verdicts(shown), *answer.answer(shown)]
    else:
        yield "Progress", [*answer.unfinished(shown)]
    for name, tested in shown.tested.items():
        parts = _parts(tested, OF_ANY_COHORT, drawn)
        yield (
            f"Test cohort {name}",
            [one for title, part in parts for one in (Heading(title), *part)],
        )
    for title, part in _parts(shown, OF_MAIN_COHORT, drawn):
        yield (
            f"Main cohort: {title.lower()}" if shown.further and title in OF_ANY_COHORT else title,
            part,
        )
    for name, further in shown.further.items():
        if name not in shown.tested:
            ((_, part),) = _parts(further, {"": cohort.cohort}, drawn)
            yield f"Training cohort {name}", part
    yield "Methods" if settled else "Planned methods", [*methods.methods(shown)]


def _parts(
    shown: Shown, sections: dict[str, Section], drawn: Collection[str]
) -> Iterator[tuple[str, list[Block]]]:
    """Those of one cohort's sections that have something to show, with its own figures."""
    for title, section in sections.items():
        blocks: list[Block] = []
        for block in section(shown) if shown.settled or section in OF_THE_DATA else ():
            if not isinstance(block, Picture):
                blocks.append(block)
            elif (name := Planned(block.name, shown.analysis.cohort).name) in drawn:
                blocks.append(replace(block, name=name))
        if blocks:
            yield title, blocks


def _write(analysis: Analysis, figures: dict[str, list[Path]]) -> list[Path]:
    shown, planned = Shown(analysis), figures_of(analysis.study)
    templates = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = templates.get_template("report.html.jinja").render(
        study=analysis.study,
        fit_records=analysis.fit_records,
        settled=_has_result(shown),
        sections={title: blocks for title, blocks in _sections(shown, figures) if blocks},
        titles={name: FIGURES[figure.kind].title for name, figure in planned.items()},
        counted=counted,
        images={name: data_uri(svg.read_bytes(), "svg+xml") for name, (svg, _) in figures.items()},
    )
    path = analysis.fit_results.folder / "report.html"
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8")
    return [path]
