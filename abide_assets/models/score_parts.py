"""What an estimator's `score_parts` gives: each subject's score, taken apart."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class ScoreParts(NamedTuple):
    """Together they are the score, less a constant that is the same for everyone.

    Each is measured from the training mean, and is zero for a subject who lacks that input.
    """

    # For each parcellation, in the order of `X`: (subjects, connections). A model that also weighs
    # a matrix's diagonal gives (subjects, connections + regions), laid out as by `map_symmetric`.
    connections: Sequence[np.ndarray]
    # (subjects,) for each table of measures, in the order of `X`.
    measures: Sequence[np.ndarray] = ()
    # (subjects,), if it reads age or sex.
    covariates: np.ndarray | None = None
