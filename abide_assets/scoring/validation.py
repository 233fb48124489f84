"""How well a final model does on an outside cohort, by the measures of a study's own tables."""

from collections.abc import Sequence
from itertools import islice

import pandas as pd

from abide_assets.cohort.target_copies import ROLES, target_copies
from abide_assets.evaluation.columns import COVARIATE, with_intervals
from abide_assets.evaluation.held_out import OUTSIDE
from abide_assets.evaluation.splits import link_units
from abide_assets.study.participant import Participant
from abide_assets.study.study import Study

_KNOWN = ["subject", "label", "site", "age", "sex", "motion"]


def validate(
    study: Study,
    key: tuple[str, str],
    tested: Sequence[Participant],
    scores: pd.DataFrame,
    same_people: Sequence[tuple[int, int]],
    in_training: int,
) -> pd.DataFrame:
    """One row: sizes, and each measure with its 95% interval.

    A family, or a person who is there under several names, is resampled as one.
    """
    subjects = pd.DataFrame(map(vars, tested))[_KNOWN].astype({"age": float, "motion": float})
    target = study.target
    if study.cohort.target:
        subjects[f"{COVARIATE}diagnosis"] = [person.diagnosis for person in tested]
        copies = target_copies(study.cohort.form(), subjects["label"], subjects[list(ROLES)])
        subjects = subjects.drop(columns=copies)
    subjects["unit"] = link_units([person.group for person in tested], same_people)
    run = {"parcellation": key[0], "model": key[1], "scheme": OUTSIDE}
    predictions = subjects.join(scores, on="subject").assign(**run, repeat=1, split=OUTSIDE)
    fits = predictions.head(1).assign(seconds=0.0)
    prevalence = study.evaluation.prevalence
    found = target.metrics(predictions, fits, subjects, prevalence=prevalence, seed=study.seed)
    # The number of controls follows from the others.
    sizes = dict(islice(target.counts(target.values(subjects)).items(), 1))
    sizes["in_training"] = in_training
    columns = ["parcellation", "model", "n", *sizes, *with_intervals(*target.validated)]
    return found.assign(**sizes).filter([*columns, "prevalence"])
