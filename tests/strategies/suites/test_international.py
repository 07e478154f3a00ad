import numpy as np
import pandas as pd
import pytest

from backtest import DataError
from strategies.suites.international import COUNTRIES, suite
from tests.support.markets import months
from tests.support.suites import run_keeping_results, suspects_in


def test_it_gives_the_authors_workbook(published_files):
    workbook = next(published_files.rglob("Returns_international_results*"), None)
    if workbook is None:
        pytest.skip("needs Rapach, Strauss and Zhou's results workbook")
    sheet = pd.read_excel(workbook, "Out-of-sample R-squared", index_col=0, engine="calamine")
    report, results = run_keeping_results(suite)
    r2 = report.table("Out-of-sample R² in percent").frame
    tests = report.table("Each country's tests").frame
    for ours, theirs in (("by country", "USA vs HA"), ("pooled", "USA vs HA, pooled")):
        expected = sheet.loc[[*COUNTRIES.values(), "Average"], theirs]
        assert np.allclose(r2[ours, "ours"], expected, rtol=0, atol=1e-10)
        assert np.allclose(r2[ours, "published"], expected, rtol=0, atol=5e-5)
        assert np.allclose(tests[ours, "clark_west"], sheet.loc["MSFE-adj", theirs], rtol=1e-9)
    assert suspects_in(results) == []


def test_other_files_are_read_from_one_folder_and_named_when_they_lack_a_country(tmp_path):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(0.005, 0.04, (120, 11)), months(120), [*COUNTRIES, "USA"])
    table["JPN"] += 0.5 * table["USA"].shift().fillna(0.0)
    table.to_csv(tmp_path / "mine.csv")
    table.to_csv(tmp_path / "equity_premium_exclude_last_day.csv")
    report = suite.run(tmp_path / "mine.csv", start=None)
    assert (
        report.table("Out-of-sample R² in percent").frame["by country", "ours"].idxmax() == "Japan"
    )
    assert "The published figures are for 1985-01" in report.cautions[0]
    table.drop(columns="ITA").to_csv(tmp_path / "mine.csv")
    with pytest.raises(DataError, match=r"mine\.csv: .*ITA"):
        suite.run(tmp_path / "mine.csv")
