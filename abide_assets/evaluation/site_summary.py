"""The cohort by site, as in Table 1 of Heinsfeld et al. 2018."""

import pandas as pd


def site_summary(table: pd.DataFrame) -> pd.DataFrame:
    """One row per site: sizes, each group's age and sex, the cases' severity, and mean motion."""
    return pd.DataFrame([_describe(str(site), people) for site, people in table.groupby("site")])


def _describe(site: str, people: pd.DataFrame) -> dict[str, object]:
    row: dict[str, object] = {"site": site, "n": len(people)}
    for label, name in ((1, "case"), (0, "control")):
        group = people[people["label"] == label]
        row[f"{name}_n"] = len(group)
        for sex in ("male", "female"):
            row[f"{name}_{sex}"] = int((group["sex"] == sex).sum())
        for measure in ("age", "severity") if label else ("age",):
            row[f"{name}_{measure}_mean"] = group[measure].mean()
            row[f"{name}_{measure}_sd"] = group[measure].std()
    row["motion_mean"] = people["motion"].mean()
    return row
