"""Which of a study's settings decide which of its results. Nothing here needs NumPy or the data."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from abide_assets.catalog import LEARNERS, Learner
from abide_assets.catalog.learner import TWO_GROUPS
from abide_assets.catalog.learners.autoencoders import PRETRAINING
from abide_assets.catalog.view import GRAM_VERSION, lineage
from abide_assets.models.own_code import allow_imports_from, own_code_version
from abide_assets.study.models import StudyModel
from abide_assets.study.parcellation import SOURCE_KEYS
from abide_assets.study.source import source_of
from abide_assets.study.study import Study

# What decides who is in the study and what their scans hold.
COHORT = ("seed", "cohort", "parcellations", "measures", "cohorts", "quality")
SPLITS = (*COHORT, "validation")
EVERYTHING = tuple(Study.model_fields)
# Raise it when corrections, calibration or what a record holds change, so that fits are redone.
FIT_VERSION = 2


@dataclass(frozen=True)
class Recipe:
    """All that decides a model, but for its subjects and its seed.

    Its key is in each fit's fingerprint and in the model's `code_version` in Dagster. A stored
    model is used only if its recipe is the study's.
    """

    learner: str
    views: tuple[str, ...]
    settings: Mapping[str, Any]
    # The autoencoders' settings, if it needs any.
    pretraining: Mapping[str, Any] | None
    harmonize: bool
    regress_confounds: bool
    parcellations: list[str]
    # The keys of `[topology]` that its views depend on.
    topology: Mapping[str, Any]
    # The version of the user's estimator or module.
    own_code: str | None
    predicts: str = TWO_GROUPS
    # The `[measures.NAME]` tables that it reads.
    measures: tuple[str, ...] = ()

    @property
    def view_versions(self) -> dict[str, int]:
        """Today's version of each view, and of all that they are made from."""
        views = (*self.views, *filter(None, [LEARNERS[self.learner].embedding]))
        return {view.name: view.version for view in lineage(views)}

    @property
    def fitting_versions(self) -> dict[str, int]:
        """Raising one of these redoes fits. A stored model still gives the scores that it gave."""
        versions = {learner.name: learner.version for learner in self._learners}
        if LEARNERS[self.learner].takes_kernels or LEARNERS[self.learner].embedding:
            versions["Gram matrices"] = GRAM_VERSION
        return versions | {"every fit": FIT_VERSION}

    @property
    def libraries(self) -> list[str]:
        names = {"numpy", "scipy", "scikit-learn", "numba"}
        names.update(*(view.libraries for view in lineage(self.views)))
        names.update(*(learner.libraries for learner in self._learners))
        if any(learner.torch for learner in self._learners):
            names.add("torch")
        return sorted(names)

    @property
    def _learners(self) -> list[Learner]:
        first = [] if self.pretraining is None else [PRETRAINING.learner]
        return [*first, LEARNERS[self.learner]]


def recipe_of(study: Study, model: StudyModel) -> Recipe:
    own_code = None
    if path := model.parameters.own_code:
        allow_imports_from(study.folder)
        own_code = own_code_version(path)
    topology: dict[str, Any] = {}
    for view in lineage(model.views):
        topology |= view.chosen_settings(study.topology)
    return Recipe(
        learner=model.learner.name,
        views=model.views,
        settings=model.settings,
        pretraining=study.pretraining[model.parcellation].settings if model.pretrained else None,
        harmonize=model.parameters.harmonize,
        regress_confounds=model.parameters.regress_confounds,
        parcellations=list(model.parcellations),
        topology=topology,
        own_code=own_code,
        predicts=study.predicts,
        measures=model.measures,
    )


def settings(study: Study, *sections: str) -> dict[str, Any]:
    """These parts of the study file, defaults included. They stay the same if its folder moves."""
    text = json.dumps(study.model_dump(mode="json", include=set(sections) - {"folder"}))
    return json.loads(text.replace(json.dumps(f"{study.folder}/")[:-1], '"'))


def flat(table: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested tables under dotted names, as in `validation.folds`."""
    found: dict[str, Any] = {}
    for name, value in table.items():
        nested = isinstance(value, dict)
        found |= flat(value, f"{prefix}{name}.") if nested else {f"{prefix}{name}": value}
    return found


def in_effect(flat_settings: Mapping[str, Any]) -> dict[str, Any]:
    """Less the defaults for other sources' scans, which say nothing of this study's."""
    places = [
        name.removesuffix("cohort.source")
        for name in flat_settings
        if name.endswith("cohort.source")
    ]
    unused = {
        (f"{place}parcellations.", f".{key}")
        for place in places
        if (source := source_of({"cohort.source": flat_settings[f"{place}cohort.source"]}))
        for key in SOURCE_KEYS
        if key not in source.parcellation_keys
    }
    return {
        name: value
        for name, value in flat_settings.items()
        if not (
            value and any(name.startswith(start) and name.endswith(end) for start, end in unused)
        )
    }
