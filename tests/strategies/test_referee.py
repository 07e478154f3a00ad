import numpy as np
import pandas as pd
import pytest

import backtest
from backtest import DataError, Dataset, LookAheadError, SettingsError, Timing, datasets, insample
from signals import Regression
from strategies import MeanVariance
from strategies.referee import referee
from tests.support.markets import simulated
from tests.support.nulls import unpredictable


def with_noise(data):
    """Adds two classic names that predict nothing."""
    noise = np.random.default_rng(9).normal(size=(len(data), 2))
    return data.join(pd.DataFrame(noise, data.returns.index, ["tbl", "dfy"]), lags=0)


REAL = with_noise(unpredictable(600, root=0.9, slope=0.11))


def checks(report):
    return report.table("Checks").frame["result"]


def run(data, start="1970-01", cost=0.005, columns="x", horizon=1, **settings):
    strategy = Timing(Regression(columns, target="log", horizon=horizon), MeanVariance())
    return backtest.run(strategy, data, start=start, cost=cost, **settings).summary()


@pytest.fixture(scope="module")
def report():
    return referee(REAL, "x", sign=1, draws=99)


def test_a_real_predictor_passes_and_is_still_unaudited(report):
    assert set(checks(report)) == {"passed"}
    assert "both in and out of sample. It passes 7 of 7" in report.answer[0]
    assert "construction of x was not audited" in report.cautions[0]
    assert report.html().count("<figure") >= 3


def test_each_figure_is_that_of_the_single_call(report):
    def cell(table, row, column):
        return report.table(table).frame.loc[row, column]

    scaled = REAL.predictors["x"] / REAL.predictors["x"].std()
    slope = insample.regression(REAL, scaled, horizon=6, signs=1, draws=99)
    slope = slope.terms.iloc[1]
    tbl = Regression("tbl", target="log")
    pairs = [
        (cell("Horizons, in sample", 6, "Hodrick t"), slope["hodrick_t"]),
        (cell("Horizons, in sample", 6, "Stambaugh-corrected"), slope["stambaugh"]),
        (cell("Horizons, in sample", 6, "IVX bootstrap p"), slope["ivx_bootstrap_p"]),
        (cell("Out of sample", "As claimed", "r2_oos"), run(REAL)["r2_oos"]),
        (cell("Horizons, out of sample", 12, "r2_oos"), run(REAL, horizon=12)["r2_oos"]),
        (cell("Trading costs", "25 bp", "cer_gain"), run(REAL, cost=0.0025)["cer_gain"]),
        (cell("Publication lag", 2, "r2_oos"), run(REAL.delay("x", months=2))["r2_oos"]),
        (
            cell("Adds to known predictors", "tbl", "Out-of-sample R² added"),
            run(REAL, columns=["tbl", "x"], against=tbl)["r2_oos"],
        ),
    ]
    np.testing.assert_allclose(*zip(*pairs, strict=True))
    start, row = next(report.table("Start dates").frame[2:].iterrows())
    assert row["r2_oos"] == pytest.approx(run(REAL, start=start)["r2_oos"])


def test_noise_and_the_wrong_sign_are_not_supported():
    assert "is not supported" in referee(REAL, "tbl", draws=50).answer[0]
    assert checks(referee(REAL, "x", sign=-1, draws=50))["In sample"] == "failed"


def test_a_misdated_column_is_suspected_and_fails_with_a_lag():
    data = REAL.join((REAL.returns.shift(-1) + REAL.predictors["tbl"] / 20).rename("leak"), lags=0)
    assert referee(data, "leak", draws=50).answer[0].startswith("No verdict on skill")
    found = referee(data.release("leak"), "leak", rivals=["dfy"], draws=50)
    assert checks(found)[["Out of sample", "Publication lag"]].to_list() == ["passed", "failed"]
    assert any("the user released" in caution for caution in found.cautions)


def test_a_known_predictor_in_disguise_adds_nothing():
    data = REAL.join((2 * REAL.predictors["x"] + 1).rename("dp"), lags=0)
    row = referee(data, "x", draws=50).table("Checks").frame.loc["Adds to known predictors"]
    assert row.to_list() == ["failed", "it repeats dp"]


