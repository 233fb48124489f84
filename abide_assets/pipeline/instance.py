"""The Dagster history under `ABIDE_HOME`, which command-line runs and the UI share."""

import logging
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from dagster import DagsterInstance

from abide_assets.store.atomic import replacing
from abide_assets.store.home import Home

DEFINITIONS = "abide_assets.definitions"
_SETTINGS = """\
telemetry:
  enabled: false
nux:
  enabled: false
"""
_QUEUE = """\
run_coordinator:
  module: abide_assets.pipeline.promptness
  class: PromptRunCoordinator
  config:
    dequeue_interval_seconds: 1
"""
# Capturing the output would take the terminal away from the progress bars.
_NO_CAPTURE = {
    "module": "dagster._core.storage.noop_compute_log_manager",
    "class": "NoOpComputeLogManager",
}
_OPEN_EVENT_LOG = {"module": "abide_assets.pipeline.event_log", "class": "OpenEventLog"}


@contextmanager
def open_instance(home: Home) -> Iterator[DagsterInstance]:
    """Its `root_directory` serves as `DAGSTER_HOME` until the block ends."""
    # A user's module may have turned on all logging, and a new database has much to say.
    logging.getLogger("alembic").setLevel(logging.ERROR)
    with ExitStack() as stack:
        folder = home.dagster
        # Dagster pastes the path into a database URL, where these would name another file.
        if re.search("[?%]", str(folder)):
            folder = Path(stack.enter_context(TemporaryDirectory())) / "dagster"
            folder.symlink_to(home.dagster)
        # Two processes that create one database at once crash in its migration.
        with home.lock("dagster"):
            settings = home.dagster / "dagster.yaml"
            # Settings that the user has changed are theirs.
            if not settings.exists() or settings.read_text() == _SETTINGS:
                with replacing(settings) as draft:
                    draft.write_text(_SETTINGS + _QUEUE)
            overrides: dict[str, Any] = {"compute_logs": _NO_CAPTURE}
            if "storage" not in settings.read_text():
                runs = {"base_dir": str(folder / "history" / "runs")}
                overrides["event_log_storage"] = {**_OPEN_EVENT_LOG, "config": runs}
            instance = DagsterInstance.local_temp(str(folder), overrides)
            # Each store is created on first use.
            _ = instance.run_storage, instance.event_log_storage, instance.schedule_storage
        with instance:
            yield instance
