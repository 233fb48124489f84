"""Reads a study by built-in name or path, and says in a line what is wrong with it."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args, get_origin

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from abide_assets.errors import StudyError
from abide_assets.home_folder import home_folder
from abide_assets.study.section import BACKSLASH_FIX, Section
from abide_assets.study.source import Source, sources
from abide_assets.study.study import Study, StudyFile

BUILT_IN = ("demo", "abide", "heinsfeld", "rathore", "best")
_ANY_NAME = "NAME"


def load_study(reference: str | Path, home: str | Path | None = None) -> Study:
    """Reads and checks a study file, but none of its data.

    Parameters
    ----------
    reference : str or Path
        A study file, or the name of a built-in study. Paths in a file are relative to it.
    home : str or Path, default=`ABIDE_HOME`
        Where the demo's simulated files are kept.
    """
    if isinstance(reference, str) and reference in BUILT_IN:
        path = Path(__file__).parent / "builtin" / f"{reference}.toml"
        return _validate(path, reference, home_folder(home) / "simulated")
    path = Path(reference).expanduser().absolute()
    if not path.is_file():
        raise StudyError(
            f"{reference} is neither a study file nor a built-in study ({', '.join(BUILT_IN)})."
        )
    name = study_name(path)
    if name.lower() in BUILT_IN:
        raise StudyError(f"{path.name}: {name!r} is a built-in study's name. Rename the file.")
    return _validate(path, name, path.parent, path.resolve())


def as_study(study: Study | str | Path, home: Path) -> Study:
    return study if isinstance(study, Study) else load_study(study, home)


def study_name(path: Path) -> str:
    return re.sub(r"[^A-Za-z0-9_]", "_", path.stem)


def _validate(path: Path, name: str, folder: Path, file: Path | None = None) -> Study:
    try:
        text = path.read_text(encoding="utf-8-sig")
        content = tomllib.loads(text)
    except UnicodeDecodeError:
        raise StudyError(f"{path.name} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise StudyError(f"{path.name} cannot be read: {error.strerror}.") from None
    except tomllib.TOMLDecodeError as error:
        line = re.search(r"at line (\d+)", str(error))
        fix = f" {BACKSLASH_FIX}." if line and "\\" in text.split("\n")[int(line[1]) - 1] else ""
        raise StudyError(f"{path.name} cannot be read as TOML: {error}.{fix}") from None
    for key in content.keys() & {"name", "folder", "file"}:
        raise StudyError(f"{path.name}: unknown key {key!r}; the file's own path sets it.")
    context = {"folder": folder, "built_in": file is None}
    try:
        return Study.model_validate(
            {**content, "name": name, "folder": folder, "file": file}, context=context
        )
    except ValidationError as error:
        # A misspelt key also shows as a missing one, and is the better thing to say first.
        problems = sorted(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        lines = [f"{path.name}: {_describe(problem, content)}" for problem in problems[:5]]
        raise StudyError("\n".join(lines)) from None


def _describe(problem: ErrorDetails, content: dict[str, Any]) -> str:
    parts = [str(part) for part in problem["loc"] if part != "[key]"]
    further = parts[:1] == ["cohorts"] and parts[2:3] == ["cohort"]
    where = ".".join(parts[:2] + parts[3:] if further else parts)
    match problem["type"]:
        case "extra_forbidden":
            if parts[0] == "cohort":
                parts.insert(1, content["cohort"]["source"])
            elif further:
                if near := get_close_matches(
                    parts[-1], ("role", "parcellations", "measures"), 1, 0.7
                ):
                    return f"unknown key {where!r}; did you mean {near[0]!r}?"
                parts[:3] = ["cohort", content["cohorts"][parts[1]]["source"]]
            return f"unknown key {where!r}; {_suggest(parts)}"
        case "missing":
            return f"{where!r} is missing; add it."
        case "unknown_source":
            return f"[{where}] {problem['msg']}."
        case "string_pattern_mismatch":
            return (
                f"{problem['input']!r} in {parts[0]} is not a usable name; use at most 40 "
                "lower-case letters, digits and underscores, starting with a letter."
            )
        case "value_error":
            message = problem["msg"].removeprefix("Value error, ").rstrip(".")
            return f"{where}: {message}." if where else f"{message}."
        case "too_short":
            return f"{where!r} has too few entries."
    return f"{where} = {problem['input']!r}: {problem['msg'][0].lower()}{problem['msg'][1:]}."


def _suggest(location: Sequence[str]) -> str:
    """A near key of the same table if there is one, or else the table that has this key."""
    *place, key = location
    tables = list(_tables(StudyFile, ()))
    own = next((section for path, section in tables if _leads_to(place, path)), Section)
    homes = [path for path, section in tables if key in section.model_fields]
    # Where another table has the very key, only a near twin is likelier: `fold` for `folds`.
    if nearest := get_close_matches(key, own.model_fields, n=1, cutoff=0.85 if homes else 0.6):
        return f"did you mean {nearest[0]!r}?"
    if not homes:
        return f"remove it. The keys here are {', '.join(own.model_fields)}."
    home = max(homes, key=lambda path: (path[:1] == tuple(place[:1]), -len(path)))
    if not home:
        return "it belongs at the top of the file, above every [table]."
    names = {source.name() for source in sources()}
    owners = [part for part in home if part in names]
    if owners and home[0] == (place or [""])[0] and owners[0] not in place:
        return f'it is for source = "{owners[0]}".'
    return f"it belongs under [{'.'.join(part for part in home if part not in names)}]."


def _leads_to(place: Sequence[str], path: Sequence[str]) -> bool:
    return len(place) == len(path) and all(
        step in (part, _ANY_NAME) for part, step in zip(place, path, strict=True)
    )


def _tables(annotation: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Every table of the study file, under its path. A cohort's has the source's name in it."""
    if annotation is Source:
        for source in sources():
            yield from _tables(source, (*path, source.name()))
    elif isinstance(annotation, type) and issubclass(annotation, Section):
        yield path, annotation
        for key, field in annotation.model_fields.items():
            yield from _tables(field.annotation, (*path, key))
    for argument in get_args(annotation):
        yield from _tables(argument, (*path, _ANY_NAME) if get_origin(annotation) is dict else path)
