"""The fits that a study needs, each under a fingerprint of exactly what decides its outcome."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from abide_assets.catalog import FITTED_VIEWS
from abide_assets.catalog.view import connectivity_of, feature_of
from abide_assets.evaluation.splits import Split
from abide_assets.models.numbering import codes
from abide_assets.preparation.partitions import FINAL, OUTSIDE
from abide_assets.preparation.splitting import derive_seed, restrict
from abide_assets.store.entry import SUFFIX, Entry, intact_entry
from abide_assets.store.fingerprint import fingerprint
from abide_assets.store.keys import recipe_key
from abide_assets.study.models import StudyModel
from abide_assets.study.recipe import Recipe, recipe_of
from abide_assets.views.sample import ABSENT, Sample

if TYPE_CHECKING:
    from abide_assets.preparation.inputs import StudyInputs

_SCHEMES_WITH_MODELS = ("kfold", "site", OUTSIDE, FINAL)


@dataclass(frozen=True)
class Fit:
    model: StudyModel
    recipe: Recipe
    split: Split
    key: str
    seed: int
    record_file: Path
    model_file: Path | None
    calibration_refit: bool
    adapt: bool
    pattern: bool
    # (shuffles, training subjects), for a permutation test.
    labelings: np.ndarray | None

    @property
    def shares_autoencoders(self) -> bool:
        """Otherwise it trains its own: on corrected features, or on a split that keeps none."""
        kept = self.split.scheme in _SCHEMES_WITH_MODELS
        return self.model.pretrained and kept and not self.model.corrected

    def record(self) -> Entry | None:
        return None if self.split.skipped else intact_entry(self.record_file, self.key)

    def finished(self) -> bool:
        record = self.record()
        if record is None or self.model_file is None:
            return record is not None
        stored = intact_entry(self.model_file, self.key)
        return stored is not None and stored.checksum == record.notes["model"]


class Plan:
    """The fits of one of a study's models."""

    def __init__(self, inputs: "StudyInputs", model: StudyModel) -> None:
        self.inputs, self.model = inputs, model
        # These two have a place for everyone in `inputs.pool`, as splits do.
        self.labels = inputs.study.target.values(inputs.pool.subjects)
        present = [inputs.pool.having(name) for name in model.parcellations]
        self.usable = np.any(present, axis=0) if present else np.ones(len(self.labels), bool)
        # A stand-in for an absent row would show who lacks one, so they are left out.
        for name in () if model.learner.adds_measures else model.measures:
            self.usable &= inputs.pool.measured(name)

        self._kinds = set(map(feature_of, model.stored_views))
        # What is fitted or corrected on a split has no stored Gram matrix.
        altered = {*FITTED_VIEWS, *(connectivity_of(model.views) if model.corrected else ())}
        on_kernels = model.learner.takes_kernels
        self._pairwise = [view for view in model.views if on_kernels and view not in altered]
        if model.learner.embedding and not model.corrected:
            self._pairwise.append(model.learner.embedding)
        self.recipe = recipe_of(inputs.study, model)
        regions = [inputs.features[name].regions for name in model.parcellations]
        columns = [list(inputs.measures[name].values) for name in model.measures]
        self.key = fingerprint(recipe_key(self.recipe), regions, *columns)

    def partition(self, name: str) -> Fit:
        split = self.inputs.splits[name]
        reason = self._reason_to_skip(split)
        return self.fit(replace(split, skipped=reason) if reason else split)

    def fit(self, split: Split, labelings: np.ndarray | None = None) -> Fit:
        study, model = self.inputs.study, self.model
        split = restrict(split, self.usable, study.target, self.labels)
        folder = self.inputs.home.fits(study.name, model.parcellation, model.name)
        classifies = model.learner.classifies
        sparing = classifies and not model.parameters.keep_weights
        keeps_model = split.scheme in ((FINAL,) if sparing else _SCHEMES_WITH_MODELS)
        # A shuffle or a smaller training set is seeded as the fold that it comes from. A test
        # cohort meets the very same model as `final`, unless some of its people trained that.
        seeded_as = FINAL if split.cohort else split.name.partition("@")[0]
        choices: dict[str, Any] = {
            "seed": derive_seed(study.seed, seeded_as),
            "calibration_refit": split.scheme in (OUTSIDE, FINAL)
            or (study.evaluation.calibration_refit and split.scheme in ("kfold", "site")),
            "adapt": classifies and split.scheme == "site" and study.validation.adapt_to_site,
            "pattern": split.scheme == "kfold" and split.repeat == 1 and model.has_pattern,
            "labelings": None if labelings is None else labelings[:, split.train],
        }
        key = fingerprint(
            self.key,
            choices,
            self.labels[split.train],
            self.groups(split),
            # The final model says what it predicts, so a target under a new name fits it again.
            *filter(None, [split.scheme == FINAL and study.cohort.target]),
            [self._seen(rows) for rows in (split.train, split.test)],
        )
        record_file = folder / f"{split.name}.record{SUFFIX}"
        model_file = folder / f"{split.name}.model{SUFFIX}" if keeps_model else None
        return Fit(
            model,
            self.recipe,
            split,
            key,
            record_file=record_file,
            model_file=model_file,
            **choices,
        )

    def lock(self) -> AbstractContextManager[None]:
        """Held while fitting, so that a second run of the model waits and then finds it done."""
        return self.inputs.home.lock("fits", self.inputs.study.name, *self.model.key)

    def groups(self, split: Split) -> np.ndarray:
        return codes(self.inputs.pool.training_units[split.train])

    def everyone(self) -> Sample:
        """All who may train, with the features that this model reads computed and stored."""
        return self._whole(self.inputs.pool.training)

    def sample(self, chosen: np.ndarray) -> Sample:
        """One side of a split."""
        holder, positions = self.inputs.pool.holder(chosen)
        return self._whole(holder).subset(positions)

    def _whole(self, holder: "StudyInputs") -> Sample:
        kinds = sorted(self._kinds)
        pairwise = self._pairwise if holder is self.inputs.pool.training else ()
        # Where a test cohort lacks a parcellation, its rows of NaN still need the width.
        stores = self.inputs.features | holder.features
        return holder.sample(
            {name: stores[name].stored(kinds, pairwise) for name in self.model.parcellations},
            self.model.measures,
        )

    def _reason_to_skip(self, split: Split) -> str | None:
        if split.cohort and split.test.size and not self.usable[split.test].any():
            return f"{split.cohort} lacks what the model reads"
        if self.model.learner.classifies:
            wanted = split.scheme in (*self.model.parameters.schemes, FINAL)
            return None if wanted else "the model's `schemes` leave it out"
        used = split.scheme in _SCHEMES_WITH_MODELS and any(
            user.pretrained
            and not user.corrected
            and user.parcellation == self.model.parcellation
            and split.scheme in (*user.parameters.schemes, FINAL)
            for user in self.inputs.study.classifiers
        )
        return None if used else "no model keeps autoencoders for this split"

    def _seen(self, chosen: np.ndarray) -> list[Any]:
        """All that the model can know of these subjects."""
        parameters = self.model.parameters
        holder, chosen = self.inputs.pool.holder(chosen)
        stores = self.inputs.features | holder.features
        rows = {name: holder.rows_in(name)[chosen] for name in self.model.parcellations}
        scans = [
            np.where(own == ABSENT, 0, stores[name].digests[own]) for name, own in rows.items()
        ]
        covariates = not self.model.learner.imaging_only or parameters.regress_confounds
        sites = not self.model.learner.imaging_only or parameters.harmonize
        known = holder.known.subset(chosen)
        measures = [known.measures[name] for name in self.model.measures]
        return [scans, covariates and known.covariates, sites and known.sites, *measures]
