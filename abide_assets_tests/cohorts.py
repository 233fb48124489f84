"""A small simulated study with further cohorts."""

import shutil

import pandas as pd

from abide_assets_tests.studies import COHORT, small_cohort

# Large enough an atlas to tell people apart by.
SIZE = {"regions": 24, "volumes": 120}


def split_off(folder, *names, subjects=60, each=20):
    """Writes one simulated population, and moves `each` of its people into a folder per name.

    Every cohort numbers its subjects from 1, and has a site of its own.
    """
    small_cohort(folder, subjects=subjects + each * len(names), **SIZE)
    table = read_table(folder)
    for name in names:
        moved = table.groupby("group").sample(each // 2, random_state=0)
        table = table.drop(moved.index)
        add_cohort(folder, name, moved.assign(site=f"{name} scanner"))
    write_table(folder, table)


def add_cohort(folder, name, rows):
    """Adds copies of these subjects of `folder` to its cohort `name`, under that one's next ids."""
    own = folder / name
    before = read_table(own) if own.exists() else rows[:0]
    ids = [f"sub-{len(before) + number + 1:03d}" for number in range(len(rows))]
    for parcellation in ("coarse", "fine"):
        (own / parcellation).mkdir(parents=True, exist_ok=True)
        for old, new in zip(rows["participant_id"], ids, strict=True):
            shutil.copy(scan(folder, old, parcellation), scan(own, new, parcellation))
    write_table(own, pd.concat([before, rows.assign(participant_id=ids)]))
    return ids


def section(name, role="test", keys="", parcellations=("coarse",)):
    """The study file's tables for a cohort of `split_off`."""
    text = COHORT.replace("[cohort", f"[cohorts.{name}").replace(
        '"participants', f'"{name}/participants'
    )
    text = text.replace("source =", f'role = "{role}"\n{keys}\nsource =')
    for key in parcellations:
        files = f"{name}/{key}/{{subject}}_timeseries.tsv"
        text += f'\n[cohorts.{name}.parcellations.{key}]\nfiles = "{files}"\n'
    return text


def scan(folder, subject, parcellation="coarse"):
    return folder / parcellation / f"{subject}_timeseries.tsv"


def read_table(folder):
    return pd.read_csv(folder / "participants.tsv", sep="\t", dtype=str)


def write_table(folder, table):
    table.to_csv(folder / "participants.tsv", sep="\t", index=False)
