"""The study file's `[measures.NAME]` tables."""

from pathlib import Path

from pydantic import ValidationInfo, field_validator

from abide_assets.study.section import Section, beside_study


class Measures(Section):
    """Tables with a row per subject, such as FreeSurfer's."""

    files: str
    # The column of subjects, if it is neither the first nor named as the participant table's.
    subject: str | None = None
    # Columns that are no measures. A `*` stands for anything.
    ignore: tuple[str, ...] = ()
    encoding: str = "utf-8"
    sheet: str | None = None

    @field_validator("files")
    @classmethod
    def _beside_study(cls, files: str, info: ValidationInfo) -> str:
        return str(beside_study(Path(files), info))
