"""What each brain network adds to a subject's score."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from abide_assets.assembly.classifier import Classifier
from abide_assets.assembly.score_parts import score_parts
from abide_assets.store.entry import Entry
from abide_assets.views.sample import Sample

NETWORK, MEASURES, COVARIATES, CONSTANT = "network:", "measures:", "covariates", "constant"
_STORED_MEAN = "mean connectivity"


class Explainer(NamedTuple):
    """What a model needs for it, beyond its own weights. An exported model holds this."""

    # The networks of all its parcellations. Those of one name share a column.
    names: Sequence[str]
    # For each parcellation, each region's position in `names`.
    networks: Mapping[str, Sequence[int]]
    # The training scans' mean correlations, for a kernel machine.
    mean: np.ndarray | None

    def parts(self, classifier: Classifier, sample: Sample, adapt: bool) -> dict[str, np.ndarray]:
        """A (subjects,) column for each part of the score but the constant."""
        found = score_parts(classifier, sample, adapt, self.mean)
        sums = sum(
            self._by_network(parts, np.array(self.networks[name]))
            for name, parts in zip(sample.features, found.connections, strict=True)
        )
        columns = dict(
            zip((NETWORK + name for name in self.names), np.transpose(sums), strict=True)
        )
        columns |= zip((MEASURES + name for name in sample.measures), found.measures, strict=True)
        return columns if found.covariates is None else columns | {COVARIATES: found.covariates}

    def _by_network(self, parts: np.ndarray, networks: np.ndarray) -> np.ndarray:
        """Each connection gives half of its part to the network of each of its two regions."""
        has_diagonal = parts.shape[1] == len(networks) * (len(networks) + 1) // 2
        ends = [networks[end] for end in np.tril_indices(len(networks), 0 if has_diagonal else -1)]
        count = len(self.names)
        return np.array([sum(np.bincount(end, row, count) for end in ends) for row in parts]) / 2

    def stored(self) -> tuple[dict[str, np.ndarray], dict[str, object]]:
        """Its arrays and its notes, for a model's file."""
        arrays = {} if self.mean is None else {_STORED_MEAN: self.mean}
        return arrays, {"explainer": {"names": self.names, "networks": self.networks}}


def stored_explainer(entry: Entry) -> Explainer | None:
    notes = entry.notes.get("explainer")
    return Explainer(**notes, mean=entry.arrays.get(_STORED_MEAN)) if notes else None


def explanation(scores: pd.DataFrame) -> pd.DataFrame:
    """The parts' columns of `score_subjects`, and the constant that makes them sum to the score."""
    parts = scores.loc[:, scores.columns.str.startswith((NETWORK, MEASURES, COVARIATES))]
    return parts.assign(**{CONSTANT: scores["score"] - parts.sum(axis=1)})
