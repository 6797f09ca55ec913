"""What all benchmarks share: options, timed runs in fresh processes, and the published table.

A benchmark is a module with a generator of rows, which ends with `harness.main(rows)`:

    def rows(folder, large):
        theirs = harness.call("plain.recipes:run", folder, peer=["mrmr-selection==0.2.8"])
        ours = harness.run_study(folder, config)
        gap = harness.agree("AUROC", theirs.value, read_auroc(folder), within=0.02)
        yield harness.Row("245 patients", "snakemake", "scikit-learn", theirs, ours, 3, gap)

Its rows replace those between `<!-- NAME -->` and `<!-- end -->` in docs/performance.md.
"""

import argparse
import os
import pickle
import platform
import re
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import yaml
from peers import python_of

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent
DATA = ROOT.parent / "shared" / "data"
PAGE = ROOT / "docs" / "performance.md"
THREAD_LIMITS = [f"{name}_NUM_THREADS" for name in ("OMP", "OPENBLAS", "MKL", "NUMBA")]
THREAD_LIMITS.append("ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS")
HEADER = ["Input", "Ours, through", "Against", "Theirs, s", "Ours, s", "Ratio", "Target", "Answers"]
OURS = [f"msiscreen.{name}" for name in ("pipeline.run", "report.writing", "tabular.skops_io")]
OURS += ["msiscreen.pipeline.explaining_rows", "msiscreen.networks.finetuning"]
WORKER = """
import pickle, pkgutil, sys
with open(sys.argv[2], "rb") as file:
    value = pkgutil.resolve_name(sys.argv[1])(*pickle.load(file))
with open(sys.argv[2], "wb") as file:
    pickle.dump(value, file)
"""


@dataclass(frozen=True)
class Timed:
    """Seconds by the clock, and what was made."""

    seconds: float
    value: object = None


@dataclass(frozen=True)
class Row:
    input: str
    through: str
    against: str
    theirs: Timed
    ours: Timed
    target: float | None
    answers: str

    def line(self):
        ratio = self.theirs.seconds / self.ours.seconds
        target = f"{self.target:g}{', missed' * (ratio < self.target)}" if self.target else ""
        figures = [three_digits(side.seconds) for side in (self.theirs, self.ours)]
        named = [self.input, self.through, self.against]
        return table_line([*named, *figures, f"**{ratio:.1f}**", target, self.answers])


def three_digits(seconds):
    return np.format_float_positional(seconds, 3, fractional=False, trim="-")


def table_line(cells):
    return f"| {' | '.join(cells)} |"


def cores():
    """How many cores each side has."""
    return len(os.sched_getaffinity(0))


def timed(work, repeats=1):
    """The fastest of some calls in this process."""
    runs = []
    for _ in range(repeats):
        start = time.perf_counter()
        value = work()
        runs.append(Timed(time.perf_counter() - start, value))
    return min(runs, key=lambda found: found.seconds)


def run(command, threads=None):
    """A command, start-up included. Libraries choose their own threads unless told a number."""
    env = {name: value for name, value in os.environ.items() if name not in THREAD_LIMITS}
    env.pop("PYTHONDONTWRITEBYTECODE", None)
    env["PYTHONPATH"] = os.pathsep.join([str(HERE), str(ROOT / "src")])
    env |= dict.fromkeys(THREAD_LIMITS, str(threads)) if threads else {}
    # Slideflow leaves a log in the current folder.
    with tempfile.TemporaryDirectory() as folder:
        done = timed(
            lambda: subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)
        )
    if done.value.returncode:
        sys.exit(done.value.stderr)
    return replace(done, value=done.value.stdout)


def warm(python, *modules):
    """An untimed import, so that whichever side runs first does not alone wait for the disk."""
    run([python, "-c", f"import {', '.join(modules)}"])


def call(function, *arguments, peer=None, threads=None):
    """Calls "module:function" in a fresh process, in the peer's environment or else in ours.

    The time includes start-up and imports. To leave them out, return `timed(...)` from the
    function, and take this result's `value`.
    """
    python = python_of(peer)
    warm(python, function.partition(":")[0])
    with tempfile.TemporaryDirectory() as folder:
        (exchange := Path(folder, "call")).write_bytes(pickle.dumps(arguments))
        done = run([python, "-c", WORKER, function, exchange], threads)
        return replace(done, value=pickle.loads(exchange.read_bytes()))


def run_study(folder, config, *targets, through="snakemake"):
    """Runs a study through "snakemake" or "msiscreen run", to the report unless given targets."""
    (folder / "config").mkdir(parents=True, exist_ok=True)
    (folder / "config" / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    programs = Path(sys.executable).parent
    start = {
        "snakemake": [programs / "snakemake", "--snakefile", ROOT / "Snakefile", "--directory"],
        "msiscreen run": [programs / "msiscreen", "run"],
    }[through]
    warm(sys.executable, "snakemake.cli", *OURS)
    return run([*start, folder, *targets, f"--cores={cores()}"])


def agree(what, theirs, ours, within):
    """Words for the largest difference between two answers. Stops the benchmark if too large."""
    gap = np.max(np.abs(np.subtract(theirs, ours)))
    if not gap <= within:
        sys.exit(f"The two sides disagree: {what} differs by {gap:.2g}, and {within:g} is allowed.")
    return f"{what} within {gap:.2g}" if gap else f"{what} equal"


def hardware():
    about = Path("/proc/cpuinfo").read_text()
    model = re.search(r"model name\s*: (.*)", about)
    extensions = [name for name in ("avx2", "avx512f", "avx512_bf16", "amx_bf16") if name in about]
    return (
        f"{cores()} cores of {model[1] if model else platform.machine()} ({', '.join(extensions)})"
        f", Python {platform.python_version()}"
    )


def publish(name, lines):
    """Replaces one benchmark's table on the page, or starts a section for it."""
    table = [table_line(HEADER), "|---" * len(HEADER) + "|", *lines]
    command = " ".join([f"python benchmarks/{name}.py", *sys.argv[1:]])
    opening, closing = f"<!-- {name} -->", "<!-- end -->"
    block = "\n".join([opening, *table, "", f"`{command}`, on {hardware()}.", closing])
    before, found, rest = PAGE.read_text().partition(opening)
    after = rest.partition(closing)[2] if found else "\n"
    PAGE.write_text((before if found else f"{before}\n## {name}\n\n") + block + after)


def main(rows):
    """Runs `rows(folder, large)` in an empty folder, and publishes what it yields."""
    module = sys.modules[rows.__module__]
    parser = argparse.ArgumentParser(description=module.__doc__)
    parser.add_argument("--large", action="store_true", help="add larger inputs")
    parser.add_argument("--cores", type=int, default=2, help="for each side")
    parser.add_argument("--print-only", action="store_true", help=f"leave {PAGE.name} as it is")
    options = parser.parse_args()
    if not DATA.is_dir():
        sys.exit(f"The benchmarks need the public data in {DATA}. See docs/performance.md.")
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: options.cores])
    lines = []
    with tempfile.TemporaryDirectory() as folder:
        for row in rows(Path(folder), options.large):
            lines.append(row.line())
            print(lines[-1], flush=True)
    if not options.print_only:
        publish(Path(module.__file__).stem, lines)
