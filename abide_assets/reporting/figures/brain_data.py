"""Selects the model whose pattern the report shows, and the arguments of its figures."""

import pandas as pd

from abide_assets.catalog.learner import TWO_GROUPS
from abide_assets.catalog.learners.autoencoders import HEINSFELD_MODEL
from abide_assets.reporting.figures.result_data import Arguments
from abide_assets.results.leaderboard import Leaderboard

_MOST_MATRICES = 4


def traced_rows(leaderboard: Leaderboard, name: str) -> pd.DataFrame:
    """The rows, in the table of that name, of the best model that has a pattern.

    A study of Heinsfeld et al.'s paper shows the model that they read. `title` is the model's as
    it is ranked, so the ensemble's rows have one title whatever their parcellation.
    """
    titles = {
        (parcellation, model.name): leaderboard.title(*model.key)
        for model in leaderboard.study.classifiers
        for parcellation in model.parcellations
    }

    def titled(table: pd.DataFrame) -> pd.DataFrame:
        keys = zip(table["parcellation"], table["model"], strict=True)
        return table.assign(title=[titles[key] for key in keys])

    traced, table = leaderboard.table("connections"), leaderboard.table(name)
    if traced.empty or table.empty:
        return pd.DataFrame()
    if leaderboard.study.evaluation.paper == "heinsfeld":
        of_paper = traced[traced["model"] == HEINSFELD_MODEL]
        traced = of_paper if len(of_paper) else traced
    table = titled(table)
    return table[table["title"].isin(leaderboard.leading(titled(traced), 1)["title"])]


def in_first_parcellation(table: pd.DataFrame) -> pd.DataFrame:
    return table[table["parcellation"] == table["parcellation"].iloc[0]] if len(table) else table


def connections(leaderboard: Leaderboard) -> Arguments:
    table = in_first_parcellation(traced_rows(leaderboard, "connections"))
    if len(table):
        table = table.dropna(subset=[f"{axis}_{end}" for end in "ab" for axis in "xyz"])
    return (table, leaderboard.study.predicts == TWO_GROUPS) if len(table) else None


def brain_networks(leaderboard: Leaderboard) -> Arguments:
    table = traced_rows(leaderboard, "brain_networks")
    if table.empty:
        return None
    shown = table["parcellation"].isin(table["parcellation"].unique()[:_MOST_MATRICES])
    return table[shown], leaderboard.study.predicts == TWO_GROUPS
