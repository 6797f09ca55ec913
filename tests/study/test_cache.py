import multiprocessing
import os

import pytest

from msiscreen.study.cache import Cache, digest, file_digest, noting_uses

KEY = digest("work")


def work(folder):
    (folder / "out").write_text("result")
    return {"size": (1, 2)}


def test_work_is_done_once_and_gives_the_same_value_both_times():
    first, second = Cache().get(KEY, work), Cache().get(KEY, pytest.fail)
    assert (first.is_new, second.is_new) == (True, False)
    assert first.value == second.value == {"size": [1, 2]}
    assert second.files["out"].read_text() == "result"


@pytest.mark.parametrize(
    ("name", "content"),
    [("out", "res"), ("out", "RESULT"), ("entry.json", ""), ("entry.json", "{}")],
)
def test_a_damaged_entry_is_made_again(name, content):
    file = Cache().get(KEY, work).files["out"].with_name(name)
    file.write_text(content)
    os.utime(file, (0, 0))
    assert Cache().get(KEY, work).is_new
    assert Cache().find(KEY).files["out"].read_text() == "result"


def test_failed_work_leaves_nothing():
    with pytest.raises(ZeroDivisionError):
        Cache().get(KEY, lambda folder: (work(folder), 1 / 0))
    assert not [path for path in Cache().root.rglob("*") if path.is_file()]


def test_of_two_jobs_on_one_key_both_get_the_first_result():
    def overtaken(folder):
        Cache().get(KEY, lambda _: "first")
        return "second"

    assert Cache().get(KEY, overtaken).value == "first"


def test_keys_follow_content_and_not_names_or_order(write):
    assert digest({"a": 1, "b": 2}) == digest({"b": 2, "a": 1}) != digest({"a": 2, "b": 1})
    assert (
        file_digest(write("a", "x")) == file_digest(write("b", "x")) != file_digest(write("c", "y"))
    )


def test_an_entry_that_was_only_touched_is_kept():
    os.utime(Cache().get(KEY, work).files["out"], (0, 0))
    assert not Cache().get(KEY, pytest.fail).is_new


def test_uses_are_noted_even_in_a_worker_process():
    Cache().get(KEY, work)
    with noting_uses() as uses:
        Cache().get(KEY, pytest.fail)
        worker = multiprocessing.get_context("fork").Process(target=Cache().get, args=("new", work))
        worker.start()
        worker.join()
    assert (uses.keys, uses.computed) == ({KEY, "new"}, {"new"})
    assert Cache().stored() == uses.keys
