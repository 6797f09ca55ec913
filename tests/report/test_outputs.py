"""What a finished study leaves for the paper."""

import html
import re

import pandas as pd
import pytest
import yaml
from openpyxl import load_workbook
from PIL import Image
from studies import msiscreen, table

from msiscreen.report.blocks import Chapter, Folded, Picture
from msiscreen.report.files import files
from msiscreen.report.page import render_page
from msiscreen.report.workbook import write_workbook
from msiscreen.study.config.file import parse_config


def page_text(study):
    page = (study / "results" / "report.html").read_text()
    return html.unescape(re.sub(r"data:image/[^\"]*", "", page))


def test_the_page_opens_on_the_held_out_result_and_the_rule_out_in_plain_words(study):
    opening = page_text(study).split("Contents")[0]
    rows = table(study / "results/msi/predictions.csv").query(
        "model == 'vendor' and split == 'test'"
    )
    limits = table(study / "results/msi/tables/thresholds.csv").set_index(["model", "cutoff"])
    is_out = rows["probability"] < limits.loc[("vendor", "rule_out"), "threshold"]
    saved, missed = 1000 * is_out.mean(), 1000 * (is_out & rows["label"]).mean()
    assert "The primary model is vendor" in opening
    assert saved > 0
    assert re.search(
        rf"saves {saved:.0f} \(.*?\) laboratory tests and misses {missed:.0f} ", opening
    )


def test_serious_findings_head_the_page_and_a_promise_that_cannot_be_made_is_not(bare_study):
    opening = page_text(bare_study).split("Contents")[0]
    assert "With 0 positive patients in the external cohort late" in opening
    assert "needs 45 positive patients in cross-validation, and there are 24" in opening
    assert "saves" not in opening


def test_nothing_that_is_passed_on_names_a_patient_or_a_file(study):
    book = load_workbook(study / "results" / "tables.xlsx", read_only=True)
    cells = str([row for sheet in book for row in sheet.values])
    for text in (page_text(study), (study / "results" / "methods.txt").read_text(), cells):
        assert not re.search(r"PT\d{5}|secret_table", text)


def test_files_are_named_on_request(tmp_path):
    (tmp_path / "sources").mkdir()
    (tmp_path / "sources/he.csv").write_text("patient,dropped,problem\nP1,,Damaged.\n")
    (tmp_path / "problems.csv").write_text("patient,file\nP1,tiles/P1.png\n")
    (tmp_path / "duplicates.csv").write_text("patient,file\n")
    config = {
        "patients": "patients.csv",
        "targets": {"msi": {"column": "msi", "positive": 1, "negative": 0}},
        "sources": {"he": {"kind": "tiles", "files": "tiles/{patient}.png"}},
        "models": {"net": {"source": "he", "network": "resnet18"}},
    }
    for wanted in (False, True):
        blocks = files(tmp_path, parse_config(config | {"report": {"identifiers": wanted}}))
        assert ("tiles/P1.png" in str(list(blocks))) == wanted


def test_every_figure_is_a_vector_pdf_and_a_300_dpi_png(study):
    pictures = list((study / "results/msi/figures").glob("*.png"))
    assert len(pictures) == 10
    for path in pictures:
        assert Image.open(path).info["dpi"] == pytest.approx((300, 300), abs=0.1)
        assert b"/Subtype /Image" not in path.with_suffix(".pdf").read_bytes(), path


def test_the_workbook_has_numbers_as_numbers_and_no_formula(study, hostile):
    book = load_workbook(study / "results" / "tables.xlsx")
    sheets = {path: book[title] for title, path in list(book["contents"].values)[1:]}
    cells = [cell for row in sheets["msi/tables/subgroups.csv"] for cell in row]
    assert set(hostile) <= {cell.value for cell in cells if cell.data_type == "s"}
    first = table(study / "results/msi/metrics.csv")["value"][0]
    assert sheets["msi/metrics.csv"]["E2"].value == first
    assert any("/explain/" in path for path in sheets)


def test_the_same_table_gives_the_same_workbook_with_no_date_in_it(tmp_path):
    (tmp_path / "sites.csv").write_text("level,n\n007,3\n\x0b8,\n")
    write_workbook([tmp_path / "sites.csv"], tmp_path / "book.xlsx")
    book = load_workbook(tmp_path / "book.xlsx")
    assert list(book["1 sites"].values)[1:] == [("007", 3), (" 8", None)]
    assert book.properties.modified.year == 1980


def test_the_methods_tell_only_what_ran(study, bare_study):
    full, bare = ((own / "results" / "methods.txt").read_text() for own in (study, bare_study))
    for words in ("scikit-learn", "Holm S.", "were held out for the test", "age and sex"):
        assert words in full
        assert words not in bare
    for text in (full, bare):
        cited = {int(number) for number in re.findall(r"\[(\d+)\]", text)}
        assert cited == {int(number) for number in re.findall(r"^(\d+)\. ", text, re.MULTILINE)}
        assert "seed 0" in text


def test_checklists_answer_what_the_run_can_and_leave_the_rest_to_the_author(study, bare_study):
    full, bare = (
        pd.read_csv(own / "results/checklists/tripod_ai.csv", index_col="item")
        for own in (study, bare_study)
    )
    assert full.loc[["12d", "8a", "17"], "status"].tolist() == [
        "answered",
        "in part",
        "for the author",
    ]
    assert "90% sensitivity with 90% confidence" in full.loc["15", "answer"]
    assert bare.loc["12d", "status"] == "for the author"
    assert not (study / "results/checklists/clear.csv").exists()


def test_a_page_that_would_be_too_large_keeps_its_most_important_figures(study):
    path = study / "results/msi/figures/roc.png"
    pictures = [Picture(path, f"Rank {rank}", rank) for rank in (3, 0, 2, 1)]
    whole = len(render_page("", {}, [Chapter("", {"": [Picture(path, "")]})]))
    page = render_page("", {}, [Chapter("", {"": [Folded("", pictures)]})], 2 * whole).encode()
    assert len(page) <= 2 * whole
    assert [bool(picture.data) for picture in pictures] == [False, True, False, True]
    assert page.count(b"the figure is only in") == 2


def test_changing_a_report_option_reruns_no_fit(study):
    config = yaml.safe_load((study / "config" / "config.yaml").read_text())
    report = {"subgroups": ["score"], "baseline": "vendor", "identifiers": True}
    config |= {"title": "Another", "report": report, "rule_out": {"sensitivity": 0.8}}
    (study / "other.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    said = msiscreen("run", study, "--configfile", study / "other.yaml", "--dry-run")
    rules = set(re.findall(r"^(\w+) +\d+$", said, re.MULTILINE))
    assert {"audit_models", "analyse_models", "write_report"} <= rules
    assert not [rule for rule in rules if rule.startswith(("fit_", "score_", "explain_"))]
