"""Which training site, if any, each new subject is from."""

from collections.abc import Sequence
from dataclasses import replace

from abide_assets.cohort.names import listing, loose
from abide_assets.errors import InputError
from abide_assets.evaluation.recentring import MIN_SCANS
from abide_assets.scoring.final_model import FinalModel
from abide_assets.study.participant import ONLY_SITE, Participant


def place(
    model: FinalModel, people: Sequence[Participant], site: str | None, adapt: bool
) -> tuple[list[Participant], bool, list[str]]:
    """The people under the model's spelling of their sites, whether to adapt, and what to note."""
    if adapt and model.target:
        raise InputError(f"--adapt is for two groups, and this model predicts {model.target!r}.")
    trained = _training_sites(model)
    spelling = {loose(name): name for name in trained or ()}
    named = [site or person.site or "" for person in people]
    sites = [spelling.get(loose(name), name) for name in named]
    if trained == [ONLY_SITE]:  # The study had no sites to tell apart.
        trained = None
    notes = []
    if adapt and len(several := sorted(set(sites) - {""})) > 1:
        raise InputError(
            f"--adapt is for one site, and the table has these files at {listing(several)}. "
            "Score each site's files by themselves."
        )
    count = len({person.subject for person in people})
    if adapt and count < MIN_SCANS:
        adapt = False
        notes.append(
            f"Not adapted: that takes {MIN_SCANS} subjects or more, and these are {count}."
        )
    if adapt:
        sites = [max(sites)] * len(sites)
        notes.append("Adapted to these scans, which assumes that about half are of cases.")
    elif trained and (unseen := sorted(set(sites) - set(trained))):
        names = listing(name or "(not given)" for name in unseen)
        other = "" if model.target else ", or use --adapt for a new one"
        notes.append(
            f"No site effect is applied for {names}. The model knows {listing(trained, 20)}; "
            f"give one with --site{other}."
        )
    if site and trained is None:
        notes.append("--site changes nothing, as this model makes no use of sites.")
    placed = [replace(person, site=name) for person, name in zip(people, sites, strict=True)]
    return placed, adapt, notes


def _training_sites(model: FinalModel) -> list[str] | None:
    if model.recipe.harmonize:
        combats = model.load().corrections_.combat_.values()
        return sorted({site for combat in combats for site in combat.sites_})
    return model.load().estimator.sites_ if model.learner.baseline else None
