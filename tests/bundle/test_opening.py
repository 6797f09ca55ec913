"""Damaged bundles, and bundles that a stranger wrote."""

import json
import resource
import subprocess
import sys
import zipfile

import numpy as np
import pytest
from bundle.fixtures import EVERYTHING, FILES, LINEAR, forged, with_files

import msiscreen
from msiscreen.bundle import probes
from msiscreen.bundle.archive import MOST_BYTES_OF, read_archive
from msiscreen.bundle.networks import restore_network
from msiscreen.study.errors import StudyError


def refusal(path):
    with pytest.raises(StudyError) as caught:
        msiscreen.load(path)
    (line,) = str(caught.value).splitlines()
    assert line.startswith(str(path))
    return line


def rezipped(out, change):
    with zipfile.ZipFile(LINEAR) as old, zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as new:
        for name, content in change({name: old.read(name) for name in old.namelist()}).items():
            new.writestr(name, content)
        new.comment = old.comment
    return out


def test_any_cut_and_any_altered_byte_gets_one_line(tmp_path):
    content, path = LINEAR.read_bytes(), tmp_path / "bundle"
    for at in [*range(0, len(content), 211), *range(len(content) - 260, len(content))]:
        for damaged in (content[:at], content[:at] + bytes([content[at] ^ 65]) + content[at + 1 :]):
            path.write_bytes(damaged)
            assert any(word in refusal(path) for word in ("cut short, altered", "over the limit"))


def test_a_newer_format_and_a_missing_file_are_told_from_damage(tmp_path):
    newer = rezipped(tmp_path / "new", lambda parts: parts | {"bundle.json": '{"format": 2}'})
    assert "format 2" in refusal(newer)
    assert "no such file" in refusal(tmp_path / "absent")


@pytest.mark.parametrize("name", ["../outside.txt", "/tmp/outside.txt", "weights/inner.zip"])
def test_other_entries_are_refused_under_a_sound_checksum(name, tmp_path):
    from msiscreen.bundle.archive import SEAL, _seal_of

    (folder := tmp_path / "inside").mkdir()
    path = folder / "bundle"
    for extra in ({}, {name: "text"}):
        path.write_bytes(LINEAR.read_bytes())
        with zipfile.ZipFile(path, "a") as archive:
            for entry, content in extra.items():
                archive.writestr(entry, content)
        path.write_bytes(path.read_bytes()[:-SEAL] + _seal_of(path))
        assert "no bundle" in refusal(path) if extra else msiscreen.load(path)
    assert set(tmp_path.rglob("*")) == {folder, path}


