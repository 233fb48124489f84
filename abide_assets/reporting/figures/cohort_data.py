"""Selects the arguments of each figure of the scans themselves, or None where there is none."""

import numpy as np
from scipy.linalg import eigh

from abide_assets.catalog.views.topology import DIAGRAMS
from abide_assets.cohort.scans.quality import OUTLIER_DISTANCE
from abide_assets.features.connectivity import to_matrices
from abide_assets.fitting.plan import Fit, Plan
from abide_assets.preparation.partitions import FINAL
from abide_assets.reporting.figures.result_data import Arguments
from abide_assets.reporting.shown import facts_of
from abide_assets.results.analysis import Analysis
from abide_assets.store.entry import open_entry
from abide_assets.store.feature_parts import take
from abide_assets.study.study import Study
from abide_assets.views.sample import ABSENT, read_parts

MOST_EMBEDDED = 2000
COMPONENTS = 50


def quality(analysis: Analysis) -> Arguments:
    return analysis.table("quality"), OUTLIER_DISTANCE, facts_of(analysis)


def topological_parcellation(study: Study) -> str | None:
    """The first parcellation on which a model reads diagrams, images or landscapes."""
    for model in study.classifiers:
        if model.reads_topology:
            return model.parcellation
    return None


def subject_topology(analysis: Analysis) -> Arguments:
    if (name := topological_parcellation(analysis.study)) is None:
        return None
    rows, _ = _scanned(analysis, name)
    connectivity = analysis.inputs.features[name].connectivity[rows[0]]
    return to_matrices(connectivity), analysis.study.topology


def group_topology(analysis: Analysis) -> Arguments:
    if (name := topological_parcellation(analysis.study)) is None:
        return None
    rows, positions = _scanned(analysis, name)
    dimensions = read_parts(analysis.inputs.features[name].feature(DIAGRAMS))
    labels = analysis.inputs.subjects["label"].to_numpy()[positions]
    if not facts_of(analysis).of_groups or len(set(labels)) < 2:
        return None
    return [take(diagrams, rows) for diagrams in dimensions], labels, analysis.study.topology


def tsne_correlations(analysis: Analysis) -> Arguments:
    name = next(iter(analysis.study.parcellations))
    rows, positions = _scanned(analysis, name, MOST_EMBEDDED)
    return _to_embed(analysis, analysis.inputs.features[name].connectivity[rows], positions)


def tsne_codes(analysis: Analysis) -> Arguments:
    fit = _final_autoencoders(analysis)
    if fit is None or fit.model_file is None or not fit.finished():
        return None
    from abide_assets.assembly.model_file import load_model

    name = fit.model.parcellation
    rows, positions = _scanned(analysis, name, MOST_EMBEDDED)
    autoencoders = load_model(open_entry(fit.model_file))
    codes = autoencoders.transform(analysis.inputs.features[name].connectivity[rows])
    return _to_embed(analysis, codes, positions)


def final_autoencoders_checksum(analysis: Analysis) -> str | None:
    fit = _final_autoencoders(analysis)
    record = fit.record() if fit else None
    return record.checksum if record else None


def principal_components(features: np.ndarray) -> np.ndarray:
    """(subjects, COMPONENTS) scores, from the Gram matrix: features far outnumber subjects."""
    centred = features - features.mean(axis=0)
    largest = max(0, len(features) - COMPONENTS), len(features) - 1
    values, vectors = eigh(centred @ centred.T, subset_by_index=largest)
    return (vectors * np.sqrt(values.clip(0)))[:, ::-1]


def _final_autoencoders(analysis: Analysis) -> Fit | None:
    model = next(iter(analysis.study.pretraining.values()), None)
    return None if model is None else Plan(analysis.inputs, model).partition(FINAL)


def _scanned(
    analysis: Analysis, parcellation: str, most: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The rows of the features, and the positions among the subjects, of those with a scan."""
    rows = analysis.inputs.rows[parcellation]
    positions = np.flatnonzero(rows != ABSENT)
    if most is not None and len(positions) > most:
        positions = np.random.default_rng(analysis.study.seed).choice(positions, most, False)
    return rows[positions], positions


def _to_embed(analysis: Analysis, features: np.ndarray, positions: np.ndarray) -> Arguments:
    if len(features) < 3 or not any((row != features[0]).any() for row in features):
        return None
    subjects = analysis.inputs.subjects.iloc[positions][["label", "site"]]
    return principal_components(features), subjects, facts_of(analysis)
