"""Tells, without Dagster or MLflow, that running a study again would change nothing.

The user's files are judged by their contents, as in a run. What a run wrote, and checked as it did,
is judged by each file's size and times. Any doubt means a run.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from abide_assets.catalog import SERIES
from abide_assets.errors import AbideError
from abide_assets.import_path import guarded_import_path
from abide_assets.store.files_in_use import read_uses
from abide_assets.store.fingerprint import fingerprint
from abide_assets.store.format import read_record, write_record
from abide_assets.store.home import Home
from abide_assets.study import recipe
from abide_assets.study.study import Study
from abide_assets.tracking.addresses import DAGSTER, MLFLOW
from abide_assets.tracking.mlflow_files import database_file

_PACKAGE = Path(__file__).parents[1]


@dataclass(frozen=True)
class Finished:
    """What a run that reached its end wants the user to know. Errors come from failed checks."""

    warnings: list[str]
    errors: list[str]
    results: Path
    unchanged: bool = False


class LastRuns:
    """Make it before the run, so that it can tell the run's changes from anyone else's."""

    def __init__(self, study: Study, home: Home) -> None:
        self.study, self.home = study, home
        self._path = home.root / "last_runs.json"
        self._studies: dict[str, Any] = {}
        with suppress(OSError, ValueError, KeyError, TypeError):
            record = read_record(self._path)
            if record["history"] == self._history():
                self._studies = dict(record["studies"])

    def unchanged(self) -> Finished | None:
        # Runs that are kept elsewhere can change unseen.
        if os.environ.get("MLFLOW_TRACKING_URI"):
            return None
        # What is wrong with the study is for the run to report.
        with suppress(AbideError, KeyError, TypeError):
            last = self._studies[self.study.name]
            if last["state"] == self._state() and self._results_are_current():
                return Finished(
                    list(last["warnings"]), [], self.home.results(self.study.name), True
                )
        return None

    def remember(self, finished: Finished) -> None:
        if os.environ.get("MLFLOW_TRACKING_URI"):
            return
        own = {self.study.name: {"state": self._state(), "warnings": finished.warnings}}
        with self.home.lock("last_runs"):
            write_record(self._path, {"history": self._history(), "studies": self._studies | own})

    def _results_are_current(self) -> bool:
        from abide_assets.preparation.inputs import StudyInputs
        from abide_assets.results.analysis import Analysis

        with guarded_import_path():
            analysis = Analysis(StudyInputs(self.study, self.home))
            # Changed scans are left for the run to read, which shows its progress.
            stores = analysis.inputs.features.values()
            if not all(store.feature_path(SERIES).is_file() for store in stores):
                return False
            return analysis.results.stored_keys()["report"].startswith(analysis.study_key)

    def _state(self) -> str:
        """Of the settings, the code, and all that is stored for the study."""
        study, home = self.study, self.home
        uses = read_uses(home, study.name)
        features = [home.features / name for name in uses.features] if uses else []
        code = [path for path in _files_in(_PACKAGE) if "__pycache__" not in path.parts]
        return fingerprint(
            recipe.settings(study, *recipe.EVERYTHING),
            [DAGSTER.address(), MLFLOW.address()],
            _stamps([*code, *features, *_files_in(home.studies / study.name)]),
        )

    def _history(self) -> str:
        """Of what Dagster and MLflow keep for all the studies together."""
        home = self.home
        index = home.dagster / "history" / "runs" / "index.db"
        logs = [home.marker, index, index.with_name("index.db-wal"), database_file(home)]
        return fingerprint(_stamps([*logs, *_files_in(home.root / "mlflow")]))


def _files_in(folder: Path) -> Iterator[Path]:
    return (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)


def _stamps(files: Iterable[Path]) -> dict[str, tuple[int, int, int]]:
    """The time of the last change of status is one that no copy or editor can set back."""
    stamps = {}
    for file in files:
        with suppress(OSError):
            status = file.stat()
            stamps[str(file)] = (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return stamps
