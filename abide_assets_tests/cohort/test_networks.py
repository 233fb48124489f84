import nibabel
import numpy as np
import pytest

from abide_assets.cohort.atlases.known import ATLASES
from abide_assets.cohort.atlases.known.recognize import known_atlas
from abide_assets.cohort.atlases.networks import regions_with_networks
from abide_assets.cohort.scans.labels import positions
from abide_assets.errors import InputError
from abide_assets.study.parcellation import Parcellation


@pytest.fixture
def describe(tmp_path):
    def described(regions, name="mine", table=None, image=None, **keys):
        labels = table and tmp_path / "labels.csv"
        if labels:
            labels.write_text(table)
        settings = Parcellation(files="{subject}", **keys)
        return regions_with_networks(list(regions), name, settings, image, labels)

    return described


def saved(path, voxels, size):
    nibabel.save(nibabel.Nifti1Image(voxels.astype(np.int16), np.diag([size, size, size, 1])), path)
    return path


@pytest.mark.parametrize(
    ("table", "keys", "expected"),
    [
        ("name,Network\na,DMN\nb,dmn\nc,Vis\nd,n/a", {}, ["DMN", "DMN", "Vis", "unassigned"]),
        ("index,label,network_label\n4,d,B\n3,c,A\n2,b,A\n1,a,B", {}, list("BAAB")),
        ("name,network,mine\na,A,X\nb,A,Y\nc,B,X\nd,B,Y", {"networks": "mine"}, list("XYXY")),
        (
            "name,network\na,2\nb,1.0\nc,0\nd,2",
            {"network_names": ["X", "Y"]},
            ["Y", "X", "unassigned", "Y"],
        ),
        (
            "7Networks_LH_Vis_1\n7Networks_RH_Vis_1\n7Networks_LH_Default_PFC_2\nTHA-rh",
            {},
            ["Vis", "Vis", "Default", "unassigned"],
        ),
    ],
)
def test_a_label_table_gives_networks(describe, table, keys, expected):
    assert describe(positions(4), table=table, **keys)["network"].tolist() == expected


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["17Networks_LH_DefaultA_PFCd_1", "17Networks_RH_TempPar_3"], ["DefaultA", "TempPar"]),
        (["LH_Vis_1", "RH_SalVentAttn_Med_1"], ["Vis", "SalVentAttn"]),
        (["networks.DefaultMode.MPFC", "networks.Visual.Medial"], ["DefaultMode", "Visual"]),
        (["L_Default_1", "R_SMhand_20"], ["Default", "SMhand"]),
        (["LH_precuneus_1", "RH_insula_1"], []),
        (["LH_Vis_1", "RH_Vis_1"], []),
    ],
)
def test_the_scans_own_names_give_networks(describe, names, expected):
    assert describe(names)["network"].dropna().tolist() == expected


def test_an_image_gives_networks_by_overlap_or_by_centre(describe, tmp_path):
    """The images have different voxels. The last region is mostly outside both networks."""
    regions = np.repeat([1, 2, 3], 10)[:, None, None] * np.ones((1, 10, 10))
    networks = np.repeat([1, 2, 0], [6, 5, 4])[:, None, None] * np.ones((1, 6, 6))
    atlas, image = saved(tmp_path / "a.nii", regions, 2), saved(tmp_path / "n.nii.gz", networks, 4)
    expected = ["network 1", "network 2", "unassigned"]
    assert describe("123", image=atlas, networks=str(image))["network"].tolist() == expected
    table = "x,y,z\n9,9,9\n30,9,9\n500,9,9"
    assert describe("123", table=table, networks=str(image))["network"].tolist() == expected
    with pytest.raises(InputError, match="nothing says where the regions lie"):
        describe("123", networks=str(image))


@pytest.mark.parametrize(
    ("table", "keys", "words"),
    [
        (None, {"networks": "system"}, "there is no table"),
        ("name,lobe\na,x\nb,y", {"networks": "lobes"}, "Did you mean 'lobe'"),
        ("name,lobe\na,x\nb,x", {"networks": "lobe"}, "there must be 2 to 50"),
        ("name,network\na,1\nb,3", {"network_names": ["x", "y"]}, "there is a network 3"),
        (None, {"atlas": "cc200"}, "2 regions are not the 200 of ABIDE's cc200"),
    ],
)
def test_networks_that_were_asked_for_are_given_or_refused(describe, table, keys, words):
    with pytest.raises(InputError, match=words):
        describe("12", table=table, **keys)


@pytest.mark.parametrize("atlas", ATLASES)
def test_known_atlases_need_no_file(describe, atlas):
    known = known_atlas(atlas)
    for regions, name, keys in (
        (known.index, f"{atlas.upper()}_noglobal", {}),
        (positions(len(known)), "mine", {"atlas": atlas}),
    ):
        found = describe(regions, name, **keys)
        assert found[["x", "network"]].values.tolist() == known[["x", "network"]].values.tolist()
    # Landmarks: the posterior cingulate, the calcarine cortex, the hand area and the thalamus.
    places = {
        "default": (-4, -50, 28),
        "visual": (8, -82, 6),
        "somatomotor": (40, -24, 56),
        "subcortex": (11, -19, 8),
    }
    for network, place in places.items():
        nearest = np.linalg.norm(found[["x", "y", "z"]].to_numpy() - place, axis=1).argmin()
        assert found["network"][nearest] == network


def test_an_atlas_is_known_by_its_own_labels_in_any_order(describe):
    aal = known_atlas("aal")[::-1]
    for regions in (aal.index, aal["name"]):
        assert describe(regions)["name"].tolist() == aal["name"].tolist()
        assert describe(regions)["network"].tolist() == aal["network"].tolist()


def test_other_atlases_are_not_taken_for_known_ones(describe):
    cc200 = known_atlas("cc200")
    for regions, name, table in (
        (positions(200), "schaefer200", None),
        (positions(190), "cc200", None),
        (positions(200)[:195] + positions(200)[196:], "cc200", None),
        (positions(116), "aal3", None),
        (positions(200), "cc200", cc200[["x", "y", "z"]][::-1].to_csv(index=False)),
        (positions(200), "cc200", "\n".join(f"area {'x' * n}" for n in range(1, 201))),
    ):
        assert describe(regions, name, table)["network"].isna().all()
    placed = describe(positions(200), "mine", cc200[["x", "y", "z"]].to_csv(index=False))
    assert placed["name"].tolist() == cc200["name"].tolist()
