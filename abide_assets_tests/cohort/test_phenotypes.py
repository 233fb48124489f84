import pandera.errors
import pytest

from abide_assets.cohort.phenotypes import SCHEMA, load_phenotypes
from abide_assets.cohort.sources.abide import PHENOTYPES, AbideCohort
from abide_assets.errors import DownloadError, InputError
from abide_assets.evaluation.site_summary import site_summary
from abide_assets_tests.cohort.tabular import ABIDE_LIKE, CLEAN, COLUMNS, cohort_of


@pytest.fixture
def downloads(tmp_path, monkeypatch):
    monkeypatch.setenv("ABIDE_MIRROR", str(tmp_path))
    return tmp_path / "downloads"


def test_everyone_left_out_has_a_reason(tmp_path, downloads):
    content = "id,group,site,age,sex,fd\n" + "\n".join(
        [
            *("1,ASD,A,6,M,0.1", "2,TC,A,18,M,0.1", "3,ADHD,A,9,M,0.1", "4,,A,9,M,0.1"),
            *("5,TC,B,9,M,0.1", "6,TC,,9,M,0.1", "7,TC,A,9,F,0.1", "8,TC,A,19,M,0.1"),
            *("9,TC,A,,M,0.1", "10,TC,A,9,M,0.2"),
        ]
    )
    filters = {"sites": ["A"], "sex": "male", "age": (6, 18), "max_mean_fd": 0.2}
    cohort = cohort_of(tmp_path, content, columns=COLUMNS | {"motion": "fd"}, **filters)
    phenotypes = load_phenotypes(cohort, downloads)
    assert list(phenotypes.table["subject"]) == ["1", "2"]
    assert dict(phenotypes.exclusions.to_numpy()) == {
        "3": "diagnosis 'ADHD' is neither case nor control",
        "4": "no diagnosis",
        "5": "site is not among `sites`",
        "6": "no site",
        "7": "sex is not male",
        "8": "age is outside 6 to 18",
        "9": "age is unknown",
        "10": "mean framewise displacement is 0.2 mm or more",
    }


def test_two_columns_are_enough_for_the_schema(tmp_path, downloads):
    cohort = cohort_of(tmp_path, columns={"subject": "id", "diagnosis": "group"})
    phenotypes = load_phenotypes(cohort, downloads)
    table = SCHEMA.validate(phenotypes.table)
    assert table[["age", "sex", "motion", "severity", "group", "fold"]].isna().all(axis=None)
    assert list(phenotypes.exclusions.columns) == ["subject", "reason"]


@pytest.mark.parametrize("change", [{"subject": "1"}, {"label": 1}, {"age": -1.0}, {"sex": "M"}])
def test_the_schema_can_fail(tmp_path, downloads, change):
    table = load_phenotypes(cohort_of(tmp_path), downloads).table
    with pytest.raises(pandera.errors.SchemaError):
        SCHEMA.validate(table.assign(**change))


def test_abide_codes_are_translated_and_samples_joined(tmp_path, downloads):
    with pytest.raises(DownloadError, match=f"has no {PHENOTYPES}"):
        load_phenotypes(AbideCohort(source="abide"), downloads)
    (tmp_path / PHENOTYPES).write_text(ABIDE_LIKE)
    phenotypes = load_phenotypes(AbideCohort(source="abide"), downloads)
    table = SCHEMA.validate(phenotypes.table)
    assert table[["subject", "label", "site", "sex"]].to_numpy().tolist() == [
        ["90001", 1, "UM", "male"],
        ["90002", 0, "UM", "female"],
        ["90003", 1, "MAX_MUN", "male"],
    ]
    assert list(table["severity"].isna()) == [False, True, True]
    assert "no_filename" in dict(phenotypes.exclusions.to_numpy())["90004"]
    (tmp_path / PHENOTYPES).write_text(ABIDE_LIKE.replace("UM_1_0090001", "../x"))
    with pytest.raises(InputError, match="is not ABIDE I's table"):
        load_phenotypes(AbideCohort(source="abide"), downloads)


def test_the_summary_describes_each_group_of_each_site(tmp_path, downloads):
    cohort = cohort_of(tmp_path, CLEAN + "4,ASD,A,12.5,F\n5,ASD,C,7,M\n")
    summary = site_summary(load_phenotypes(cohort, downloads).table).set_index("site")
    assert summary["n"].to_dict() == {"A": 3, "B": 2, "C": 1}
    columns = ["case_male", "case_female", "case_age_mean", "case_age_sd", "control_n"]
    assert list(summary.loc["A", columns]) == pytest.approx([1, 1, 11.5, 2**0.5, 1])
    assert summary.loc["C", "control_n"] == 0


@pytest.mark.real
def test_the_real_cohort_is_that_of_the_papers(tmp_path, real_mirror, monkeypatch):
    monkeypatch.setenv("ABIDE_MIRROR", str(real_mirror))

    def load(**filters):
        return load_phenotypes(AbideCohort(source="abide", **filters), tmp_path).table

    table = SCHEMA.validate(load())
    assert (len(table), table["label"].sum(), table["site"].nunique()) == (1035, 505, 17)
    assert (len(load(quality_checked=True)), len(load(max_mean_fd=0.2))) == (871, 884)
    nyu = site_summary(table).set_index("site").loc["NYU"].round(1)
    published = {"case_age_mean": 14.7, "case_severity_sd": 4.1, "control_female": 26, "n": 175}
    assert nyu[list(published)].to_dict() == published
