"""Forecasts that were made elsewhere."""

import dataclasses

import numpy as np
import pandas as pd
import pytest

import backtest
from backtest import DataError, Dataset, LookAheadError, Predictors, SettingsError, Timing
from signals import Combination, Forecasts, PerAsset, Regression
from strategies import MeanVariance
from tests.support.markets import simulated

DATA, SEVERAL = simulated(300), simulated(200, 3)
EXCESS = DATA.returns - DATA.risk_free


def run(signal, data=DATA, **settings):
    return backtest.run(Timing(signal, MeanVariance()), data, **settings)


@pytest.fixture(scope="module")
def made():
    return run(Regression("x1")).forecasts


@pytest.mark.parametrize(("horizon", "target"), [(1, "simple"), (6, "log")])
@pytest.mark.parametrize("data", [DATA, SEVERAL], ids=["one", "several"])
def test_a_runs_own_forecasts_give_that_run_again_however_dated(data, horizon, target):
    aim = {"horizon": horizon, "target": target}
    original = run(Regression("x1", **aim), data)
    values, expected = original.forecasts, original.summary().drop("r2_oos_own_sample")
    for signal in (
        Forecasts(values, dated="target", **aim),
        Forecasts(values.set_axis(values.index - 1), dated="origin", **aim),
        Forecasts(100 * values.iloc[::-1], dated="target", units="percent", **aim),
    ):
        assert np.allclose(run(signal, data).summary()[expected.index], expected, equal_nan=True)


@pytest.mark.parametrize(
    "respelt",
    [
        lambda months: months.to_timestamp(),
        lambda months: months.to_timestamp(how="end").normalize(),
        lambda months: months.to_timestamp().tz_localize("Asia/Tokyo"),
        lambda months: pd.Index(months.to_timestamp().date),
    ],
)
def test_any_spelling_of_a_month_is_that_month(made, respelt):
    signal = Forecasts(made.set_axis(respelt(made.index)), dated="target")
    pd.testing.assert_series_equal(run(signal).forecasts, made)


def test_quarters_dated_by_their_first_day():
    data = DATA.resample(3)
    made = run(Regression("x1"), data).forecasts
    signal = Forecasts(made.set_axis((made.index - 1).to_timestamp()), dated="origin")
    pd.testing.assert_series_equal(run(signal, data).forecasts, made)
    with pytest.raises(DataError, match="different periods"):
        run(signal)


@pytest.mark.parametrize("dated", [{}, {"dated": "month"}])
def test_the_dating_must_be_stated(made, dated):
    with pytest.raises(SettingsError, match="Say how the forecasts are dated"):
        Forecasts(made, **dated)


def test_sizes_that_contradict_the_units_are_refused(made):
    with pytest.raises(DataError, match="looks like percent"):
        Forecasts(100 * made, dated="target")
    with pytest.raises(DataError, match="looks like decimals"):
        Forecasts(made, dated="target", units="percent")
    vouched = run(Forecasts(100 * made, dated="target", units="decimal"))
    assert np.allclose(vouched.forecasts, 100 * made.loc[vouched.index])


def test_a_gap_takes_the_historical_mean_and_is_listed(made):
    gaps = made.index[[20, 21, 90]]
    for holed in (made.drop(gaps), made.mask(made.index.isin(gaps))):
        result = run(Forecasts(holed, dated="target"))
        assert list(result.fallbacks.index) == list(gaps)
        means = EXCESS.expanding().mean().shift()
        assert np.allclose(result.forecasts[gaps], means[gaps])
        assert result.forecasts.drop(gaps).equals(made.drop(gaps))


def test_forecasts_for_only_some_periods_are_refused(made):
    with pytest.raises(DataError, match="Half or more"):
        run(Forecasts(made.where(made.index.month % 3 == 0), dated="target"))


def test_a_late_start_moves_the_run(made):
    signal = Forecasts(made.where(made.index >= "2010-01"), dated="target")
    assert str(run(signal).index[0]) == "2010-01"
    with pytest.raises(DataError, match="first possible month is 2010-01"):
        run(signal, start="2009-01")


