"""Finds a study's final model without its data, and checks it against the study file."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from abide_assets.assembly.classifier import Classifier
from abide_assets.assembly.model_file import load_model, stored_target
from abide_assets.catalog import LEARNERS, VIEWS, Learner
from abide_assets.cohort.names import listing, suggestion
from abide_assets.errors import StoreError, StudyError
from abide_assets.evaluation.columns import COVARIATE
from abide_assets.features.typical import Typical
from abide_assets.models.own_code import allow_imports_from
from abide_assets.preparation.partitions import FINAL
from abide_assets.scoring.explainer import Explainer, stored_explainer
from abide_assets.scoring.study_changes import recipe_changes, trained_reading
from abide_assets.scoring.training_scans import find_typical
from abide_assets.store.entry import SUFFIX, intact_entry, open_entry
from abide_assets.store.estimators import restore
from abide_assets.store.folder_owner import require_own_folder, require_own_model
from abide_assets.store.home import Home
from abide_assets.study.models import StudyModel
from abide_assets.study.reading import ReadingSettings
from abide_assets.study.recipe import Recipe
from abide_assets.study.study import Study


@dataclass(frozen=True)
class FinalModel:
    """Small enough to send to a worker, which maps the weights itself."""

    file: Path
    key: str
    checksum: str
    about: Mapping[str, Any]
    recipe: Recipe
    seed: int
    # For each parcellation that new files may be of.
    readings: Mapping[str, ReadingSettings]
    code_folder: Path
    # What the training scans were like, in each parcellation where that is known.
    typical: Mapping[str, Typical]
    explainer: Explainer | None = None

    @property
    def learner(self) -> Learner:
        return LEARNERS[self.recipe.learner]

    @property
    def view_versions(self) -> dict[str, int]:
        """Those that it was trained on. All were at version 1 before models recorded theirs."""
        recorded = self.about.get("versions", {})
        return {name: recorded.get(name, 1) for name in self.recipe.view_versions}

    @property
    def covariates(self) -> tuple[str, ...]:
        """What it must be told of each subject. A column that the study lacked plays no part."""
        used = self.learner.covariates
        if self.recipe.regress_confounds:
            used = ("age", "sex", "motion")
        columns = self.about.get("settings", {})
        used = tuple(role for role in used if role not in self.same_as_target)
        return tuple(role for role in used if columns.get(f"cohort.columns.{role}", role))

    @property
    def further_covariates(self) -> Mapping[str, list[str] | None]:
        """The study's `covariates`, if it reads them: their categories, or None for amounts."""
        listed = self.about.get("covariates", {})
        return {
            name: listed[name] for name in listed if COVARIATE + name not in self.same_as_target
        }

    @property
    def target(self) -> str | None:
        """The column that it predicts, if that is a number."""
        return self.about.get("settings", {}).get("cohort.target")

    @property
    def same_as_target(self) -> list[str]:
        """The columns that it never read, for being the target."""
        return self.about.get("same_as_target", [])

    @property
    def outputs(self) -> dict[str, str]:
        """What it gives for each subject, with MLflow's name for each type."""
        if self.target:
            return {"score": "double", "predicted": "double"}
        return {"score": "double", "probability": "double", "predicted": "long"}

    def load(self) -> Classifier:
        entry = open_entry(self.file)
        if entry.checksum != self.checksum:
            raise StoreError(f"{self.file} was fitted again while it was in use. Try again.")
        allow_imports_from(self.code_folder)
        return load_model(entry)


def read_final(file: Path, readings: Mapping[str, ReadingSettings], code: Path) -> FinalModel:
    if (entry := intact_entry(file)) is None:
        raise StoreError(f"{file} is damaged. Fit it again with `abide run`.")
    settings = restore(entry.notes["estimator"]["settings"], entry.arrays, {})
    about, seed = entry.notes["about"], settings.pop("random_state")
    recipe = Recipe(
        **settings,
        parcellations=list(about["regions"]),
        topology=about["topology"],
        own_code=about["own_code"],
        predicts=stored_target(entry),
        measures=tuple(name for name, _ in about.get("measures", ())),
    )
    # Only an exported model holds this itself.
    typical = {name: Typical(**one) for name, one in entry.notes.get("typical", {}).items()}
    final = FinalModel(
        file,
        entry.key,
        entry.checksum,
        about,
        recipe,
        seed,
        readings,
        code,
        typical,
        stored_explainer(entry),
    )
    _require_declared(final)
    return final


def _require_declared(final: FinalModel) -> None:
    """This release must know the model's learner, and compute its views as they were."""
    name, recipe = final.about["model"], final.recipe
    mend = "Fit it again with `abide run`, or score with the release that fitted it."
    if unknown := ({recipe.learner} - LEARNERS.keys()) | (set(recipe.views) - VIEWS.keys()):
        raise StoreError(f"{name} uses {min(unknown)!r}, unknown to this release. {mend}")
    for view, trained in final.view_versions.items():
        if not VIEWS[view].computes(trained):
            raise StoreError(
                f"{name} was trained on version {trained} of the feature {view!r}, and this "
                f"release computes version {VIEWS[view].version}. {mend}"
            )


def choose_model(study: Study, name: str, parcellation: str | None) -> StudyModel:
    named = [model for model in study.classifiers if model.name == name]
    if not named:
        raise StudyError(f"{study.name} has no model {name!r}. {suggestion(name, study.models)}")
    offered = [key for model in named for key in model.parcellations]
    chosen = [m for m in named if parcellation in (None, m.parcellation, *m.parcellations)]
    if len(chosen) != 1:
        raise StudyError(
            f"{name} is fitted on {listing(offered)}. Choose one with --parcellation."
            if offered
            else f"{name} reads no scans. Remove --parcellation."
        )
    return chosen[0]


def final_file(home: Home, study: str, parcellation: str, model: str) -> Path:
    return home.fits(study, parcellation, model) / f"{FINAL}.model{SUFFIX}"


def find_final(study: Study, home: Home, model: StudyModel) -> FinalModel:
    require_own_folder(home, study)
    file = final_file(home, study.name, *model.key)
    if not file.is_file():
        raise StoreError(
            f"{model.title} has no final model under {home.root}. "
            "Fit it with `abide run`, or set ABIDE_HOME to where the study was run."
        )
    final = read_final(file, {}, study.folder)
    require_own_model(home, study, model.title, final.about.get("table"))
    if changes := list(recipe_changes(study, model, final.recipe, final.seed, final.about)):
        raise StudyError(
            f"{model.title} was fitted before the study changed: {'; '.join(changes)}. "
            "Fit it again with `abide run`, or undo the change."
        )
    readings = {name: trained_reading(study, name, final.about) for name in model.parcellations}
    return replace(final, readings=readings, typical=find_typical(home, final.about))
