import os
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from msiscreen.study.patterns import match_pattern


@pytest.mark.parametrize(
    ("pattern", "own", "other"),
    [
        ("d/{patient}/*", "d/P1/a.jpg", "d/P10/a.jpg"),
        ("d/{patient}*.svs", "d/p1-he.SVS", "d/P10-he.svs"),
        ("d/*{patient}.h5", "d/uni_P1.h5", "d/uni_XP1.h5"),
        ("d/{patient}?a.jpg", "d/P1_a.jpg", "d/P10a.jpg"),
        ("d/**/{patient}/*", "d/x/y/P1/a.jpg", "d/P2/P1"),
        ("**/{patient}.jpg", "P1.jpg", "P1/P2.jpg"),
        ("d/{patient}/**", "d/P1/x/y/a.jpg", "d/P2/P1/a.jpg"),
        ("d/**/{patient}/**/*.jpg", "d/x/P1/y/a.jpg", "d/x/P11/y/a.jpg"),
        ("{patient}/{patient}.nii.gz", "P1/P1.nii.gz", "P1/P2.nii.gz"),
        ("d [é] (2)/{patient}/*", "D [e\u0301] (2)/P1/a  b.jpg", "d é (2)/P1/a.jpg"),
        (".\\d\\{patient}\\*", "d/P1/a.jpg", "d/P1.5/a.jpg"),
    ],
)
def test_a_pattern_takes_whole_ids_only(write, pattern, own, other):
    write(own), write(other)
    assert match_pattern(pattern, ["P1"]).files == {"P1": [own]}


@settings(derandomize=True, deadline=None, database=None, max_examples=30)
@given(st.sets(st.from_regex(r"[a1é][a01é.+()\[\]-]{0,3}", fullmatch=True), min_size=1, max_size=6))
def test_each_patient_gets_exactly_the_files_named_after_them(patients):
    with tempfile.TemporaryDirectory() as folder:
        expected = {patient: [f"{folder}/{patient}_1.jpg"] for patient in patients}
        for (path,) in expected.values():
            Path(path).touch()
        assert match_pattern(folder + "/{patient}_*", patients).files == expected


def test_what_operating_systems_leave_is_passed_over(write):
    for name in ("P1/a.jpg", "P1/._a.jpg", "P1/.DS_Store", "P1/Thumbs.db", "P1/@eaDir/a", "P2/a"):
        write(f"d/{name}")
    found = match_pattern("d/{patient}/**", ["P1"])
    assert (found.files, found.unmatched) == ({"P1": ["d/P1/a.jpg"]}, ["d/P2/a"])


def test_a_folder_matches_only_where_folders_are_wanted(write):
    write("ct/P1/venous/1.dcm"), write("ct/readme")
    assert match_pattern("ct/{patient}/venous", ["P1"]).files == {}
    assert match_pattern("ct/{patient}/venous", ["P1"], True).files == {"P1": ["ct/P1/venous"]}


def test_a_file_of_two_patients_is_refused(write, refusal):
    write("P1-2-he.svs")
    assert "the patients P1 and P1-2" in refusal(match_pattern, "{patient}-*.svs", ["P1", "P1-2"])


def test_linked_folders_are_entered_but_not_in_circles(write, tmp_path):
    write("disk/P1.jpg"), write("d/readme")
    Path("d/site").symlink_to(tmp_path / "disk")
    Path("disk/back").symlink_to(tmp_path / "d")
    assert match_pattern("d/**/{patient}.jpg", ["P1"]).files == {"P1": ["d/site/P1.jpg"]}


def test_a_link_to_an_unmounted_disk_is_refused(refusal):
    Path("P1").symlink_to("unmounted")
    assert "P1 links to nothing" in refusal(match_pattern, "{patient}/*", ["P1"])


@pytest.mark.parametrize(("patient", "folder"), [("7", "007"), ("007", "7")])
def test_an_id_that_lost_its_zeros_does_not_lose_its_files(write, refusal, patient, folder):
    write(f"d/{folder}/1.jpg"), write("d/107/7.jpg")
    message = refusal(match_pattern, "d/{patient}/*", [patient, "107"])
    assert f"writes the ID {patient} as {folder}" in message
    write(f"d/{patient}/1.jpg")
    assert match_pattern("d/{patient}/*", [patient, "107"]).unmatched == [f"d/{folder}/1.jpg"]


def test_an_id_may_follow_letters_that_the_pattern_spells_out(write):
    write("HE_T27.czi"), write("HE_T127.czi")
    assert match_pattern("*_t{patient}.czi", ["27"]).files == {"27": ["HE_T27.czi"]}


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_name_in_another_encoding_is_refused_only_if_it_is_a_patients(write, refusal):
    write(os.fsdecode(b"P1/c\xf4lon.jpg"))
    assert "P1/c?lon.jpg: its name is not in UTF-8" in refusal(match_pattern, "{patient}/*", ["P1"])
    assert match_pattern("{patient}/*", ["P2"]).unmatched == ["P1/c?lon.jpg"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always read names as UTF-8")
def test_under_an_ascii_locale_the_locale_is_blamed_and_not_the_name(write, refusal, monkeypatch):
    write(os.fsdecode(b"P1/c\xf4lon.jpg"))
    monkeypatch.setattr(sys, "getfilesystemencoding", lambda: "ascii")
    assert "as ascii. Set PYTHONUTF8=1" in refusal(match_pattern, "{patient}/*", ["P1"])
