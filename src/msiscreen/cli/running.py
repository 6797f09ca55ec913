"""The commands that hand a study to Snakemake."""

import argparse
import os
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from typing import Annotated

import typer

from msiscreen.cli.starting import Folder, require_folder
from msiscreen.study.errors import StudyError, suggest
from msiscreen.study.shipped import PROFILES, SHIPPED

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


@commands.command()
def profile(
    name: Annotated[str, typer.Argument(metavar="NAME", help="slurm or generic.")],
    folder: Folder = Path(),
) -> None:
    """Copy a cluster profile into a study, to adapt it."""
    require_folder(folder)
    if name not in _profiles():
        raise StudyError(f"There is no profile {name}. {suggest(name, _profiles())}")
    copy = folder / "profiles" / name / "config.yaml"
    if copy.parent.exists():
        raise StudyError(f"{copy.parent} exists already. Edit it, or move it away.")
    copy.parent.mkdir(parents=True)
    shutil.copyfile(PROFILES / name / copy.name, copy)
    print(f"Wrote {copy}. Edit it, then run the study with `--profile {name}`.")


def _folder_first(arguments: list[str]) -> tuple[Path, list[str]]:
    has_folder = arguments and not arguments[0].startswith("-")
    return (Path(arguments[0]), arguments[1:]) if has_folder else (Path(), arguments)


def _snakemake(folder: Path, arguments: list[str]) -> list[str]:
    require_folder(folder)
    arguments, profiles = _with_profiles_found(folder, arguments)
    # These come first, so that the user's own options override them.
    own = [
        f"--snakefile={SHIPPED / 'Snakefile'}",
        f"--workflow-profile={PROFILES / 'default'}",
        f"--directory={folder}",
        *([] if _sets_cores(profiles) else ["--cores=all"]),
    ]
    # With -P, a script in this folder, such as `random.py`, is not taken for a library.
    return [sys.executable, "-P", "-m", "snakemake", *own, *arguments]


def _with_profiles_found(folder: Path, arguments: list[str]) -> tuple[list[str], list[str]]:
    """A name means the study's own profile, or else one that Snakemake knows, or else ours."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--profile", action="append", default=[])
    given, others = parser.parse_known_args(arguments)
    names = given.profile or os.environ.get("SNAKEMAKE_PROFILE", "").splitlines()
    if not names or "none" in names:
        return arguments, []
    from snakemake.cli import get_profile_dir

    def find(name: str) -> str:
        for place in (str(folder / "profiles" / name), name, str(PROFILES / name)):
            if get_profile_dir(place):
                return place
        raise StudyError(f"--profile: there is no profile {name}. {suggest(name, _profiles())}")

    profiles = list(map(find, names))
    return [*(f"--profile={profile}" for profile in profiles), *others], profiles


def _sets_cores(profiles: list[str]) -> bool:
    """Ours would override the profile's, and a login node's cores say nothing of a cluster."""
    if not profiles:
        return False
    from snakemake.cli import get_argument_parser

    settings = get_argument_parser(profiles).parse_args([])
    return settings.cores is not None or settings.executor not in (None, "local")


def _profiles() -> list[str]:
    return sorted(own.name for own in PROFILES.iterdir() if own.name != "default")
