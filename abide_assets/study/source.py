"""What a source of people and scans must answer, and the list of sources."""

from abc import abstractmethod
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any, ClassVar, NamedTuple, get_args

from pydantic import BeforeValidator, SerializeAsAny, ValidationInfo
from pydantic_core import PydanticCustomError

from abide_assets.errors import StudyError
from abide_assets.study.cohort import CohortFilters, TableForm
from abide_assets.study.parcellation import SOURCE_KEYS, Parcellation
from abide_assets.study.participant import Participant

# A `[cohort]` table goes to the first of these that claims it.
SOURCES = [
    "abide_assets.cohort.sources.abide.AbideCohort",
    "abide_assets.cohort.sources.simulated.SimulatedCohort",
    "abide_assets.cohort.sources.files.FileCohort",
]

Files = dict[str, tuple[Path, ...]]  # each subject's runs
FileProgress = Callable[[int, int], None]  # files done, files in all


class FoundScans(NamedTuple):
    files: Files
    # The reason given for a subject who is not in `files`.
    why_absent: str
    # The source's own atlas, for a parcellation that names none.
    image: Path | None = None
    labels: Path | None = None
    # What a user should verify about whose scans these are.
    notes: tuple[str, ...] = ()


class Source(CohortFilters):
    """A subclass's fields are its keys in `[cohort]`, with `source: Literal["its name"]`.

    Study files must load quickly, so import NumPy, pandas and httpx inside the methods.
    `downloads` is the folder in which a source may keep what it fetches.
    """

    source: str

    # Completes "We analysed data of 120 subjects at 3 sites, ..." in the report's methods.
    credit: ClassVar[str]
    # The works that `credit` cites: each as it is cited there, and its entry in the list.
    references: ClassVar[Mapping[str, str]] = {}
    # What the report calls the cases and the controls.
    groups: ClassVar[tuple[str, str]]
    # What the report says of the columns' units.
    units: ClassVar[str] = ""
    # Whether the ensemble was designed on these people, which flatters its scores on them.
    shaped_the_ensemble: ClassVar[bool] = False
    # Which of `SOURCE_KEYS` its parcellations may set.
    parcellation_keys: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def form(self, downloads: Path = Path()) -> TableForm:
        """Where its participant table is, and how to read it: `with_table`. Nothing is fetched."""

    @abstractmethod
    def people(self, downloads: Path) -> list[Participant]:
        """Everyone in the table, with a reason on those left out."""

    @abstractmethod
    def scans(
        self,
        name: str,
        parcellation: Parcellation,
        file_ids: Mapping[str, str],
        downloads: Path,
        progress: FileProgress | None,
    ) -> FoundScans:
        """The files of the subjects in `file_ids`, which has the name that each goes by in them."""

    @classmethod
    def name(cls) -> str:
        return get_args(cls.model_fields["source"].annotation)[0]

    @classmethod
    def claims(cls, table: Mapping[str, Any], built_in: bool) -> bool:
        return table.get("source") == cls.name()

    @classmethod
    def what_a_case_is(cls, settings: Mapping[str, Any]) -> str:
        """A sentence for a model's card, from the flat settings that the model was fitted under."""
        return 'A case is in the group "{}", and a control in "{}".'.format(*cls.groups)

    @property
    def group_names(self) -> tuple[str, str]:
        return self.groups

    @property
    def title(self) -> str:
        """The data set's name in MLflow."""
        return self.source

    @property
    def is_simulated(self) -> bool:
        return False

    @property
    def own_table(self) -> Path | None:
        """The table, if the files are the user's. Those can change, so they are watched."""
        return None

    def with_table(self, **keys: Any) -> TableForm:
        """A table's form, with this cohort's filters and covariates."""
        return TableForm(**self.model_dump(include=set(CohortFilters.model_fields)), **keys)

    def has_column(self, role: str) -> bool:
        return getattr(self.form().columns, role) is not None

    def atlas(
        self, name: str, parcellation: Parcellation, downloads: Path
    ) -> tuple[Path | None, Path | None]:
        """The image and the label table that it has for a parcellation, without any scan."""
        return None, None

    def known_sites(self) -> tuple[str, ...]:
        """Give them if the table may not be there yet: Dagster needs them, offline, as it loads."""
        return ()

    def site_of(self, written: str) -> str:
        """The site that a table's cell stands for."""
        return written

    def filter_words(self) -> list[str]:
        """Whom its own filters keep, to complete "The cohort was limited to ..."."""
        return []

    def parcellation_words(self, name: str, parcellation: Parcellation) -> str:
        """The parcellation as the report's methods name it."""
        return name

    def check_parcellation(self, name: str, parcellation: Parcellation) -> None:
        """Refuse settings that do not go with this source."""
        for key in SOURCE_KEYS:
            is_set = getattr(parcellation, key) != Parcellation.model_fields[key].default
            if is_set and key not in self.parcellation_keys:
                owner = next(other for other in sources() if key in other.parcellation_keys)
                raise StudyError(
                    f'[parcellations.{name}]: `{key}` is for source = "{owner.name()}". Remove it.'
                )


def sources() -> Iterator[type[Source]]:
    return map(resolve_name, SOURCES)


def source_of(settings: Mapping[str, Any]) -> type[Source] | None:
    """The source that a stored model's flat settings name."""
    table = {"source": settings.get("cohort.source")}
    return next((source for source in sources() if source.claims(table, False)), None)


def _as_its_source(table: Any, info: ValidationInfo) -> Source:
    if isinstance(table, Source):
        return table
    built_in = (info.context or {}).get("built_in", False)
    for source in sources():
        if isinstance(table, dict) and source.claims(table, built_in):
            return source.model_validate(table, context=info.context)
    choices = " or ".join(dict.fromkeys(f'source = "{source.name()}"' for source in sources()))
    raise PydanticCustomError("unknown_source", "needs {choices}", {"choices": choices})


# The type of any table of a study file that describes a cohort.
Cohort = Annotated[SerializeAsAny[Source], BeforeValidator(_as_its_source)]
