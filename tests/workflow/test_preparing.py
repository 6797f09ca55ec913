"""Preparing a shard: what is read again, and what a crashing reader costs."""

import ctypes
import errno
import faulthandler
import os
import signal
import time
from pathlib import Path

import numpy as np
import pytest
from frame_studies import write_frame

from msiscreen.endoscopy import frames
from msiscreen.pipeline import preparing, raw
from msiscreen.pipeline.isolation import culprits
from msiscreen.pipeline.plan import _shards
from msiscreen.pipeline.preparing import prepare_shard, read_records
from msiscreen.study.cache import Cache, noting_uses
from msiscreen.study.config.file import parse_config
from msiscreen.study.errors import StudyError

SOURCE = {"kind": "endoscopy", "files": "{patient}/*", "size": 32}
ITEMS = {f"P{n}": [{"file": f"P{n}/{at}.jpg"} for at in range(3)] for n in range(5)}


@pytest.fixture(autouse=True)
def _frames(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(raw, "SETTLED_NS", 0)
    rng = np.random.default_rng(0)
    for own in ITEMS.values():
        for item in own:
            write_frame(Path(item["file"]), rng)


def prepare(items=ITEMS):
    """The records, and the number of patients computed."""
    config = {
        "patients": "p.csv",
        "targets": {"y": {"column": "y", "positive": "1", "negative": "0"}},
        "sources": {"frames": SOURCE},
        "models": {"m": {"source": "frames", "encoder": "test_resnet"}},
    }
    settings = parse_config(config).sources["frames"].settings()
    with noting_uses() as uses:
        prepare_shard({"settings": settings, "code": "", "precision": None}, items, Path("shard"))
    return read_records(Path("shard")), len(uses.computed)


def before_reading(monkeypatch, act):
    real = frames.read_image

    def read_image(path, **own):
        faulthandler.disable()  # in the worker, where pytest's would print each crash
        act(path)
        return real(path, **own)

    monkeypatch.setattr(frames, "read_image", read_image)


def segfault():
    ctypes.string_at(0)


def test_only_files_with_a_new_stamp_are_read_again(monkeypatch):
    first, _ = prepare()
    read, real = [], raw.file_digest
    monkeypatch.setattr(raw, "file_digest", lambda path: (read.append(path), real(path))[1])
    os.utime("P1/0.jpg", (0, 0))
    assert prepare() == (first, 0)
    assert {path.parent.name for path in read} == {"P1"}


def test_a_file_of_the_same_size_and_date_with_other_bytes_is_computed_again():
    prepare()
    frame, status = Path("P1/0.jpg"), Path("P1/0.jpg").stat()
    content = bytearray(frame.read_bytes())
    content[-20] ^= 1
    frame.write_bytes(content)
    os.utime(frame, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert prepare()[1] == 1


@pytest.mark.parametrize("part", ["ct/series/7.dcm", "ct/mask.nii.gz"])
def test_one_slice_or_mask_with_its_old_date_and_size_changes_that_scan_alone(part):
    Path("ct/series").mkdir(parents=True)
    for name in ("series/6.dcm", "series/7.dcm", "mask.nii.gz", "other.nii.gz"):
        Path("ct", name).write_text("old")
    scans = {
        "P1": [{"image": "ct/series", "mask": "ct/mask.nii.gz"}],
        "P2": [{"image": "ct/other.nii.gz"}],
    }

    def seen():
        (shard,), known = _shards("radiomics", scans), raw.KnownDigests(Path("shard"))
        keys = [
            known.of("radiomics", own, raw.stamps_of("radiomics", own)) for own in scans.values()
        ]
        known.save()
        return [shard.stamps, *keys]

    before, status = seen(), Path(part).stat()
    time.sleep(0.02)  # a tick of the file system's clock
    Path(part).write_text("new")
    os.utime(part, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert [old != new for old, new in zip(before, seen(), strict=True)] == [True, True, False]


@pytest.mark.parametrize("crash", [segfault, os.abort, lambda: os._exit(1)])
def test_a_file_that_always_crashes_the_reader_is_a_problem_and_the_rest_is_as_without_it(
    monkeypatch, crash
):
    before_reading(monkeypatch, lambda path: str(path) == "P2/1.jpg" and crash())
    records, _ = prepare()
    (problem,) = [record for record in records if "problem" in record]
    assert (problem["patient"], problem["file"]) == ("P2", "P2/1.jpg")
    assert "crashes the reader" in problem["problem"]
    without = prepare({**ITEMS, "P2": ITEMS["P2"][::2]})
    assert without == ([record for record in records if record is not problem], 0)


def test_a_crash_is_not_held_against_a_file_once_the_reader_is_mended(monkeypatch):
    with monkeypatch.context() as patch:
        before_reading(patch, lambda path: str(path) == "P2/1.jpg" and segfault())
        prepare()
    assert not any("problem" in record for record in prepare()[0])


def test_a_crash_that_does_not_recur_blames_no_file(monkeypatch):
    once = Path("crashed")
    before_reading(monkeypatch, lambda _: once.exists() or (once.touch(), segfault()))
    records, computed = prepare()
    assert once.exists()
    assert (computed, sum("bag" in record for record in records)) == (5, 15)


def test_a_reader_that_crashes_on_everything_fails_the_job(monkeypatch):
    before_reading(monkeypatch, lambda _: segfault())
    with pytest.raises(StudyError, match="crashes on every file"):
        prepare({patient: own[:1] for patient, own in ITEMS.items()})


def test_a_reader_killed_from_outside_fails_the_job(monkeypatch):
    before_reading(monkeypatch, lambda _: os.kill(os.getpid(), signal.SIGKILL))
    with pytest.raises(StudyError, match=r"SIGKILL.*memory"):
        prepare()
    assert not Cache().stored()


def test_a_crash_on_a_full_disk_blames_no_file(monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "full")

    before_reading(monkeypatch, lambda _: segfault())
    monkeypatch.setattr(preparing.os, "fsync", full)
    with pytest.raises(OSError, match="full"):
        prepare()


def test_a_file_that_changes_while_it_is_read_is_not_cached(monkeypatch):
    before_reading(monkeypatch, lambda path: path.write_bytes(path.read_bytes() + b"\0"))
    with pytest.raises(StudyError, match=r"P0/0.jpg \(patient P0\) changed while"):
        prepare()
    assert not Cache().stored()


@pytest.mark.parametrize("seed", range(5))
def test_halving_finds_exactly_the_crashing_items_in_few_tries(seed):
    bad, tries = set(np.random.default_rng(seed).choice(1000, seed + 1)), []

    def crashes(items):
        tries.append(items)
        return not bad.isdisjoint(items)

    assert culprits(range(1000), crashes) == sorted(bad)
    assert len(tries) <= 22 * len(bad)
