"""Gives a final model its `Explainer`, from the study as it is now: networks decide no fit."""

from contextlib import suppress
from dataclasses import replace

from abide_assets.assembly.score_parts import has_parts
from abide_assets.cohort.atlases.networks import regions_with_networks
from abide_assets.errors import AbideError, StoreError, StudyError
from abide_assets.scoring.explainer import Explainer
from abide_assets.scoring.final_model import FinalModel
from abide_assets.scoring.training_scans import find_mean
from abide_assets.store.home import Home
from abide_assets.study.study import Study

_MEND = "Give its `labels` a column `network`, or set `networks` to an image of them"


def explainable(final: FinalModel, study: Study, home: Home) -> FinalModel:
    _require_parts(final)
    networks, mean = {}, None
    for name, regions in final.about["regions"].items():
        settings = study.parcellations[name]
        image, labels = settings.image, settings.labels
        if settings.networks:
            own_image, own_labels = study.cohort.atlas(name, settings, home.downloads)
            image, labels = image or own_image, labels or own_labels
        networks[name] = regions_with_networks(regions, name, settings, image, labels)["network"]
        if networks[name].isna().any():
            raise StudyError(
                f"[parcellations.{name}] has no brain networks to explain a score by. {_MEND}."
            )
        if final.learner.takes_kernels and (mean := find_mean(home, final.about, name)) is None:
            raise StoreError(
                f"To be explained, {final.about['model']} needs the mean of its training scans, "
                f"which {home.root} no longer has. Run the study again."
            )
    # A column's name already starts with "network:".
    short = {n: n.removeprefix("network ") for one in networks.values() for n in one.cat.categories}
    names = list(dict.fromkeys(short.values()))
    places = {key: [names.index(short[name]) for name in one] for key, one in networks.items()}
    return replace(final, explainer=Explainer(names, places, mean))


def explainable_if_possible(final: FinalModel, study: Study, home: Home) -> FinalModel:
    with suppress(AbideError):
        return explainable(final, study, home)
    return final


def require_explainer(final: FinalModel) -> None:
    """For an exported model, which has no study at hand."""
    _require_parts(final)
    if final.explainer is None:
        raise StudyError(
            "This model was exported from a parcellation without brain networks, so it cannot "
            f"explain a score. {_MEND}, and export it again."
        )


def _require_parts(final: FinalModel) -> None:
    if not has_parts(final.recipe):
        raise StudyError(
            f"The score of {final.about['model']} is no sum over connections, so it cannot be "
            "explained. Those of the ensemble, of cpm, and of ridge models and SVMs on "
            "correlations can."
        )
