"""The section on what drives the best model that has a pattern, and its part of the methods."""

from collections.abc import Iterator

import pandas as pd

from abide_assets.catalog.learner import TWO_GROUPS
from abide_assets.cohort.atlases.known import YEO
from abide_assets.cohort.atlases.networks import UNASSIGNED
from abide_assets.evaluation.brain_tests import SHUFFLES
from abide_assets.evaluation.significance import ALPHA
from abide_assets.evaluation.verdicts import ABOVE_CHANCE
from abide_assets.preparation.known_columns import known_covariates
from abide_assets.reporting.figures.brain_data import in_first_parcellation, traced_rows
from abide_assets.reporting.report.blocks import (
    Blocks,
    Cell,
    Picture,
    Text,
    estimate,
    listing,
    number,
    only_if,
    p_value,
    written,
)
from abide_assets.reporting.report.references import cite
from abide_assets.reporting.shown import facts_of
from abide_assets.results.contents import tables_of
from abide_assets.results.leaderboard import Leaderboard
from abide_assets.wording import counted, joined

_LINK: dict[str, str | Cell] = {
    "Partial r": number("partial_r", "+.2f"),
    "Corrected p": p_value("p_adjusted"),
}


def connections(leaderboard: Leaderboard) -> Blocks:
    table = in_first_parcellation(traced_rows(leaderboard, "connections"))
    if table.empty:
        return
    title, metrics = table["title"].iloc[0], leaderboard.metrics
    verdict = metrics["verdict"][metrics["title"] == title].iloc[0]
    if verdict != ABOVE_CHANCE:
        yield Text(
            "So its pattern may show only noise or a confound.",
            f"The verdict on {title} is “{verdict}”.",
        )
    yield Text(
        f"The pattern of {title} says how closely its score follows each connection, by Haufe’s "
        "transform on each training split. It describes the model, and is never zero, even on "
        f"noise. The p-values test the data: whether a connection goes with {_link(leaderboard)}. "
        "They do not depend on the model, and are corrected "
        f"together, so that the chance of any false one under {ALPHA:g} is {ALPHA:.0%}."
    )
    yield _findings(leaderboard, table)
    yield from _networks(leaderboard)
    yield from _strongest(leaderboard, table)
    yield from _severity(leaderboard)


def methods(leaderboard: Leaderboard) -> Iterator[str]:
    study = leaderboard.study
    if "connections" not in tables_of(study):
        return
    by_gradient = any(model.has_pattern and model.learner.torch for model in study.classifiers)
    yield (
        "Connections were ranked by their covariance with the score on the training split "
        f"({cite('haufe')})"
        + ("; for a neural network, with that of its mean input gradient." if by_gradient else ".")
    )
    pairs = leaderboard.table("brain_networks") if leaderboard.settled else pd.DataFrame()
    if len(pairs) and set(YEO) <= set(pairs["network_a"]):
        yield f"The cortical networks are the seven of {cite('yeo')}."
    sums = ", and the sum of those between each two brain networks," if len(pairs) else ""
    how = f" by {SHUFFLES} shuffles"
    if facts_of(leaderboard.analysis).adjusted_for:
        how = f", with the confounds regressed out of both,{how} among subjects with like confounds"
    yield (
        f"Each connection{sums} was tested against {_target(leaderboard)}{how}. The largest "
        "statistic of each shuffle "
        f"controlled the family-wise error ({cite('westfall')})."
    )


def _target(leaderboard: Leaderboard) -> str:
    study = leaderboard.study
    return "the diagnosis" if study.predicts == TWO_GROUPS else study.target.name


def _link(leaderboard: Leaderboard) -> str:
    """What a connection is tested against, as in "goes with age beyond the confounds"."""
    adjusted = facts_of(leaderboard.analysis).adjusted_for
    return _target(leaderboard) + only_if(adjusted, " beyond the confounds")


def _findings(leaderboard: Leaderboard, listed: pd.DataFrame) -> Text:
    if listed["p_adjusted"].isna().all():
        return Text("Too few subjects are alike in their confounds.", "Nothing could be tested.")
    found, target = leaderboard.table("significant_connections"), _link(leaderboard)
    if found.empty:
        return Text("", f"No single connection was found to go with {target}.")
    counts = found["parcellation"].value_counts(sort=False)
    several = len(leaderboard.study.parcellations) > 1
    where = f": {joined([f'{n:,} in {name}' for name, n in counts.items()])}" if several else ""
    return Text(
        "The table significant_connections lists all that do.",
        f"{counted(len(found), 'connection')} {'goes' if len(found) == 1 else 'go'} with {target}"
        f"{where}.",
    )


