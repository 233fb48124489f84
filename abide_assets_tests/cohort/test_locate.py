import pytest

from abide_assets.cohort.locate import locate_scans
from abide_assets.cohort.phenotypes import load_phenotypes
from abide_assets.cohort.scans.file_patterns import match_files
from abide_assets.cohort.scans.runs import as_runs
from abide_assets.cohort.sources.abide import PHENOTYPES, AbideCohort, atlas_paths
from abide_assets.errors import InputError, StudyError
from abide_assets.study.parcellation import Parcellation
from abide_assets_tests.cohort.tabular import ABIDE_LIKE, CLEAN, cohort_of


def create(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("#1\t#2\n1\t2\n")
    return [folder / name for name in names]


def locate(folder, cohort, name="cc200", **settings):
    downloads = folder / "downloads"
    parcellation = Parcellation.model_validate(settings, context={"folder": folder})
    return locate_scans(
        cohort, name, parcellation, load_phenotypes(cohort, downloads).table, downloads
    )


@pytest.mark.parametrize(
    ("pattern", "owners", "strays"),
    [
        ("{subject}*.tsv", {"1": "1_ts.tsv", "10": "10_ts.tsv"}, ["11_ts.tsv", "._1_ts.tsv"]),
        ("*{subject}*", {"1": "sub-01_run-2.tsv", "2": "sub-02_run-1.tsv"}, ["sub-11_run-1.tsv"]),
        ("*_{subject}_rois.1D", {"50003": "UM_1_0050003_rois.1D"}, ["UM_1_0150003_rois.1D"]),
        ("sub-{subject}.tsv", {"sub-01": "sub-01.tsv", "2": "sub-002.tsv"}, []),
        ("{subject}/*.tsv", {"01": "sub-01/a.tsv", "sub-2": "02/a.tsv"}, []),
        ("{subject}.tsv", {"1": "1.tsv", "01": "01.tsv", "a": "a.tsv", "A": "A.tsv"}, []),
        ("{subject}.tsv", {"1": "1.tsv"}, ["01.tsv"]),
        ("{subject}_*.tsv", {"A": "A_ts.tsv", "A_2": "A_2_ts.tsv"}, []),
        ("{subject}.tsv", {"*": "*.tsv", "[ab]": "[ab].tsv"}, ["a.tsv"]),
        ("{subject}/{subject}_*", {"1": "1/1_a", "2": "2/2_a"}, ["1/2_a", "2/20_a"]),
        ("**/{subject}.tsv", {"1": "1.tsv", "2": "x/y/2.tsv"}, [".git/1.tsv"]),
        ("[old]/{subject}_run-[1-2].tsv", {"1": "[old]/1_run-2.tsv"}, ["[old]/1_run-3.tsv"]),
        ("scan_{subject}*", {"1": "scan_1.tsv"}, ["scan_1.json"]),
        ("{subject}*", {"1": "1_timeseries.tsv"}, ["1_desc-confounds_timeseries.tsv"]),
    ],
)
def test_each_subject_gets_their_own_file_and_no_other(tmp_path, pattern, owners, strays):
    create(tmp_path, *owners.values(), *strays)
    found = match_files(str(tmp_path / pattern), owners)
    assert found == {subject: [tmp_path / name] for subject, name in owners.items()}


def test_a_name_is_never_a_path_or_a_wildcard(tmp_path):
    create(tmp_path, "secret.tsv", "scans/a.tsv", "scans/b/c.tsv")
    names = ["../secret", str(tmp_path / "secret"), "*", "?", "b/c"]
    assert match_files(str(tmp_path / "scans/{subject}.tsv"), names) == {}


@pytest.mark.parametrize(
    ("pattern", "subjects", "files", "message"),
    [
        ("{subject}.tsv", ["1", "01"], ["001.tsv"], "any of the subjects '01', '1'"),
        ("{subject}.tsv", ["1"], ["01.tsv", "001.tsv"], "could be '001', '01'"),
        ("*{subject}*", ["1", "7"], ["UM_1_7.tsv"], "could belong to any of the subjects"),
    ],
)
def test_an_ambiguous_name_is_refused(tmp_path, pattern, subjects, files, message):
    create(tmp_path, *files)
    with pytest.raises(InputError, match=message):
        match_files(str(tmp_path / pattern), subjects)


@pytest.mark.parametrize(
    "names",
    [
        ["s_run-2_ts.tsv", "s_run-10_ts.tsv"],
        ["ses-a/s_ses-a_ts.tsv", "ses-b/s_ses-b_run-1_ts.tsv", "ses-b/s_ses-b_run-2_ts.tsv"],
        ["session_1/rest_1/ts.1D", "session_2/rest_1/ts.1D"],
        ["s_REST1_LR.txt", "s_REST1_RL.txt"],
    ],
)
def test_runs_and_sessions_are_kept_in_order(tmp_path, names):
    files = [tmp_path / name for name in names]
    assert as_runs("s", files[::-1], "`files`") == tuple(files)


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["s_run-1_atlas-A_ts.tsv", "s_run-1_atlas-B_ts.tsv"], "differ by 'atlas-A', 'atlas-B'"),
        (["s_task-rest.tsv", "s_task-nback.tsv"], "differ by 'task-nback', 'task-rest'"),
        (["s.mat", "s.txt"], "differ by 'mat', 'txt'"),
        (["s_ts.tsv", "s_run-1_ts.tsv", "s_run-2_ts.tsv"], "joined with the other runs"),
    ],
)
def test_other_differences_are_not_runs(tmp_path, names, message):
    with pytest.raises(InputError, match=message):
        as_runs("s", [tmp_path / name for name in names], "`files`")


