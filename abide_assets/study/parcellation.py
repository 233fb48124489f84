"""The study file's `[parcellations.NAME]` tables."""

from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationInfo, field_validator

from abide_assets.study.reading import ReadingSettings
from abide_assets.study.section import beside_study

Strategy = Literal["filt_global", "filt_noglobal", "nofilt_global", "nofilt_noglobal"]
Pipeline = Literal["cpac", "ccs", "dparsf", "niak"]

SUBJECT = "{subject}"
# The keys that say which scans to take. Each source takes some of them.
SOURCE_KEYS = ("files", "atlas", "strategy", "pipeline")
MOST_NETWORKS = 50
_IMAGES = (".nii", ".nii.gz")


class Parcellation(ReadingSettings):
    files: str | None = None
    atlas: str | None = None
    strategy: Strategy = "filt_global"
    pipeline: Pipeline = "cpac"
    # An image of numbered brain networks, or the column of `labels` that has each region's.
    networks: str | None = Field(default=None, min_length=1)
    # What the networks 1, 2, ... are called.
    network_names: tuple[str, ...] = ()

    @field_validator("files")
    @classmethod
    def _beside_study(cls, files: str | None, info: ValidationInfo) -> str | None:
        return files and str(beside_study(Path(files), info))

    @field_validator("networks")
    @classmethod
    def _image_beside_study(cls, networks: str | None, info: ValidationInfo) -> str | None:
        is_image = networks and networks.lower().endswith(_IMAGES)
        return str(beside_study(Path(str(networks)), info)) if is_image else networks

    @property
    def network_image(self) -> Path | None:
        is_image = self.networks and self.networks.lower().endswith(_IMAGES)
        return Path(str(self.networks)) if is_image else None

    @property
    def network_column(self) -> str | None:
        return None if self.network_image else self.networks
