"""The commands that use a bundle."""

import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import msiscreen
from msiscreen.study.errors import StudyError

if TYPE_CHECKING:
    from msiscreen.bundle.model import Bundle

commands = typer.Typer()
BundleFile = Annotated[Path, typer.Argument(metavar="BUNDLE", help="A .msiscreen file.")]
Patients = Annotated[Path, typer.Option(metavar="TABLE", help="CSV or Excel, one row a patient.")]
Files = Annotated[
    list[str] | None,
    typer.Option(
        metavar="SOURCE=PATTERN",
        help="A source's files, as 'he=slides/{patient}.svs', or its manifest or table. A scan "
        "also needs SOURCE.mask=PATTERN. Repeat it for each.",
    ),
]
Site = Annotated[str | None, typer.Option(metavar="NAME", help="The site of all the patients.")]
Id = Annotated[
    str | None, typer.Option(metavar="COLUMN", help="The IDs, if named unlike the study's.")
]
Sheet = Annotated[str | None, typer.Option(metavar="NAME", help="The sheet, if several would do.")]
Cores = Annotated[int | None, typer.Option(min=1, metavar="N", help="By default all.")]
Values = Annotated[list[str] | None, typer.Option(metavar="VALUE", help="If unlike the study's.")]
Promised = Annotated[float | None, typer.Option(metavar="SHARE", help="By default the study's.")]
# So that several pairs may follow one `--files`.
MORE_FILES = {"allow_extra_args": True}


@commands.command(context_settings=MORE_FILES)
def predict(
    context: typer.Context,
    bundle: BundleFile,
    patients: Patients,
    out: Annotated[Path, typer.Option(metavar="CSV", help="Where to write the calls.")],
    files: Files = None,
    site: Site = None,
    explain: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Also write a page for each patient.")
    ] = None,
    id: Id = None,
    sheet: Sheet = None,
    cores: Cores = None,
) -> None:
    """Score new patients with a bundle. A run that is cut short resumes."""
    pairs = _pairs([*(files or []), *context.args])
    found = _load(bundle).predict(
        patients, pairs, site=site, id=id, sheet=sheet, out=out, explain=explain, cores=cores
    )
    # Not before `_load`, which sets the libraries' threads.
    from msiscreen.bundle.scoring import commonest

    ruled_out = int((found["call"] == "ruled out").sum())
    print(f"Wrote {out}: {ruled_out:,} ruled out, and {len(found) - ruled_out:,} to test.")
    print(*commonest(found["warnings"]), "For research use only.", sep="\n")


@commands.command(context_settings=MORE_FILES)
def calibrate(
    context: typer.Context,
    bundle: BundleFile,
    patients: Patients,
    out: Annotated[Path, typer.Option(metavar="BUNDLE", help="The new bundle to write.")],
    files: Files = None,
    site: Site = None,
    sensitivity: Promised = None,
    confidence: Promised = None,
    prevalence: Annotated[
        float | None,
        typer.Option(metavar="SHARE", help="The site's, if patients were picked by their label."),
    ] = None,
    label: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="If unlike the study's.")
    ] = None,
    positive: Values = None,
    negative: Values = None,
    id: Id = None,
    sheet: Sheet = None,
    cores: Cores = None,
) -> None:
    """Fit a bundle's probabilities and rule-out threshold to labelled patients of a new site."""
    shares = {"sensitivity": sensitivity, "confidence": confidence, "prevalence": prevalence}
    for name, share in shares.items():
        if share is not None and not 0 < share < 1:
            raise StudyError(f"--{name} {share:g}: give a share between 0 and 1, such as 0.9.")
    pairs, opened = _pairs([*(files or []), *context.args]), _load(bundle)
    words = {"positive": positive, "negative": negative, "column": label}
    report = opened.calibrate(
        patients,
        pairs,
        out=out,
        site=site,
        id=id,
        sheet=sheet,
        label=_changed(opened.manifest.label, **words, any_of=[] if label else None),
        promise=_changed(opened.manifest.promise, sensitivity=sensitivity, confidence=confidence),
        prevalence=prevalence,
        cores=cores,
    )
    print(f"{report}\n\nWrote {out}.")


@commands.command()
def card(bundle: BundleFile) -> None:
    """Show what a bundle takes, how it did, and whom it may rule out."""
    print(_load(bundle).card, end="")


def _load(path: Path) -> "Bundle":
    os.environ["OPENCV_FOR_THREADS_NUM"] = "1"
    log = logging.getLogger("msiscreen")
    log.handlers = [logging.StreamHandler()]
    log.setLevel(logging.INFO)
    return msiscreen.load(path)


def _pairs(given: list[str]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for text in given:
        name, _, place = (part.strip() for part in text.partition("="))
        if not place:
            raise StudyError(f"--files {text}: write SOURCE=PATTERN, in quotes if it has a *.")
        if pairs.setdefault(name, place) != place:
            raise StudyError(f"--files {name} is given twice. Give one pattern, or a manifest.")
    return pairs


def _changed(section: Any, **values: Any) -> Any:
    from pydantic import ValidationError

    given = {key: value for key, value in values.items() if value is not None}
    try:
        return type(section).model_validate(section.model_dump() | given)
    except ValidationError as error:
        raise StudyError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None