def test_a_run_ends_with_the_last_forecast(made):
    signal = Forecasts(made[:"2019-11"], dated="origin")
    for result in (
        run(signal),
        run(Combination([Regression("x2"), signal])),
        run(Regression("x2"), against=signal),
    ):
        assert str(result.index[-1]) == "2019-12"
        assert "no forecast after 2019-12" in result.record.setup.cautions[0]
        assert result.fallbacks.empty
    with pytest.warns(UserWarning, match="no forecast after 2019-12"):
        swept = backtest.sweep(Timing(signal, MeanVariance()), DATA, {"cost": [0.0, 0.001]})
    assert (swept["periods"] == len(run(signal).index)).all()
    with pytest.raises(DataError, match=r"last possible month of .* is 2019-12"):
        run(signal, end="2020-01")


def test_a_position_to_hold_now_needs_a_forecast_of_the_next_period(made):
    assert run(Forecasts(made, dated="origin")).next.forecast == made.iloc[-1]
    with pytest.raises(backtest.PluginError, match="no forecast after 2024-12"):
        _ = run(Forecasts(made, dated="target")).next


def test_bootstrap_refuses_wherever_they_sit(made):
    signal, other = Forecasts(made, dated="target"), Regression("x2")
    nested = Combination([other, PerAsset({"a": signal})])
    for own, against in ((signal, None), (nested, None), (other, signal)):
        with pytest.raises(SettingsError, match="forecast_p"):
            backtest.bootstrap(Timing(own, MeanVariance()), DATA, against=against)


def test_a_file_is_read_as_any_table_is(made, tmp_path):
    made.set_axis(made.index.strftime("%Ym%m")).to_csv(tmp_path / "stata.csv")
    assert np.allclose(run(Forecasts(tmp_path / "stata.csv", dated="target")).forecasts, made)


def test_a_misdated_file_gets_no_verdict():
    # Honest as forecasts made at each close, these hold their own period's return as targets.
    made = 0.005 + 0.1 * EXCESS
    assert run(Forecasts(made, dated="origin")).suspects == ()
    misdated = run(Forecasts(made, dated="target"))
    assert "forecast" in misdated.suspects
    assert "No verdict on skill" in " ".join(str(misdated).split())


@pytest.mark.parametrize("marks", [{"hindsight": ["forecast"]}, {"lags": 1}])
def test_marks_travel_with_the_values(made, marks):
    marked = Predictors(made.to_frame(), **marks).frame["forecast"] / 2
    with pytest.raises(LookAheadError, match="was computed"):
        Forecasts(marked, dated="origin")


def test_columns_are_matched_to_assets_by_name():
    made = run(Regression("x1"), SEVERAL).forecasts
    signal = Forecasts(made[["c", "a", "b"]], dated="target")
    assert run(signal, SEVERAL).forecasts.equals(made)
    assert run(PerAsset({}, default=signal), SEVERAL).forecasts.equals(made)
    with pytest.raises(DataError, match="a column named for each asset"):
        run(Forecasts(made[["a", "b"]], dated="target"), SEVERAL)


def test_an_asset_that_starts_late_has_no_forecast_until_it_has_a_return():
    returns = SEVERAL.returns.copy()
    returns.loc[:"2009-12", "c"] = np.nan
    data = Dataset(returns, SEVERAL.risk_free)
    signal = Forecasts(pd.DataFrame(0.004, returns.index, returns.columns), dated="origin")
    result = run(signal, data)
    assert str(result.forecasts["c"].first_valid_index()) == "2010-02"
    assert result.index[0] < pd.Period("2006-01")
    backtest.check_plugin(signal, data)


def test_it_keeps_its_own_copy_and_is_a_setting_like_any_other(made):
    given = made.copy()
    signal = Forecasts(given, dated="target")
    given[:] = 0.0
    assert len({signal, Forecasts(made, dated="target"), Forecasts(given, dated="target")}) == 2
    assert repr(dataclasses.replace(signal, dated="origin")) == (
        "Forecasts('forecast', dated='origin')"
    )
    assert np.allclose(run(Combination([signal, Regression("x1")])).forecasts, made)
