"""`abide run`."""

import signal

import click

_STOPPED = "\nStopped. Finished fits are kept, and the same command goes on from them."


@click.command()
@click.argument("reference", metavar="STUDY", envvar="ABIDE_STUDY")
@click.option("--refit", is_flag=True, envvar="ABIDE_REFIT", help="Fit finished splits again.")
@click.pass_context
def run(context: click.Context, reference: str, refit: bool) -> None:
    """Run a whole study, skipping what is already finished."""
    # A scheduler's SIGTERM ends the run as Ctrl-C does, so that Dagster records its end.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        sound = _run(reference, refit)
    except KeyboardInterrupt:
        click.echo(_STOPPED, err=True)
        context.exit(128 + signal.SIGINT)
    context.exit(0 if sound else 1)


def _run(reference: str, refit: bool) -> bool:
    """Whether the results passed every check of severity ERROR."""
    from abide_assets.store.home import Home
    from abide_assets.study.load import load_study

    home = Home.from_environment()
    study = load_study(reference, home.root)

    from abide_assets.pipeline.launch import run_study

    click.echo(f"Running {study.name}{' on simulated data' if study.simulated else ''}.", err=True)
    finished = run_study(study, home, refit)

    if finished.unchanged:
        click.echo("Nothing has changed since the last run.", err=True)

    from abide_assets.reporting.console import print_results

    print_results(study, home, reference, finished.warnings, finished.errors)
    return not finished.errors
