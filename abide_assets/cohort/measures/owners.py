"""Whose a row of measures is."""

import re
from collections.abc import Mapping

from abide_assets.cohort.names import listing
from abide_assets.cohort.subjects import SubjectIndex
from abide_assets.errors import InputError

_BIDS_SUBJECT = re.compile(r"(?<![A-Za-z0-9])sub-[A-Za-z0-9]+")


def spellings(written: str) -> list[str]:
    """What may name the subject in `/data/sub-01_ses-1/`, from the most to the least of it."""
    path = re.sub(r"/stats(/[^/]*)?$", "", written.replace("\\", "/").rstrip("/"))
    parts = path.split("/")
    return [written, "/".join(parts[-2:]), parts[-1], *_BIDS_SUBJECT.findall(path)[-1:]]


class Owners:
    """`names` has each name that a subject goes by, with the subject."""

    def __init__(self, names: Mapping[str, str]) -> None:
        self._names, self._index = names, SubjectIndex(names)
        self._known: dict[str, str | None] = {}

    def __call__(self, written: str) -> str | None:
        if written not in self._known:
            try:
                found = next(filter(None, map(self._index.find, spellings(written))), None)
            except InputError:
                raise InputError(
                    f"{written!r} could be any of several subjects. Spell it as the participant "
                    "table does."
                ) from None
            self._known[written] = found and self._names[found[0]]
        return self._known[written]

    def examples(self) -> str:
        return listing(self._names, 3)
