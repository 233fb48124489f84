"""Puts a study's final model in MLflow's model registry, once for each distinct fit."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, NamedTuple

from abide_assets.errors import StoreError
from abide_assets.scoring.explainable import explainable_if_possible
from abide_assets.scoring.final_model import choose_model, find_final
from abide_assets.store.fingerprint import fingerprint
from abide_assets.store.home import Home
from abide_assets.study.study import Study
from abide_assets.tracking.mlflow_model import save_model
from abide_assets.tracking.mlflow_store import cause, connect, experiment_id, mlflow_failures
from abide_assets.tracking.model_card import NO_FIGURES, NO_VERDICT, card_and_evidence
from abide_assets.tracking.source_run import describe_source_run

if TYPE_CHECKING:
    from mlflow import MlflowClient

# A study's name has no space, so this is never an experiment that compares models.
EXPERIMENT = "exported models"
_TAG, _OWN_CARD = "fingerprint", "card_fingerprint"
# Raise it when an export's files change, so that exporting again gives a new version.
_VERSION = 3


class Exported(NamedTuple):
    uri: str
    is_new: bool
    # Why the study as it is now says nothing of this fit, if that is so.
    warning: str | None


def export_model(study: Study, home: Home, name: str, parcellation: str | None = None) -> Exported:
    model = choose_model(study, name, parcellation)
    final = explainable_if_possible(find_final(study, home, model), study, home)
    card, evidence, warning = card_and_evidence(study, home, model, final)
    registered = f"{study.name}.{model.parcellation}.{model.name}"
    readings = [
        {key: value for key, value in one if not isinstance(value, Path | None)}
        for one in final.readings.values()
    ]
    networks = final.explainer and [final.explainer.names, final.explainer.networks]
    key = fingerprint(_VERSION, final.checksum, readings, networks)
    try:
        with home.lock("export", registered):
            client = connect(home)
            versions = client.search_model_versions(f"name = '{registered}'")
            version = next((found for found in versions if found.tags.get(_TAG) == key), None)
            if is_new := version is None:
                with TemporaryDirectory() as scratch:
                    folder = Path(scratch, "model")
                    # The registry is the user's own, and so is the code.
                    save_model(study, model, final, card, folder, trusted=True)
                    run_id, source = _log(client, home, registered, folder)
                if not client.search_registered_models(f"name = '{registered}'"):
                    client.create_registered_model(registered, description=model.description)
                tags = {_TAG: key, _OWN_CARD: fingerprint(card)}
                version = client.create_model_version(
                    registered, source, run_id, tags=tags, description=card
                )
            assert version is not None and version.run_id is not None
            edited = version.tags.get(_OWN_CARD) != fingerprint(version.description)
            if evidence and not edited and version.description != card:
                client.update_model_version(registered, version.version, description=card)
                client.log_text(version.run_id, card, "model/README.md")
                client.set_model_version_tag(
                    registered, version.version, _OWN_CARD, fingerprint(card)
                )
            describe_source_run(client, version.run_id, study.name, home.open(), evidence)
    except mlflow_failures() as error:
        raise StoreError(f"MLflow did not take the model: {cause(error)}") from error
    if warning and not evidence and NO_FIGURES not in (version.description or ""):
        warning = warning.removeprefix(NO_VERDICT)  # The card of an earlier export stands.
    return Exported(f"models:/{registered}/{version.version}", is_new, warning)


def _log(client: "MlflowClient", home: Home, name: str, folder: Path) -> tuple[str, str]:
    """Returns the run that holds the model's files, and their address."""
    run = client.create_run(experiment_id(client, home, EXPERIMENT), run_name=name).info
    client.log_artifacts(run.run_id, str(folder), "model")
    client.set_terminated(run.run_id)
    return run.run_id, f"{run.artifact_uri}/model"
