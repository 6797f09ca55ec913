"""What the jobs that explain a model share: numbered patients, the fits, and where results go."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from msiscreen.explain.cases import case_numbers
from msiscreen.explain.exhibits import Exhibits
from msiscreen.study import folds
from msiscreen.study.config.explain import Explain
from msiscreen.study.fits import load_fit
from msiscreen.study.outputs import read_csv, write_csv


class ExplanationJob:
    """`fits` are a model's fits, or the folder of them. `out` has the rule's outputs by name."""

    def __init__(
        self,
        spec: Mapping[str, Any],
        patients: Path,
        key: Path,
        fits: Sequence[Path],
        out: Mapping[str, str],
    ) -> None:
        self.settings, self.seed = Explain.model_validate(spec["settings"]), int(spec["seed"])
        cases = read_csv(key, {"case": "int64"}).set_index("patient")
        self.patients = folds.read_patients(patients).join(cases)
        folder = fits[0] if fits[0].is_dir() else fits[0].parent
        self.fits = {name: folder / f"{name}.fit" for name in folds.fit_names(self.patients)}
        self.facts = {name: load_fit(path, parts=False).facts for name, path in self.fits.items()}
        self.out = {name: Path(path) for name, path in out.items()}
        self.exhibits = Exhibits(folder.name, self.out["figures"], self.out["tables"])


def write_case_key(patients: Path, seed: int, out: Path) -> None:
    numbers = case_numbers(folds.read_patients(patients).index, seed)
    write_csv(numbers.reset_index()[["case", "patient"]], out)
