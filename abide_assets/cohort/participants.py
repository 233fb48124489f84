"""Who is in a study, as far as can be told without NumPy, pandas or the network.

Dagster's definitions call this as they load, so a wrong study is refused before any work.
"""

from collections import Counter

from abide_assets.cohort.names import natural, report
from abide_assets.cohort.tables.filters import apply_filters, chosen_sites
from abide_assets.cohort.tables.giveaways import find_giveaways
from abide_assets.cohort.tables.roster import open_table, read_roster
from abide_assets.errors import StudyError
from abide_assets.study.cohort import CohortFilters, TableForm
from abide_assets.study.participant import Participant
from abide_assets.study.source import Cohort


def site_names(cohort: Cohort) -> list[str]:
    """The study's sites, sorted. A site that other filters empty is still among them."""
    return chosen_sites(cohort, cohort.known_sites() or _sites(read_participants(cohort.form())))


def fold_names(cohort: Cohort) -> list[str] | None:
    """The values of the user's fold column, or None without one."""
    form = cohort.form()
    if form.columns.fold is None:
        return None
    people = read_participants(form)
    folds = sorted({p.fold for p in people if p.fold and not p.excluded}, key=natural)
    if len(folds) < 2:
        raise StudyError(
            f"{form.table}: column {form.columns.fold!r} holds one fold, which leaves nothing "
            "to train on. Give two or more, or remove `columns.fold`."
        )
    return folds


def read_participants(cohort: TableForm) -> list[Participant]:
    """Everyone in a user's table, with a reason on those left out."""
    table = open_table(cohort)
    people = read_roster(table, cohort)
    if giveaways := find_giveaways(table, cohort):
        raise StudyError(report(table.path, giveaways))
    people = apply_filters(cohort, people, _sites(people))
    require_something_to_predict(cohort, people)
    return people


def require_something_to_predict(cohort: CohortFilters, people: list[Participant]) -> None:
    if not cohort.needs_both_groups and not all(person.excluded for person in people):
        return
    if not cohort.target:
        for label, group in ((1, "cases"), (0, "controls")):
            _require_anyone(group, [person for person in people if person.label == label])
        return
    _require_anyone("subjects", people)
    values = sorted({person.label or 0 for person in people if not person.excluded})
    if len(values) == 1:
        raise StudyError(
            f"The target {cohort.target!r} is {values[0]:g} for everyone in the study, which "
            "leaves nothing to predict. Name another column, or loosen the filters in [cohort]."
        )
    if len(values) == 2:
        raise StudyError(
            f"The target {cohort.target!r} has only the values {values[0]:g} and {values[1]:g}, "
            "so it is two groups. In place of `target`, name it as `columns.diagnosis`, with "
            "`case` and `control`."
        )


def _require_anyone(group: str, people: list[Participant]) -> None:
    reasons = Counter(person.excluded for person in people)
    if None not in reasons:
        why = "; ".join(f"{reason}: {count}" for reason, count in reasons.most_common(3))
        raise StudyError(f"No {group} are left ({why}). Loosen the filters in [cohort].")


def _sites(people: list[Participant]) -> list[str]:
    return sorted({p.site for p in people if p.site and p.label is not None})
