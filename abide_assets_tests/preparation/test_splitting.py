import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from abide_assets.errors import StudyError
from abide_assets.evaluation.splits import link_units
from abide_assets.preparation.splitting import make_splits, require_enough_subjects
from abide_assets.study.study import Study

SITES = ["KKI", "NYU", "UM"]


def study(seed=0, **validation):
    return Study(
        name="splits",
        folder=".",
        seed=seed,
        models=["ridge_corr"],
        cohort={"source": "abide", "sites": SITES},
        parcellations={"cc200": {}},
        validation={"folds": 4, **validation},
    )


def cohort(size=90, seed=0, families=None):
    generator = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "label": np.arange(size) % 2,
            "site": generator.choice(SITES, size),
            "unit": generator.integers(families, size=size) if families else np.arange(size),
        }
    )


@given(st.integers(0, 1000), st.integers(20, 90))
def test_no_unit_is_on_both_sides_of_any_split(seed, families):
    subjects = cohort(seed=seed, families=families)
    units = subjects["unit"].to_numpy()
    for split in make_splits(study(seed, repeats=2, within_site_folds=3), subjects).values():
        assert not set(units[split.train]) & set(units[split.test])


@given(st.integers(0, 1000))
def test_each_scheme_and_repeat_holds_everyone_out_once(seed):
    splits = make_splits(study(seed, repeats=2, within_site_folds=2), cohort(seed=seed)).values()
    for scheme, repeat in [("kfold", 1), ("kfold", 2), ("site", 1), ("within", 1)]:
        held = [s.test for s in splits if (s.scheme, s.repeat) == (scheme, repeat)]
        assert sorted(np.concatenate(held)) == list(range(90))


def test_partitions_are_named_in_order_and_final_trains_on_everyone():
    splits = make_splits(study(folds=2, repeats=2, within_site_folds=2), cohort())
    assert list(splits) == [
        *(f"fold-0{number}" for number in range(1, 5)),
        *(f"site-{site}" for site in SITES),
        *(f"within-{site}-{fold}" for site in SITES for fold in (1, 2)),
        "final",
    ]
    assert (len(splits["final"].train), len(splits["final"].test)) == (90, 0)


def test_repeats_and_seeds_give_other_folds_and_one_seed_the_same():
    first, again, other = (make_splits(study(seed, repeats=2), cohort()) for seed in (0, 0, 1))
    assert np.array_equal(first["fold-01"].test, again["fold-01"].test)
    assert not np.array_equal(first["fold-01"].test, first["fold-05"].test)
    assert not np.array_equal(first["fold-01"].test, other["fold-01"].test)


def test_within_site_splits_stay_at_their_site():
    subjects = cohort()
    split = make_splits(study(within_site_folds=3), subjects)["within-NYU-2"]
    assert set(subjects["site"][[*split.train, *split.test]]) == {"NYU"}


def test_a_site_that_is_empty_or_short_of_a_class_is_skipped_with_the_reason():
    subjects = cohort()
    subjects = subjects[subjects["site"] != "KKI"].reset_index(drop=True)
    subjects.loc[subjects.index[subjects["site"] == "UM"][2:], "label"] = 1
    splits = make_splits(study(within_site_folds=3), subjects)
    assert splits["site-KKI"].skipped == "nobody is left to hold out"
    assert "this site has fewer than 3 c" in splits["within-UM-1"].skipped
    assert splits["site-UM"].skipped is splits["within-NYU-1"].skipped is None


def test_more_folds_than_a_class_has_subjects_names_the_fix():
    with pytest.raises(StudyError, match=r"too few for 10 folds. Set \[validation\] folds to 6"):
        require_enough_subjects(study(folds=10), cohort(12))


def test_units_chain_through_shared_scans_and_families():
    family = ["a", "a", None, None, None]
    same_person = [(1, 2)]
    units = link_units(family, same_person)
    assert units[0] == units[1] == units[2]
    assert len(set(units)) == 3
