"""Erases all that a study keeps beside its current results, as a withdrawal requires."""

from collections.abc import Collection, Iterator
from pathlib import Path

from msiscreen.pipeline import locks
from msiscreen.pipeline.closing import COMPLETE
from msiscreen.pipeline.pruning import CLAIMS, Claim
from msiscreen.pipeline.raw import DIGESTS, KnownDigests
from msiscreen.pipeline.receipts import read_receipts
from msiscreen.pipeline.tidying import KEPT, unclaimed
from msiscreen.report.wording import counted
from msiscreen.study.cache import STATE, Cache
from msiscreen.study.errors import StudyError, some
from msiscreen.study.outputs import discard

# Snakemake's software environments hold nothing of the study, and are slow to build.
SOFTWARE = ("conda", "conda-archive", "singularity")


def purge_study(files_are_gone: bool = False) -> list[str]:
    """Straight after a complete run, in the study's folder. Gives lines for the user."""
    with locks.lock_study():
        claim = Claim.read(CLAIMS / COMPLETE.read_text()) if COMPLETE.exists() else None
        if not claim or not claim.snapshot:
            raise StudyError(
                "Nothing was purged, because the run did not make all results. Run the same "
                "command again, with no target and no --dry-run."
            )
        if (lost := claim.snapshot.unmounted()) and not files_are_gone:
            raise StudyError(
                f"Nothing was purged. {' '.join(lost)} Mount their disk or, if they are gone for "
                "good, add --files-are-gone."
            )
        cache, receipts = Cache(), read_receipts()
        # A claim errs towards keeping. Here only what a result is known to rest on may stay.
        claim.keys = {key for receipt in receipts.values() for key in receipt.keys}
        claim.snapshot.lost = {}
        claim.save()
        unused = cache.stored() - claim.keys
        for key in unused:
            cache.remove(key)
        wanted = {cache.root, locks.RUN, locks.JOBS, CLAIMS, claim.path, DIGESTS}
        wanted |= {KnownDigests(Path(output)).path for output in receipts}
        wanted |= {Path(".snakemake", name) for name in SOFTWARE}
        folders = (STATE, CLAIMS, DIGESTS, Path("logs"), Path(".snakemake"))
        for path in [*cache.leftovers(), *(own for folder in folders for own in folder.glob("*"))]:
            if path not in wanted:
                discard(path)
        return [
            f"Purged: {counted(len(unused), 'cached item')}, retired results, the logs, the plan "
            "and Snakemake's records.",
            *_left(receipts.keys()),
        ]


def _left(outputs: Collection[str]) -> Iterator[str]:
    yield "Left as they are: the raw data, and splits/, where each ID keeps its place."
    if own := [path for path in [*unclaimed(outputs), *KEPT.rglob("*")] if path.is_file()]:
        yield f"Look through these yourself, since no job made them: {some(own, 20)}."
