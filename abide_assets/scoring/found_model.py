"""Finds the model to score with: in a study's store, or in a folder that was sent."""

from pathlib import Path
from typing import NamedTuple

from abide_assets.cohort.names import listing
from abide_assets.errors import InputError, StudyError
from abide_assets.features.identity import Gallery
from abide_assets.scoring.explainable import explainable, require_explainer
from abide_assets.scoring.final_model import FinalModel, choose_model, find_final
from abide_assets.scoring.model_folder import DATA, is_model_folder, require_trust, unpack
from abide_assets.scoring.study_changes import cohort_changes
from abide_assets.scoring.training_scans import find_galleries
from abide_assets.store.home import Home
from abide_assets.study.load import BUILT_IN, as_study
from abide_assets.study.study import Study


class FoundModel(NamedTuple):
    study: Study
    final: FinalModel
    # The parcellation and the model, as result tables name them.
    key: tuple[str, str]
    notes: list[str]
    # What recognizes the people whom it was trained on. A folder has none.
    galleries: dict[str, Gallery]


def find_model(
    source: Study | str | Path,
    name: str | None,
    parcellation: str | None,
    home: str | Path | None,
    trust_code: bool,
    explain: bool = False,
) -> FoundModel:
    if not isinstance(source, Study):
        folder = Path(source).expanduser()
        # A folder may have a built-in study's name, which means the study if a model is named.
        is_built_in = source in BUILT_IN and (name is not None or not is_model_folder(folder))
        if folder.is_dir() and not is_built_in:
            found = _in_folder(folder, name, parcellation, trust_code)
            if explain:
                require_explainer(found.final)
            return found
    store = Home.at(home)
    study = as_study(source, store.root)
    if name is None:
        raise StudyError(f"Choose one of the study's models with --model: {listing(study.models)}.")
    model = choose_model(study, name, parcellation)
    final = find_final(study, store, model)
    final = explainable(final, study, store) if explain else final
    changes = cohort_changes(study, model, final.about)
    notes = [f"Since the model was fitted, {change}." for change in changes]
    return FoundModel(study, final, model.key, notes, find_galleries(store, final.about))


def _in_folder(
    folder: Path, name: str | None, parcellation: str | None, trust_code: bool
) -> FoundModel:
    if not is_model_folder(folder):
        raise InputError(
            f"{folder} holds no model. Give a study file, or a folder that `abide export` wrote."
        )
    final, study, key = unpack(folder.absolute() / DATA)
    if name not in (None, key[1]):
        raise InputError(f"{folder} holds {key[1]}, not {name}. Remove --model.")
    if parcellation not in (None, key[0], *final.readings):
        raise InputError(f"The model in {folder} does not read {parcellation!r}.")
    if not trust_code:
        require_trust(final, "add --trust-code")
    return FoundModel(study, final, key, [], {})
