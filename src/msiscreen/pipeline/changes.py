"""Says what has changed in a study since its last complete run, in words that name no patient."""

from collections.abc import Iterator

from pydantic import BaseModel

from msiscreen.pipeline.fingerprints import software_digest
from msiscreen.pipeline.plan import PlainTable, Plan
from msiscreen.report.wording import counted
from msiscreen.study.cache import digest
from msiscreen.study.errors import some

# When this share of a source's patients have lost their files, a disk is probably not mounted.
LOST_SHARE = 0.05
NAMED = ("targets", "sources", "models", "ensembles")


class Snapshot(BaseModel):
    """Digests of all that results depend on. `lost` patients had files once, and have none now."""

    software: str
    config: dict[str, str]
    patients: list[str]
    tables: dict[str, str]
    files: dict[str, dict[str, str]]
    lost: dict[str, list[str]]

    @classmethod
    def of(cls, plan: Plan, before: "Snapshot | None") -> "Snapshot":
        whole = plan.config.model_dump(mode="json")
        config = {key: digest(value) for key, value in whole.items() if key not in NAMED}
        config |= {
            f"{key}.{name}": digest(own) for key in NAMED for name, own in whole[key].items()
        }
        files = {
            source: {id_: own for shard in shards for id_, own in shard.patient_stamps.items()}
            for source, shards in plan.shards.items()
        }
        included = {patient for table in plan.patients.values() for patient in table.patients}
        lost = {
            source: sorted({*had, *before.lost.get(source, [])} & included - files[source].keys())
            for source, had in (before.files.items() if before else ())
            if before and before.config[f"sources.{source}"] == config.get(f"sources.{source}")
        }
        tables = {
            "the table of patients": _digest(plan.cohort, plan.described, plan.subgroups),
            **{f"the labels or split of {n}": _digest(own) for n, own in plan.patients.items()},
            **{name: _digest(own) for name, own in (plan.rows | plan.imported).items()},
            **plan.stamps,
        }
        return cls.model_construct(
            software=software_digest(),
            config=config,
            patients=plan.cohort.patients,
            tables=tables,
            files=files,
            lost=lost,
        )

    def unmounted(self) -> list[str]:
        """A sentence for each source that has lost many of its patients' files."""
        return [
            f"sources.{source}: the files of {counted(len(lost), 'patient')} have gone."
            for source, lost in self.lost.items()
            if len(lost) > max(1, LOST_SHARE * (len(lost) + len(self.files[source])))
        ]

    def since(self, before: "Snapshot") -> Iterator[str]:
        now, then = set(self.patients), set(before.patients)
        for patients, verb in ((now - then, "added"), (then - now, "removed")):
            if patients:
                yield f"{counted(len(patients), 'patient')} {verb}"
        if keys := _differing(self.config, before.config):
            yield f"the config changed in {some(keys)}"
        # With other patients every table differs, which says nothing more.
        tables = set(_differing(self.tables, before.tables)) & {*self.tables} & {*before.tables}
        if tables and now == then:
            yield f"values changed in {some(sorted(tables))}"
        for source in sorted(self.files.keys() & before.files.keys()):
            if own := now & then & set(_differing(self.files[source], before.files[source])):
                yield f"files of {counted(len(own), 'patient')} were changed or touched in {source}"
        if self.software != before.software:
            yield "msiscreen or a library changed"


def _digest(*tables: PlainTable) -> str:
    return digest([table.model_dump_json() for table in tables])


def _differing(now: dict[str, str], then: dict[str, str]) -> list[str]:
    return sorted({key for key, _ in now.items() ^ then.items()})
