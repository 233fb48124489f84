"""Tables of measures as users have them give what a clean table gives, or a clear refusal."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from abide_assets.cohort.measures.join import in_columns, join_tables
from abide_assets.cohort.measures.read import read_measures
from abide_assets.errors import InputError
from abide_assets.study.cohort import TableForm
from abide_assets.study.measures import Measures

SUBJECTS = [f"sub-{number:02}" for number in range(1, 41)]
LABELS = np.arange(40) % 2
THICKNESS = "lh.aparc.thickness"


def table(corner=THICKNESS, seed=0, columns=None):
    columns = columns or [f"lh_region{number}_thickness" for number in range(6)]
    values = np.random.default_rng(seed).uniform(1, 4, (40, len(columns))).round(3)
    return pd.DataFrame(values, pd.Index(SUBJECTS, name=corner), columns)


@pytest.fixture
def read(tmp_path):
    def read(files, labels=LABELS, target=None, left_out=(), **keys):
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            if name.endswith(".xlsx"):
                content.to_excel(folder / name)
            else:
                text = content if isinstance(content, str) else content.to_csv(sep="\t")
                (folder / name).write_text(text)
        people = pd.DataFrame({"subject": SUBJECTS, "label": labels})
        people["file_id"] = "Site_" + people["subject"].str[4:]
        columns = {"subject": "person", "diagnosis": "has_it"}
        form = TableForm(
            table=folder / "people.tsv", columns=columns, case=1, control=0, target=target
        )
        section = Measures(files=f"{folder}/**/*.*", **keys)
        return read_measures("anatomy", section, people, list(left_out), form)

    return read


FORMS = {
    "commas": lambda t: {"a.csv": t.to_csv()},
    "spaces": lambda t: {"a.txt": t.to_csv(sep=" ")},
    "decimal commas": lambda t: {"a.csv": t.to_csv(sep=";", decimal=",")},
    "workbook": lambda t: {"a.xlsx": t},
    "transposed": lambda t: {"a.tsv": t.T.rename_axis(THICKNESS)},
    "another order": lambda t: {"a.tsv": t.iloc[::-1, ::-1]},
    "a table per site": lambda t: {"x/a.tsv": t.iloc[:15], "y/b.tsv": t.iloc[15:]},
    "halves": lambda t: {"a.tsv": t.iloc[:, :3], "b.tsv": t.iloc[:, 3:]},
    "a copy": lambda t: {"a.tsv": t, "b.tsv": pd.concat([t, t.iloc[:2]])},
    "slashes": lambda t: {"a.tsv": t.rename(index="{}/".format)},
    "paths": lambda t: {"a.tsv": t.rename(index="/data/7/{}/stats/aseg.stats".format)},
    "Windows paths": lambda t: {"a.tsv": t.rename(index="D:\\subjects\\{}".format)},
    "sessions": lambda t: {"a.tsv": t.rename(index="{}_ses-1".format)},
    "numbers": lambda t: {"a.tsv": t.rename(index=lambda name: int(name[4:]))},
    "file ids": lambda t: {"a.tsv": t.rename(index=lambda name: f"Site_{name[4:]}")},
    "strangers": lambda t: {
        "a.tsv": pd.concat([t, t.iloc[:1].set_axis(["fsaverage"]) * 2]).rename_axis(THICKNESS)
    },
    "subjects last": lambda t: {"a.tsv": t.reset_index().iloc[:, ::-1].to_csv(index=False)},
    "holes": lambda t: {"a.tsv": t.assign(lhSurfaceHoles=7, empty=np.nan)},
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_what_the_clean_table_gives(read, form):
    clean = read({"a.tsv": table()}).values
    np.testing.assert_array_equal(clean, table().astype(np.float32))
    assert_frame_equal(read(FORMS[form](table())).values, clean)


def test_one_name_is_one_measure_only_where_it_means_one_thing(read):
    size = np.arange(40) * 1e4 + 1.2e6
    structures = ["Left-Thalamus-Proper", "5th-Ventricle"]
    volumes = table("Measure:volume", 1, structures).assign(EstimatedTotalIntraCranialVol=size)
    files = {
        "desikan.tsv": table().assign(eTIV=size + 0.4, BrainSegVolNotVent=size / 2),
        "dkt.tsv": table("lh.aparc.DKTatlas.thickness", 2).assign(eTIV=size),
        "old/volume.tsv": volumes.iloc[:20],
        "new/volume.tsv": volumes.iloc[20:].rename(columns={structures[0]: "Left-Thalamus"}),
        "intensity.tsv": table("Measure:mean", 3, structures),
        "fa.csv": table("id", 4, ["fornix"]),
        "md.csv": table("id", 5, ["fornix"]),
    }
    values, _, (note,) = read(files)
    assert "'fa/fornix', 'md/fornix'" in note
    assert values.shape == (40, 6 + 6 + 2 + 2 + 2 + 2) and values.notna().all(axis=None)
    np.testing.assert_allclose(values["volume/Left-Thalamus"], volumes[structures[0]], 1e-6)
    np.testing.assert_allclose(values["md/fornix"], files["md.csv"]["fornix"], 1e-6)


def test_a_row_of_zeros_or_none_in_one_table_is_a_subject_without_measures(read):
    failed, other = table().assign(eTIV=1e6), table("Measure:volume", 1, list("abcdef"))
    failed.iloc[1, 0] = other.iloc[0] = 0
    found = read({"a.tsv": failed.drop("sub-03"), "b.tsv": other})
    assert list(found.values.index) == ["sub-02", *SUBJECTS[3:]]
    assert found.values.isna().sum(axis=None).sum() == 1
    assert "'sub-01', 'sub-03'" in found.notes[0]


def test_row_numbers_are_neither_subjects_nor_measures(read):
    plain = table("SubjID", columns=["a", "b"]).iloc[::-1]
    values = read({"a.csv": plain.reset_index().to_csv()}).values
    np.testing.assert_allclose(values, plain.sort_index(), 1e-6)


def test_a_subject_who_is_left_out_still_owns_their_row(read):
    namesake = pd.concat([table(), table(seed=1).iloc[:1].set_axis(["1"])]).rename_axis(THICKNESS)
    assert len(read({"a.tsv": namesake}, left_out=["1"]).values) == 40


REFUSED = {
    "no file matches": lambda t: {},
    "no subject matches": lambda t: {"a.tsv": t.rename(index="x{}y".format)},
    "several rows, with different values, for 'sub-01'": lambda t: {
        "a.tsv": pd.concat([t, t.iloc[:1] * 2])
    },
    "'sub-01' has different values": lambda t: {"a.tsv": t, "rerun.tsv": t.iloc[:1] * 2},
    "'scanner' holds 'GE', which is no number": lambda t: {"a.tsv": t.assign(scanner="GE")},
    "lists other subjects": lambda t: {"a.tsv": t.assign(**{"rh.aparc.area": SUBJECTS[::-1]})},
    "holds 'inf'": lambda t: {"a.tsv": t.assign(a=np.inf)},
    "thousands or decimals": lambda t: {"a.tsv": t.assign(volume="17,950")},
    "only numbers the rows": lambda t: {"a.csv": t.rename_axis("who").reset_index().to_csv()},
    "matches the participant table": lambda t: {"a.tsv": t, "people.tsv": t},
    "'Has it' gives the diagnosis away": lambda t: {"a.tsv": t.assign(**{"Has it": 1})},
    "'ADOS_total' gives the diagnosis away": lambda t: {"a.tsv": t.assign(ADOS_total=3)},
    "'code' gives the diagnosis away": lambda t: {"a.tsv": t.assign(code=2 - LABELS)},
    "only 3 of 40 subjects": lambda t: {"a.tsv": t, "b.tsv": table("id", 1, ["x"]).iloc[:3]},
}


@pytest.mark.parametrize("words", REFUSED)
def test_a_table_that_cannot_be_used_is_refused_with_the_cause(read, words):
    with pytest.raises(InputError, match=rf"^\[measures.anatomy\]: .*{words}"):
        read(REFUSED[words](table()))


def test_the_target_in_other_units_is_refused_until_it_is_ignored(read):
    age = np.linspace(6, 40, 40)
    files = {"a.tsv": table().assign(months=age * 12, scanner="GE")}
    with pytest.raises(InputError, match="'months' gives 'age' away"):
        read(files, age, "age", ignore=["scan*"])
    assert read(files, age, "age", ignore=["scan*", "Months"]).values.shape == (40, 6)


def test_another_cohort_is_matched_by_name_and_may_lack_only_a_few_columns():
    names = [f"aparc/region{number}" for number in range(20)]
    values = table(columns=names).astype(np.float32)
    found = in_columns(values.iloc[:, :0:-1].rename(columns=str.upper), names, "It")
    assert_frame_equal(found, values.assign(**{names[0]: np.float32("nan")}))
    with pytest.raises(InputError, match="lacks 1 of the study's measures: 'volume/CSF'"):
        in_columns(values, [*names, "volume/CSF"], "It")


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(1, 39), st.integers(1, 5), st.permutations(range(4)))
def test_any_cutting_into_tables_joins_to_the_whole(tmp_path_factory, row, column, order):
    whole, root = table().rename_axis(None), tmp_path_factory.getbasetemp()
    pieces = [
        whole.iloc[rows, columns]
        for rows in (slice(row), slice(row, None))
        for columns in (slice(column), slice(column, None))
    ]
    joined = join_tables({root / f"{number}.tsv": pieces[number] for number in order})
    assert_frame_equal(joined, whole.astype(np.float32))
