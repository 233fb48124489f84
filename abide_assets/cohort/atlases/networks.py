"""A parcellation's regions with their brain networks, from whichever source the study has."""

import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from abide_assets.cohort.atlases.known import CEREBELLUM, SUBCORTEX, YEO
from abide_assets.cohort.atlases.known.recognize import AXES, known_atlas, recognized
from abide_assets.cohort.atlases.network_images import around, networks_at, voxels_of
from abide_assets.cohort.atlases.regions import described
from abide_assets.cohort.names import one_spelling
from abide_assets.cohort.scans.cifti import cifti_kind
from abide_assets.cohort.scans.labels import are_integers
from abide_assets.cohort.scans.maps import count_maps
from abide_assets.errors import InputError
from abide_assets.study.parcellation import MOST_NETWORKS, Parcellation

UNASSIGNED = "unassigned"
_NAMED_NETWORKS = (
    # Schaefer's and Yan's `7Networks_LH_Vis_1`, which XCP-D shortens to `LH_Vis_1`.
    r"^(?:(?:7|17)Networks_)[LR]H_([A-Za-z]+)(?:_|$)",
    r"^[LR]H_((?:Vis|SomMot|DorsAttn|SalVentAttn|Limbic|Cont|Default|TempPar)[A-Za-z]*)_",
    # CONN's `networks.DefaultMode.MPFC`.
    r"^networks\.([^.]+)\.",
    # Gordon's `L_Default_1`, or `1_L_Default`.
    r"^(?:\d+_)?[LR]_(Default|SMhand|SMmouth|Visual|FrontoParietal|Auditory|CinguloParietal"
    r"|RetrosplenialTemporal|CinguloOperc|VentralAttn|Salience|DorsalAttn|MedialParietal"
    r"|ParietoOccip)(?:_|$)",
)


def regions_with_networks(
    regions: Sequence[str],
    name: str,
    parcellation: Parcellation,
    image: Path | None,
    labels: Path | None,
) -> pd.DataFrame:
    """As `describe_regions`, with the category `network`: missing in every row, or in none."""
    where = f"[parcellations.{name}]"
    if parcellation.network_column and not labels:
        raise InputError(
            f"{where}: `networks` names a column, but there is no table. Set `labels`, "
            "or give `networks` a .nii image."
        )
    table = described(regions, image, labels, parcellation.network_column)
    known = recognized(table, name, parcellation.atlas)
    if known is not None:
        table["name"] = table["name"].where(table["name"] != table["region"], known["name"])
        table[AXES] = table[AXES].fillna(known[AXES])
    elif parcellation.atlas and parcellation.files:
        raise InputError(
            f"{where}: the scans' {len(table)} regions are not the "
            f"{len(known_atlas(parcellation.atlas))} of ABIDE's {parcellation.atlas}, by their "
            "labels or their places. Remove `atlas`, and set `labels` to the scans' own table."
        )

    networks, order = table["network"].tolist(), list(parcellation.network_names)
    if parcellation.network_image:
        networks = _from_image(table, image, parcellation.network_image, where)
    elif not parcellation.network_column and not _are_networks(networks):
        networks = _from_names(table["name"])
        if known is not None and not any(networks):
            order = [*YEO, SUBCORTEX, CEREBELLUM]
            networks = [str(order.index(n) + 1) if n in order else "" for n in known["network"]]
    if parcellation.networks and not _are_networks(networks):
        raise InputError(
            f"{where}: `networks` puts the regions in {len(set(networks) - {''})} networks, and "
            f"there must be 2 to {MOST_NETWORKS}. Check {parcellation.networks}."
        )
    networks = networks if _are_networks(networks) else []
    return table.drop(columns="key").assign(network=_categories(networks, order, len(table), where))


def _are_networks(networks: Sequence[str]) -> bool:
    return 2 <= len(set(networks) - {""}) <= MOST_NETWORKS


def _from_names(names: pd.Series) -> list[str]:
    for form in _NAMED_NETWORKS:
        found = names.str.extract(form, flags=re.I, expand=False)
        if found.notna().mean() > 0.5:
            return found.fillna("").tolist()
    return []


def _from_image(table: pd.DataFrame, atlas: Path | None, image: Path, where: str) -> list[str]:
    drawn = voxels_of(atlas) if atlas and not cifti_kind(atlas) and not count_maps(atlas) else {}
    if not drawn and table[AXES].isna().any(axis=1).all():
        raise InputError(
            f"{where}: `networks` is an image, but nothing says where the regions lie. "
            "Set `image` to the atlas, or `labels` to a table with x, y and z."
        )
    centres = zip(table["key"], table[AXES].to_numpy(), strict=True)
    points = [drawn[key] if key in drawn else around(centre) for key, centre in centres]
    return [str(number or "") for number in networks_at(image, points)]


def _categories(networks: list[str], names: list[str], size: int, where: str) -> pd.Categorical:
    """Numbered networks take `names`, and keep their order. Others are in alphabetical order."""
    if not networks:
        return pd.Categorical([None] * size, categories=pd.Index([], dtype=str))
    networks = one_spelling(networks)
    found = sorted(set(networks) - {"", UNASSIGNED}, key=str.casefold)
    if are_integers(found):
        numbers = sorted(set(map(int, found)) - {0})
        if names and numbers[-1] > len(names):
            raise InputError(
                f"{where}: `network_names` has {len(names)} names, but there is a network "
                f"{numbers[-1]}. Name every number from 1."
            )
        called = {str(n): names[n - 1] if names else f"network {n}" for n in numbers}
        networks = [called.get(network, "") for network in networks]
        found = list(dict.fromkeys(called.values()))
    networks = [network or UNASSIGNED for network in networks]
    order = dict.fromkeys([*found, UNASSIGNED])
    return pd.Categorical(networks, categories=list(order)).remove_unused_categories()
