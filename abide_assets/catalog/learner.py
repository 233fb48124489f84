"""What a learner declares. A learner is an estimator, and all that a study must know of it."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from pkgutil import resolve_name
from typing import Any

from abide_assets.catalog.arguments import Arguments, Subjects, as_tensors, as_vectors
from abide_assets.catalog.reference import Reference

# What a study may predict.
TWO_GROUPS = "two groups"
NUMBER = "a number"


@dataclass(frozen=True)
class Learner:
    # Stored with each model, so it never changes.
    name: str
    # As in "We fitted ...". The methods fill in {citation} and {covariates}.
    words: str
    _: KW_ONLY
    # Its import path. The constructor's annotated parameters are the learner's settings. A stored
    # model keeps those, and the attributes that end in "_".
    estimator: str
    # The same for a number, with the same settings. It predicts in the target's own units.
    regressor: str | None = None
    # The import paths of estimators that a fitted one holds. Loading builds no undeclared class.
    holds: tuple[str, ...] = ()
    # Raise it when the learner's scores change, so that stored fits are redone.
    version: int = 1
    # The packages, beyond those that every fit uses, whose release can change its scores.
    libraries: tuple[str, ...] = ()
    reference: Reference | None = None
    # Further sentences for the methods.
    detail: str = ""
    # What its search inside a training split settles on: fitted attributes, less their "_".
    chooses: tuple[str, ...] = ()
    # Its models' group in Dagster, in a study of many.
    group: str = "models"

    # None for a learner that is handed kernels.
    arguments: Callable[[Subjects, tuple[str, ...]], Arguments] | None = as_vectors
    # A feature that it makes of its view. A study stores it, and its Gram matrix, for every fit.
    embedding: str | None = None
    # Which of age, sex and motion it reads.
    covariates: tuple[str, ...] = ()
    # If so, it reads all of a study's measures unless told otherwise. Its `arguments` take them
    # from the sample as they are, and it must allow for subjects who lack them.
    adds_measures: bool = False
    # Whether any columns of numbers will do, so that measures can be one more view.
    any_vectors: bool = False
    # Whether it imports and runs a class that the study names.
    runs_own_code: bool = False
    # A baseline reads no scans, but the site and whichever covariates the study has.
    baseline: bool = False
    # False for one that only prepares features for others.
    classifies: bool = True
    torch: bool = False
    loss_curves: bool = False
    # Whether it is cheap enough to refit on every shuffle of the labels, by `scores_under`.
    probed: bool = False
    # Whether its score on correlations can be traced to single connections.
    has_pattern: bool = False
    # Whether to trace its `inner_scores_`, because scoring the training split again is costly.
    pattern_from_inner_scores: bool = False
    # If so, its figures on ABIDE are development estimates.
    designed_on_abide: bool = False

    # A fit's memory: copies of its features, (subjects, subjects) matrices, and weights.
    feature_copies: float = 2
    kernel_copies: int = 0
    weights_per_feature: int = 0

    @property
    def estimators(self) -> dict[str, str]:
        """The import path for each kind of target that it can predict."""
        paths = {TWO_GROUPS: self.estimator, NUMBER: self.regressor}
        return {target: path for target, path in paths.items() if path}

    @property
    def targets(self) -> tuple[str, ...]:
        return tuple(self.estimators)

    @property
    def takes_kernels(self) -> bool:
        return self.arguments is None

    @property
    def takes_tensors(self) -> bool:
        return self.arguments is as_tensors

    @property
    def imaging_only(self) -> bool:
        return not (self.covariates or self.baseline)

    def build(self, settings: Mapping[str, Any], seed: int, predicts: str = TWO_GROUPS) -> Any:
        return resolve_name(self.estimators[predicts])(**settings, random_state=seed)


LEARNERS: dict[str, Learner] = {}


def add_learner(learner: Learner) -> Learner:
    if learner.name in LEARNERS:
        raise ValueError(f"The learner {learner.name!r} is declared twice.")
    LEARNERS[learner.name] = learner
    return learner
