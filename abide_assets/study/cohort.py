"""The keys of `[cohort]` that sources share: the filters, and how to read a participant table."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveFloat, PrivateAttr, field_validator, model_validator

from abide_assets.study.section import Section, StudyPath

# How the table writes a group: one code, or several.
Codes = str | int | Annotated[tuple[str | int, ...], Field(min_length=1)]
UNKNOWN_CODES = "unknown"


def each_code(codes: Codes | list[str | int]) -> tuple[str | int, ...]:
    return (codes,) if isinstance(codes, str | int) else tuple(codes)


class CohortFilters(Section):
    sites: Annotated[tuple[str, ...], Field(min_length=1)] | None = None
    sex: Literal["male", "female"] | None = None
    max_mean_fd: PositiveFloat | None = None
    age: tuple[float, float] | None = None
    # Further columns of the table that may be confounds.
    covariates: Annotated[tuple[str, ...], Field(max_length=50)] = ()
    _both_groups: bool = PrivateAttr(default=True)

    @property
    def needs_both_groups(self) -> bool:
        return self._both_groups

    def allow_one_group(self) -> None:
        """A further cohort may be a few patients and nobody else."""
        self._both_groups = False

    @field_validator("age")
    @classmethod
    def _youngest_first(cls, age: tuple[float, float] | None) -> tuple[float, float] | None:
        if age and age[0] > age[1]:
            raise ValueError(f"give the youngest age first: [{age[1]:g}, {age[0]:g}]")
        return age

    @field_validator("covariates")
    @classmethod
    def _each_once(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(names))


class Columns(Section):
    """Which column of the user's table holds what."""

    subject: str
    diagnosis: str
    site: str | None = None
    age: str | None = None
    sex: str | None = None
    motion: str | None = None
    severity: str | None = None
    group: str | None = None
    fold: str | None = None


class SexCodes(Section):
    """For tables that write sex other than as M and F, or male and female."""

    male: str | int
    female: str | int

    @model_validator(mode="after")
    def _differ(self) -> Self:
        if str(self.male).casefold() == str(self.female).casefold():
            raise ValueError("male and female must differ")
        return self


class TableForm(CohortFilters):
    """Where a participant table is, how it writes things, and whom to take from it."""

    table: StudyPath
    columns: Columns
    case: Codes
    control: Codes
    encoding: str = "utf-8"
    sheet: str | None = None
    sex_codes: SexCodes | None = None

    @model_validator(mode="before")
    @classmethod
    def _unknown_sexes_are_a_covariate(cls, settings: Any) -> Any:
        """Nobody need know which code is which to adjust for them."""
        if not isinstance(settings, dict) or settings.get("sex_codes") != UNKNOWN_CODES:
            return settings
        if settings.get("sex"):
            raise ValueError("the filter `sex` needs `sex_codes = { male = ..., female = ... }`")
        columns, covariates = settings.get("columns"), settings.get("covariates", [])
        settings = settings | {"sex_codes": None}
        if isinstance(columns, dict) and "sex" in columns and isinstance(covariates, list):
            settings["columns"] = columns | {"sex": None}
            settings["covariates"] = [*covariates, columns["sex"]]
        return settings

    @model_validator(mode="after")
    def _filters_have_their_columns(self) -> Self:
        needs = {"sites": "site", "sex": "sex", "max_mean_fd": "motion", "age": "age"}
        for setting, role in needs.items():
            if getattr(self, setting) is not None and getattr(self.columns, role) is None:
                raise ValueError(f'the filter `{setting}` needs `{role} = "..."` in `columns`')
        return self
