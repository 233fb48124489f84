"""`abide init`."""

import shlex
import sys
from itertools import takewhile
from pathlib import Path

import click

from abide_assets.errors import InputError


@click.command()
@click.argument("folder", type=click.Path(path_type=Path))
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    help="The study file to write. By default it is named after FOLDER, in the current folder.",
)
@click.option(
    "--case",
    multiple=True,
    metavar="CODE",
    help="How the table, or the scans' paths, write the cases. For several: --case 1,2,3",
)
@click.option("--control", multiple=True, metavar="CODE", help="The same for the controls.")
@click.option(
    "--target", metavar="COLUMN", help="A column of numbers to predict, in place of the diagnosis."
)
def init(
    folder: Path,
    out: Path | None,
    case: tuple[str, ...],
    control: tuple[str, ...],
    target: str | None,
) -> None:
    """Draft a study file from a folder of scans, with or without a participant table.

    What the folder does not tell is asked in a terminal, and otherwise marked TODO in the draft.
    """
    from abide_assets.cohort.drafting.survey import draft_study
    from abide_assets.cohort.drafting.toml_lines import MARK
    from abide_assets.study.load import BUILT_IN, study_name

    if out is None:
        name = study_name(Path(f"{folder.resolve().name or 'study'}.toml"))
        out = Path(f"my_{name}.toml" if name.lower() in BUILT_IN else f"{name}.toml")
    elif study_name(out).lower() in BUILT_IN:
        raise InputError(f"{out.stem!r} is a built-in study's name. Give --out another.")
    if out.exists():
        raise InputError(f"{out} exists already. Name another file with --out.")
    draft = draft_study(folder, out, case, control, _ask if sys.stdin.isatty() else None, target)
    try:
        with out.open("x", encoding="utf-8") as file:
            file.write(draft)
    except OSError as error:
        raise InputError(f"Cannot write {out}: {error.strerror}. Try another --out.") from None
    for line in takewhile(lambda line: not line.startswith("# Next:"), draft.splitlines()):
        click.echo(line[2:])
    for number, line in enumerate(draft.splitlines(), start=1):
        if MARK in line:
            click.echo(f"Could not tell (line {number}): {line.partition(MARK)[2].strip()}")
    click.echo(f"Wrote {out}. Read it, then: abide check {shlex.quote(str(out))}")


def _ask(question: str) -> str:
    return click.prompt(f"{question} (Enter leaves it open)", default="", show_default=False)
