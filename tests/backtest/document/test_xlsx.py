import numpy as np
import openpyxl
import pandas as pd
import pytest

import backtest
from backtest import Report, Section, Table
from tests.support.markets import simulated
from tests.support.scripted import Holds

NAMES = ["=SUM(A1)", "{=A1}", "+1", "@a", "007", "mailto:a", "<r><t>&</r>", "配当"]


def book_of(tmp_path, *tables, answer=()):
    path = Report("Title", answer, [Section("", tables)]).write(tmp_path / "report.xlsx")
    return openpyxl.load_workbook(path)


def test_each_table_of_a_report_has_a_sheet(tmp_path):
    result = backtest.run(Holds([0.5, 0.2]), simulated(assets=2))
    report, book = result.to_report(), openpyxl.load_workbook(result.report(tmp_path / "r.xlsx"))
    assert [sheet["A1"].value for sheet in book] == [
        report.title,
        *(t.title for t in report.tables),
    ]
    assert book["Summary"]["A3"].value == report.answer[0]
    label, cer = book["Scores"][4][:2]
    assert (label.value, cer.number_format) == ("CER a year", "0.00%")
    assert cer.value == pytest.approx(result.summary()["cer"], rel=1e-15)


@pytest.mark.parametrize(
    ("spec", "value", "stored", "look"),
    [
        ("+.1%", 0.1234, 0.1234, "+0.0%;-0.0%;0.0%"),
        (",.2f", 1234.5, 1234.5, "#,##0.00"),
        ("d", np.int64(3), 3, "0"),
        ("bp", 0.0025, 25, '#,##0" bp"'),
        ("p", 0.0001, 0.0001, '[<0.0005]"<0.001";0.000'),
        ("g", 0.5, 0.5, "General"),
        ("bp", -np.inf, "-inf", "General"),
        (".2f", np.nan, None, "General"),
    ],
)
def test_numbers_are_numbers_in_their_format(tmp_path, spec, value, stored, look):
    cell = book_of(tmp_path, Table("t", pd.DataFrame([[value]]), default=spec))["t"]["B4"]
    assert (cell.value, cell.number_format) == (stored, look)


def test_text_stays_text(tmp_path):
    table = Table("t", pd.DataFrame([NAMES], NAMES[:1], NAMES), note=NAMES[0])
    book = book_of(tmp_path, table, answer=NAMES)
    assert [cell.value for cell in book["t"][4]] == [NAMES[0], *NAMES]
    cells = [cell for sheet in book for row in sheet.rows for cell in row if cell.value]
    assert {(cell.data_type, cell.hyperlink) for cell in cells} == {("s", None)}


def test_any_titles_make_sheet_names(tmp_path):
    titles = ["a/b: [c]?", "x" * 40, "X" * 41, "summary", "'", ""]
    book = book_of(tmp_path, *(Table(title, pd.DataFrame([[1]])) for title in titles))
    assert book.sheetnames[1:] == [
        "a b   c", "x" * 31, "X" * 29 + " 2", "summary 2", "Table", "Table 2",
    ]  # fmt: skip
