"""The commands that hand a study to Snakemake."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from msiscreen.cli.starting import Folder, require_folder
from msiscreen.study.shipped import SHIPPED

commands = typer.Typer()
PASS_ON = {"allow_extra_args": True, "ignore_unknown_options": True}


@commands.command(context_settings=PASS_ON, options_metavar="[DIR] [SNAKEMAKE OPTIONS]")
def run(context: typer.Context) -> None:
    """Run a study, on all cores by default."""
    arguments = list(context.args)
    has_folder = arguments and not arguments[0].startswith("-")
    _snakemake(Path(arguments.pop(0) if has_folder else "."), arguments)


@commands.command(context_settings=PASS_ON)
def demo(
    context: typer.Context,
    folder: Folder,
    write_only: Annotated[bool, typer.Option("--write-only", help="Do not run it.")] = False,
) -> None:
    """Write and run a synthetic study. Further options go to Snakemake."""
    from msiscreen.demo.study import write_demo

    write_demo(folder)
    if not write_only:
        _snakemake(folder, context.args)


def _snakemake(folder: Path, arguments: list[str]) -> None:
    require_folder(folder)
    command = [sys.executable, "-m", "snakemake", *arguments]
    # These come first, so that the user's own options override them.
    command[3:3] = [
        f"--snakefile={SHIPPED / 'Snakefile'}",
        f"--workflow-profile={SHIPPED / 'profiles' / 'default'}",
        f"--directory={folder}",
        "--cores=all",
    ]
    os.execv(sys.executable, command)
