import os
import shutil

import numpy as np
import pandas as pd
import PIL.Image
import pytest
from bundle.fixtures import (
    EVERYTHING,
    FILES,
    FOLDER,
    LINEAR,
    forged,
    like_safe,
    new_site,
    patients,
    with_files,
)
from shared_data import DATA, needs_shared

import msiscreen
from msiscreen.bundle import looks, rules
from msiscreen.bundle.examining import Examiner
from msiscreen.demo import scans
from msiscreen.study.config.study import RuleOut
from msiscreen.study.errors import StudyError


@pytest.fixture(scope="module")
def linear():
    return msiscreen.load(LINEAR)


@pytest.fixture(scope="module")
def everything():
    return msiscreen.load(EVERYTHING)


def test_a_low_risk_is_ruled_out_at_a_site_of_the_study_and_a_high_one_is_not(linear):
    found = linear.predict(
        like_safe(
            {},
            {"hospital": " NORTH"},
            {"side": "right", "sex": "female", "age": 65, "haemoglobin": 70},
        )
    )
    assert list(found["call"]) == ["ruled out", "ruled out", "test"]
    assert list(found["warnings"]) == [""] * 3


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"hospital": "Lake"}, "no threshold for the site Lake"),
        ({"hospital": None}, "no threshold for an unknown site"),
        ({"haemoglobin": 1400}, "haemoglobin is outside"),
        ({"age": 6}, "age is outside"),
        ({"side": "colon"}, "no training patient had 'colon'"),
        ({"sex": None}, "filled in sex"),
    ],
)
def test_a_doubtful_patient_is_tested_however_low_the_risk(linear, change, reason):
    safe, doubtful = linear.predict(like_safe({}, change)).itertuples()
    assert doubtful.probability < linear.manifest.rules[0].threshold
    assert (safe.call, doubtful.call) == ("ruled out", "test")
    assert reason in doubtful.warnings


def test_sex_as_a_letter_gives_the_risk_of_the_word(linear):
    words, letters = (
        like_safe(*({"sex": one} for one in own)) for own in (["female", "male"], "Fm")
    )
    found = linear.predict(letters)
    pd.testing.assert_frame_equal(found, linear.predict(words))
    assert found["probability"].nunique() == 2


def test_a_gap_that_training_patients_had_too_is_told_and_bars_no_one(linear):
    (row,) = linear.predict(like_safe({"haemoglobin": None})).itertuples()
    assert (row.call, row.warnings) == ("ruled out", "clinical: filled in haemoglobin")


def test_a_unit_whose_values_overlap_the_right_ones_shows_in_a_batch(linear):
    table = new_site(60, name="North")
    assert (linear.predict(table)["call"] == "ruled out").sum() > 10
    found = linear.predict(table.assign(haemoglobin=0.6206 * table["haemoglobin"]))
    found = found[table["haemoglobin"].notna()]
    assert found["warnings"].str.contains("unusual in haemoglobin").all()
    assert set(found["call"]) == {"test"}


def test_a_patient_with_no_data_gets_no_probability(everything):
    empty = dict.fromkeys(["age", "sex", "side", "haemoglobin"])
    _, row = everything.predict(like_safe({}, empty)).itertuples()
    assert np.isnan(row.probability)
    assert (row.call, row.sources_used) == ("test", "")
    assert row.warnings.startswith("not scored")


def test_a_threshold_holds_for_its_own_set_of_sources_alone(tmp_path):
    def one_rule(manifest):
        own = {"sources": ["clinical", "vendor"], "sites": ["North"], "threshold": 0.99}
        manifest["rules"] = [manifest["rules"][0] | own]

    bundle = msiscreen.load(forged(EVERYTHING, tmp_path / "bundle", one_rule))
    both, fewer = bundle.predict(like_safe({"score": 0.1}, {})).itertuples()
    assert (both.call, fewer.call) == ("ruled out", "test")
    assert fewer.warnings == "no threshold for the sources clinical at this site"


