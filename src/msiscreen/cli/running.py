"""The commands that hand a study to Snakemake."""

import os
import subprocess
import sys
from contextlib import chdir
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
    os.execv(sys.executable, _snakemake(*_folder_first(context.args)))


@commands.command(context_settings=PASS_ON, options_metavar="[DIR] [SNAKEMAKE OPTIONS]")
def purge(
    context: typer.Context,
    files_are_gone: Annotated[
        bool,
        typer.Option("--files-are-gone", help="Purge although many patients' files have gone."),
    ] = False,
) -> None:
    """Run a study, then erase logs and all cached work that its results do not rest on.

    After a patient's row is deleted from the table, this removes what was made from their data.
    """
    from msiscreen.pipeline.closing import COMPLETE
    from msiscreen.pipeline.purging import purge_study

    folder, arguments = _folder_first(context.args)
    command = _snakemake(folder, arguments)
    (folder / COMPLETE).unlink(missing_ok=True)
    subprocess.run(command, check=False)
    with chdir(folder):
        print(*purge_study(files_are_gone), sep="\n")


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
        os.execv(sys.executable, _snakemake(folder, context.args))


def _folder_first(arguments: list[str]) -> tuple[Path, list[str]]:
    has_folder = arguments and not arguments[0].startswith("-")
    return (Path(arguments[0]), arguments[1:]) if has_folder else (Path(), arguments)


def _snakemake(folder: Path, arguments: list[str]) -> list[str]:
    require_folder(folder)
    command = [sys.executable, "-m", "snakemake", *arguments]
    # These come first, so that the user's own options override them.
    command[3:3] = [
        f"--snakefile={SHIPPED / 'Snakefile'}",
        f"--workflow-profile={SHIPPED / 'profiles' / 'default'}",
        f"--directory={folder}",
        "--cores=all",
    ]
    return command
