"""`abide predict`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from abide_assets.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

_FILE = click.Path(path_type=Path)
# For two groups, and for a number.
_SCORES_HEADERS = (b"file,score,probability,predicted,note", b"file,score,predicted,note")
_MEASURES_HEADERS = (
    b"parcellation,model,n,cases,in_training,",
    b"parcellation,model,n,in_training,",
)


@click.command()
@click.argument("reference", metavar="STUDY_OR_FOLDER")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option("--model", metavar="NAME", help="One of the study's models. A folder holds only one.")
@click.option("--out", required=True, type=_FILE, help="The CSV file to write the scores to.")
@click.option("--parcellation", metavar="NAME", help="Which one, if the model has several.")
@click.option("--subject", metavar="REGEX", help="Files in whose paths this matches alike are one.")
@click.option("--site", metavar="NAME", help="Where the scans are from, for a harmonized model.")
@click.option("--adapt", is_flag=True, help="Adapt to one new site from these unlabelled scans.")
@click.option("--table", type=_FILE, help="The subjects' diagnoses or target, sites or covariates.")
@click.option("--explain", is_flag=True, help="Add what each brain network adds to the score.")
@click.option(
    "--measure-files",
    multiple=True,
    metavar="'[NAME=]PATTERN'",
    help="The subjects' tables of measures, such as FreeSurfer's: a file, folder or pattern.",
)
@click.option("--trust-code", is_flag=True, help="Let a folder's model run its sender's code.")
@click.option("--column", multiple=True, metavar="ROLE=NAME", help="If not as in the study.")
@click.option(
    "--case", multiple=True, metavar="TEXT", help="A word for a case, if not the study's."
)
@click.option("--control", multiple=True, metavar="TEXT", help="The same for a control.")
@click.option("--sex-codes", metavar="male=1,female=2", help="If the table writes sex in codes.")
@click.option("--measures", type=_FILE, help="A CSV file for the measures that --table gives.")
@click.option(
    "--layout",
    type=click.Choice(["time_by_regions", "regions_by_time"]),
    help="For files that do not show it, if not as in the study.",
)
@click.option(
    "--matrix",
    type=click.Choice(["correlation", "fisher_z", "covariance"]),
    help="What ready matrices hold, likewise.",
)
@click.option(
    "--triangle",
    type=click.Choice(["lower_by_rows", "upper_by_rows", "lower_by_columns", "upper_by_columns"]),
    help="The order of connections that have no names, likewise.",
)
@click.option("--variable", metavar="NAME", help="Which array of a .mat or .npz file, likewise.")
def predict(
    reference: str,
    files: tuple[str, ...],
    model: str | None,
    out: Path,
    table: Path | None,
    column: tuple[str, ...],
    case: tuple[str, ...],
    control: tuple[str, ...],
    sex_codes: str | None,
    measures: Path | None,
    **options: Any,
) -> None:
    """Score new scans with a final model. For research: a score is not a diagnosis."""
    if table is None and (column or case or control or sex_codes or measures):
        raise click.UsageError(
            "--column, --case, --control, --sex-codes and --measures go with --table."
        )
    if not all("=" in entry for entry in column):
        raise click.UsageError("Write --column as ROLE=NAME, as in --column diagnosis=DX_GROUP.")
    inputs = [Path(path) for path in (*files, table) if path]
    _require_replaceable(out, _SCORES_HEADERS, inputs)
    if measures:
        _require_replaceable(measures, _MEASURES_HEADERS, [*inputs, out])

    from abide_assets.fitting import predict as prediction
    from abide_assets.store.table_files import write_csv
    from abide_assets.workers.progress import ProgressBars

    columns = dict(entry.split("=", 1) for entry in column)
    sexes = dict(code.partition("=")[::2] for code in sex_codes.split(",")) if sex_codes else None
    outside = table and prediction.OutsideTable(
        table, columns, case or None, control or None, sexes
    )
    result = prediction.predict(
        reference, model, files, table=outside, progress=ProgressBars(), **options
    )
    write_csv(result.scores, out.resolve())
    if result.measures is not None:
        _print_measures(result.measures.iloc[0])
        if measures:
            write_csv(result.measures, measures.resolve())
    for note in result.notes:
        click.echo(f"Note: {note}", err=True)
    click.echo(f"Wrote {out}. {result.scores['note'][0]}")
    if measures and result.measures is None:
        known, codes = "target", ""
        if "probability" in result.scores:
            known, codes = "diagnosis", ", --case and --control"
        if "label" in result.scores:
            raise InputError(
                f"Everyone with a {known} is in the training cohort, so {measures} was not "
                "written. Give scans of other people."
            )
        raise InputError(
            f"{table} gives none of these subjects a {known}, so {measures} was not written. "
            f"Check --column {known}=NAME{codes}."
        )


def _require_replaceable(path: Path, headers: tuple[bytes, ...], inputs: list[Path]) -> None:
    """`--out *.csv`, with the name forgotten, would otherwise write over the first scan."""
    if path.resolve() in {file.resolve() for file in inputs}:
        raise InputError(f"{path} is also read or written by this command. Choose another name.")
    starts = (_start(path, len(header)) in (header, b"") for header in headers)
    if path.exists() and not (path.is_file() and any(starts)):
        raise InputError(f"{path} exists, and is no earlier output of this kind. Choose another.")


def _start(path: Path, length: int) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(length)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def _print_measures(row: "pd.Series") -> None:
    cases = f", of whom {row['cases']} are cases" if "cases" in row else ""
    click.echo(f"{row['n']} subjects{cases}. With 95% intervals:")
    for name in (name for name in row.index if f"{name}_low" in row):
        predictive = name in ("ppv", "npv")
        if predictive and math.isnan(row["prevalence"]):
            continue
        value, low, high = (f"{row[name + end]:.3f}" for end in ("", "_low", "_high"))
        prevalence = f" at a prevalence of {row['prevalence']:.2%}" if predictive else ""
        click.echo(f"  {name:<26} {value} ({low} to {high}){prevalence}".replace("nan", "n/a"))
    confounds = "sex and motion" if cases else "sex, motion and diagnosis, other than the target"
    click.echo(
        f"Adjusted figures allow for the table's site, age, {confounds}, if it has them and the "
        "study adjusts for them. A study's report may allow for more."
    )
