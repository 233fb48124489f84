"""Scores new subjects a few at a time, so that thousands need little memory."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from abide_assets.cohort.scans.grouped_errors import Problem, blamed
from abide_assets.cohort.scans.ignored_regions import ignored_labels
from abide_assets.cohort.scans.scan import Scan
from abide_assets.errors import InputError, TrainingError
from abide_assets.evaluation.recentring import recentre
from abide_assets.scoring.final_model import FinalModel
from abide_assets.scoring.new_measures import rows_of
from abide_assets.scoring.new_scans import read_subject
from abide_assets.scoring.recognition import is_training_scan, mark_of
from abide_assets.scoring.unlike import require_like_training
from abide_assets.study.participant import Participant
from abide_assets.study.study import Topology
from abide_assets.views.reading import require_no_problems
from abide_assets.views.sample import ABSENT, NewFeatures, Sample, covariate_matrix
from abide_assets.workers.cores import worker_count
from abide_assets.workers.spread import Progress, no_progress, spread

NOT_A_DIAGNOSIS = "For research only: not a diagnosis."
_SUBJECTS_PER_CHUNK = 64
_BYTES_PER_CHUNK = 2**27
# Starting workers takes about as long as scoring this many chunks.
_CHUNKS_WITHOUT_WORKERS = 4


class _Subject(NamedTuple):
    person: Participant
    files: list[Path]


class _Chunk(NamedTuple):
    model: FinalModel
    subjects: list[_Subject]
    adapt: bool
    measures: dict[str, np.ndarray]
    explain: bool


def score_subjects(
    model: FinalModel,
    files: Sequence[Path],
    people: Sequence[Participant],
    adapt: bool = False,
    progress: Progress = no_progress,
    measures: Mapping[str, pd.DataFrame] | None = None,
    explain: bool = False,
) -> pd.DataFrame:
    """Indexed by subject: the model's `outputs`, parcellations, missing and marks.

    `missing` counts regions, and `marks` has a `Mark` for each of the subject's parcellations.
    `people` has each file's owner; with `adapt`, all are of one new site. `measures` has
    each set that the model reads, by subject. `explain` adds the columns of the model's explainer.
    """
    owned: dict[Participant, dict[Path, Path]] = {person: {} for person in people}
    for file, person in zip(files, people, strict=True):
        owned[person].setdefault(file.resolve(), file)
    subjects = [_Subject(person, list(own.values())) for person, own in owned.items()]
    # ComBat estimates a new site's effect from all of its scans together.
    together = adapt and model.recipe.harmonize
    chunks = [
        _Chunk(
            model,
            some,
            together,
            rows_of(measures or {}, [s.person.subject for s in some]),
            explain,
        )
        for some in ([subjects] if together else _cut(subjects))
    ]
    if len(chunks) > _CHUNKS_WITHOUT_WORKERS and worker_count() > 1:
        outcomes = spread(_score, chunks, "scoring", progress)
    else:
        outcomes = [_score(chunk) for chunk in chunks]
    require_no_problems([line for found in outcomes if isinstance(found, list) for line in found])

    table = pd.concat(outcomes)
    scores = table["score"].to_numpy()
    if not np.isfinite(scores).all():
        subject = table.index[~np.isfinite(scores)][0]
        raise TrainingError(f"The model gave {subject} no finite score. Check its scan.")
    if model.target:
        return table.assign(predicted=scores)
    scores = recentre(scores) if adapt and not together else scores
    return table.assign(
        score=scores,
        probability=model.load().probability(scores),
        predicted=(scores > 0).astype(int),
    )


def file_scores(
    model: FinalModel,
    files: Sequence[Path | str],
    people: Sequence[Participant],
    scores: pd.DataFrame,
    adapted: bool = False,
) -> pd.DataFrame:
    """A row per file, in their order, each with its subject's score and how to take it."""
    rows = scores.loc[[person.subject for person in people], list(model.outputs)]
    rows = rows.reset_index(drop=True)
    rows.insert(0, "file", [str(file) for file in files])
    return rows.assign(note=caveat(model, adapted))


def caveat(model: FinalModel, adapted: bool) -> str:
    sentences = [NOT_A_DIAGNOSIS]
    if model.about["simulated"]:
        sentences.append("The model was trained on simulated data.")
    if adapted:
        sentences.append("Adapted to the site's unlabelled scans.")
    return " ".join(sentences)


def _cut(subjects: list[_Subject]) -> Iterator[list[_Subject]]:
    start = size = 0
    for stop, subject in enumerate(subjects, 1):
        size += sum(file.stat().st_size for file in subject.files if file.is_file())
        if stop in (start + _SUBJECTS_PER_CHUNK, len(subjects)) or size > _BYTES_PER_CHUNK:
            yield subjects[start:stop]
            start, size = stop, 0


def _score(chunk: _Chunk) -> pd.DataFrame | list[Problem]:
    """The chunk's scores, or what is wrong with its files."""
    model, people = chunk.model, [subject.person for subject in chunk.subjects]
    scans, marks, problems = [], [], []
    # One thread, as in a study's workers, so that the rounding is the same.
    with threadpool_limits(1):
        for person, files in chunk.subjects:
            try:
                scans.append(read_subject(model, person.subject, files))
                marks.append({name: mark_of(scan) for name, scan in scans[-1].items()})
                for name, scan in scans[-1].items():
                    # What the model was trained on is never unlike its training scans.
                    if not is_training_scan(model.about, name, marks[-1][name]):
                        require_like_training(model, name, scan, files)
            except InputError as error:
                problems.append((blamed(files, error), str(error)))
        if problems:
            return problems
        sample = replace(_sample(model, people, scans), measures=chunk.measures)
        classifier, parts = model.load(), {}
        scores = classifier.decision_function(sample, chunk.adapt)
        if chunk.explain and model.explainer:
            parts = model.explainer.parts(classifier, sample, chunk.adapt)

    used = ["+".join(name for name in sample.rows if name in own) for own in scans]
    missing = [sum(_missing(model, *item) for item in own.items()) for own in scans]
    return pd.DataFrame(
        {"score": scores, "parcellations": used, "missing": missing, "marks": marks, **parts},
        index=[person.subject for person in people],
    )


def _missing(model: FinalModel, parcellation: str, scan: Scan) -> int:
    ignored = ignored_labels(model.readings[parcellation], scan.regions or ())
    return int(np.sum(scan.missing & ~np.isin(scan.regions or (), ignored)))


def _sample(model: FinalModel, people: list[Participant], scans: list[dict[str, Scan]]) -> Sample:
    features, rows = {}, {}
    for name, regions in model.about["regions"].items():
        has = np.array([name in own for own in scans])
        # If nobody has the parcellation, their rows of NaN still need its width.
        present = [own[name] for own in scans if name in own] or [
            Scan(tuple(regions), np.eye(len(regions), dtype=np.float32), is_matrix=True)
        ]
        features[name] = NewFeatures(
            present, Topology(**model.recipe.topology), model.view_versions
        )
        rows[name] = np.where(has, np.cumsum(has) - 1, ABSENT)
    ages, sexes, motions = zip(*((p.age, p.sex, p.motion) for p in people), strict=True)
    sites = np.array([person.site or "" for person in people])
    further = []
    for column, (name, categories) in enumerate(model.further_covariates.items()):
        values = [person.covariates[column] for person in people]
        if categories is None and (words := [value for value in values if isinstance(value, str)]):
            raise InputError(f"{name!r} held numbers in training, and now holds {words[0]!r}.")
        further.append((values, categories))
    return Sample(features, rows, sites, covariate_matrix(ages, sexes, motions, further))
