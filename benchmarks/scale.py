"""How time, memory, files and disk grow with a synthetic study of six frames a patient."""

import argparse
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import yaml
from harness import ROOT, THREAD_LIMITS, hardware, table_line

from msiscreen.demo.cohort import draw_cohort
from msiscreen.demo.frames import draw_frame

FRAMES = 6
LOOKS = 32
HEADER = ["Patients", "Run", "Seconds", "Largest process, MB", "Compared"]


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    terminal: str


def snakemake(folder, *options, snakefile=ROOT / "Snakefile", cores=2):
    """Pinned to its cores, so that no library's threads can use more."""
    command = [sys.executable, "-m", "snakemake", "-s", snakefile, "-d", folder, f"-c{cores}"]
    env = {name: value for name, value in os.environ.items() if name not in THREAD_LIMITS}
    own = sorted(os.sched_getaffinity(0))[:cores]
    start, date = time.perf_counter(), time.time()
    process = subprocess.Popen(
        [*command, *options],
        env=env,
        cwd=snakefile.parent,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        preexec_fn=lambda: os.sched_setaffinity(0, own),
    )
    terminal = process.stdout.read()
    _, status, used = os.wait4(process.pid, 0)
    if status:
        sys.exit(terminal)
    seconds = time.perf_counter() - start
    # Forked jobs are no children of Snakemake's, so their peaks come from their logs.
    logs = "".join(
        log.read_text() for log in folder.glob("logs/**/*.log") if log.stat().st_mtime > date
    )
    peaks = map(int, re.findall(r"Largest process: (\d+) MB", logs))
    return Cost(seconds, max([used.ru_maxrss / 1000, *peaks]), terminal)


def fastest(*arguments, **options):
    return min((snakemake(*arguments, **options) for _ in range(3)), key=lambda cost: cost.seconds)


def bare_start(folder):
    folder.mkdir()
    (folder / "Snakefile").write_text("rule all:\n    input: 'Snakefile'\n")
    return fastest(folder, snakefile=folder / "Snakefile")


def write_study(folder, patients, options):
    """The table has one more patient, an external one, whose row is returned and not written."""
    rng, side = np.random.default_rng(0), options.side
    cohort = draw_cohort(patients + 1, rng)
    cohort.loc[patients, ["hospital", "neoadjuvant"]] = "Harbour", "no"
    looks = [
        [
            cv2.resize(draw_frame(level, rng)[12:-12, 72:-16, ::-1], (side, side))
            for _ in range(LOOKS)
        ]
        for level in (-0.3, 0.3)
    ]
    for patient, truth in zip(cohort["patient"], cohort["truth"], strict=True):
        (own := folder / "frames" / patient).mkdir(parents=True)
        for number in range(FRAMES):
            look = looks[int(truth)][rng.integers(LOOKS)]
            noise = rng.integers(0, 12, look.shape, np.uint8)
            cv2.imwrite(own / f"{number}.jpg", cv2.add(look, noise))
    cohort[:patients].to_csv(folder / "patients.csv", index=False)
    frames = {"kind": "endoscopy", "files": "frames/{patient}/*", "size": side}
    config = {
        "patients": "patients.csv",
        "targets": {"msi": {"column": "msi", "positive": "MSI-H", "negative": ["MSS", "MSI-L"]}},
        "external": {"harbour": {"where": {"hospital": "Harbour"}}},
        "sources": {
            "clinical": {"kind": "table", "columns": ["age", "sex", "side", "haemoglobin"]},
            # Frames this small would all count as blurred.
            "frames": frames | {"quality": {"min_sharpness": 0}},
        },
        "models": {
            "clinical_lr": {"source": "clinical"},
            "frozen": {"source": "frames", "encoder": options.encoder, "pretrained": False},
        },
        "ensembles": {"vote": {"method": "soft", "of": ["clinical_lr", "frozen"]}},
    }
    (folder / "config").mkdir()
    (folder / "config" / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    return cohort[patients:].to_csv(index=False, header=False)


def footprint(folder):
    """A file with two names counts once."""
    made = [path.lstat() for top in (".msiscreen", "results") for path in (folder / top).rglob("*")]
    sizes = {status.st_ino: status.st_blocks * 512 for status in made}
    return f"{len(sizes):,} files and folders, {sum(sizes.values()) / 1e6:.0f} MB"


def measure(folder, patients, options, bare):
    """For each run: its name, its cost, and what it is compared with."""

    def ratio(cost, other, style):
        return f"{cost.seconds / other.seconds:{style}}"

    newcomer = write_study(folder, patients, options)
    planned = snakemake(folder, "--dry-run")
    yield "dry run", planned, f"{ratio(planned, bare, '.1f')} bare starts"
    first = snakemake(folder)
    yield "first", first, footprint(folder)
    idle = fastest(folder)
    if "Jobs: 0 run" not in idle.terminal:
        sys.exit(idle.terminal)
    yield "nothing to do", idle, f"{ratio(idle, bare, '.1f')} bare starts"
    if patients in options.one_core:
        alone = folder.with_name(f"{folder.name}-alone")
        write_study(alone, patients, options)
        single, table = snakemake(alone, cores=1), "results/msi/predictions.csv"
        if (alone / table).read_bytes() != (folder / table).read_bytes():
            sys.exit("One core and two give different predictions.")
        shutil.rmtree(alone)
        yield "first, on one core", single, f"{ratio(single, first, '.2f')} times the first run"
    with (folder / "patients.csv").open("a") as file:
        file.write(newcomer)
    added = snakemake(folder)
    if "Computed: 1 in embed_bags, 1 in prepare_files." not in added.terminal:
        sys.exit(added.terminal)
    yield "one more external patient", added, f"{ratio(added, first, '.1%')} of the first run"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patients", type=int, nargs="*", default=[200, 2000, 20000])
    parser.add_argument("--one-core", type=int, nargs="*", default=[2000], help="at these sizes")
    parser.add_argument("--encoder", default="test_resnet", help="a timm name; weights are random")
    parser.add_argument("--side", type=int, default=64, help="of a frame, in pixels")
    parser.add_argument("--keep", type=Path, help="leave the studies in this new folder")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bare = bare_start(Path(scratch, "bare"))
        print(table_line(HEADER), "|---" * len(HEADER) + "|", sep="\n")
        show("", "bare Snakemake start", bare, "")
        for patients in options.patients:
            folder = Path(options.keep or scratch, str(patients)).resolve()
            for row in measure(folder, patients, options, bare):
                show(f"{patients:,}", *row)
    print(f"\n{options.encoder} at {options.side} pixels, on {hardware()}.")


def show(patients, name, cost, compared):
    figures = [f"{cost.seconds:.1f}", f"{cost.megabytes:.0f}"]
    print(table_line([patients, name, *figures, compared]), flush=True)


if __name__ == "__main__":
    main()