def test_with_no_sites_in_the_study_the_user_must_say_that_patients_are_from_its_own(tmp_path):
    def unnamed(manifest):
        manifest["site"], manifest["rules"][0]["sites"] = None, ["study"]

    bundle = msiscreen.load(forged(LINEAR, tmp_path / "bundle", unnamed))
    (row,) = bundle.predict(like_safe({})).itertuples()
    assert row.call == "test"
    assert "--site study" in row.warnings
    assert list(bundle.predict(like_safe({}), site="study")["call"]) == ["ruled out"]


def test_a_studys_thresholds_are_by_set_of_sources_and_for_the_sites_with_positives():
    cv = pd.DataFrame(
        [("a", "x", 1, 0.3), ("a", "x", 1, 0.5), ("b", "x", 0, 0.1), ("b", "x+y", 1, 0.2)],
        columns=["site", "sources", "label", "risk"],
    )
    found = rules.study_rules(cv, RuleOut(sensitivity=0.5, confidence=0.7))
    assert [(one.sites, one.sources, one.threshold) for one in found] == [
        (["a"], ["x"], 0.3),
        (["b"], ["x", "y"], 0),
    ]
    twins = cv[:2].assign(risk=[0.3 - 1e-9, 0.29])
    assert list(rules.judged(found, twins)["is_below"]) == [False, True]


def test_a_messy_file_a_frame_and_another_order_give_the_same_answers(linear, tmp_path):
    table = patients()
    clean = linear.predict(FOLDER / "patients.csv")
    messy = table[::-1].assign(side=table["side"].str.upper()).rename(columns=str.title)
    text = "Export of Müller's ward\n\n" + messy.to_csv(index=False, sep=";", decimal=",")
    (tmp_path / "messy.csv").write_text(text, encoding="cp1252")
    backwards = linear.predict(tmp_path / "messy.csv")
    pd.testing.assert_frame_equal(backwards[::-1].reset_index(drop=True), clean)
    pd.testing.assert_frame_equal(linear.predict(table.set_index("patient")), clean)


def test_scores_may_come_in_a_table_of_their_own(everything, tmp_path):
    table = patients()
    table[["patient", "score"]][::-1].to_csv(tmp_path / "scores.csv", index=False)
    apart = everything.predict(table.drop(columns="score"), {"vendor": tmp_path / "scores.csv"})
    pd.testing.assert_frame_equal(apart, everything.predict(table))


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (like_safe({}, {"age": "6O"}), {}, r"patient N1\): '6O' in 'age' is not a number"),
        (like_safe({}).rename(columns={"age": "agee"}), {}, "needs the column 'age'. Did you mean"),
        (like_safe({}).rename(columns={"patient": "case"}), {}, "--id"),
        (like_safe({})[["patient", "hospital"]], {}, "no patient has data"),
        (like_safe({}), {"site": "South"}, "says North, and --site says South"),
        (like_safe({}), {"files": {"frame": "{patient}"}}, "Did you mean 'frames'"),
        (
            like_safe({}),
            {"files": {"frames": "nowhere/{patient}/*"}},
            "--files frames.* matches no",
        ),
        (like_safe({}), {"files": {"frames": "frames/*"}}, "write {patient}"),
        (like_safe({}), {"files": {"ct": FILES["ct"]}}, "--files ct.mask=PATTERN"),
        (like_safe({}), {"out": EVERYTHING}, "also an input"),
    ],
)
def test_a_mistake_is_named(everything, table, options, message):
    with pytest.raises(StudyError, match=message):
        everything.predict(table, **options)


@pytest.fixture
def frames(tmp_path):
    """Three patients, each with a frame of their own."""
    for at in range(3):
        (tmp_path / f"N{at}").mkdir()
        frame = PIL.Image.open(sorted(FOLDER.glob("frames/*/*"))[-1 - at % 2])
        frame.save(tmp_path / f"N{at}" / "1.jpg", quality=90 + at)
    return {"frames": f"{tmp_path}/{{patient}}/*"}


