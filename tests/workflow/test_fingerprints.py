import shutil

import pytest

from msiscreen.pipeline import fingerprints
from msiscreen.study.names import PREPARERS


@pytest.mark.parametrize(
    ("edited", "changes"),
    [
        ("endoscopy/crop.py", {"frames"}),
        ("tabular/imputation.py", {"learner"}),
        ("study/fits.py", {"frames", "learner"}),
        ("report/style.py", set()),
    ],
)
def test_an_edit_to_the_library_reruns_the_rules_that_use_it(
    tmp_path, monkeypatch, edited, changes
):
    package = shutil.copytree(
        fingerprints.PACKAGE, tmp_path / "msiscreen", ignore=lambda *_: ["__pycache__"]
    )
    monkeypatch.setattr(fingerprints, "PACKAGE", package)

    def digests():
        for function in (fingerprints.code_digest, fingerprints._file, fingerprints._content):
            function.cache_clear()
        frames = fingerprints.code_digest("prepare_files", PREPARERS["endoscopy"])
        return {"frames": frames, "learner": fingerprints.code_digest("fit_learner")}

    before = digests()
    with (package / edited).open("a") as file:
        file.write("CHANGED = True\n")
    assert {rule for rule, digest in digests().items() if digest != before[rule]} == changes
    monkeypatch.undo()
    digests()
