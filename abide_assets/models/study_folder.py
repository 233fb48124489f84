"""Finds a user's code beside the study, and nothing else that lies there.

The folder is never on the import path: it may hold a downloaded data set, and libraries try
imports such as `coverage` that any file of that name would answer.
"""

import ast
import sys
import sysconfig
from collections.abc import Callable, Iterator, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import resolve_name
from itertools import accumulate
from pathlib import Path
from types import ModuleType


class StudyFolder:
    """An import hook that answers only for a named module, and for what its source imports."""

    def __init__(self) -> None:
        self.folder: Path | None = None
        self._admitted: set[str] = set()
        self._served: set[str] = set()

    def move_to(self, folder: Path) -> None:
        """One study's modules never stand in for the next one's."""
        if folder != self.folder:
            for name in [name for name in list(sys.modules) if _package(name) in self._served]:
                del sys.modules[name]
            self.folder, self._admitted, self._served = folder, set(), set()

    def admit(self, module: str) -> None:
        packages = {_package(name) for name in _walk(module, self._beside)}
        self._admitted |= {name for name in packages if self._beside(name)}
        if self._admitted and self not in sys.meta_path:
            sys.meta_path.insert(0, self)

    def files(self, module: str) -> dict[str, Path]:
        """The module and all that it imports, by name, as far as they lie in the folder."""
        return {name: file for name, file in _walk(module, self._beside).items() if file}

    def packages(self, module: str) -> set[str]:
        """The module's package, and those that its files in the folder import."""
        return set(map(_package, _walk(module, self._beside)))

    def editable_files(self, module: str) -> dict[str, Path]:
        """Those, and what they import from an editable install or from `PYTHONPATH`."""
        found = _walk(module, lambda package: self._beside(package) or self._editable(package))
        return {name: file for name, file in found.items() if file}

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        """Python calls this for every import. A submodule is found through its package."""
        if name not in self._admitted:
            return None
        self._served.add(name)
        return PathFinder.find_spec(name, [*sys.path, str(self.folder)])

    def _beside(self, package: str) -> Path | None:
        """The folder, if it has something of this name and no installed module has the name too."""
        if self.folder is None or not (here := PathFinder.find_spec(package, [str(self.folder)])):
            return None
        other = self._installed(package)
        is_same = other is None or other.resolve() == Path(str(here.origin)).resolve()
        return self.folder if is_same else None

    def _editable(self, package: str) -> Path | None:
        """The folder that holds the package, unless it is Python's or pip's."""
        file = self._installed(package)
        if (
            file is None
            or file.suffix != ".py"
            or file.is_relative_to(sysconfig.get_path("stdlib"))
        ):
            return None
        if {"site-packages", "dist-packages"} & set(file.parts):
            return None
        return file.parents[1] if file.stem == "__init__" else file.parent

    def _installed(self, package: str) -> Path | None:
        """The file that an import would run without this hook."""
        specs = (finder.find_spec(package, None) for finder in sys.meta_path if finder is not self)
        origin = next((spec.origin for spec in specs if spec), None)
        return Path(origin) if origin else None


def _walk(module: str, root_of: Callable[[str], Path | None]) -> dict[str, Path | None]:
    """Every name that the module imports, with its file if `root_of` knows its package's folder.

    Python's `modulefinder` would do this, but it crashes on a package without an `__init__.py`.
    """
    found: dict[str, Path | None] = {}
    wanted = [module]
    for full_name in wanted:
        parts = full_name.split(".")
        # A study may sit in a checkout of this package, which is no code of the user's.
        if not all(parts) or parts[0] == "abide_assets":
            continue
        root = root_of(parts[0])
        for name in accumulate(parts, "{}.{}".format):
            if name not in found:
                found[name] = file = _source(root, name) if root else None
                wanted += _imports(name, file) if file else []
    return found


def _source(root: Path, name: str) -> Path | None:
    stem = root.joinpath(*name.split("."))
    return next(filter(Path.is_file, (stem / "__init__.py", stem.with_suffix(".py"))), None)


def _package(name: str) -> str:
    return name.partition(".")[0]


def _imports(name: str, file: Path) -> Iterator[str]:
    package = name if file.stem == "__init__" else name.rpartition(".")[0]
    for node in ast.walk(ast.parse(file.read_bytes(), file)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{base}.{alias.name}" for alias in node.names)