def test_an_absent_file_excludes_its_subject_and_most_absent_is_an_error(tmp_path):
    folder = tmp_path / "study [2] *"
    create(folder, "scans/1.tsv", "scans/2.tsv", "scans/3.tsv")
    located = locate(folder, cohort_of(folder), files="scans/{subject}.tsv", labels="l.tsv")
    assert located.files == {name: (folder / f"scans/{name}.tsv",) for name in "123"}
    assert list(located.exclusions["subject"]) == ["10"]
    assert (located.image, located.labels) == (None, folder / "l.tsv")
    with pytest.raises(InputError, match=r"4 of 4 subjects .*scans/\{subject\}.csv"):
        locate(folder, cohort_of(folder), files="scans/{subject}.csv")


def test_a_subject_left_out_keeps_their_file_from_a_namesake(tmp_path):
    create(tmp_path, "01.tsv", "2.tsv", "3.tsv", "10.tsv")
    cohort = cohort_of(tmp_path, CLEAN + "01,ADHD,A,9,M\n")
    assert list(locate(tmp_path, cohort, files="{subject}.tsv").files) == ["2", "3", "10"]


def test_abide_scans_and_atlas_are_downloaded(tmp_path, monkeypatch):
    monkeypatch.setenv("ABIDE_MIRROR", str(tmp_path))
    (tmp_path / PHENOTYPES).write_text(ABIDE_LIKE)
    scans = "Outputs/niak/filt_global/rois_cc200"
    create(tmp_path, *(f"{scans}/UM_{n}_009000{n}_rois_cc200.1D" for n in (1, 2)))
    create(tmp_path, "Resources/CC200_ROI_labels.csv")
    located = locate(tmp_path, AbideCohort(source="abide"), pipeline="niak")
    assert located.files["90002"] == (
        tmp_path / "downloads" / scans / "UM_2_0090002_rois_cc200.1D",
    )
    assert list(located.exclusions["subject"]) == ["90003"]
    assert (located.image, located.labels.name) == (None, "CC200_ROI_labels.csv")
    with pytest.raises(InputError, match=r"cpac/filt_global/rois_cc200/<FILE_ID>_rois_cc200\.1D"):
        locate(tmp_path, AbideCohort(source="abide"))
    assert atlas_paths("dosenbach160")[1] == "Resources/dos160_labels.csv"


def test_settings_must_suit_the_source(tmp_path):
    with pytest.raises(StudyError, match="needs a pattern"):
        cohort_of(tmp_path).check_parcellation("mine", Parcellation())
    with pytest.raises(StudyError, match="`pipeline` is for"):
        cohort_of(tmp_path).check_parcellation(
            "mine", Parcellation(files="{subject}", pipeline="ccs")
        )
    with pytest.raises(StudyError, match="no atlas 'mine'"):
        AbideCohort(source="abide").check_parcellation("mine", Parcellation())
