"""The results table that ends a command-line run."""

import shlex
from collections.abc import Mapping, Sequence

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Column, Table

from abide_assets.evaluation.confounds import confound_notes
from abide_assets.evaluation.targets import Target
from abide_assets.preparation.cohort_notes import opposite_diagnoses
from abide_assets.results.analysis import rows_of
from abide_assets.results.leaderboard import best_of, in_order_of, ranked
from abide_assets.results.schemes import SCHEME_TITLES
from abide_assets.store.home import Home
from abide_assets.study.further_cohort import MAIN
from abide_assets.study.load import BUILT_IN
from abide_assets.study.study import Study
from abide_assets.wording import counted, joined

_READ = ("metrics", "verdicts", "confounds")
_OF_COHORTS = ("same_person", "quality", "exclusions")


def print_results(
    study: Study, home: Home, reference: str, warnings: Sequence[str], errors: Sequence[str]
) -> None:
    """`reference` is the study as the user named it."""
    folder = home.results(study.name)
    names = _READ + (_OF_COHORTS if study.cohorts else ())
    stored = {name: pd.read_parquet(folder / f"{name}.parquet") for name in names}
    own = {name: rows_of(table, MAIN) for name, table in stored.items()}
    metrics, confounds = _ranking(study, own), own["confounds"]
    console = Console(markup=False, highlight=False, emoji=False)
    data = " (simulated data)" if study.simulated else ""
    for name in study.test_cohorts:
        theirs = _ranking(study, {key: rows_of(table, name) for key, table in stored.items()})
        _print_test_cohort(console, study, name, in_order_of(metrics, theirs), stored)
    if len(metrics):
        best = best_of(metrics)
        console.print(f"\nVerdict{data}: {best['verdict']}", style="bold")
        where = SCHEME_TITLES[best["scheme"]].lower()
        console.print(f"{best['parcellation']}/{best['model']}, {where}. {best['reason']}")
    for scheme, title in SCHEME_TITLES.items():
        rows = metrics[metrics["scheme"] == scheme]
        if len(rows):
            console.print(f"\n{title}{data}", style="bold")
            console.print(_table(rows, study.target))
    target = study.target
    console.print(
        f"\nThe verdict rests on the {target.word} adjusted for confounds ({target.measure}). The "
        f"other figures are plain: {joined([name for name, *_ in target.printed])}."
    )
    for note in confound_notes(confounds):
        console.print(note)
    for name in study.cohorts:
        if name not in study.test_cohorts:
            _print_people(console, study, name, stored)

    # From here on the terminal wraps the lines, so that a path or a message can be copied whole.
    console.soft_wrap = True
    for label, style, lines in (("Warning", "yellow", warnings), ("Failed check", "red", errors)):
        for line in lines:
            console.print(f"{label}: {line}", style=style)
    console.print()
    places = {"Report": folder / "report.html", "Tables": folder, "Models": folder.parent / "fits"}
    for name, place in places.items():
        if place.exists():
            console.print(f"{name}: {place}")
    ui = ["abide", "ui"] if reference in BUILT_IN else ["abide", "ui", reference]
    console.print(f"Dagster and MLflow: {shlex.join(ui)}")


def _ranking(study: Study, tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    metrics = tables["metrics"]
    return ranked(study, metrics[metrics["complete"]], tables["verdicts"])


def _print_test_cohort(
    console: Console,
    study: Study,
    name: str,
    ranking: pd.DataFrame,
    stored: Mapping[str, pd.DataFrame],
) -> None:
    data = " (simulated data)" if study.simulated else ""
    if ranking.empty:
        console.print(f"\nNo model has scored the test cohort {name}.", style="bold")
        return
    best = best_of(ranking)
    console.print(f"\nVerdict on the test cohort {name}{data}: {best['verdict']}", style="bold")
    called = (
        f" It calls {best['called_cases']:.0%} of them cases." if "called_cases" in best else ""
    )
    console.print(
        f"{best['parcellation']}/{best['model']}, on {counted(best['n'], 'subject')}.{called} "
        f"{best['reason']}"
    )
    pairs = stored["same_person"]
    shared = pairs[(pairs["cohort"] == name) & (pairs["other_cohort"] != name)]["subject"].nunique()
    if shared:
        console.print(f"Probably also in a training cohort, so kept from training: {shared:,}.")
    _print_people(console, study, name, stored)
    console.print(_table(ranking, study.target))


def _print_people(
    console: Console, study: Study, name: str, stored: Mapping[str, pd.DataFrame]
) -> None:
    """Who is left out of a further cohort, and who has another diagnosis elsewhere."""
    scans = rows_of(stored["quality"], name)
    kept = set(scans["subject"][scans["excluded_for"].isna()])
    if lost := len(set(rows_of(stored["exclusions"], name)["subject"]) - kept):
        everyone = counted(lost + len(kept), "subject")
        console.print(f"Left out of {name}: {lost:,} of {everyone}. exclusions.csv says why.")
    for note in opposite_diagnoses(study, name, stored["same_person"], stored["quality"]):
        console.print(note)


def _table(metrics: pd.DataFrame, target: Target) -> Table:
    headings = ["n", f"Adjusted {target.word}\n(95% CI)"]
    headings += [heading for _, heading, _ in target.printed]
    # A hyphen would read as a minus sign where a measure can be negative.
    to = "-" if target.chance else ", "
    table = Table(
        Column("Model", overflow="fold"),
        Column("Verdict", no_wrap=True),
        *(Column(name, justify="right", no_wrap=True) for name in headings),
        box=box.SIMPLE_HEAD,
        show_edge=False,
        padding=(0, 0, 0, 1),
        pad_edge=False,
    )
    for row in metrics.itertuples():
        value, low, high = (getattr(row, target.measure + end) for end in ("", "_low", "_high"))
        table.add_row(
            f"{row.parcellation}/{row.model}",
            row.verdict,
            str(row.n),
            _shown(value, "z.3f") + (f" ({low:z.2f}{to}{high:z.2f})" if pd.notna(low) else ""),
            *(_shown(getattr(row, name), form) for name, _, form in target.printed),
        )
    return table


def _shown(value: float, form: str) -> str:
    return format(value, form) if pd.notna(value) else "-"