def test_a_bundle_past_the_limit_is_refused_under_a_memory_cap(tmp_path):
    honest, lying = tmp_path / "honest", tmp_path / "lying"
    with (
        zipfile.ZipFile(honest, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("bundle.json", "w") as entry,
    ):
        for _ in range(60):
            entry.write(b" " * 10**7)
    size = (6 * 10**8).to_bytes(4, "little")
    lying.write_bytes(honest.read_bytes().replace(size, (1000).to_bytes(4, "little")))
    code = f"""
import resource, sys
from pathlib import Path
from msiscreen.bundle.archive import StudyError, read_archive
used = int(Path("/proc/self/statm").read_text().split()[0]) * {resource.getpagesize()}
resource.setrlimit(resource.RLIMIT_AS, (used + 10**8,) * 2)
for path in sys.argv[1:]:
    try:
        read_archive(Path(path))
    except StudyError as error:
        print(error)
"""
    done = subprocess.run(
        [sys.executable, "-c", code, honest, lying], capture_output=True, text=True
    )
    first, second = done.stdout.splitlines()
    assert f"600 MB, over the limit of {MOST_BYTES_OF['bundle.json'] // 10**6} MB" in first
    assert "altered" in second


def setting(*keys, to):
    def change(manifest):
        for key in keys[:-1]:
            manifest = manifest[key]
        manifest[keys[-1]] = to(manifest[keys[-1]]) if callable(to) else to

    return change


def radiomics(**options):
    def changed(text):
        parameters = json.loads(text)
        return json.dumps(parameters | {"setting": parameters["setting"] | options})

    return setting("sources", "ct", "settings", "parameters", to=changed)


TREES = ("members", "trees", "content", "learner", "estimator")
BLUEPRINT = ("members", "network", "content", "network", "blueprint")
FORGERIES = {
    "an index beyond the tree": setting(*TREES, "children", to=lambda own: own + 10**9),
    "a negative feature": setting(*TREES, "feature", to=lambda own: own - 10**9),
    "a tree in a circle": setting(
        *TREES, "children", to=lambda own: np.roll(own * 0 + np.arange(len(own))[:, None], 1, 0)
    ),
    "a class for a form": setting(*TREES, "form", to="os.system"),
    "an array that broadcasts": setting(*TREES[:-1], "clip", "low", to=np.zeros((9999, 1, 1))),
    "an unknown kind": setting("members", "trees", "kind", to="pickle"),
    "a member that is not there": setting("members", "hard", "members", to=["everything"]),
    "a name that is a path": setting("sources", to=lambda own: {**own, "../up": own["ct"]}),
    "a network from a hub": setting(*BLUEPRINT, "architecture", to="hf-hub:someone/weights"),
    "a network from a folder": setting(*BLUEPRINT, "architecture", to="local-dir:weights"),
    "published weights": setting(*BLUEPRINT, "options", "pretrained", to=True),
    "a checkpoint": setting(*BLUEPRINT, "options", "checkpoint_path", to="weights"),
    "the tissue's too": setting("tissue", "network", "blueprint", "options", "pretrained", to=1),
    "a huge option": setting(*BLUEPRINT, "options", "stem_width", to=10**9),
    "huge images": setting(*BLUEPRINT, "size", to=10**5),
    "huge tiles": setting("sources", "he", "settings", "size", to=10**5),
    "a stain from a file": setting("sources", "he", "settings", "stain_reference", to="a.png"),
    "a manifest of its own": setting("sources", "he", "settings", "files", to="{patient}"),
    "a parameter file": setting("sources", "ct", "settings", "parameters", to='"file.yaml"'),
    "endless wavelets": radiomics(level=10**9),
    "tiny voxels": radiomics(resampledPixelSpacing=[1e-6] * 3),
    "a terminal's codes": setting("title", to="\x1b[2J"),
    "a falling scale": setting("rules", 0, "slope", to=-1),
}


@pytest.mark.parametrize("name", FORGERIES)
def test_a_forgery_is_refused_on_opening(name, tmp_path):
    line = refusal(forged(EVERYTHING, tmp_path / "bundle", FORGERIES[name]))
    assert "can trust" in line or name == "a terminal's codes"


def test_a_bundle_that_is_written_again_unchanged_opens(tmp_path):
    assert msiscreen.load(forged(EVERYTHING, tmp_path / "bundle", lambda _: None)).card


@pytest.mark.parametrize("options", [{"channels": [99_999] * 4}, {"layers": [99_999] * 4}])
def test_a_network_larger_than_its_weights_is_never_built(options):
    stored = read_archive(EVERYTHING)[0]["members"]["network"]["content"]["network"]
    assert restore_network(stored)
    stored["blueprint"]["options"] |= options
    with pytest.raises(ValueError, match="weights"):
        restore_network(stored)


def test_a_library_that_changes_a_learners_answer_is_caught_on_opening(monkeypatch):
    from sklearn.preprocessing import StandardScaler

    before = StandardScaler.transform
    monkeypatch.setattr(StandardScaler, "transform", lambda *both: 1.0001 * before(*both))
    assert "linear no longer gives its stored answer" in refusal(LINEAR)


@pytest.mark.parametrize(
    ("source", "part", "drawing"),
    [
        ("frames", "frames", "tile"),
        ("frames", "network", "images"),
        ("ct", "ct", "_ripples"),
        ("he", "he", "tile"),
        ("he", "the tissue classifier", None),
    ],
)
def test_a_changed_answer_for_synthetic_files_stops_before_any_patients(
    source, part, drawing, monkeypatch, tmp_path
):
    path, files = EVERYTHING, {key: own for key, own in FILES.items() if key.startswith(source)}
    if drawing:
        before = getattr(probes, drawing)
        monkeypatch.setattr(probes, drawing, lambda *size: before(*size) // 2)
    else:
        change = setting("tissue", "probe", to=lambda own: own * 1.1)
        path = forged(path, tmp_path / "bundle", change)
    with pytest.raises(StudyError, match=f"{part} no longer gives"):
        msiscreen.load(path).predict(with_files(), files)
