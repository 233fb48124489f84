"""The figures that a study can have. `drawing.py` has the function that draws each."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from abide_assets.reporting.figures import brain_data, cohort_data, result_data
from abide_assets.results.analysis import Analysis
from abide_assets.results.leaderboard import Leaderboard

Source = TypeVar("Source")


@dataclass(frozen=True)
class FigureKind(Generic[Source]):
    select: Callable[[Source], result_data.Arguments]
    # The figure is as fresh as this table.
    table: str
    title: str
    # Identifies whatever else it shows.
    also_shows: Callable[[Analysis], object] = lambda analysis: False


# These wait until every fit is finished.
OF_RESULTS: dict[str, FigureKind[Leaderboard]] = {
    "ranking": FigureKind(result_data.ranking, "verdicts", "The models ranked"),
    "differences": FigureKind(result_data.differences, "comparisons", "Differences between models"),
    "grid": FigureKind(result_data.grid, "metrics", "Learners against features"),
    "p_values": FigureKind(result_data.p_values, "comparisons", "The matrix of p-values"),
    "replication": FigureKind(
        result_data.replication, "replication", "Published accuracies beside ours"
    ),
    "roc": FigureKind(result_data.roc, "predictions", "ROC curves"),
    "confusion": FigureKind(result_data.confusion, "predictions", "Confusion matrices"),
    "calibration": FigureKind(result_data.calibration, "reliability", "Calibration"),
    "sites": FigureKind(result_data.sites, "site_metrics", "AUC at each site"),
    "motion": FigureKind(result_data.motion, "motion_effects", "Accuracy against head motion"),
    "subgroups": FigureKind(result_data.subgroups, "subgroups", "Subgroups"),
    "adaptation": FigureKind(
        result_data.adaptation, "adaptation_costs", "The cost of adapting to a site"
    ),
    "label_permutation": FigureKind(
        result_data.label_permutation, "label_permutation", "Shuffled labels"
    ),
    "learning_curve": FigureKind(
        result_data.learning_curve, "learning_curve", "The learning curve"
    ),
    "loss_curves": FigureKind(result_data.loss_curves, "loss_curves", "Loss curves"),
    "brain_networks": FigureKind(
        brain_data.brain_networks, "brain_networks", "The pattern by brain network"
    ),
    "connections": FigureKind(brain_data.connections, "connections", "The connections that matter"),
}
# The slowest are the last.
OF_SCANS: dict[str, FigureKind[Analysis]] = {
    "quality": FigureKind(cohort_data.quality, "quality", "Data quality"),
    "subject_topology": FigureKind(
        cohort_data.subject_topology, "quality", "From correlations to topology"
    ),
    "group_topology": FigureKind(cohort_data.group_topology, "quality", "Topology by group"),
    "tsne_correlations": FigureKind(
        cohort_data.tsne_correlations, "quality", "t-SNE of correlations"
    ),
    "tsne_codes": FigureKind(
        cohort_data.tsne_codes,
        "predictions",
        "t-SNE of autoencoder codes",
        cohort_data.final_autoencoders_checksum,
    ),
}
FIGURES: dict[str, FigureKind[Any]] = {**OF_RESULTS, **OF_SCANS}
