"""Random edits to one study, in random order: each computes its due, and a rebuild agrees."""

import copy
import os
import shutil

import numpy as np
import pandas as pd
import pytest
from frame_studies import CONFIG, write_frame, write_study
from studies import cache_entries, computed, differences, msiscreen, snakemake, table, write_config

pytestmark = pytest.mark.slow
SEEDS = os.environ.get("SEEDS", "0").split()
EDITS_TO_A_REBUILD = 4
ONE_PATIENT = {"prepare_files": 1, "embed_bags": 1}
FITS = {"fit_learner", "fit_network", "fit_ensemble"}


class Study:
    """Each edit runs the study, and checks the row of docs/updates.md that it stands for."""

    def __init__(self, folder, seed):
        self.rng = np.random.default_rng(seed)
        self.config = copy.deepcopy(CONFIG) | {"explain": {"models": ["lr"]}}
        self.config["ensembles"].pop("vote")
        self.folder = write_study(folder / "study", self.config)
        self.rows = pd.read_csv(self.folder / "patients.csv", dtype=str, index_col="patient")
        self.run()

    def run(self, command=None):
        shuffled = self.rows.sample(frac=1, random_state=self.rng)
        shuffled.to_csv(self.folder / "patients.csv", sep=self.rng.choice([",", ";"]))
        write_config(self.folder, self.config)
        self.terminal = (
            msiscreen(command, self.folder) if command else snakemake(self.folder, cores=2)
        )
        # A bundle's probes follow its fits, and whichever model is the primary one.
        return {rule: n for rule, n in computed(self.terminal).items() if rule != "pack_bundle"}

    def pick(self, split):
        rows = table(self.folder / "results" / "msi" / "scores" / "tuned.csv")
        return str(self.rng.choice(rows.loc[rows["split"] == split, "patient"]))

    def admit(self, hospital, place=""):
        patient = f"NEW{self.rng.integers(10**8)}"
        self.rows.loc[patient] = self.rows.loc[self.pick("cv")]
        self.rows.loc[patient, "hospital"] = hospital
        write_frame(self.folder / "frames" / patient / "0.jpg", self.rng)
        if place:
            with (self.folder / "splits" / "msi.csv").open("a") as file:
                file.write(f"{patient},{place}\n")
        return patient

    def edit_nothing_used(self):
        self.rows["remark"] = self.rng.integers(99, size=len(self.rows))
        assert self.run() == {}
        assert "Jobs: 0 run" in self.terminal
        assert "Retired" not in self.terminal

    def edit_touch_and_move(self):
        for frame in self.folder.glob("frames/*/*"):
            os.utime(frame)
        self.folder = self.folder.rename(self.folder.with_name(f"moved {self.rng.integers(99)}"))
        assert self.run() == {}

    def edit_new_held_out_patients(self):
        self.admit("North", "test,")
        self.admit("Harbour")
        assert self.run() == {"prepare_files": 2, "embed_bags": 2, "score_network": 2}
        assert "Why: 2 patients added." in self.terminal

    def edit_replace_a_frame(self):
        split = self.rng.choice(["cv", "test", "harbour"])
        frame = self.folder / "frames" / self.pick(split) / "0.jpg"
        write_frame(frame, self.rng, level=2)
        os.utime(frame, (0, 0))
        done = self.run()
        assert done.items() >= ONE_PATIENT.items()
        # The frozen encoder's learner and the network: in the other fold, and finally.
        fits = (done.get("fit_learner"), done.get("fit_network"))
        assert fits == ((2, 2) if split == "cv" else (None, None))
        assert "Why: files of 1 patient were changed or touched in frames." in self.terminal

    def edit_a_clinical_value(self):
        self.rows.loc[self.pick("cv"), "age"] = str(self.rng.integers(96, 99))
        assert self.run().keys() == {"fit_learner", "fit_ensemble"}
        assert "Why: values changed in clinical" in self.terminal

    def edit_new_model_and_ensemble(self):
        self.config["models"]["plain"] = {"source": "clinical", "grid": {"C": self.rng.random()}}
        self.config["ensembles"]["pair"] = {"method": "soft", "of": ["plain", "tuned"]}
        assert self.run() == {"fit_learner": 3, "fit_ensemble": 3}
        assert "Why: the config changed in ensembles.pair, models.plain." in self.terminal

    def edit_add_and_drop_a_target(self):
        before = (self.folder / "results" / "msi" / "predictions.csv").stat().st_mtime_ns
        self.config["targets"]["braf"] = {"column": "braf", "positive": "mutated"}
        self.config["targets"]["braf"]["negative"] = "wild-type"
        done = self.run()
        assert done.keys() == FITS | {"score_network"}
        assert (self.folder / "results" / "msi" / "predictions.csv").stat().st_mtime_ns == before
        del self.config["targets"]["braf"]
        assert self.run() == {}
        assert not (self.folder / "results" / "braf").exists()

    def edit_admit_and_withdraw_a_training_patient(self):
        patient = self.admit("South", f"cv,{self.rng.integers(2)}")
        done = self.run()
        assert done.items() >= {**ONE_PATIENT, "fit_network": 2}.items()
        assert done.keys() > FITS
        assert self.traces_of(patient) > {"results", ".msiscreen"}
        self.rows = self.rows.drop([patient, self.pick("cv")])
        done = self.run()
        assert FITS <= done.keys() <= FITS | {"score_network"}
        assert "results" not in self.traces_of(patient)
        assert self.run("purge") == {}
        assert self.traces_of(patient) == {"splits"}
        assert cache_entries(self.rebuilt()) == cache_entries(self.folder)

    def traces_of(self, patient):
        files = (path for path in self.folder.rglob("*") if path.is_file())
        found = (path for path in files if patient.encode() in path.read_bytes())
        return {path.relative_to(self.folder).parts[0] for path in found}

    def rebuilt(self):
        clean = self.folder.with_name("clean")
        shutil.rmtree(clean, ignore_errors=True)
        made = shutil.ignore_patterns("results", "logs", ".msiscreen", ".snakemake")
        snakemake(shutil.copytree(self.folder, clean, ignore=made), cores=2)
        assert differences(self.folder, clean) == []
        return clean


@pytest.mark.parametrize("seed", [*map(int, SEEDS)])
def test_after_any_edits_only_their_due_is_computed_and_a_clean_rebuild_agrees(tmp_path, seed):
    study = Study(tmp_path, seed)
    edits = study.rng.permutation([name for name in dir(Study) if name.startswith("edit_")])
    for count, name in enumerate(edits, 1):
        print(name, flush=True)
        getattr(study, name)()
        if count % EDITS_TO_A_REBUILD == 0 or count == len(edits):
            study.rebuilt()
