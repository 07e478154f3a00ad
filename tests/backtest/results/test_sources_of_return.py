import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
import statsmodels.api as sm

import backtest
from backtest import DataError, Dataset, Timing
from signals import Regression
from strategies import BuyAndHold, MeanVariance
from tests.support.command import command
from tests.support.markets import months, simulated
from tests.support.scripted import Calls, Holds

DATA = simulated(200, assets=3)
FACTORS = DATA.returns[["a", "b"]].sub(DATA.risk_free, axis=0).assign(RF=DATA.risk_free + 0.001)


@pytest.fixture(scope="module")
def result():
    return backtest.run(Timing(Regression("x1"), MeanVariance()), DATA, cost=0.002)


def test_the_assets_add_up_to_the_whole(result):
    found, whole = result.by_asset().sum(), result.summary()
    free = backtest.Result(result.record.at_cost(np.zeros(3)))
    saved = free.benchmark_summary()["cer"] - result.benchmark_summary()["cer"]
    assert found["mean_weight"] == pytest.approx(whole["mean_weight"])
    assert found["cer_from_timing"] == pytest.approx(whole["cer_from_timing"])
    assert free.by_asset()["cer_from_exposure"].sum() == pytest.approx(
        free.summary()["cer_from_exposure"]
    )
    assert found["excess_return"] == pytest.approx(12 * (free.returns - DATA.risk_free).mean())
    shown = result.to_report().table("Exposure and timing by asset").frame["cer_from_exposure"]
    assert shown["Benchmark's costs"] == pytest.approx(saved, rel=0.02)
    assert shown.iloc[:-1].sum() == pytest.approx(shown["All assets"])


def test_timing_belongs_to_the_asset_that_was_timed_also_beside_a_late_one():
    returns = DATA.returns.copy()
    returns.iloc[:50, 2] = np.nan
    timed = Calls(lambda history: [0.3, 0.5 * (history["x1"][-1] > 0), 0.0])
    result = backtest.run(timed, Dataset(returns, DATA.risk_free, DATA.predictors))
    found, whole = result.by_asset(), result.summary()
    assert found["cer_from_timing"].tolist() == pytest.approx([0, whole["cer_from_timing"], 0])
    assert found["timing_p"].tolist() == pytest.approx(
        [np.nan, whole["timing_p"], np.nan], nan_ok=True
    )


@pytest.mark.parametrize(("asked", "lags"), [(None, 4), (0, 0), (12, 12)])
def test_the_regression_agrees_with_statsmodels(result, asked, lags):
    fit = result.factor_regression(FACTORS[:"2015"], newey_west=asked)
    excess = (result.returns - FACTORS["RF"][:"2015"]).dropna()
    design = sm.add_constant(FACTORS.loc[excess.index, ["a", "b"]])
    theirs = sm.OLS(excess, design).fit(cov_type="HAC", cov_kwds={"maxlags": lags})
    assert fit.table["coefficient"].tolist() == pytest.approx(theirs.params * [12, 1, 1])
    assert fit.table["t"].tolist() == pytest.approx(theirs.tvalues.tolist())
    assert (fit.r2, fit.lags) == (pytest.approx(theirs.rsquared), lags)
    assert fit.index.equals(excess.index)


def test_a_quarterly_holder_of_a_monthly_factor_has_a_beta_of_one_and_no_t_ratio():
    result = backtest.run(Holds([1.0, 0.0, 0.0]), DATA.resample(3))
    fit = result.factor_regression(FACTORS.assign(RF=DATA.risk_free))
    assert fit.table["coefficient"].tolist() == pytest.approx([0, 1, 0], abs=1e-12)
    assert fit.table["t"].isna().all()


@pytest.mark.parametrize(
    ("factors", "why"),
    [
        (100 * FACTORS, "divide percentages by 100"),
        (FACTORS.set_axis(pd.bdate_range("2005", periods=200)), "must be monthly"),
        (FACTORS.set_axis(months(200, "1950-01")), "0 complete periods"),
        (FACTORS.set_axis(pd.period_range("1990Q1", periods=200, freq="Q")), "do not make up"),
        (FACTORS.assign(twin=FACTORS["a"]), "'twin' does not vary, or repeats"),
        (FACTORS[["RF"]], "besides the bill"),
        ("factors.csv", "must be a pandas"),
    ],
)
def test_bad_factors_are_refused_by_their_cause(result, factors, why):
    with pytest.raises(DataError, match=why):
        result.factor_regression(factors)


def test_the_report_has_factors_only_when_given_them(result, tmp_path):
    assert "Regression on factors" not in result.to_report().json()
    written = json.loads(result.report(tmp_path / "r.json", factors=FACTORS).read_text())
    alpha = written["tables"]["Regression on factors"]["Alpha a year"]
    expected = result.factor_regression(FACTORS).table.loc["alpha", "coefficient"]
    assert alpha["strategy, estimate"] == expected
    assert alpha["difference, estimate"] == pytest.approx(expected - alpha["benchmark, estimate"])


def test_one_asset_has_no_table_by_asset():
    assert "by asset" not in backtest.run(BuyAndHold(), simulated(40)).to_report().json()


def test_the_command_takes_a_file_of_factors_and_writes_a_workbook(tmp_path):
    data = backtest.datasets.sample()
    market = (data.returns - data.risk_free).rename("Mkt-RF")
    file = tmp_path / "factors.csv"
    (100 * pd.concat([market, data.risk_free.rename("RF")], axis=1)).to_csv(file)
    run = ("run", "BuyAndHold", "--data", "sample", "--factors", file)
    found = command(*run, "--json", "--out", tmp_path / "report.xlsx").tables
    assert found["Regression on factors"]["Mkt-RF"]["strategy, estimate"] == pytest.approx(1)
    assert "Regression on factors" in openpyxl.load_workbook(tmp_path / "report.xlsx")
    assert "holds the data" in command(*run, "--out", file).error
