"""Loads an exported model for `mlflow.pyfunc`. Exports name this module, so it cannot move."""

import warnings
from pathlib import Path
from typing import Any

import pandas as pd

from abide_assets.cohort.tables import cells
from abide_assets.errors import InputError
from abide_assets.scoring.final_model import FinalModel
from abide_assets.scoring.model_folder import require_trust, unpack, unpack_model
from abide_assets.scoring.new_measures import find_measures
from abide_assets.scoring.scores import file_scores, score_subjects
from abide_assets.scoring.sites import place
from abide_assets.study.participant import Participant
from abide_assets.study.study import Study
from abide_assets.tracking.mlflow_model import MEASURE_FILES, TRUST
from abide_assets.wording import joined


class _Scorer:
    def __init__(self, model: FinalModel, study: Study | None) -> None:
        self.model, self.study = model, study

    def predict(self, rows: pd.DataFrame, params: Any = None) -> pd.DataFrame:
        """A row per file. Rows with one `subject` are scored together."""
        known = rows.astype(object).where(rows.notna(), None).to_dict("records")
        people = [_person(row, self.model) for row in known]
        if not people:
            raise InputError("Give one or more files to score.")
        if len(set(people)) > len({person.subject for person in people}):
            raise InputError("The rows of one subject differ in more than the file.")
        people, _, _ = place(self.model, people, site=None, adapt=False)
        files = [Path(file) for file in rows["file"]]
        measures = self._measures(known, files, people)
        scores = score_subjects(self.model, files, people, measures=measures)
        return file_scores(self.model, list(rows["file"]), people, scores)

    def _measures(
        self, rows: list[dict[str, Any]], files: list[Path], people: list[Participant]
    ) -> dict[str, pd.DataFrame]:
        if self.study is None or not (names := self.model.recipe.measures):
            return {}
        given = {(name, row.get(MEASURE_FILES + name)) for row in rows for name in names}
        patterns = sorted(f"{name}={pattern}" for name, pattern in given if pattern)
        option = f"the column {joined([MEASURE_FILES + name for name in names])}"
        found = find_measures(self.study, self.model, patterns, files, people, option)
        for note in found.notes:
            warnings.warn(note, stacklevel=2)
        return found.values


def _person(row: dict[str, Any], model: FinalModel) -> Participant:
    try:
        sex = cells.read_sex(row.get("sex") or "", None)
    except ValueError:
        raise InputError(f"{row['file']}: sex is {row['sex']!r}, not male or female.") from None
    name = row.get("subject") or str(Path(row["file"]).resolve())
    known = row.get("site"), row.get("age"), sex, row.get("motion")
    further = tuple(row.get(column) for column in model.further_covariates)
    return Participant(name, name, None, *known, covariates=further)


def _load_pyfunc(data_path: str, model_config: dict[str, Any] | None = None) -> _Scorer:
    """MLflow calls this by name."""
    folder = Path(data_path).absolute()
    if model_config is None:  # An earlier release put it in the user's own registry.
        return _Scorer(unpack_model(folder), None)
    final, study, _ = unpack(folder)
    if model_config.get(TRUST) is not True:
        require_trust(final, f'load it with model_config={{"{TRUST}": True}}')
    return _Scorer(final, study)
