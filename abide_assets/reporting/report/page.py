"""Puts the sections together as one self-contained page."""

from functools import partial
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from abide_assets.reporting.figures.contents import FIGURES
from abide_assets.reporting.figures.files import Drawings, figure_files, figure_keys
from abide_assets.reporting.figures.inline import data_uri
from abide_assets.reporting.report import (
    answer,
    cohort,
    interpretation,
    methods,
    published,
    scans,
    validity,
)
from abide_assets.reporting.report.blocks import Picture
from abide_assets.results.analysis import Analysis
from abide_assets.results.leaderboard import Leaderboard
from abide_assets.store.atomic import replacing
from abide_assets.store.fingerprint import fingerprint

SECTIONS = {
    "The answer": answer.answer,
    "Differences between models": answer.differences,
    "Published figures": published.replication,
    "The cohort": cohort.cohort,
    "Errors and calibration": validity.errors,
    "Sites and confounds": validity.sites_and_confounds,
    "Training": validity.training,
    "Connections": interpretation.connections,
    "Topology": scans.topology,
    "Maps of the subjects": scans.embeddings,
    "Methods": methods.methods,
}
SECTIONS_OF_UNFINISHED = {
    "Progress": answer.unfinished,
    **{name: SECTIONS[name] for name in ("The cohort", "Topology", "Maps of the subjects")},
    "Planned methods": methods.methods,
}


def write_report(analysis: Analysis, ahead: Drawings | None = None) -> Path:
    """Writes `report.html` and the figures, unless they are fresh. It never starts a fit."""
    results = analysis.fit_results
    with results.lock():
        figures = figure_files(analysis, list(FIGURES), ahead)
        (path,) = results.produce(
            "report", report_key(analysis), partial(_write, analysis, figures)
        )
        # What the study no longer has stays as long as the report that showed it.
        results.keep_only(figure_keys(analysis, list(FIGURES)), within="figures")
    return path


def report_key(analysis: Analysis) -> str:
    return f"{analysis.key('metrics')}.report.{fingerprint(figure_keys(analysis, list(FIGURES)))}"


def _write(analysis: Analysis, figures: dict[str, list[Path]]) -> list[Path]:
    leaderboard = Leaderboard(analysis)
    sections = {
        title: [
            block
            for block in section(leaderboard)
            if not isinstance(block, Picture) or block.name in figures
        ]
        for title, section in (SECTIONS if leaderboard.settled else SECTIONS_OF_UNFINISHED).items()
    }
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
        settled=leaderboard.settled,
        sections={title: blocks for title, blocks in sections.items() if blocks},
        kinds=FIGURES,
        images={name: data_uri(svg.read_bytes(), "svg+xml") for name, (svg, _) in figures.items()},
    )
    path = analysis.fit_results.folder / "report.html"
    with replacing(path) as draft:
        draft.write_text(page, encoding="utf-8")
    return [path]
