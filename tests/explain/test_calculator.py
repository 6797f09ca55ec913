import numpy as np
import pandas as pd
import pytest
from explain.synthetic_rows import fitted, members_of, stacked, table

from msiscreen.ensembles.stacking import predict_stack
from msiscreen.explain.calculator import calculator
from msiscreen.pipeline import importing
from msiscreen.study.names import SITE


@pytest.fixture
def show(browser):
    page, faults = browser.new_page(offline=True, viewport={"width": 360, "height": 900}), []
    for event in ("console", "pageerror", "request", "dialog"):
        page.on(event, lambda fault: faults.append(fault))

    def forms(*readings):
        page.set_content("".join(calculator(one, one.rows.index) for one in readings))
        return page.locator("form").all()

    yield forms
    assert not faults
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.close()


def enter(form, values):
    """The probability shown, or None."""
    names = form.locator("label > span").all_text_contents()
    for name, value in values.items():
        field = form.locator("input, select").nth(names.index(name))
        if isinstance(value, str):
            field.select_option(label=value)
        else:
            field.fill("" if np.isnan(value) else repr(float(value)))
    shown = form.locator("output").get_attribute("data-probability")
    return float(shown) if shown else None


def test_it_gives_the_models_own_probability_once_every_field_is_filled(show):
    rows, labels = table()
    reading = fitted(rows, labels, imbalance="weights")
    (form,) = show(reading)
    assert enter(form, {"age": 60, "side": "Left"}) is None
    patients = rows[:2].assign(cea=[2.5, 5000.0])
    for (_, values), risk in zip(patients.iterrows(), reading.model.predict(patients), strict=True):
        assert enter(form, values) == pytest.approx(risk, abs=1e-12)
        assert f"Risk: {risk:.1%}" in form.inner_text()
        assert ("check its unit" in form.inner_text()) == (values["cea"] > 1000)


def test_a_stack_takes_risks_and_imported_scores_and_does_without_an_absent_member(show):
    rows, labels = table()
    raw = members_of(labels)
    vendor = importing.fit_scores(raw["he"], labels)
    members = raw.assign(he=importing.predict_scores(vendor, raw["he"].to_numpy()))
    maps = {"he": {**vendor.facts, "margin": importing.MARGIN}}
    fit, reading = stacked(members, rows[["side"]], labels, maps)
    (form,) = show(reading)
    for patient, risk in zip(rows.index, predict_stack(fit, members[:2], rows), strict=False):
        values = {"he score": raw["he"][patient], "ct risk (%)": 100 * raw["ct"][patient]}
        assert enter(form, {**values, "side": rows["side"][patient]}) == pytest.approx(risk)
    assert enter(form, {"ct risk (%)": 120}) is None


def test_a_harmonised_model_takes_raw_values_and_the_site(show):
    rows, labels = table(noise=2)
    rows[SITE] = pd.Series(np.resize(["north", "south"], len(rows)), rows.index, object)
    rows.loc[rows[SITE] == "north", "age"] += 15
    reading = fitted(rows, labels, combat=True)
    (form,) = show(reading)
    values, risks = rows.iloc[0].drop(SITE), set()
    for site in ("north", "south", "another site"):
        risks.add(risk := reading.model.predict(rows[:1].assign(**{SITE: site}))[0])
        assert enter(form, {**values, "site": site}) == pytest.approx(risk)
    assert len(risks) == 3


def test_users_text_stays_text_and_two_calculators_share_a_page(show):
    rows, labels = table()
    name, level = 'CEA <b>"ng/ml"</b> & </script>', "</option><i>l'eft $x$"
    odd = rows.rename(columns={"cea": name}).replace({"Left": level})
    first, second = fitted(odd, labels), fitted(rows[["age"]], labels)
    one, other = show(first, second)
    patient = odd[odd["side"] == level][:1]
    assert enter(one, patient.iloc[0]) == pytest.approx(first.model.predict(patient)[0])
    assert enter(other, {}) is None
    assert enter(other, patient.iloc[0][["age"]]) == pytest.approx(second.model.predict(patient)[0])
    assert one.locator("b, i").count() == 0
