"""The figures that a study can have."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, NamedTuple, TypeVar

from abide_assets.reporting.figures import brain_data, cohort_data, result_data
from abide_assets.reporting.shown import Shown
from abide_assets.results.analysis import Analysis
from abide_assets.study.further_cohort import MAIN
from abide_assets.study.study import Study

Source = TypeVar("Source")


@dataclass(frozen=True)
class FigureKind(Generic[Source]):
    select: Callable[[Source], result_data.Arguments]
    # The module here, and its function, that draws what was selected. Only a worker imports it.
    draw: str
    # The figure is as fresh as this table.
    table: str
    title: str
    # Identifies whatever else it shows.
    also_shows: Callable[[Analysis], object] = lambda analysis: False


# These wait until every fit is finished.
OF_RESULTS: dict[str, FigureKind[Shown]] = {
    "ranking": FigureKind(result_data.ranking, "models:ranking", "verdicts", "The models ranked"),
    "differences": FigureKind(
        result_data.differences, "models:differences", "comparisons", "Differences between models"
    ),
    "grid": FigureKind(result_data.grid, "matrices:grid", "metrics", "Methods against features"),
    "p_values": FigureKind(
        result_data.p_values, "matrices:p_values", "comparisons", "The matrix of p-values"
    ),
    "replication": FigureKind(
        result_data.replication,
        "models:replication",
        "replication",
        "Published accuracies beside ours",
    ),
    "predicted": FigureKind(
        result_data.predicted, "predicted:predicted", "predictions", "Predicted against observed"
    ),
    "roc": FigureKind(result_data.roc, "errors:roc", "predictions", "ROC curves"),
    "confusion": FigureKind(
        result_data.confusion, "matrices:confusion", "predictions", "Confusion matrices"
    ),
    "calibration": FigureKind(
        result_data.calibration, "errors:calibration", "reliability", "Calibration"
    ),
    "sites": FigureKind(result_data.sites, "groups:sites", "site_metrics", "Results at each site"),
    "motion": FigureKind(
        result_data.motion, "groups:motion", "motion_effects", "Accuracy against head motion"
    ),
    "subgroups": FigureKind(result_data.subgroups, "groups:subgroups", "subgroups", "Subgroups"),
    "adaptation": FigureKind(
        result_data.adaptation,
        "groups:adaptation",
        "adaptation_costs",
        "The cost of adapting to a site",
    ),
    "label_permutation": FigureKind(
        result_data.label_permutation,
        "learning:label_permutation",
        "label_permutation",
        "The permutation test",
    ),
    "learning_curve": FigureKind(
        result_data.learning_curve,
        "learning:learning_curve",
        "learning_curve",
        "The learning curve",
    ),
    "loss_curves": FigureKind(
        result_data.loss_curves, "learning:loss_curves", "loss_curves", "Loss curves"
    ),
    "brain_networks": FigureKind(
        brain_data.brain_networks,
        "brain:brain_networks",
        "brain_networks",
        "The pattern by brain network",
    ),
    "connections": FigureKind(
        brain_data.connections, "brain:connections", "connections", "The connections that matter"
    ),
}
# The slowest are the last.
OF_SCANS: dict[str, FigureKind[Analysis]] = {
    "quality": FigureKind(cohort_data.quality, "quality:quality", "quality", "Data quality"),
    "subject_topology": FigureKind(
        cohort_data.subject_topology,
        "topology:subject_topology",
        "quality",
        "From correlations to topology",
    ),
    "group_topology": FigureKind(
        cohort_data.group_topology, "topology:group_topology", "quality", "Topology by group"
    ),
    "tsne_correlations": FigureKind(
        cohort_data.tsne_correlations, "embedding:subject_map", "quality", "t-SNE of correlations"
    ),
    "tsne_codes": FigureKind(
        cohort_data.tsne_codes,
        "embedding:subject_map",
        "predictions",
        "t-SNE of autoencoder codes",
        cohort_data.final_autoencoders_checksum,
    ),
}
FIGURES: dict[str, FigureKind[Any]] = {**OF_RESULTS, **OF_SCANS}
# Those that each test cohort has too. A cohort that trains has the last.
OF_TEST_COHORTS = (
    *("ranking", "differences", "grid", "p_values", "predicted", "roc", "confusion"),
    *("calibration", "sites", "motion", "subgroups", "quality"),
)


class Planned(NamedTuple):
    kind: str
    cohort: str = MAIN

    @property
    def name(self) -> str:
        """Of its files."""
        return self.kind if self.cohort == MAIN else f"cohort-{self.cohort}-{self.kind}"


def figures_of(study: Study) -> dict[str, Planned]:
    """By name, with the slowest last."""
    further = [
        Planned(kind, name)
        for name, cohort in study.cohorts.items()
        for kind in (OF_TEST_COHORTS[-1:] if cohort.trains else OF_TEST_COHORTS)
    ]
    return {figure.name: figure for figure in (*further, *map(Planned, FIGURES))}
