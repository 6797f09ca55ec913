"""From new patients' table and files to each one's risk, warnings and call."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from msiscreen.bundle import rules
from msiscreen.bundle.evidence import Evidence, Remark
from msiscreen.bundle.manifest import NOTICE, Manifest
from msiscreen.bundle.opening import Opened
from msiscreen.bundle.patients import Patients
from msiscreen.bundle.usual import remarks_on
from msiscreen.report.wording import counted
from msiscreen.study.errors import StudyError
from msiscreen.study.spreadsheet import each
from msiscreen.study.values import fold

MOST_LISTED = 5


@dataclass(frozen=True)
class Scored:
    """`table` has the `site`, `sources` and `risk` of each patient who could be scored."""

    evidence: Evidence
    table: pd.DataFrame
    pictures: dict[str, list[tuple[Path, str]]]


@contextmanager
def workspace(out: Path | None, is_needed: bool) -> Iterator[Path]:
    """A folder for what is found in files. Beside `out`, it outlasts a run that is cut short."""
    if not is_needed:
        yield Path()
    elif out is None:
        with tempfile.TemporaryDirectory() as temporary:
            yield Path(temporary)
    else:
        folder = out.with_name(f".{out.name}.resume")
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        try:
            yield folder
        except StudyError:
            # A refusal before the first file leaves nothing to resume.
            with suppress(OSError):
                folder.rmdir()
            raise
        shutil.rmtree(folder)


def score_patients(
    bundle: Opened, patients: Patients, scratch: Path, cores: int | None, draws: bool = False
) -> Scored:
    evidence, pictures = patients.evidence, dict[str, list[tuple[Path, str]]]()
    for name, files in patients.files.items():
        from msiscreen.bundle.batches import examine_all

        source, examiner = bundle.manifest.sources[name], bundle.examiner(name, scratch, draws)
        examine_all(name, source, examiner, files, evidence, pictures, cores)
    return Scored(evidence, risk_table(bundle, evidence), pictures)


def risk_table(bundle: Opened, evidence: Evidence) -> pd.DataFrame:
    risks = bundle.score(evidence)
    sources = rules.sources_used(bundle.manifest.members, evidence)
    table = pd.DataFrame({"site": evidence.sites, "sources": sources})
    return table.assign(risk=risks).dropna(subset="risk")


def unlike_known(manifest: Manifest, evidence: Evidence) -> Iterator[Remark]:
    """A calibrated site is held to its own patients, and any other to the training patients."""
    sites = each(evidence.sites, fold)
    for name, source in manifest.sources.items():
        if len(rows := evidence.rows[name]):
            for site, own in rows.groupby(sites.reindex(rows.index)):
                usual = manifest.usual_at.get(str(site), {}).get(name, source.usual)
                yield from remarks_on(name, source, usual, own)


def calls(manifest: Manifest, scored: Scored) -> pd.DataFrame:
    everyone = scored.evidence.patients
    unscored = everyone.difference(scored.table.index)
    remarks = [
        Remark(unscored, "not scored: no usable data for this model"),
        *scored.evidence.remarks,
        *unlike_known(manifest, scored.evidence),
        *rules.missing_thresholds(manifest, scored.table),
    ]
    warnings, is_barred = _gathered(remarks, everyone)
    table = rules.judged(manifest.rules, scored.table)
    is_below = table["is_below"].reindex(everyone, fill_value=False).to_numpy(bool)
    found = {
        "patient": everyone,
        "probability": table["probability"].reindex(everyone).to_numpy(),
        "call": np.where(is_below & ~is_barred, rules.RULED_OUT, rules.TEST),
        "sources_used": table["sources"].reindex(everyone, fill_value="").to_numpy(),
        "warnings": warnings,
        "notice": NOTICE,
    }
    return pd.DataFrame(found)


def commonest(warnings: "pd.Series[str]") -> Iterator[str]:
    """A line for each of the commonest warnings of `calls`."""
    counts = warnings.value_counts().drop("", errors="ignore")
    apart = counts.set_axis(counts.index.str.split("; ")).reset_index().explode("warnings")
    totals = apart.groupby("warnings")["count"].sum()
    for warning, count in totals.nlargest(MOST_LISTED).items():
        yield f"  {count:,} with: {warning}"
    if len(totals) > MOST_LISTED:
        yield f"  and {counted(len(totals) - MOST_LISTED, 'rarer warning')}"


def _gathered(remarks: Sequence[Remark], everyone: pd.Index) -> tuple[list[str], np.ndarray]:
    warnings, is_barred = np.full(len(everyone), "", object), np.zeros(len(everyone), bool)
    for remark in remarks:
        if len(remark.patients):
            at = everyone.get_indexer(remark.patients)
            warnings[at] += f"; {remark.text}"
            is_barred[at] |= remark.bars
    return [text[2:] for text in warnings], is_barred
