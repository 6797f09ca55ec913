"""Chooses and captions the explanations of a learner or a stack."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from msiscreen.explain import chosen, selection, shap_plots
from msiscreen.explain.calculator import calculator
from msiscreen.explain.contributions import Contributions, contributions
from msiscreen.explain.exhibits import Exhibits
from msiscreen.explain.nomogram import draw_nomogram, nomogram
from msiscreen.explain.variables import Reading
from msiscreen.report.signatures import selection_table
from msiscreen.report.wording import counted
from msiscreen.study.config.explain import Explain
from msiscreen.study.fits import FINAL

FEWEST_HELD_OUT = 30
MOST_IN_A_NOMOGRAM = 25
MOST_DESCRIBED = 1000
SELECTION = "Feature selection"


@dataclass(frozen=True)
class RowExplanations:
    """`reading` is of the final fit, `fits` has every fit's facts, and `patients` has cases."""

    reading: Reading
    fits: Mapping[str, Mapping[str, Any]]
    patients: pd.DataFrame
    settings: Explain
    seed: int
    out: Exhibits

    def add_all(self) -> None:
        if self.reading.variables:
            shap = self._add_shap()
            if "formula" in self.fits[FINAL]:
                self._add_nomogram()
        else:
            caption = "The final fit kept no column, so it gives every patient the same risk."
            self.out.text("SHAP", "Nothing to explain", caption)
        if "selection" in self.fits[FINAL]:
            self._add_selection()
            if self.reading.variables:
                self._add_chosen(shap)

    @cached_property
    def _labelled(self) -> pd.DataFrame:
        """In the order of their case numbers, so that the first few are a random sample."""
        own = self.patients.sort_values("case")
        return own[own["label"].notna() & own.index.isin(self.reading.rows.index)]

    @cached_property
    def _training(self) -> pd.Index:
        return self._labelled.index[self._labelled["split"] == "cv"]

    @cached_property
    def _shown(self) -> pd.Index:
        """Held-out patients, followed by the training patients if those are too few."""
        held_out = self._labelled.index.difference(self._training, sort=False)
        return held_out if len(held_out) >= FEWEST_HELD_OUT else held_out.append(self._training)

    def _who(self, patients: pd.Index) -> str:
        seen = int(patients.isin(self._training).sum())
        if seen in (0, len(patients)):
            return counted(len(patients), "training patient" if seen else "held-out patient")
        return f"{len(patients) - seen:,} held-out and {counted(seen, 'training patient')}"

    def _add_shap(self) -> Contributions:
        most, wanted = self.settings.features, self._shown[: self.settings.patients]
        shap = contributions(self.reading, wanted, self._training, self.seed)
        patients, leading = shap.values.index, shap.leading(most)
        by_case = shap.values.set_axis(pd.Index(self.patients["case"][patients]))
        by_case.insert(0, "(base value)", shap.base, allow_duplicates=True)
        self.out.table("shap_values", by_case.reset_index(allow_duplicates=True))
        means = leading.values.abs().mean().rename_axis("feature").reset_index(name="mean_abs_shap")
        caption = (
            f"How far each feature moves the final fit's log odds of a positive result, on average "
            f"over {self._who(patients)}. {'' if shap.is_exact else 'The values are sampled. '}"
            "They describe the model, not causes."
        )
        paths = self.out.figure("shap_bar", "SHAP", "What weighs most", caption, means)
        shap_plots.draw_bars(leading, paths)
        caption = (
            f"One point for each of {self._who(patients)}. Colour ranks a number from low to high. "
            "A category's levels are named in their own colours. Grey is missing, or a rare level."
        )
        paths = self.out.figure("shap_beeswarm", "SHAP", "Which way each feature pushes", caption)
        shap_plots.draw_beeswarm(leading, paths)
        ends = dict.fromkeys([str(shap.logits.idxmax()), str(shap.logits.idxmin())])
        titles = {
            patient: f"Case {self.patients['case'][patient]}, "
            f"{'positive' if self.patients['label'][patient] else 'negative'}"
            for patient in ends
        }
        caption = (
            f"The highest and the lowest risk among {self._who(patients)}, each headed by the true "
            "result. From the bottom up, the features lead from the base value to the model's risk."
        )
        paths = self.out.figure("shap_waterfall", "SHAP", "Single cases", caption)
        shap_plots.draw_waterfalls(shap, titles, most, paths)
        return shap

    def _add_nomogram(self) -> None:
        if (count := len(self.reading.variables)) > MOST_IN_A_NOMOGRAM:
            caption = f"It takes up to {MOST_IN_A_NOMOGRAM} features, and this model has {count:,}."
            self.out.text("Nomogram", "No nomogram", caption)
            return
        chart = nomogram(self.reading, self._training)
        caption = (
            "Read each feature's points off the top scale, add them, and read the total's risk."
        )
        caption += " Values too close together to be marked are in nomogram.csv."
        if "harmonise" in dict(self.reading.model.steps):
            caption += " Its scales are of values after ComBat; the calculator takes raw ones."
        if self.reading.imported:
            caption += " An imported score appears as its risk; the calculator takes the score."
        paths = self.out.figure("nomogram", "Nomogram", "Nomogram", caption, chart.table())
        draw_nomogram(chart, paths)
        caption = "The final fit's own risk, worked out in this page. For research use only."
        self.out.text("Nomogram", "Calculator", caption, calculator(self.reading, self._training))

    def _add_selection(self) -> None:
        lassos = [step for step in self.fits[FINAL]["selection"] if step.get("paths")]
        for number, step in enumerate(lassos, 1):
            name = "lasso" if number == 1 else f"lasso_{number}"
            caption = (
                f"In the final fit. At the dashed line, λ = {step['penalty']:.3g}, the LASSO kept "
                f"{counted(step['kept'], 'column')}; the largest are named."
            )
            table = selection.path_table(step)
            selection.draw_lasso(
                step, self.out.figure(name, SELECTION, "LASSO path", caption, table)
            )
        if len(table := selection_table({self.out.model: self.fits})):
            table = table.sort_values(["in_final_fit", "folds_chosen"], ascending=False)
            shown = table.head(2 * self.settings.features)
            caption = (
                f"Each fold chose its features anew: {len(table):,} were ever chosen, and "
                f"{len(shown)} are shown. One that few folds chose may stand in for a similar one."
            )
            paths = self.out.figure("frequencies", SELECTION, "How stable the choice is", caption)
            selection.draw_frequencies(shown, paths)

    def _add_chosen(self, shap: Contributions) -> None:
        patients = self._shown[:MOST_DESCRIBED]
        labels, who = self._labelled["label"][patients].astype(int), self._who(patients)
        if patients.isin(self._training).any():
            who += " (those that chose the features overstate any separation)"
        numbers = [one for one in shap.variables if not one.levels][: self.settings.features]
        values = pd.DataFrame({one.name: self.reading.values(one)[patients] for one in numbers})
        which = f"The chosen numeric features of most weight, in {who}."
        if len(numbers) > 1:
            pairs = values.corr("spearman")
            table = pairs.reset_index(names="(feature)")
            paths = self.out.figure("correlations", SELECTION, "Correlations", which, table)
            chosen.draw_correlations(pairs, paths)
        if numbers:
            table = chosen.quartile_table(values, labels)
            paths = self.out.figure("box_plots", SELECTION, "By true result", which, table)
            chosen.draw_boxes(values, labels, paths)
        matrix = self.reading.matrix(patients)
        if len(self.reading.variables) > 1 and len(np.unique(matrix, axis=0)) > 4:
            caption = f"All chosen features, in {who}. Only closeness has a meaning."
            paths = self.out.figure("tsne", SELECTION, "t-SNE", caption)
            chosen.draw_tsne(chosen.tsne(matrix, self.seed), labels, paths)
