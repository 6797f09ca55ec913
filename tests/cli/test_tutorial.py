"""Runs the tutorial's commands, and compares what they print with what it shows."""

import os
import re
import shutil
import subprocess

import pytest
from shared_data import DATA, ROOT, needs_shared
from studies import BIN

PAGE = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
STEPS = re.findall(r"```sh\n(.*?)```(?:\s+```text\n(.*?)```)?", PAGE, re.DOTALL)
BEFORE_THE_RUN = next(at for at, (commands, _) in enumerate(STEPS) if "msiscreen run" in commands)


def follow(steps, folder):
    shutil.copy(DATA / "clinical" / "tcga_liu2018.xlsx", folder / "liu.xlsx")
    env = os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}", "COLUMNS": "100"}
    for commands, shown in steps:
        done = subprocess.run(
            ["bash", "-ec", commands], cwd=folder, env=env, capture_output=True, text=True
        )
        assert not done.returncode, done.stdout + done.stderr
        printed = iter(done.stdout.splitlines())
        for line in filter(lambda line: line != "…", shown.splitlines()):
            pattern = ".*".join(map(re.escape, line.split("…")))
            assert any(re.fullmatch(pattern, own) for own in printed), f"{line}\n{done.stdout}"


@needs_shared
def test_the_tutorial_drafts_and_checks_as_it_shows(tmp_path):
    follow(STEPS[:BEFORE_THE_RUN], tmp_path)


@pytest.mark.slow
@needs_shared
def test_the_tutorial_ends_in_the_calls_that_it_shows(tmp_path):
    follow(STEPS, tmp_path)
    for path in re.findall(r"`(study/[^`]+)`", PAGE):
        assert (tmp_path / path).is_file()
