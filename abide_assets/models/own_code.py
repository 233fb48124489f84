"""Imports a user's own class by its path, afresh whenever its source has changed."""

import hashlib
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import invalidate_caches
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name as import_name
from typing import Any

from abide_assets.errors import AbideError, StudyError, TrainingError
from abide_assets.models.study_folder import StudyFolder

_study_folder = StudyFolder()
# For each named module, its sources as they were when it was last imported.
_imported: dict[str, dict[str, tuple[Path, bytes]]] = {}


def allow_imports_from(folder: Path) -> None:
    """Says where code that a study names may lie. By itself, it makes nothing importable."""
    _study_folder.move_to(Path(folder))


def import_own_class(path: str) -> Any:
    """What "module:Class" names. Workers and notebooks outlive an edit, so it may be reloaded."""
    module = module_of(path)
    # Bytecode is dated to the second, so it would hide an edit made straight after a run.
    writes_none, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        invalidate_caches()
        _study_folder.admit(module)
        sources = _sources(module)
        if _imported.get(module) != sources:
            earlier = [(name, was) for held in _imported.values() for name, was in held.items()]
            if any(sources.get(name, was) != was for name, was in earlier):
                for name in sources.keys() & dict(earlier).keys():
                    sys.modules.pop(name, None)
            _imported[module] = sources
        return import_name(path)
    except (Exception, SystemExit) as error:
        raise StudyError(
            f'Cannot import {path!r}: {_describe(error)}. Write it as "module:Class", with the '
            "module installed or beside the study file."
        ) from error
    finally:
        sys.dont_write_bytecode = writes_none


def module_of(path: str) -> str:
    return path.partition(":")[0] if ":" in path else path.rpartition(".")[0]


def own_code_version(path: str) -> str:
    """Changes with the module, the editable code that it imports, and its package's version.

    Editable code that is not beside the study adds a second half. A model that was stored without
    one is unchanged if the version starts with the model's.
    """
    import_own_class(path)
    module = module_of(path)
    contents = sorted((name, content) for name, (_, content) in _imported[module].items())
    beside = {module, *files_beside_study(module)}
    near = [source for source in contents if source[0] in beside]
    release = getattr(sys.modules.get(module.partition(".")[0]), "__version__", None)
    return _digest((near, release)) + (_digest(contents) if contents != near else "")


def files_beside_study(module: str) -> dict[str, Path]:
    """The module and all that it imports, by name, as far as they lie in the study's folder."""
    return _study_folder.files(module)


def files_elsewhere(module: str) -> list[Path]:
    """Those that are neither beside the study nor installed by pip, as on `PYTHONPATH`."""
    beside = files_beside_study(module)
    return [f for name, f in _study_folder.editable_files(module).items() if name not in beside]


def packages_of(module: str) -> set[str]:
    return _study_folder.packages(module)


@contextmanager
def running_own_code(path: str) -> Iterator[None]:
    """Whatever goes wrong in the block is reported as a fault of the user's model."""
    try:
        yield
    except AbideError:
        raise
    except (Exception, SystemExit) as error:
        raise TrainingError(f"{path} failed: {_describe(error)}.") from error


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()


def _sources(module: str) -> dict[str, tuple[Path, bytes]]:
    files = _study_folder.editable_files(module)
    if module not in files and (spec := find_spec(module)) and spec.has_location:
        files[module] = Path(str(spec.origin))
    return {name: (file, file.read_bytes()) for name, file in files.items()}


def _describe(error: BaseException) -> str:
    """The error in a line, with the last place in the user's files that it passed through."""
    own = {str(file) for sources in _imported.values() for file, _ in sources.values()}
    places = [
        f" ({Path(frame.filename).name}, line {frame.lineno})"
        for frame in traceback.extract_tb(error.__traceback__)
        if frame.filename in own
    ]
    message = " ".join(str(error).split())[:400].rstrip(".")
    return f"{type(error).__name__}: {message}{''.join(places[-1:])}"