def test_an_unusable_file_or_a_crash_costs_only_that_patients_source(
    everything, frames, tmp_path, monkeypatch
):
    (tmp_path / "N0" / "1.jpg").write_text("no image")
    work = Examiner._work

    def crashing(self, items, *others):
        return os._exit(1) if items[0]["file"].parent.name == "N1" else work(self, items, *others)

    monkeypatch.setattr(Examiner, "_work", crashing)
    found = everything.predict(like_safe({}, {}, {}), frames, cores=2)
    assert list(found["sources_used"]) == ["clinical", "clinical", "clinical+frames"]
    assert "N0/1.jpg: The file is not a JPEG" in found["warnings"][0]
    assert "crashed" in found["warnings"][1]


def test_a_run_that_is_cut_short_resumes_and_then_leaves_nothing(
    everything, frames, tmp_path, monkeypatch
):
    table, out, work = like_safe({}, {}, {}), tmp_path / "out" / "calls.csv", Examiner._work

    def failing_for(patient):
        def failing(self, items, *others):
            if items[0]["file"].parent.name == patient:
                raise OSError("The disk is gone")
            return work(self, items, *others)

        return failing

    whole = everything.predict(table, frames, cores=2)
    monkeypatch.setattr(Examiner, "_work", failing_for("N2"))
    with pytest.raises(OSError, match="gone"):
        everything.predict(table, frames, out=out, cores=1)
    assert not out.exists()
    monkeypatch.setattr(Examiner, "_work", failing_for("N0"))
    pd.testing.assert_frame_equal(everything.predict(table, frames, out=out), whole)
    assert list(out.parent.iterdir()) == [out]


def test_a_frame_given_as_a_tile_and_mri_given_as_ct_are_flagged(everything, tmp_path):
    (warning,) = everything.predict(with_files(), FILES)["warnings"]
    assert "unlike" not in warning
    assert "H&E" not in warning
    rng = np.random.default_rng(0)
    mask = scans.draw_mask(rng)
    scans.write_volume(scans.draw_scan("mri", mask, 0, 1, rng), tmp_path / "N0.nii")
    scans.write_volume(mask, tmp_path / "N0-mask.nii")
    shutil.copy(sorted(FOLDER.glob("frames/*/*"))[-1], tmp_path / "N0.jpg")
    ends = {"ct": ".nii", "ct.mask": "-mask.nii", "tiles": ".jpg"}
    files = {key: f"{tmp_path}/{{patient}}{end}" for key, end in ends.items()}
    (warning,) = everything.predict(like_safe({}), files)["warnings"]
    assert "ct: the features are unlike" in warning
    assert "tiles: the images do not have the colours of H&E" in warning


@needs_shared
def test_real_tiles_have_the_colours_of_he_and_real_frames_have_not():
    tiles = sorted((DATA / "he_tiles" / "tcga").iterdir())[::10]
    assert all(looks.are_he(sorted(folder.iterdir())) for folder in tiles)
    frames = sorted((DATA / "colonoscopy" / "kvasir_seg").rglob("*.jpg"))[:20]
    assert frames
    assert not any(looks.are_he([frame]) for frame in frames)


def test_a_page_has_the_risk_its_parts_and_pictures_and_keeps_text_as_text(everything, tmp_path):
    odd = like_safe({"patient": "../<b>x", "side": "<script>"})
    found = everything.predict(pd.concat([with_files(), odd]), FILES, explain=tmp_path / "pages")
    pages = {path.stem: path.read_text() for path in tmp_path.rglob("*.html")}
    assert len(pages) == len(list((tmp_path / "pages").iterdir())) == 2
    page = pages.pop(found["patient"][0])
    risk = f"{found['probability'][0]:.1%}"
    # The SHAP values of the stack lead to the risk that is reported.
    assert f"<b>{risk}</b>" in page
    assert f"to {risk}" in page.partition("<h3>everything:")[2].partition("</h3>")[0]
    for words in ("research use", "Risk without it", "Grad-CAM", "each tile", "the scan and the"):
        assert words in page
    (other,) = pages.values()
    assert "<script>" not in other
    assert "&lt;script&gt;" in other
