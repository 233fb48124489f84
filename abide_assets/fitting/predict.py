"""Scores new scans with a final model. It needs neither the training data nor a server."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from abide_assets.cohort.names import listing, loose
from abide_assets.cohort.tables.roster import subjects_by_row
from abide_assets.errors import InputError
from abide_assets.scoring.explainer import explanation
from abide_assets.scoring.final_model import FinalModel
from abide_assets.scoring.found_model import find_model
from abide_assets.scoring.new_measures import Patterns, find_measures, people_in_tables
from abide_assets.scoring.notes import measure_notes, score_notes
from abide_assets.scoring.owners import (
    OutsideTable,
    find_owners,
    read_outside_table,
    unlabelled_reasons,
)
from abide_assets.scoring.recognition import in_training, same_people
from abide_assets.scoring.scores import caveat, file_scores, score_subjects
from abide_assets.scoring.sites import place
from abide_assets.scoring.stacked_files import unstack
from abide_assets.study.participant import Participant
from abide_assets.study.reading import Layout, MatrixKind, Triangle
from abide_assets.study.study import Study
from abide_assets.workers.spread import Progress, no_progress

__all__ = ["OutsideTable", "Prediction", "predict"]


@dataclass(frozen=True)
class Prediction:
    """`scores` has a row per file. `measures` has one row, if a table gave diagnoses or the target.

    People in the training cohort are in no measure, so with only those there is none.
    """

    scores: pd.DataFrame
    measures: pd.DataFrame | None
    notes: list[str]


def predict(
    study: Study | str | Path,
    model: str | None = None,
    files: Sequence[str | Path] = (),
    *,
    parcellation: str | None = None,
    subject: str | None = None,
    table: str | Path | OutsideTable | None = None,
    measure_files: Patterns = (),
    site: str | None = None,
    adapt: bool = False,
    explain: bool = False,
    layout: Layout | None = None,
    matrix: MatrixKind | None = None,
    triangle: Triangle | None = None,
    variable: str | None = None,
    trust_code: bool = False,
    home: str | Path | None = None,
    progress: Progress = no_progress,
) -> Prediction:
    """Scores `files` in the order given, for research: a score is not a diagnosis.

    Parameters
    ----------
    study : Study, str or Path
        A study that has been run, or a folder that `abide export` wrote.
    model : str
        One of the study's models. A folder holds only one.
    files : list of str or Path
        Each is a subject. A file that holds several subjects gets a row for each. For a model
        of measures alone, they may be the tables.
    parcellation : str, optional
        Which of the study's, if the model was fitted on several.
    subject : str, optional
        A regular expression that finds the subject in a file's path, to tie several together.
    table : str, Path or OutsideTable, optional
        The new subjects' participant table. With diagnoses or the target in it, the scores are
        measured.
    measure_files : str, Path or list of them, optional
        The new subjects' tables of measures: a file, a folder or a pattern. For a model of
        several sets of measures, write each as "NAME=PATTERN".
    site : str, optional
        The training site that the scans come from, for a harmonized model.
    adapt : bool, default=False
        Whether to adapt to the new site, from its unlabelled scans.
    explain : bool, default=False
        Whether `scores` also says what each brain network adds. Those columns sum to the score.
    layout, matrix, triangle, variable : str, optional
        How to read the files, if not as the study's own.
    trust_code : bool, default=False
        Whether a folder's model may run its sender's own estimator or module.
    home : str or Path, default=`ABIDE_HOME`
        Where the study's models are kept.

    Returns
    -------
    Prediction
        With `scores`, `measures` and `notes`.
    """
    if isinstance(files, str | Path) or not (files := list(files)):
        raise InputError("Give a list of one or more files to score.")
    loaded, final, key, notes, galleries = find_model(
        study, model, parcellation, home, trust_code, explain
    )
    given = {"layout": layout, "matrix": matrix, "triangle": triangle, "variable": variable}
    final = _reading_only(final, parcellation, given)

    outside = OutsideTable(Path(table)) if isinstance(table, str | Path) else table
    listed, form = read_outside_table(outside, loaded.cohort, final) if outside else ([], None)
    id_column = (form or loaded.cohort.form()).columns.subject
    files, stacked = unstack(final, files, subjects_by_row(form) if form else (), id_column)
    if tables_alone := not (final.readings or measure_files) and len(final.recipe.measures) == 1:
        measure_files, people = files, people_in_tables(loaded, final, files, listed)
        files = [files[0]] * len(people)
    paths = [Path(file) for file in files]
    if not tables_alone:
        people = find_owners(paths, subject, listed, stacked)
    notes += _check_covariates(final, people, listed)
    people, adapted, site_notes = place(final, people, site, adapt)
    measured = find_measures(loaded, final, measure_files, paths, people)
    scores = score_subjects(final, paths, people, adapted, progress, measured.values, explain)
    scores["in_training"] = in_training(final.about, galleries, list(scores["marks"]))
    everyone = list(dict.fromkeys(people))
    notes += site_notes + measured.notes + score_notes(final, scores, everyone, adapted)

    rows = file_scores(final, files, people, scores, adapted)
    names = [person.subject for person in people]
    rows["in_training"] = scores.loc[names, "in_training"].array
    if subject or outside or stacked or tables_alone:
        rows["subject"] = names
    if len(final.about["regions"]) > 1:
        rows["parcellations"] = scores.loc[names, "parcellations"].to_numpy()
    if sets := measured.values:
        rows["measures"] = ["+".join(n for n in sets if name in sets[n].index) for name in names]
    if explain:
        rows = rows.join(explanation(scores).loc[names].reset_index(drop=True))

    if outside and (reasons := unlabelled_reasons(everyone)):
        notes.append(f"Scored, but in no measure ({reasons}).")
    measures = None
    if labelled := [person for person in everyone if person.label is not None]:
        labels = [person.label for person in people]
        rows["label"] = pd.array(labels, dtype="Float64" if final.target else "Int64")
        seen = scores["in_training"].fillna(False)
        tested = [person for person in labelled if not seen[person.subject]]
        scores = scores.loc[[person.subject for person in tested]]
        twice = same_people(list(scores["marks"]))
        left_out = len(labelled) - len(tested)
        notes += measure_notes(scores, left_out, twice, galleries, final)
        if tested:
            from abide_assets.scoring.validation import validate  # Loads Numba.

            measures = validate(loaded, key, tested, scores, twice, left_out)
            measures["note"] = caveat(final, adapted)
    return Prediction(rows, measures, notes)


def _reading_only(
    final: FinalModel, parcellation: str | None, given: Mapping[str, str | None]
) -> FinalModel:
    readings = {
        name: reading.model_copy(update={key: value for key, value in given.items() if value})
        for name, reading in final.readings.items()
        if parcellation not in final.readings or name == parcellation
    }
    return replace(final, readings=readings)


def _check_covariates(
    final: FinalModel, people: Sequence[Participant], listed: Sequence[Participant]
) -> list[str]:
    if not (needed := [*final.covariates, *final.further_covariates]):
        return []
    need = f"{final.about['model']} needs each subject's {', '.join(needed)}"
    if not listed:
        raise InputError(f"{need}. Give them with --table.")
    if unlisted := sorted(person.subject for person in set(people) - set(listed)):
        raise InputError(f"{need}, and the table has no row for {listing(unlisted, 3)}.")
    gaps = {role: sum(getattr(p, role) is None for p in set(people)) for role in final.covariates}
    for column, (name, categories) in enumerate(final.further_covariates.items()):
        values = [person.covariates[column] for person in set(people)]
        gaps[f"{name} that the model knows" if categories else name] = sum(
            value is None or (categories is not None and loose(value) not in categories)
            for value in values
        )
    return [
        f"The table has no {role} for {count} of the subjects; the training mean stands in."
        for role, count in gaps.items()
        if count
    ]