def _networks(leaderboard: Leaderboard) -> Blocks:
    table = traced_rows(leaderboard, "brain_networks")
    if table.empty:
        return
    linked, target = table[table["p_adjusted"] < ALPHA], _link(leaderboard)
    yield Picture(
        "brain_networks",
        "The mean pattern of the connections between each two brain networks, and within each. "
        + (
            f"A star marks a pair whose summed connectivity goes with {target}."
            if len(linked)
            else f"No pair was found to go with {target}."
        )
        + _unassigned(table),
    )
    several = {"Parcellation": "parcellation"} if table["parcellation"].nunique() > 1 else {}
    yield from listing(
        f"Pairs of networks that go with {target}. Partial r is that "
        "correlation. The pattern is not adjusted, so its sign can differ." + _unassigned(linked),
        linked.sort_values("partial_r", key=abs, ascending=False),
        {
            **several,
            "Network": "network_a",
            "Other network": "network_b",
            "Connections": number("connections"),
            "Summed pattern": number("pattern", "+.2f"),
            **_LINK,
        },
    )


def _unassigned(table: pd.DataFrame) -> str:
    return only_if(
        table[["network_a", "network_b"]].isin([UNASSIGNED]).any(axis=None),
        f" “{UNASSIGNED.capitalize()}” is no network: it gathers the regions that lie in none, "
        "which need have nothing in common.",
    )


def _strongest(leaderboard: Leaderboard, table: pd.DataFrame) -> Blocks:
    of_groups = leaderboard.study.predicts == TWO_GROUPS
    placed = table.filter(regex="^[xyz]_[ab]$").notna().all(axis=None)
    yield Picture(
        "connections",
        "The connections that the score follows most closely, seen from the side, the back and "
        f"above. A line is solid if its corrected p is under {ALPHA:g}, and otherwise dotted."
        + ("" if placed else " Regions without coordinates are not drawn.")
        + _unassigned(table),
    )
    means = {"r, cases": "r_cases", "r, controls": "r_controls"} if of_groups else {"r": "r_mean"}
    within = (
        f" of {table['parcellation'].iloc[0]}" if len(leaderboard.study.parcellations) > 1 else ""
    )
    for sign, rows in table.groupby("sign"):
        yield from listing(
            f"Connections{within} that are {sign} {'in cases' if of_groups else 'on average'}. "
            "A positive pattern means that a higher correlation goes with "
            f"{'a score of case' if of_groups else 'a higher prediction'}. Stability is the share "
            "of folds with the connection in their top; folds overlap, so it is no replication."
            + _unassigned(rows),
            rows.assign(
                first=rows.apply(_region, axis=1, end="a"),
                second=rows.apply(_region, axis=1, end="b"),
            ),
            {
                "Region": "first",
                "Other region": "second",
                "Pattern": number("pattern", "+.3f"),
                "Stability (%)": number("stability", ".0f", 100),
                **{heading: number(column, "z.2f") for heading, column in means.items()},
                **_LINK,
            },
        )


def _region(row: pd.Series, end: str) -> str:
    place, network = row[[f"{axis}_{end}" for axis in "xyz"]], row[f"network_{end}"]
    details = [] if pd.isna(network) else [network]
    if place.notna().all():
        details.append(",\N{NO-BREAK SPACE}".join(written(round(value), "d") for value in place))
    return f"{row[f'name_{end}']} ({'; '.join(details)})" if details else row[f"name_{end}"]


def _severity(leaderboard: Leaderboard) -> Blocks:
    table = in_first_parcellation(traced_rows(leaderboard, "severity"))
    if table.empty:
        return
    table = table.dropna(subset="correlation")
    single = table[table["level"] == "connection"]
    known = known_covariates(leaderboard.analysis.inputs)
    adjusted = joined([name for name in ("site", "age", "motion") if name in known])
    yield from listing(
        "The mean of each list’s connections against symptom severity among cases"
        f"{f', adjusted for {adjusted}' if adjusted else ''}. Holm’s p is under {ALPHA:g} for "
        f"{(single['p_adjusted'] < ALPHA).sum()} of {counted(len(single), 'single connection')}.",
        table[table["level"] == "mean"],
        {
            "Connections": "sign",
            "n": number("n"),
            "Partial correlation": estimate("correlation", ".2f", 1),
            "Holm’s p": p_value("p_adjusted"),
        },
    )
