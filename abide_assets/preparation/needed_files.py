"""Works out which stored files a study uses, before it computes any of them."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from abide_assets.catalog import SERIES
from abide_assets.catalog.view import feature_of, lineage
from abide_assets.catalog.views.connectivity import CORRELATIONS
from abide_assets.preparation.partitions import FINAL, plan_partitions
from abide_assets.preparation.same_person import gallery_path
from abide_assets.preparation.shared_people import matches_path
from abide_assets.preparation.unlike_scans import unlike_path
from abide_assets.store.files_in_use import Uses
from abide_assets.store.home import Home
from abide_assets.study.study import Study
from abide_assets.views.feature_store import FeatureStore

if TYPE_CHECKING:
    from abide_assets.preparation.inputs import StudyInputs


def study_uses(main: "StudyInputs") -> Uses:
    study, home, cohorts = main.study, main.home, main.pool.members
    stores = [
        store for one in (*cohorts.values(), main.pool.training) for store in one.stores.values()
    ]
    features = [path for store in stores for path in _features(study, home, store)]
    features += [unlike_path(s) for one in main.further.values() for s in one.stores.values()]
    for first, second in main.pool.compared():
        ours, theirs = cohorts[first].stores, cohorts[second].stores
        features += [matches_path(ours[name], theirs[name]) for name in ours.keys() & theirs.keys()]
    inputs = [one.study.cohort.form(home.downloads).table for one in cohorts.values()]
    for found in (found for one in cohorts.values() for found in one.located.values()):
        inputs += found.atlas_files
        inputs += (file for files in found.files.values() for file in files)
    # A user's own study may read downloaded files too, and through links.
    downloads = home.downloads.resolve()
    fetched = [path for path in map(Path.resolve, inputs) if path.is_relative_to(downloads)]
    return Uses(
        sorted({path.relative_to(home.features).as_posix() for path in features}),
        sorted({path.relative_to(downloads).as_posix() for path in fetched}),
        _fits(study),
        [model.title for model in study.classifiers if not model.parameters.keep_weights],
    )


def _features(study: Study, home: Home, store: FeatureStore) -> Iterator[Path]:
    yield from (store.feature_path(SERIES), store.feature_path(CORRELATIONS), store.quality_path)
    yield gallery_path(store)
    yield from filter(None, (subject.cached_image(home.features) for subject in store.subjects))
    users = [model for model in study.classifiers if store.name in model.parcellations]
    for view in {view for user in users for view in user.stored_views}:
        yield store.pairwise_path(view)
        yield from (store.feature_path(one.name) for one in lineage([feature_of(view)]))


def _fits(study: Study) -> dict[str, list[str]]:
    partitions, evaluation = plan_partitions(study), study.evaluation
    probes = [f"{share:g}" for share in evaluation.learning_curve]
    if evaluation.permutations or evaluation.cohort_shuffles:
        probes.append("shuffled")
    folds = [part.name for part in partitions if part.scheme == "kfold" and part.repeat == 1]
    return {
        model.title: [
            *(
                part.name
                for part in partitions
                if part.scheme in (*model.parameters.schemes, FINAL)
            ),
            *(f"{fold}@{probe}" for fold in folds for probe in probes),
        ]
        for model in study.every_model
    }
