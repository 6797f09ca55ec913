"""The command line. Each command imports what it needs, so that `--help` is quick."""

from typing import Annotated

import typer

from msiscreen import __version__
from msiscreen.cli import predicting, running, starting
from msiscreen.pipeline.job import reporting_mistakes

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(starting.commands)
app.add_typer(running.commands)
app.add_typer(predicting.commands)


@app.callback(invoke_without_command=True)
def options(
    version: Annotated[bool, typer.Option("--version", help="Show the version.")] = False,
) -> None:
    """Train and validate models that predict MSI, or any yes/no biomarker. For research use."""
    if version:
        print(__version__)


def main() -> None:
    with reporting_mistakes():
        app()
