import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.stats import spearmanr

import backtest
from backtest import Dataset, SettingsError, datasets
from tests.support.markets import simulated, typed


def by_hand(known, excess):
    frame = pd.DataFrame(
        {"next": excess.shift(-1), "last": excess, "x": known, "earlier": known.shift()}
    ).dropna()
    residual = sm.OLS(frame["next"], sm.add_constant(frame[["last"]])).fit().resid
    fit = sm.OLS(residual, sm.add_constant(frame[["last", "x", "earlier"]])).fit().fittedvalues
    correlation = spearmanr(fit, residual)[0]
    return len(frame), correlation, np.tanh(np.arctanh(correlation) - 3 / (len(frame) - 3) ** 0.5)


def test_it_is_the_rank_correlation_of_a_fit_with_the_next_return():
    data = simulated(200, assets=3)
    gappy = data.predictors["x1"].where(np.arange(200) % 11 > 0).rename("gappy")
    data = data.join(gappy, lags=2)
    found, published = backtest.screen(data), data.published()
    assert list(found.index) == list(published)
    for name in ("x2", "state", "gappy"):
        each = {a: by_hand(published[name], published[a] - published["risk_free"]) for a in "abc"}
        asset = max(each, key=lambda one: each[one][2])
        assert found["asset"][name] == asset
        assert tuple(found.loc[name, ["periods", "correlation", "limit"]]) == pytest.approx(
            each[asset]
        )


def test_tied_values_share_a_rank():
    random = np.random.default_rng(0)
    returns, flag = random.choice([-0.02, 0.01, 0.03], 90), random.integers(2, size=90)
    data = typed(returns, flag=flag)
    frame = pd.DataFrame({"next": returns[2:], "last": returns[1:-1]})
    frame = frame.assign(x=flag[1:-1], earlier=flag[:-2])
    residual = sm.OLS(frame["next"], sm.add_constant(frame[["last"]])).fit().resid
    fit = sm.OLS(residual, sm.add_constant(frame.drop(columns="next"))).fit().fittedvalues
    expected = spearmanr(fit.round(12), residual.round(12))[0]
    assert backtest.screen(data)["correlation"]["flag"] == pytest.approx(expected)


def test_leaks_are_suspects_and_honest_columns_are_not():
    data = datasets.sample()
    excess = data.returns - data.risk_free
    leaks = pd.DataFrame(
        {
            "tomorrow": excess.shift(-1),
            "centred": excess.rolling(3, center=True).mean(),
            "centred year": excess.rolling(13, center=True).mean(),
            "price dated early": np.log1p(excess).cumsum().shift(-1),
        }
    )
    found = backtest.screen(data.join(leaks, lags=0))
    assert list(found.index[found["suspect"]]) == list(leaks)
    assert not backtest.screen(data.join(leaks[["tomorrow", "centred"]], lags=1))["suspect"].any()


def test_what_cannot_be_screened_is_no_suspect():
    random = np.random.default_rng(0)
    returns = random.normal(0.01, 0.04, 200)
    short = backtest.screen(typed(returns[:37], leak=np.roll(returns[:37], -1))).loc["leak"]
    assert (short["periods"], short["suspect"], np.isnan(short["limit"])) == (35, False, True)
    assert backtest.screen(typed(returns[:38], leak=np.roll(returns[:38], -1)))["suspect"]["leak"]
    assert np.isnan(backtest.screen(typed(returns, flat=np.full(200, 0.1)))["limit"]["flat"])
    cash = 0.003 + returns / 20
    assert not backtest.screen(typed(cash, rate=np.roll(cash, -1)))["suspect"].any()
    with pytest.raises(SettingsError, match="takes a Dataset"):
        backtest.screen(pd.DataFrame())


def test_longer_periods_may_be_more_predictable():
    random = np.random.default_rng(0)
    x = random.normal(size=900)
    returns = 0.02 * np.roll(x, 1) + random.normal(0, 0.04, 900)

    def suspect(frequency):
        index = pd.period_range("1100", periods=900, freq=frequency)
        data = Dataset(pd.Series(returns, index), 0.0, pd.Series(x, index, name="x"))
        return backtest.screen(data)["suspect"]["x"]

    assert suspect("M") and not suspect("Y")


def test_reference_limits(published_files):
    data = datasets.goyal_welch(published_files / "goyal" / "Data2024.xlsx", timing="as_filed")
    values = pd.DataFrame(
        {name: data.predictors[name].to_numpy() for name in ("csp", "dp", "svar")}
    )
    values.index = data.calendar.index
    excess, price = data.returns - data.risk_free, data.predictors["price"]
    leaks = {
        "csp": 100 * values["csp"],
        "centred 3": excess.rolling(3, center=True).mean(),
        "centred 13": excess.rolling(13, center=True).mean(),
        "quarter": excess.groupby(excess.index.asfreq("Q")).transform("sum"),
        "dp": values["dp"].shift(-1),
        "rule": (price >= price.rolling(12).mean()).shift(-1).astype(float),
        "svar": values["svar"].shift(-1),
    }
    bare = pd.DataFrame({name: one.to_numpy() for name, one in leaks.items()}, values.index)
    found = backtest.screen(Dataset(data.returns, data.risk_free, bare))["limit"][list(leaks)]
    assert found.round(2).tolist() == [0.45, 0.75, 0.23, 0.33, 0.97, 0.32, 0.21]
