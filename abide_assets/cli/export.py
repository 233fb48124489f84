"""`abide export`."""

import os
import shlex
from pathlib import Path

import click


@click.command()
@click.argument("reference", metavar="STUDY")
@click.option("--model", required=True, metavar="NAME", help="One of the study's models.")
@click.option("--parcellation", metavar="NAME", help="Which one, if the model has several.")
@click.option(
    "--out", type=click.Path(path_type=Path), metavar="FOLDER", help="A new folder to send."
)
def export(reference: str, model: str, parcellation: str | None, out: Path | None) -> None:
    """Put a study's final model in MLflow's model registry, or in a folder to send."""
    from abide_assets.store.home import Home
    from abide_assets.study.load import load_study
    from abide_assets.tracking.mlflow_model import export_folder
    from abide_assets.tracking.mlflow_store import tracking_uri
    from abide_assets.tracking.registry import export_model

    home = Home.from_environment()
    study = load_study(reference, home.root)
    if out:
        warning = export_folder(study, home, model, parcellation, out)
        click.echo(f"Wrote {out}. Its README.md is the model's card, and says how to use it.")
    else:
        uri, is_new, warning = export_model(study, home, model, parcellation)
        click.echo(f"{'Registered' if is_new else 'Already registered'}: {uri}")
        if not os.environ.get("MLFLOW_TRACKING_URI"):
            click.echo(f"To load it, set MLFLOW_TRACKING_URI={tracking_uri(home)}")
    if warning:
        remedy = f"Run `abide run {shlex.quote(reference)}`, and then export again."
        click.secho(f"Warning: {warning}\n{remedy}", fg="yellow", err=True)