def test_a_late_column_is_scored_against_the_mean_of_its_own_sample():
    data = REAL.join(REAL.predictors["x"]["1970":"1995"].rename("late"), lags=0)
    found = referee(data, "late", rivals=[], start="1980-01", draws=50)
    expected = [
        run(data.between(first, "1996-01"), "1980-01", columns="late") for first in (1970, None)
    ]
    r2 = found.table("Out of sample").frame["r2_oos"]
    np.testing.assert_allclose(r2.iloc[[0, -1]], [scores["r2_oos"] for scores in expected])
    assert checks(found)["Adds to known predictors"] == "not made"


def test_classic_predictors_are_fetched_if_the_data_have_none(monkeypatch):
    from strategies.suites.goyal_welch import CLASSIC

    data = unpredictable(200)
    frame = pd.DataFrame(
        np.random.default_rng(0).normal(size=(200, 14)), data.returns.index, list(CLASSIC)
    )
    frame["de"] = frame["dp"] - frame["ep"]
    monkeypatch.setattr(datasets, "goyal_welch", lambda: Dataset(data.returns, 0.0, frame))
    table = referee(data, "x", draws=50).table("Adds to known predictors").frame
    assert list(table.index[:-2]) == list(CLASSIC)
    assert table["In-sample IVX bootstrap p"][:-1].notna().all()

    def offline():
        raise DataError("It could not be downloaded.")

    monkeypatch.setattr(datasets, "goyal_welch", offline)
    assert "could not be downloaded" in referee(data, "x", draws=50).text()


def test_yearly_data():
    found = referee(with_noise(unpredictable(900)).resample(12), "x", draws=50)
    assert list(found.table("Horizons, out of sample").frame.index) == [12, 24, 36]
    assert "rounded up" in found.table("Publication lag").note


def test_one_more_month_does_not_cost_an_annual_column_a_year():
    random, years = np.random.default_rng(0), pd.period_range("1880", periods=140, freq="Y")
    x = pd.Series(random.normal(size=140), years, name="x")
    returns = 0.06 + 0.05 * x.shift(2, fill_value=0) + random.normal(0, 0.1, 140)
    found = referee(Dataset(returns, 0.0, x.to_frame(), lags=1), "x", rivals=[], draws=50)
    assert found.table("Publication lag").frame["r2_oos"].nunique() == 1
    assert checks(found)["Publication lag"] == "passed"


def test_no_table_shows_a_nominal_p_value(report):
    shown = {name for table in report.tables for name in table.frame}
    assert "forecast_p" in shown
    assert not shown & {"clark_west_p", "hm_p", "cer_gain_p", "cer_vs_benchmark_p"}


@pytest.mark.parametrize(
    ("data", "column", "settings", "error", "message"),
    [
        (REAL, "X", {}, DataError, "Did you mean 'x'"),
        (REAL.between(None, "1955"), "x", {}, DataError, "too few forecasts"),
        (REAL, "x", {"start": "1999-06"}, DataError, "too few forecasts"),
        (REAL, "x", {"start": "1951-01"}, DataError, "first possible month"),
        (REAL, "x", {"rivals": ["tlb"]}, DataError, "no predictor 'tlb'"),
        (REAL, "x", {"sign": 2}, SettingsError, "sign"),
        (REAL.join((REAL.returns * 0).rename("z"), 0), "z", {}, DataError, "does not vary"),
        (REAL.join(REAL.returns.rename("z"), 0, hindsight="z"), "z", {}, LookAheadError, "release"),
        (simulated(assets=2), "x1", {}, SettingsError, "one asset"),
    ],
)
def test_refusals(data, column, settings, error, message):
    with pytest.raises(error, match=message):
        referee(data, column, draws=50, **settings)


def test_values_in_place_of_a_name_are_told_how_to_join():
    data = datasets.sample()
    with pytest.raises(SettingsError, match=r"predictor's name.*data\.join"):
        referee(data, data.predictors["tbl"])
