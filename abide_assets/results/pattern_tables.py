"""Builds the tables of what drives a model: its connections, and their pairs of brain networks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple
from weakref import WeakKeyDictionary

from abide_assets.catalog.learner import TWO_GROUPS
from abide_assets.catalog.model import MODEL_KEYS

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from abide_assets.evaluation.brain_networks import NetworkPairs
    from abide_assets.evaluation.brain_tests import BrainTests
    from abide_assets.results.analysis import Analysis


class _Brain(NamedTuple):
    """What every model's tables share, by parcellation."""

    regions: dict[str, pd.DataFrame]
    pairs: dict[str, NetworkPairs]
    tests: BrainTests


# The shuffles are the slow part, and three tables need them.
_BRAINS: WeakKeyDictionary[Analysis, _Brain] = WeakKeyDictionary()


def connections(analysis: Analysis) -> pd.DataFrame:
    from abide_assets.evaluation.brain_patterns import rank_connections

    study, tables = analysis.study, {}
    for (parcellation, model), patterns in _patterns(analysis).items():
        brain = _brain(analysis)
        connectivity, subjects = analysis.inputs.connectivity(parcellation)
        tables[parcellation, model] = rank_connections(
            patterns,
            connectivity,
            subjects["label"].to_numpy() if study.predicts == TWO_GROUPS else None,
            brain.regions[parcellation],
            brain.tests.connections[parcellation],
            study.evaluation.top_connections,
        )
    return _stacked(tables, ["parcellation", "model"])


def significant_connections(analysis: Analysis) -> pd.DataFrame:
    from abide_assets.evaluation.brain_patterns import linked_connections

    tables = {}
    for parcellation in dict.fromkeys(name for name, _ in _patterns(analysis)):
        brain = _brain(analysis)
        links = brain.tests.connections[parcellation]
        tables[parcellation,] = linked_connections(links, brain.regions[parcellation])
    return _stacked(tables, ["parcellation"])


def brain_networks(analysis: Analysis) -> pd.DataFrame:
    from abide_assets.evaluation.brain_patterns import BRAIN_NETWORKS, network_patterns

    tables = {}
    for (parcellation, model), patterns in _patterns(analysis).items():
        brain = _brain(analysis)
        if pairs := brain.pairs.get(parcellation):
            links = brain.tests.network_pairs[parcellation]
            tables[parcellation, model] = network_patterns(patterns, pairs, links)
    return _stacked(tables, ["parcellation", "model"], BRAIN_NETWORKS)


def severity(analysis: Analysis) -> pd.DataFrame:
    from abide_assets.evaluation.severity import severity_correlations

    keys = ["parcellation", "model"]
    tables = {
        key: severity_correlations(ranked, *analysis.inputs.connectivity(key[0]))
        for key, ranked in analysis.table("connections").groupby(keys)
    }
    return _stacked(tables, keys)


def _patterns(analysis: Analysis) -> dict[tuple[str, str], np.ndarray]:
    """The (folds, connections) patterns of each finished model, by parcellation and name."""
    import numpy as np

    from abide_assets.evaluation.brain_patterns import patterns_of_scores

    inputs, coverage = analysis.inputs, analysis.fit_records.coverage
    complete = set(coverage[coverage["complete"]].set_index(MODEL_KEYS).index)
    stored, scored = defaultdict(list), defaultdict(list)
    for fit, record in analysis.fit_records.finished:
        if not fit.pattern or (*fit.model.key, "kfold") not in complete:
            continue
        if "pattern" in record.arrays:
            stored[fit.model.key].append(record.arrays["pattern"])
            continue
        # Subjects of further training cohorts come after the main cohort's.
        scores = np.full(len(inputs.subjects), np.nan)
        own = fit.split.train < len(scores)
        scores[fit.split.train[own]] = record.arrays["training_score"][own]
        for parcellation in fit.model.parcellations:
            scored[parcellation, fit.model.name].append(scores)
    return {key: np.array(folds) for key, folds in stored.items()} | {
        (name, model): patterns_of_scores(
            inputs.features[name].connectivity, inputs.rows[name], np.array(folds)
        )
        for (name, model), folds in scored.items()
    }


def _brain(analysis: Analysis) -> _Brain:
    from abide_assets.evaluation.brain_networks import NetworkPairs
    from abide_assets.evaluation.brain_tests import Scans, brain_tests
    from abide_assets.preparation.splitting import derive_seed

    if analysis not in _BRAINS:
        study, inputs = analysis.study, analysis.inputs
        traced = {
            name for one in study.classifiers if one.has_pattern for name in one.parcellations
        }
        regions = {name: inputs.regions(name) for name in study.parcellations if name in traced}
        pairs = {
            name: NetworkPairs(table["network"])
            for name, table in regions.items()
            if table["network"].notna().any()
        }
        scans = {
            name: Scans(inputs.features[name].connectivity, inputs.rows[name], pairs.get(name))
            for name in regions
        }
        tests = brain_tests(inputs.subjects, scans, derive_seed(study.seed, "connections"))
        _BRAINS[analysis] = _Brain(regions, pairs, tests)
    return _BRAINS[analysis]


def _stacked(
    tables: Mapping[Any, pd.DataFrame], keys: list[str], columns: Mapping[str, str] | None = None
) -> pd.DataFrame:
    import pandas as pd

    from abide_assets.evaluation.columns import typed_table

    if not tables:
        return typed_table([], {**dict.fromkeys(keys, "str"), **(columns or {})})
    return pd.concat(tables, names=keys).reset_index(keys).reset_index(drop=True)
