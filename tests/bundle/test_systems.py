"""The bundle of format 1 with attention, a branch, a summary, wider views and feature files."""

import numpy as np
import pandas as pd
import pytest
from bundle.fixtures import EVERYTHING, FILES, FOLDER, forged, with_files

import msiscreen
from msiscreen.bundle.kinds import SCORERS
from msiscreen.bundle.opening import Opened
from msiscreen.bundle.patients import Given, read_patients
from msiscreen.bundle.scoring import score_patients
from msiscreen.features.stamp import write_stamp
from msiscreen.study.errors import StudyError

SYSTEMS = FOLDER / "systems.msiscreen"
OWN = {"he": FILES["he"], "uni": f"{FOLDER}/{{patient}}.h5"}


def test_every_member_gives_the_studys_probability_from_raw_files(tmp_path):
    bundle = Opened(SYSTEMS)
    given = read_patients(bundle.manifest, Given(with_files(), OWN))
    scored = score_patients(bundle, given, tmp_path, cores=1, draws=True)
    expected = pd.read_csv(FOLDER / "systems.csv")
    assert set(expected["model"]) == set(bundle.manifest.members)
    for patient, model, probability in expected.itertuples(index=False):
        assert scored.evidence.risks[model][patient] == pytest.approx(probability, abs=1e-5), model
    assert any("tile's attention" in caption for _, caption in scored.pictures[patient])


def test_the_risk_without_a_source_is_that_of_a_patient_who_lacks_it(tmp_path):
    bundle = Opened(SYSTEMS)

    def evidence(table):
        given = read_patients(bundle.manifest, Given(table, OWN))
        return score_patients(bundle, given, tmp_path, cores=1).evidence

    lacking = evidence(with_files()[["patient"]])
    without = evidence(with_files()).without("clinical", bundle.manifest.members)
    assert bundle.score(without).item() == lacking.risks["systems"].item()
    assert without.risks["branched"].item() == lacking.risks["branched"].item()


def test_the_fixtures_have_every_kind_of_member():
    members = [
        one for path in (SYSTEMS, EVERYTHING) for one in Opened(path).manifest.members.values()
    ]
    assert {member.kind for member in members} == SCORERS.keys()


@pytest.mark.parametrize(
    ("width", "extractor", "words"),
    [(7, "synthetic", "width is 7, and the model's is 6"), (6, "other", "extractor is other")],
)
def test_features_of_another_encoder_are_never_scored(tmp_path, width, extractor, words):
    (patient,) = with_files()["patient"]
    write_stamp(tmp_path / f"{patient}.h5", np.ones((3, width)), None, 256, 224, extractor)
    found = msiscreen.load(SYSTEMS).predict(with_files(), files={"uni": tmp_path / "{patient}.h5"})
    assert (found["call"].item(), found["probability"].isna().item()) == ("test", True)
    assert words in found["warnings"].item()


def test_attention_larger_than_its_weights_is_refused(tmp_path):
    def change(manifest):
        manifest["members"]["transformer"]["content"]["shape"]["width"] = 10**6

    bundle = msiscreen.load(forged(SYSTEMS, tmp_path / "forged.msiscreen", change))
    with pytest.raises(StudyError, match="does not suit its weights"):
        bundle.predict(with_files(), files={"uni": OWN["uni"]})
