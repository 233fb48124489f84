"""Draws a figure of `contents.py`. Only workers import this, and with it matplotlib."""

from collections.abc import Callable

from matplotlib.figure import Figure

from abide_assets.reporting.figures import (
    brain,
    embedding,
    errors,
    groups,
    learning,
    matrices,
    models,
    predicted,
    quality,
    topology,
)

DRAW: dict[str, Callable[..., Figure]] = {
    "ranking": models.ranking,
    "differences": models.differences,
    "grid": matrices.grid,
    "p_values": matrices.p_values,
    "replication": models.replication,
    "quality": quality.quality,
    "predicted": predicted.predicted,
    "roc": errors.roc,
    "confusion": matrices.confusion,
    "calibration": errors.calibration,
    "sites": groups.sites,
    "motion": groups.motion,
    "subgroups": groups.subgroups,
    "adaptation": groups.adaptation,
    "label_permutation": learning.label_permutation,
    "learning_curve": learning.learning_curve,
    "loss_curves": learning.loss_curves,
    "brain_networks": brain.brain_networks,
    "connections": brain.connections,
    "subject_topology": topology.subject_topology,
    "group_topology": topology.group_topology,
    "tsne_correlations": embedding.subject_map,
    "tsne_codes": embedding.subject_map,
}
