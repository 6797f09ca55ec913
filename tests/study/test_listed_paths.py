from pathlib import Path

import pytest

from msiscreen.study.listed_paths import Locator


@pytest.mark.parametrize(
    "typed", ["d/Côlon/a.JPG", "./d//Côlon/a.JPG", "Côlon\\a.JPG", "D/co\u0302lon/A.jpg"]
)
def test_a_path_typed_on_another_machine_finds_its_file(write, typed):
    file = write("d/Côlon/a.JPG")
    assert Locator("d/manifest.csv").find(typed) == (str(file), str(file.resolve()), False)


def test_an_absolute_path_is_respelt_too(write):
    file = write("d/a.JPG").resolve()
    assert Locator("m.csv").find(str(file.with_name("a.jpg"))).path == str(file)


def test_two_files_that_differ_in_case_alone_are_never_chosen_between(write):
    write("ab.jpg"), write("AB.jpg")
    assert Locator("m.csv").find("AB.jpg").path == "AB.jpg"
    assert not Locator("m.csv").find("Ab.jpg").real


def test_links_lead_to_one_real_file(write):
    file = write("d/a.jpg").resolve()
    Path("e").symlink_to("d"), Path("b.jpg").symlink_to(file), Path("c.jpg").symlink_to("gone")
    found = [Locator("m.csv").find(path).real for path in ("e/a.jpg", "b.jpg", "c.jpg", "x" * 300)]
    assert found == [str(file), str(file), "", ""]
