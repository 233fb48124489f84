"""A rough estimate of a study's memory: to refuse one that cannot fit, and to cap the workers."""

from collections.abc import Mapping
from pathlib import Path

import psutil

from abide_assets.catalog import DIAGRAM_KERNELS, FEATURES
from abide_assets.catalog.view import connectivity_of, feature_of
from abide_assets.errors import StudyError
from abide_assets.study.models import StudyModel
from abide_assets.study.study import Study
from abide_assets.workers.cluster import scheduler_address

GIB = 2**30
_PROCESS_BYTES = GIB // 2
_FLOAT32, _FLOAT64 = 4, 8
# The first layer's width for which the learners' `weights_per_feature` hold.
_USUAL_WIDTH = 1000


def memory_limit(system: Path = Path("/")) -> int:
    """The machine's memory, or less where a container or a batch job has a quota."""
    limits = [psutil.virtual_memory().total]
    membership = system / "proc/self/cgroup"
    for line in membership.read_text().splitlines() if membership.is_file() else ():
        _, controllers, name = line.split(":", 2)
        group = Path(name.lstrip("/"))
        quota = "{}/memory.max" if not controllers else f"{controllers}/{{}}/memory.limit_in_bytes"
        files = [
            system / "sys/fs/cgroup" / quota.format(above) for above in (group, *group.parents)
        ]
        quotas = [file.read_text().strip() for file in files if file.is_file()]
        limits += [int(quota) for quota in quotas if quota.isdecimal()]
    return min(limits)


def fit_bytes(study: Study, model: StudyModel, subjects: int, regions: Mapping[str, int]) -> int:
    """The peak of one worker that fits the model on nearly everyone."""
    learner, views = model.learner, model.views
    connections = sum(regions[name] * (regions[name] - 1) // 2 for name in model.parcellations)
    # Time series are mapped from the store, and copied only a batch at a time.
    read = [FEATURES[name] for name in map(feature_of, views) if name in FEATURES]
    width = connections * len(connectivity_of(views))
    width += sum(one.width(**one.chosen_settings(study.topology)) for one in read if one.width)
    # Autoencoders and corrections hold the features, whatever learner follows them.
    copies = learner.feature_copies
    if model.corrected or model.pretrained:
        copies = max(copies, 2)
    if model.corrected:
        copies += 2
    matrices = learner.kernel_copies * max(1, len(views))
    if any(view in DIAGRAM_KERNELS for view in views):
        matrices += 20
    features = _FLOAT32 * width * (subjects * copies + _weights_per_feature(study, model))
    return int(_PROCESS_BYTES + features + matrices * _FLOAT64 * subjects**2)


def _weights_per_feature(study: Study, model: StudyModel) -> float:
    """A model that starts from autoencoders may have to train them itself."""
    if model.pretrained:
        model = study.pretraining[model.parcellation]
    weights = model.learner.weights_per_feature
    if weights and (widths := model.settings.get("widths")):
        return weights * widths[0] / _USUAL_WIDTH
    return weights


def fits_at_once(study: Study, model: StudyModel, subjects: int, regions: Mapping[str, int]) -> int:
    spare = 0.8 * memory_limit() - _PROCESS_BYTES
    return max(1, int(spare // fit_bytes(study, model, subjects, regions)))


def require_enough_memory(study: Study, subjects: int, scans: Mapping[str, tuple[int, ...]]) -> int:
    """Returns one worker's peak. `scans` has a scan's (volumes, regions) for each parcellation."""
    peaks = {
        f"reading {name}": 2 * _FLOAT32 * subjects * count * max(volumes, count // 2)
        for name, (volumes, count) in scans.items()
    }
    if not scheduler_address():
        regions = {name: count for name, (_, count) in scans.items()}
        peaks |= {
            model.title: fit_bytes(study, model, subjects, regions) for model in study.classifiers
        }
    step = max(peaks, key=peaks.__getitem__)
    needed, limit = _PROCESS_BYTES + peaks[step], memory_limit()
    if needed > limit:
        raise StudyError(
            f"This study needs about {needed / GIB:.1f} GiB of memory, for {step}, and this "
            f"machine has {limit / GIB:.1f} GiB. Use fewer subjects or regions, or lighter models."
        )
    return needed
