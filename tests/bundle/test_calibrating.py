import numpy as np
import pandas as pd
import pytest
from bundle.fixtures import EVERYTHING, FILES, LINEAR, like_safe, new_site, patients, with_files
from scipy.stats import binom
from typer.testing import CliRunner

import msiscreen
from msiscreen.bundle.sketch import sketch_of, trained_among
from msiscreen.cli import app
from msiscreen.study.config.study import RuleOut
from msiscreen.study.errors import StudyError

PROMISE = RuleOut(sensitivity=0.9, confidence=0.9)


@pytest.fixture(scope="module")
def linear():
    return msiscreen.load(LINEAR)


def calibrated(bundle, table, out, promise=PROMISE, **options):
    report = bundle.calibrate(table, out=out, promise=promise, **options)
    return msiscreen.load(out), report


def test_the_threshold_misses_as_many_positives_as_the_binomial_allows(linear, tmp_path):
    table = new_site(600)
    after, report = calibrated(linear, table, tmp_path / "lake")
    is_positive = table["msi"] == "MSI-H"
    count = is_positive.sum()
    allowed = max(k for k in range(count) if binom.cdf(k, count, 0.1) <= 0.1)
    risks = np.sort(linear.predict(table)["probability"][is_positive])
    assert after.manifest.rules[-1].threshold == risks[allowed]
    ruled_out = after.predict(table)["call"] == "ruled out"
    assert 0 < (ruled_out & is_positive).sum() <= allowed
    assert "guarantees 90% sensitivity with 90% confidence" in report
    assert "guarantees 90%" in after.card


def test_the_scale_moves_to_the_sites_prevalence_and_keeps_the_order(linear, tmp_path):
    table = new_site(600).dropna(subset="msi")
    table = table[(table["msi"] == "MSI-H") | (table.index % 4 == 0)]
    before = linear.predict(table)["probability"]
    after = calibrated(linear, table, tmp_path / "lake")[0].predict(table)["probability"]
    share = (table["msi"] == "MSI-H").mean()
    assert before.mean() < share - 0.1
    assert after.mean() == pytest.approx(share, abs=0.01)
    assert after.corr(before, "spearman") == pytest.approx(1)
    rare = calibrated(linear, table, tmp_path / "rare", prevalence=0.05)[0]
    assert rare.predict(new_site(600, seed=2))["probability"].mean() < 0.1


def test_other_sites_keep_their_scales_and_thresholds(linear, tmp_path):
    lake, _ = calibrated(linear, new_site(300), tmp_path / "lake")
    both, _ = calibrated(lake, new_site(300, 2, "Hill"), tmp_path / "both")
    again, _ = calibrated(both, new_site(300, 3, "HILL"), tmp_path / "again")
    for earlier, site in ((linear, "North"), (lake, "Lake")):
        table = new_site(50, 4, site)
        pd.testing.assert_frame_equal(again.predict(table), earlier.predict(table))
        assert "ruled out" in set(again.predict(table)["call"])
    assert len(again.manifest.rules) == len(both.manifest.rules) == len(lake.manifest.rules) + 1
    assert again.manifest.rules[-1] != both.manifest.rules[-1]


def test_a_site_with_its_own_unit_is_then_held_to_that_unit(linear, tmp_path):
    table = new_site(300)
    after, _ = calibrated(
        linear, table.assign(haemoglobin=10 * table["haemoglobin"]), tmp_path / "b"
    )
    own, other = after.predict(
        like_safe(*({"hospital": "Lake", "haemoglobin": value} for value in (1400, 140)))
    )["warnings"]
    assert not own
    assert "check its unit" in other


def test_with_too_few_positives_it_says_what_is_needed_and_rules_out_no_one(tmp_path):
    table = new_site(200).dropna(subset="msi").groupby("msi").head(10)
    words = table["msi"].replace({"MSI-H": "lost", "MSS": "kept", "MSI-L": "kept"})
    table.drop(columns=["hospital", "msi"]).assign(mmr=words).to_csv(
        tmp_path / "t.csv", index=False
    )
    command = f"calibrate {LINEAR} --patients {tmp_path}/t.csv --out {tmp_path}/b --site Lake"
    options = "--label mmr --positive lost --negative kept --sensitivity 0.95 --confidence 0.9"
    printed = CliRunner().invoke(app, f"{command} {options}", catch_exceptions=False).output
    # 0.95 ** 45 is just under 0.1, and 0.1 ** (1 / 10) is 0.794.
    assert "needs 35 more. They could promise 79% now" in printed
    found = msiscreen.load(tmp_path / "b").predict(table)
    assert set(found["call"]) == {"test"}
    assert found["warnings"].str.contains("needs 45 positive patients and had 10").all()


def test_training_patients_give_no_guarantee_and_test_patients_may(linear, tmp_path):
    table = patients()
    mixed = pd.concat([table.query("split == 'cv'")[:40], new_site(200, name="North")])
    with pytest.raises(StudyError, match=r"About [345]\d of these .* trained linear"):
        linear.calibrate(mixed, out=tmp_path / "b")
    assert not list(tmp_path.iterdir())
    assert "needs all of these to be new" in linear.calibrate(
        table.query("split == 'test'"), out=tmp_path / "b"
    )
    same_ids = new_site(120).assign(patient=table["patient"])
    assert linear.calibrate(same_ids, out=tmp_path / "b")


def test_a_calibrated_bundle_keeps_its_networks(tmp_path):
    before, frames = msiscreen.load(EVERYTHING), {"frames": FILES["frames"]}
    after, _ = calibrated(before, new_site(100), tmp_path / "lake")
    found = after.predict(with_files(), frames)
    assert "frames" in found["sources_used"][0]
    pd.testing.assert_frame_equal(found, before.predict(with_files(), frames))


def test_sources_that_a_site_was_not_calibrated_for_are_said_to_keep_the_studys_scale(tmp_path):
    after, _ = calibrated(msiscreen.load(EVERYTHING), new_site(100), tmp_path / "lake")
    found = after.predict(with_files().assign(hospital="Lake"), {"frames": FILES["frames"]})
    assert "this site was not calibrated for the sources" in found["warnings"][0]


def test_calibrating_tells_of_categories_that_the_model_does_not_know(linear, tmp_path):
    _, report = calibrated(linear, new_site(100).assign(side="colon"), tmp_path / "lake")
    assert "no training patient had 'colon'" in report


def test_the_sketch_does_not_tell_one_patient():
    rng = np.random.default_rng(0)
    risks = pd.Series(rng.random(500), [f"P{at}" for at in range(500)])
    sketch = sketch_of(risks)
    assert trained_among(sketch, risks) == 500
    assert not any(trained_among(sketch, risks[at : at + 1]) for at in range(500))
    assert not any(trained_among(sketch, risks * 0 + rng.random(500)) for _ in range(50))


def test_patients_of_no_known_site_and_unknown_labels_are_refused(linear, tmp_path):
    with pytest.raises(StudyError, match="--site NAME"):
        linear.calibrate(new_site(30).drop(columns="hospital"), out=tmp_path / "b")
    with pytest.raises(StudyError, match="--positive"):
        linear.calibrate(new_site(30).replace("MSI-H", "high"), out=tmp_path / "b")
