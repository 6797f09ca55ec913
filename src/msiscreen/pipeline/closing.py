"""Ends a run: says what it did and why and, if it was complete, sweeps results and prunes."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from msiscreen.pipeline.changes import Snapshot
from msiscreen.pipeline.job import INTERRUPTED
from msiscreen.pipeline.pruning import GRACE_DAYS, Claim, prune
from msiscreen.pipeline.receipts import RESULTS, Receipt, Tally, read_receipts, read_tallies
from msiscreen.pipeline.tidying import sweep
from msiscreen.report.wording import counted
from msiscreen.study.cache import STATE
from msiscreen.study.errors import some
from msiscreen.study.outputs import read_csv

# There from the end of a complete run to the start of the next run. It names that run's claim.
COMPLETE = STATE / "complete"
PROBLEMS = RESULTS / "problems.csv"
MOST_FAILURES = 5
UNSTARTED = (
    "It ended before its work began: it was refused or cancelled, or a library failed to load. "
    "Snakemake's message above gives the cause, or names the scheduler's log."
)


@dataclass(frozen=True)
class JobState:
    """A job that the run asked for. One that `is_ours` leaves receipts."""

    outputs: list[str]
    logs: list[str]
    was_due: bool
    is_done: bool
    is_ours: bool = True


def close_run(
    jobs: Sequence[JobState],
    is_whole: bool,
    claim: Claim,
    snapshot: Snapshot,
    failed: Sequence[Sequence[str]] = (),
) -> Iterator[str]:
    """The closing lines. `is_whole` says that the run asked for all that the config names.

    `failed` has the labels of each job, or group of jobs, that Snakemake gave up on.
    """
    receipts, tallies = read_receipts(), read_tallies()
    outputs = {output for job in jobs for output in job.outputs}
    own = [receipts[output] for output in sorted(outputs & receipts.keys())]
    yield from _account(jobs, own, tallies)
    if any(job.was_due for job in jobs):
        yield f"Why: {_reasons(snapshot, claim.snapshot)}."
    if any(job.is_done and str(PROBLEMS) in job.outputs for job in jobs) and (
        unusable := len(read_csv(PROBLEMS))
    ):
        yield f"Not used: {counted(unusable, 'file')}. {PROBLEMS} gives each cause and remedy."
    yield from _failures(tallies, failed)
    recent, keys = claim.keys, {key for receipt in own for key in receipt.keys}
    if not is_whole or not all(job.is_done for job in jobs):
        claim.model_copy(update={"keys": keys | recent}).save()
        return
    # Without its receipt, there is no telling what a result rests on.
    is_known = all(output in receipts for job in jobs if job.is_ours for output in job.outputs)
    claim = claim.model_copy(
        update={"keys": keys if is_known else keys | recent, "snapshot": snapshot}
    )
    claim.save()
    retired, home = sweep(receipts, outputs, {log for job in jobs for log in job.logs})
    if retired:
        yield (
            f"Retired: {some(retired, 3)}, which the study no longer has. "
            f"They stay in {home} for {GRACE_DAYS} days."
        )
    if not snapshot.unmounted() and (pruned := prune(claim, recent, time.time())):
        yield f"Pruned: {counted(pruned, 'item')} that nothing had used for {GRACE_DAYS} days."
    COMPLETE.write_text(claim.path.name)


def _account(
    jobs: Sequence[JobState], receipts: Sequence[Receipt], tallies: Sequence[Tally]
) -> Iterator[str]:
    computed, used = Counter[str](), dict[str, set[str]]()
    for tally in tallies:
        computed[tally.rule] += tally.computed
    for receipt in receipts:
        used.setdefault(receipt.rule, set()).update(receipt.keys)
    reused = Counter({rule: len(keys) for rule, keys in used.items()}) - computed
    ran = sum(job.was_due and job.is_done for job in jobs)
    left = sum(not job.is_done for job in jobs)
    yield (
        f"Jobs: {ran} run, {len(jobs) - ran - left} up to date"
        + (f", {left} left for the same command to finish." if left else ".")
    )
    yield f"Computed: {_by_rule(+computed)}."
    yield f"Reused: {_by_rule(reused)}."


def _by_rule(counts: Mapping[str, int]) -> str:
    listed = [f"{count} in {rule}" for rule, count in Counter(counts).most_common()]
    return ", ".join(listed) or "no image, no fit"


def _reasons(now: Snapshot, before: Snapshot | None) -> str:
    if before is None:
        return "this config has had no complete run"
    otherwise = "results were missing, altered, forced, or made by another config"
    return "; ".join(now.since(before)) or otherwise


def _failures(tallies: Sequence[Tally], groups: Sequence[Sequence[str]]) -> Iterator[str]:
    """A job on another node has no terminal, and a local one's words are far up the screen."""
    causes = {tally.label: tally.failure for tally in tallies}
    failed = [
        f"{tally.label}{tally.failure} Its log is {tally.log}"
        for tally in tallies
        if tally.failure not in ("", INTERRUPTED)
    ]
    # Ctrl-C also ends jobs that were only starting.
    if INTERRUPTED not in causes.values():
        silent = (labels for labels in groups if not any(map(causes.get, labels)))
        unstarted = ([label for label in labels if label not in causes] for labels in silent)
        failed += sorted(labels[0] + UNSTARTED for labels in unstarted if labels)
    for line in failed[:MOST_FAILURES]:
        yield f"Failed: {line}"
    if len(failed) > MOST_FAILURES:
        yield f"Failed: {counted(len(failed) - MOST_FAILURES, 'more job')}."
