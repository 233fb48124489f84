"""The study file's `[cohorts.NAME]` tables."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from abide_assets.errors import InputError, StudyError
from abide_assets.study.measures import Measures
from abide_assets.study.parcellation import Parcellation
from abide_assets.study.section import Section
from abide_assets.study.source import Cohort

# What the result tables call `[cohort]`, in a study that has further ones.
MAIN = "main"
# What alters the signals is as in the study, unless the cohort says otherwise. The form of its
# files is its own.
_INHERITED = {"atlas", "image", "labels", "confounds", "detrend", "drop_outliers", "max_volumes"}


class FurtherCohort(Section):
    """The file has the keys of `cohort` beside the others."""

    role: Literal["test", "train"] = "test"
    parcellations: dict[str, Parcellation] = Field(default_factory=dict)
    measures: dict[str, Measures] = Field(default_factory=dict)
    cohort: Cohort

    @model_validator(mode="before")
    @classmethod
    def _gather_the_cohort(cls, table: Any) -> Any:
        if not isinstance(table, dict) or ("cohort" in table and "source" not in table):
            return table
        own = cls.model_fields.keys() - {"cohort"}
        rest = {key: value for key, value in table.items() if key not in own}
        return {key: table[key] for key in own & table.keys()} | {"cohort": rest}

    @model_validator(mode="after")
    def _may_be_one_group(self) -> Self:
        self.cohort.allow_one_group()
        return self

    @property
    def trains(self) -> bool:
        return self.role == "train"

    def read_as(self, study: Mapping[str, Parcellation]) -> dict[str, Parcellation]:
        """Those of the study's parcellations that it has: all, if it names none."""
        own = self.parcellations or dict.fromkeys(study, Parcellation())
        inherited = _INHERITED - ({"atlas"} - set(self.cohort.parcellation_keys))
        return {
            name: own[name].model_copy(
                update={key: getattr(usual, key) for key in inherited - own[name].model_fields_set}
                | {"ignore_regions": (*usual.ignore_regions, *own[name].ignore_regions)}
            )
            for name, usual in study.items()
            if name in own
        }


@contextmanager
def about_cohort(name: str) -> Iterator[None]:
    """Makes a refusal point to the cohort's own tables of the study file."""
    try:
        yield
    except (StudyError, InputError) as error:
        raise type(error)(in_its_tables(name, str(error))) from None


def in_its_tables(name: str, message: str) -> str:
    place = f"[cohorts.{name}"
    if place in message:
        return message
    message = re.sub(r"\[(?=(parcellations|measures)\.)", f"{place}.", message)
    message = message.replace("[cohort]", f"{place}]")
    return message if message.startswith(place) else f"{place}]: {message}"
