"""A final model as a folder that `mlflow.pyfunc.load_model` and `abide predict` read."""

import warnings
from importlib.metadata import packages_distributions
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from abide_assets.errors import InputError, StudyError
from abide_assets.models.own_code import files_elsewhere, module_of, packages_of
from abide_assets.scoring.explainable import explainable_if_possible
from abide_assets.scoring.final_model import FinalModel, choose_model, find_final
from abide_assets.scoring.model_folder import DATA, pack
from abide_assets.store.atomic import replacing
from abide_assets.store.fingerprint import library_versions
from abide_assets.store.home import Home
from abide_assets.study.models import StudyModel
from abide_assets.study.study import Study
from abide_assets.tracking.mlflow_store import quieten
from abide_assets.tracking.model_card import INPUTS, card_and_evidence, model_inputs
from abide_assets.tracking.wheel import wheel_name, write_wheel

if TYPE_CHECKING:
    from mlflow.models import ModelSignature

LOADER = "abide_assets.pipeline.exported"
# The key of MLflow's `model_config` that lets a model run its sender's code.
TRUST = "trust_code"
# Starts the name of the input column that has the path of one set of measures.
MEASURE_FILES = "measures_"
_WHEELS = "wheels"


def export_folder(
    study: Study, home: Home, name: str, parcellation: str | None, folder: Path
) -> str | None:
    """Returns a warning if the card lacks figures. MLflow's database plays no part."""
    target = folder.expanduser().resolve()
    if target == Path.cwd() or (target.exists() and (not target.is_dir() or any(target.iterdir()))):
        raise InputError(f"{folder} exists, and is left as it is. Name a new folder.")
    model = choose_model(study, name, parcellation)
    final = explainable_if_possible(find_final(study, home, model), study, home)
    own_code = model.parameters.own_code
    if own_code and (elsewhere := files_elsewhere(module_of(own_code))):
        raise StudyError(
            f"{own_code} needs {elsewhere[0]}, which another machine would lack. Put that code "
            "beside the study file, or install it as a package, and run the study again."
        )
    card, _, warning = card_and_evidence(study, home, model, final)
    with replacing(target) as draft:
        save_model(study, model, final, card, draft, trusted=False)
    return warning


def save_model(
    study: Study, model: StudyModel, final: FinalModel, card: str, folder: Path, trusted: bool
) -> None:
    """`trusted` is whether `load_model` may run a user's own code without being told to."""
    quieten()
    from mlflow import pyfunc

    with TemporaryDirectory() as scratch, warnings.catch_warnings():
        # An example would have to be somebody's scan.
        warnings.filterwarnings("ignore", ".*An input example was not provided")
        data = Path(scratch, DATA.name)
        pack(study, model, final, data)
        pyfunc.save_model(
            folder,
            loader_module=LOADER,
            data_path=data,
            signature=_signature(final),
            pip_requirements=_requirements(model, final),
            model_config={TRUST: trusted},
        )
    write_wheel(folder / _WHEELS)
    (folder / "README.md").write_text(card, encoding="utf-8")
    (folder / INPUTS).write_text(model_inputs(final), encoding="utf-8")


def _signature(final: FinalModel) -> "ModelSignature":
    from mlflow.models import ModelSignature
    from mlflow.types import ColSpec, Schema

    inputs = [
        ColSpec("string", "file"),
        *(ColSpec("string" if role == "sex" else "double", role) for role in final.covariates),
        *(
            ColSpec("double" if categories is None else "string", name)
            for name, categories in final.further_covariates.items()
        ),
        *(ColSpec("string", name, required=False) for name in ("subject", "site")),
        *(
            ColSpec("string", MEASURE_FILES + name, required=not final.learner.adds_measures)
            for name in final.recipe.measures
        ),
    ]
    outputs = {"file": "string", **final.outputs, "note": "string"}
    return ModelSignature(
        Schema([*inputs]), Schema([ColSpec(kind, name) for name, kind in outputs.items()])
    )


def _requirements(model: StudyModel, final: FinalModel) -> list[str]:
    """Named here, as MLflow would otherwise load the model in a new process to find them."""
    names = {"mlflow", *final.recipe.libraries}
    if model.parameters.estimator:
        names.add("skops")
    if own_code := model.parameters.own_code:
        owners = packages_distributions()
        names.update(*(owners.get(package, ()) for package in packages_of(module_of(own_code))))
    versions = library_versions(*sorted(names)).items()
    # A local suffix such as +cpu is on no package index.
    pins = [f"{name}=={version.partition('+')[0]}" for name, version in versions if version]
    return [f"{_WHEELS}/{wheel_name()}", *pins]
