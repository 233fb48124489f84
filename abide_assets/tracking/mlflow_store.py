"""Where MLflow keeps its runs and shows them. Importing this does not import MLflow."""

import logging
import os
import re
import sqlite3
from contextlib import nullcontext
from importlib import import_module
from typing import TYPE_CHECKING

from sqlalchemy import URL
from sqlalchemy.exc import SQLAlchemyError

from abide_assets.store.atomic import creating
from abide_assets.store.home import Home
from abide_assets.tracking.addresses import MLFLOW
from abide_assets.tracking.mlflow_files import artifact_folder, database_file, follow_move

if TYPE_CHECKING:
    from mlflow import MlflowClient

NOTE = "mlflow.note.content"
ENVIRONMENT = {
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_DISABLE_AGENT_HINT": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    # These serve language models, and cost the server gigabytes and half a minute to start.
    "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    "MLFLOW_ENABLE_AI_GATEWAY": "false",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    # A server that is down costs seconds, where MLflow's defaults would wait for minutes.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "20",
}


def tracking_uri(home: Home) -> str:
    own = URL.create("sqlite", database=str(database_file(home)))
    return os.environ.get("MLFLOW_TRACKING_URI") or own.render_as_string()


def is_served(home: Home) -> bool:
    """Whether the runs go to a tracking server, which has its own pages and artifact store."""
    return tracking_uri(home).startswith(("http://", "https://"))


def ui_address(home: Home) -> str:
    served = _without_passwords(tracking_uri(home)).rstrip("/")
    return served if is_served(home) else MLFLOW.address()


def _without_passwords(text: str) -> str:
    return re.sub(r"://[^/\s]*@", "://", text)


def quieten() -> None:
    """Imports MLflow with its telemetry off, and with only its errors shown."""
    for name, value in ENVIRONMENT.items():
        os.environ.setdefault(name, value)
    import_module("mlflow")
    for name in ("mlflow", "alembic", "urllib3"):
        logging.getLogger(name).setLevel(logging.ERROR)


def connect(home: Home) -> "MlflowClient":
    quieten()
    from mlflow import MlflowClient

    # Two processes that create one database at once crash in its migration.
    with home.lock("mlflow"):
        elsewhere = os.environ.get("MLFLOW_TRACKING_URI")
        with nullcontext() if elsewhere else creating(database_file(home)):
            client = MlflowClient(tracking_uri(home), registry_uri=tracking_uri(home))
        follow_move(home)
    return client


def mlflow_failures() -> tuple[type[Exception], ...]:
    """What a server that is down or a damaged database raises."""
    from mlflow.exceptions import MlflowException

    return MlflowException, SQLAlchemyError, sqlite3.Error, OSError


def cause(error: Exception) -> str:
    return _without_passwords(str(error)).partition("\n")[0][:160]


def experiment_id(client: "MlflowClient", home: Home, name: str) -> str:
    """Creates the experiment, or restores it if it was deleted."""
    with home.lock("mlflow"):
        found = client.get_experiment_by_name(name)
        if found is None:
            tags = {"mlflow.experimentKind": "custom_model_development"}
            artifacts = None if is_served(home) else artifact_folder(home)
            return client.create_experiment(name, artifacts, tags)
        if found.lifecycle_stage == "deleted":
            client.restore_experiment(found.experiment_id)
        return found.experiment_id
