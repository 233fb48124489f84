"""The `abide` command. Each subcommand imports what it needs when it runs, so help is instant."""

from typing import Any

import click

from abide_assets.cli.check import check
from abide_assets.cli.clean import clean
from abide_assets.cli.export import export
from abide_assets.cli.figure import figure
from abide_assets.cli.init import init
from abide_assets.cli.models import models
from abide_assets.cli.predict import predict
from abide_assets.cli.run import run
from abide_assets.cli.ui import ui
from abide_assets.errors import AbideError
from abide_assets.import_path import guarded_import_path


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            with guarded_import_path():
                return super().invoke(ctx)
        except AbideError as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=_Commands, commands=[init, check, run, ui, predict, export, figure, models, clean])
@click.version_option(package_name="abide-assets")
def main() -> None:
    """Train and compare autism classifiers on resting-state fMRI. For research, not diagnosis.

    A STUDY is a TOML file, or one of demo, abide, heinsfeld, rathore and best. Everything is kept
    in ABIDE_HOME (./data by default).
    """
    from abide_assets.store.home import Home
    from abide_assets.tracking.mlflow_files import follow_move
    from abide_assets.workers.garbage import collect_seldom

    collect_seldom()
    follow_move(Home.from_environment())
