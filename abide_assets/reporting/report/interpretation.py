"""The sections on what the data and the models look like."""

import pandas as pd

from abide_assets.evaluation.significance import ALPHA
from abide_assets.evaluation.verdicts import ABOVE_CHANCE
from abide_assets.reporting.report.blocks import (
    Blocks,
    Picture,
    Text,
    estimate,
    listing,
    number,
    p_value,
    written,
)
from abide_assets.results.leaderboard import Leaderboard


def connections(leaderboard: Leaderboard) -> Blocks:
    table = leaderboard.connections
    if table.empty:
        return
    title, metrics = table["title"].iloc[0], leaderboard.metrics
    verdict = metrics["verdict"][metrics["title"] == title].iloc[0]
    if verdict != ABOVE_CHANCE:
        yield Text(
            "So these connections may show only noise or a confound.",
            f"The verdict on {title} is “{verdict}”.",
        )
    yield Text(
        f"These are the connections that the score of {title} follows most closely, by Haufe’s "
        "transform on each training split. They are split by the sign of their mean correlation "
        "in cases. They describe the model; they are not tests of a difference between the groups."
    )
    yield Picture(
        "connections",
        "The connections, seen from the side, the back and above. A region’s area follows its "
        "number of connections. Regions without coordinates are not drawn.",
    )
    for network, rows in table.groupby("network"):
        yield from listing(
            f"Connections that are {network} in cases. A positive pattern means that a higher "
            "correlation goes with a score of case. Stability is the share of folds with the "
            "connection in their own top; folds overlap, so it is no replication.",
            rows.assign(
                first=rows.apply(_region, axis=1, end="a"),
                second=rows.apply(_region, axis=1, end="b"),
            ),
            {
                "Region": "first",
                "Other region": "second",
                "Pattern": number("pattern", "+.3f"),
                "Stability (%)": number("stability", ".0f", 100),
                "r, cases": number("r_cases", ".2f"),
                "r, controls": number("r_controls", ".2f"),
            },
        )
    yield from _severity(leaderboard, title)


def _region(row: pd.Series, end: str) -> str:
    place = row[[f"{axis}_{end}" for axis in "xyz"]]
    if place.isna().any():
        return row[f"name_{end}"]
    millimetres = ",\N{NO-BREAK SPACE}".join(written(round(value), "d") for value in place)
    return f"{row[f'name_{end}']} ({millimetres})"


def _severity(leaderboard: Leaderboard, title: str) -> Blocks:
    table = leaderboard.table("severity")
    if table.empty:
        return
    table = table[table["title"] == title].dropna(subset="correlation")
    single = table[table["level"] == "connection"]
    yield from listing(
        "Each network’s mean against symptom severity among cases, adjusted for site, age and "
        f"motion. Holm’s p is under {ALPHA:g} for {(single['p_adjusted'] < ALPHA).sum()} of the "
        f"{len(single)} single connections.",
        table[table["level"] == "network"],
        {
            "Network": "network",
            "n": number("n"),
            "Partial correlation": estimate("correlation", ".2f", 1),
            "Holm’s p": p_value("p_adjusted"),
        },
    )
