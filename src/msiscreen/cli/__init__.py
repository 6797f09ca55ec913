"""The command line. Each command imports what it needs, so that `--help` is quick."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from msiscreen import __version__
from msiscreen.pipeline.job import reporting_mistakes
from msiscreen.study.shipped import SHIPPED

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The study's folder.")]
PASS_ON = {"allow_extra_args": True, "ignore_unknown_options": True}


@app.callback(invoke_without_command=True)
def options(
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Train and validate models that predict MSI, or any yes/no biomarker. For research use."""
    if version:
        print(__version__)


@app.command()
def init(
    folder: Folder,
    preset: Annotated[str | None, typer.Option(help="Start from a paper's settings.")] = None,
) -> None:
    """Start a study from an annotated config."""
    from msiscreen.cli.starting import start_study

    print(f"Wrote {start_study(folder, preset)}. Edit it, then run `msiscreen check {folder}`.")


@app.command()
def check(
    folder: Folder = Path(),
    configfile: Annotated[Path | None, typer.Option(help="Check this config instead.")] = None,
) -> None:
    """Find all problems in config and data, and show who has which modality. Writes nothing."""
    from msiscreen.cli.checking import check_study

    check_study(folder, configfile)


@app.command(context_settings=PASS_ON, options_metavar="[DIR] [SNAKEMAKE OPTIONS]")
def run(context: typer.Context) -> None:
    """Run a study, on all cores by default."""
    arguments = list(context.args)
    has_folder = arguments and not arguments[0].startswith("-")
    _snakemake(Path(arguments.pop(0) if has_folder else "."), arguments)


@app.command(context_settings=PASS_ON)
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
    from msiscreen.cli.starting import require_folder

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


def main() -> None:
    with reporting_mistakes():
        app()
