"""A final model as files that need no study or store. Nothing in them is pickled."""

import json
import shutil
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from abide_assets.catalog import LEARNERS
from abide_assets.errors import InputError, StoreError
from abide_assets.models.own_code import allow_imports_from, files_beside_study, module_of
from abide_assets.scoring.final_model import FinalModel, read_final
from abide_assets.scoring.shareable_model import write_shareable
from abide_assets.store.entry import intact_entry
from abide_assets.study.measures import Measures
from abide_assets.study.models import StudyModel
from abide_assets.study.reading import ReadingSettings
from abide_assets.study.source import Cohort
from abide_assets.study.study import Evaluation, Study

# Raise it when an earlier release would misread the files.
FORMAT = 1
# Where MLflow puts them in a model's folder.
DATA = Path("data/final")
WEIGHTS, READINGS, STUDY, CODE = "model.safetensors", "readings.json", "study.json", "code"
_SEND_AGAIN = "Copy the whole folder again, or have it exported again."


class Packed(NamedTuple):
    final: FinalModel
    # Only its seed, cohort, measures and evaluation are there, and none of its files.
    study: Study
    # The parcellation and the model, as result tables name them.
    key: tuple[str, str]


def pack(study: Study, model: StudyModel, final: FinalModel, folder: Path) -> None:
    """The weights, how files are read, the atlases, and the user's code from beside the study."""
    write_shareable(final, folder / WEIGHTS)
    copies = {}
    readings = {}
    for name, settings in final.readings.items():
        readings[name] = settings.model_dump(mode="json")
        for key, atlas in settings:
            if isinstance(atlas, Path):
                readings[name][key] = None
                if atlas.is_file():
                    readings[name][key] = f"atlases/{name}/{key}/{atlas.name}"
                    copies[Path(readings[name][key])] = atlas
    if own_code := model.parameters.own_code:
        allow_imports_from(final.code_folder)
        for file in files_beside_study(module_of(own_code)).values():
            copies[CODE / file.relative_to(final.code_folder)] = file
    for target, source in copies.items():
        (folder / target).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, folder / target)
    no_file = {"table": "none"} if study.cohort.own_table else {}
    described = {
        "format": FORMAT,
        "key": model.key,
        "seed": study.seed,
        "prevalence": study.evaluation.prevalence,
        "cohort": study.cohort.model_dump(mode="json") | no_file,
        "measures": {
            name: study.measures[name].model_dump(mode="json") | {"files": "none"}
            for name in model.measures
        },
    }
    for name, content in ((READINGS, readings), (STUDY, described)):
        (folder / name).write_text(json.dumps(content, indent=1))


def is_model_folder(path: Path) -> bool:
    return (path / DATA).is_dir()


def unpack(folder: Path) -> Packed:
    """`folder` is what `pack` wrote. None of a user's code is run until the model is loaded."""
    described = _read(folder / STUDY)
    try:
        if described["format"] > FORMAT:
            raise StoreError(
                f"{folder} has format {described['format']}, from a newer abide-assets; this one "
                f"reads up to {FORMAT}. Install the model's requirements.txt."
            )
        final, context = unpack_model(folder), {"folder": folder}
        parcellation, model = described["key"]
        measures = TypeAdapter(dict[str, Measures])
        study = Study.model_construct(
            name=final.about["study"],
            folder=folder,
            models=(model,),
            parcellations={},
            seed=described["seed"],
            cohort=TypeAdapter(Cohort).validate_python(described["cohort"], context=context),
            measures=measures.validate_python(described["measures"], context=context),
            evaluation=Evaluation(prevalence=described["prevalence"]),
        )
    except (LookupError, TypeError, ValueError) as error:
        raise _damaged(folder / STUDY) from error
    return Packed(final, study, (parcellation, model))


def unpack_model(folder: Path) -> FinalModel:
    """All that the first exports held."""
    try:
        readings = TypeAdapter(dict[str, ReadingSettings]).validate_python(
            _read(folder / READINGS), context={"folder": folder}
        )
    except ValidationError as error:
        raise _damaged(folder / READINGS) from error
    if intact_entry(folder / WEIGHTS) is None:
        raise _damaged(folder / WEIGHTS)
    return read_final(folder / WEIGHTS, readings, folder / CODE)


def require_trust(final: FinalModel, how: str) -> None:
    """Refuses a model that would run its sender's code. `how` says how to allow that."""
    learners = (learner for learner in LEARNERS.values() if learner.runs_own_code)
    kinds = {path.partition(":")[2] for one in learners for path in one.estimators.values()}
    entry = intact_entry(final.file)
    # By what it holds, since whoever made the file also wrote what it says of itself.
    if entry is None or _holds(entry.notes["estimator"], kinds):
        where = f", in {final.code_folder}" if final.code_folder.is_dir() else ""
        raise InputError(
            f"This model runs code that its sender chose{where}. That code can do anything that "
            f"you can. If you trust the sender, {how}."
        )


def _holds(node: Any, kinds: set[str]) -> bool:
    if isinstance(node, dict):
        return str(node.get("kind")) in kinds or _holds(list(node.values()), kinds)
    return isinstance(node, list) and any(_holds(child, kinds) for child in node)


def _read(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise _damaged(path) from error


def _damaged(path: Path) -> StoreError:
    return StoreError(f"{path} is missing or damaged. {_SEND_AGAIN}")
