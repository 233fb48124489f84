"""The keys of `[cohort]` that sources share: the filters, and how to read a participant table."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, PositiveFloat, PrivateAttr, field_validator, model_validator

from abide_assets.study.section import Section, StudyPath

# How the table writes a group: one code, or several.
Codes = str | int | Annotated[tuple[str | int, ...], Field(min_length=1)]
UNKNOWN_CODES = "unknown"


def each_code(codes: Codes | list[str | int] | None) -> tuple[str | int, ...]:
    return (codes,) if isinstance(codes, str | int) else tuple(codes or ())


class CohortFilters(Section):
    sites: Annotated[tuple[str, ...], Field(min_length=1)] | None = None
    sex: Literal["male", "female"] | None = None
    max_mean_fd: PositiveFloat | None = None
    age: tuple[float, float] | None = None
    # Further columns of the table that may be confounds.
    covariates: Annotated[tuple[str, ...], Field(max_length=50)] = ()
    # A column of numbers to predict, in place of the diagnosis.
    target: Annotated[str, Field(min_length=1)] | None = None
    # The one diagnostic group to keep, beside a target.
    only: Literal["cases", "controls"] | None = None
    _both_groups: bool = PrivateAttr(default=True)

    @property
    def needs_both_groups(self) -> bool:
        return self._both_groups

    def allow_one_group(self) -> None:
        """A further cohort may be a few patients and nobody else."""
        self._both_groups = False

    @model_validator(mode="before")
    @classmethod
    def _target_in_either_place(cls, settings: Any) -> Any:
        """`target` may stand in `columns` or beside it. Both then hold it."""
        if not isinstance(settings, dict) or not isinstance(settings.get("columns"), dict):
            return settings
        columns = settings["columns"]
        named = [
            place["target"] for place in (settings, columns) if place.get("target") is not None
        ]
        if not named:
            return settings
        if named[0] != named[-1]:
            raise ValueError(f"`target` is both {named[0]!r} and {named[-1]!r}; keep one")
        settings = settings | {"target": named[0], "columns": columns | {"target": named[0]}}
        if "columns" not in cls.model_fields and len(columns) == 1:
            del settings["columns"]
        return settings

    @model_validator(mode="after")
    def _one_group_needs_a_target(self) -> Self:
        if self.only and not self.target:
            raise ValueError("`only` keeps one group, so it needs a `target` to predict within it")
        return self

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
    # Beside a target, "" says that no column is the diagnosis, whatever its name.
    diagnosis: str | None = None
    target: str | None = None
    site: str | None = None
    age: str | None = None
    sex: str | None = None
    motion: str | None = None
    severity: str | None = None
    group: str | None = None
    fold: str | None = None

    def by_role(self) -> dict[str, str]:
        exclude = set() if self.diagnosis else {"diagnosis"}
        return self.model_dump(exclude_none=True, exclude=exclude)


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
    case: Codes | None = None
    control: Codes | None = None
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
    def _says_what_to_predict(self) -> Self:
        given = {"columns.diagnosis": self.columns.diagnosis or None}
        given |= {group: getattr(self, group) for group in ("case", "control")}
        missing = [key for key, value in given.items() if value is None]
        if missing and not self.target:
            raise ValueError(
                f"`{missing[0]}` is missing; add it, or name a column of numbers as `target`"
            )
        for key in ("columns.diagnosis", self.only.removesuffix("s")) if self.only else ():
            if key in missing:
                raise ValueError(f'`only = "{self.only}"` needs `{key}`')
        return self

    @model_validator(mode="after")
    def _filters_have_their_columns(self) -> Self:
        needs = {"sites": "site", "sex": "sex", "max_mean_fd": "motion", "age": "age"}
        for setting, role in needs.items():
            if getattr(self, setting) is not None and getattr(self.columns, role) is None:
                raise ValueError(f'the filter `{setting}` needs `{role} = "..."` in `columns`')
        return self
