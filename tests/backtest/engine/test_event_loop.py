import gc
import traceback
import types

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import backtest
from backtest import DataError, Forecast, PluginError, SettingsError, Strategy, Timing
from signals import Combination, HistoricalMean, Regression
from strategies import BuyAndHold, MeanVariance, MertonTiming
from tests.support.markets import simulated, typed
from tests.support.scripted import Allocates, Calls, Holds, Predicts


def test_a_signal_does_not_earn_its_own_month():
    after_an_up_month = Calls(lambda history: float(history.returns[-1] > 0))
    result = backtest.run(after_an_up_month, typed([0.1, -0.1, 0.1, -0.1]))
    assert result.wealth.iloc[-1] - 1 == pytest.approx(-0.19)


def arrays_reachable_from(*roots):
    pending, seen = list(roots), set()
    while pending:
        one = pending.pop()
        if id(one) in seen or isinstance(one, type | types.ModuleType | types.FunctionType):
            continue
        seen.add(id(one))
        if isinstance(one, np.ndarray):
            yield one
            pending.append(one.base)
        pending += gc.get_referents(one)


@pytest.mark.parametrize("role", ["strategy", "signal", "rule", "member", "feature", "caller"])
def test_nothing_a_plugin_is_given_leads_to_the_future(role):
    data = simulated(40)
    later = np.concatenate([data.returns.iloc[30:], data.predictors["x1"].iloc[30:]])
    regression = Regression("x1", min_periods=5)
    later_forecasts = backtest.run(Timing(regression, MeanVariance()), data).forecasts.iloc[-9:]
    looks = []

    def spy(*given):
        if len(given[-1]) == 30:
            found = [a.ravel() for a in arrays_reachable_from(*given) if a.dtype == float]
            looks.append(np.isin([*later, *later_forecasts], np.concatenate(found)).any())
        return 0.5

    class Feature:
        def values(self, history):
            return history["x1"] * spy(history)

    strategy = {
        "strategy": Calls(spy),
        "signal": Timing(Predicts(spy), MeanVariance()),
        "rule": Timing(regression, Allocates(spy)),
        "member": Timing(Combination([regression, Predicts(spy)]), MeanVariance()),
        "feature": Timing(Regression(Feature(), min_periods=5), MeanVariance()),
        "caller": Calls(lambda history: spy(regression, regression.forecast(history), history)),
    }[role]
    backtest.run(strategy, data)
    assert looks
    assert not any(looks)


def test_a_rule_that_reads_its_signal_sees_it_as_of_today():
    class Remembers(backtest.Signal):
        def forecast(self, history):
            self.rows = len(history)
            return 0.01

    class Reads(backtest.Allocation):
        def __init__(self, signal):
            self.signal = signal

        def weights(self, forecast, history):
            return self.signal.rows / 10

    signal = Remembers()
    result = backtest.run(Timing(signal, Reads(signal)), typed([0.01, 0.02, 0.0, 0.01, 0.03]))
    assert result.weights.tolist() == [0.2, 0.3, 0.4]
    assert not hasattr(signal, "rows")


def test_history_is_read_only():
    def scribble(history):
        history.excess[-1] = 1

    with pytest.raises(PluginError, match="read-only"):
        backtest.run(Calls(scribble), simulated())


def test_history_describes_itself():
    seen = {}

    def look(history):
        if len(history) == 2:
            seen.update(frame=history.frame(), date=history.date, held=history.held)
            seen.update(log=history.log_excess.copy(), per_year=history.periods_per_year)
        return 0.5

    backtest.run(Calls(look), typed([0.02, 0.10, 0.0], 0.01, x=[1, 2, 3]))
    assert (str(seen["date"]), seen["per_year"]) == ("2000-02", 12)
    assert seen["held"] == pytest.approx(0.55 / 1.055)
    assert_allclose(seen["log"], np.log([1.02 / 1.01, 1.1 / 1.01]))
    assert_allclose(seen["frame"][["x", "excess"]], [[1, 0.01], [2, 0.09]])


def test_a_signal_may_not_read_the_holdings():
    with pytest.raises(PluginError, match="only rules can read held"):
        backtest.run(Timing(Predicts(lambda history: history.held), MeanVariance()), simulated())


def test_each_run_works_on_its_own_copy():
    class Counts(Strategy):
        calls = 0

        def weights(self, history):
            self.calls += 1
            return self.calls / 100

    strategy, data = Counts(), typed([0.01] * 4)
    assert backtest.run(strategy, data).weights.tolist() == [0.01, 0.02, 0.03]
    assert backtest.run(strategy, data).weights.tolist() == [0.01, 0.02, 0.03]


def test_a_subclass_loses_the_shortcut():
    class Doubled(Regression):
        def forecast(self, history):
            forecast = super().forecast(history)
            return forecast and 2 * forecast.mean

    class Halved(MeanVariance):
        def weights(self, forecast, history):
            return super().weights(forecast, history) / 2

    class Flat(Timing):
        def weights(self, history):
            return None if super().weights(history) is None else 0.25

    data = simulated()
    plain = backtest.run(Timing(Regression("x1"), MeanVariance()), data)
    assert_allclose(
        backtest.run(Timing(Doubled("x1"), MeanVariance()), data).forecasts, 2 * plain.forecasts
    )
    assert_allclose(
        backtest.run(Timing(Regression("x1"), Halved()), data).weights, plain.weights / 2
    )
    flat = backtest.run(Flat(Regression("x1"), MeanVariance()), data)
    assert (flat.weights == 0.25).all()
    assert flat.summary()["r2_oos"] == plain.summary()["r2_oos"]


def test_a_built_in_works_inside_a_users_strategy():
    def inside(history):
        forecast = Regression("x1").forecast(history)
        return forecast and float(forecast.mean > 0)

    data = simulated()
    expected = backtest.run(Timing(Regression("x1"), MertonTiming()), data).weights
    pd.testing.assert_series_equal(backtest.run(Calls(inside), data).weights, expected)


class TestSpan:
    def test_by_default_a_run_covers_the_months_it_can(self):
        data = simulated()
        assert str(backtest.run(BuyAndHold(), data).index[0]) == "2000-02"
        assert (
            str(backtest.run(Timing(Regression("x1"), MeanVariance()), data).index[0]) == "2005-02"
        )

    @pytest.mark.parametrize(
        "signal", [Regression("x1"), Predicts(lambda h: 0.01 if len(h) > 60 else None)]
    )
    @pytest.mark.parametrize("start", ["2003-01", "1990"])
    def test_too_early_a_start_names_the_first_possible_month(self, signal, start):
        with pytest.raises(DataError, match="first possible month is 2005-02"):
            backtest.run(Timing(signal, MeanVariance()), simulated(), start=start)

    @pytest.mark.parametrize("setting", ["start", "end"])
    def test_too_late_a_date_names_the_last_possible_month(self, setting):
        with pytest.raises(DataError, match="last possible month is 2013-04"):
            backtest.run(BuyAndHold(), simulated(), **{setting: "2020-01"})

    def test_a_strategy_that_is_never_ready_is_named(self):
        with pytest.raises(DataError, match=r"Regression\('x1'\).* is never ready"):
            backtest.run(Timing(Regression("x1"), MeanVariance()), simulated(30))

    def test_none_in_mid_run_is_an_error(self):
        with pytest.raises(PluginError, match=r"for 2000-03: it gave None.*history\.held"):
            backtest.run(Holds(script=[None, 1, None, 1, 1]), typed([0.01] * 4))

    def test_a_comparison_equals_single_runs_on_its_common_months(self):
        data = simulated()
        line_up = {
            "slow": Timing(Regression("x1", min_periods=80), MeanVariance(risk_aversion=5)),
            "creeping": Calls(lambda history: min(history.held + 0.05, 1.0)),
        }
        comparison = backtest.compare(line_up, data, cost=0.002)
        for name, strategy in line_up.items():
            alone = backtest.run(strategy, data, start="2006-10", cost=0.002, risk_aversion=5)
            assert_allclose(comparison.summary().loc[name], alone.summary(), rtol=1e-13)

    def test_the_next_position_is_the_weight_of_a_longer_run(self):
        data, strategy = simulated(), Timing(Regression("x1"), MeanVariance())
        upcoming = backtest.run(strategy, data.between(None, "2010-06")).next
        longer = backtest.run(strategy, data)
        assert str(upcoming.date) == "2010-07"
        assert upcoming.weights == longer.weights["2010-07"]
        assert upcoming.forecast == longer.forecasts["2010-07"]

    def test_a_failure_at_the_last_close_spoils_only_the_next_position(self):
        result = backtest.run(Holds(script=[1, 1, 1]), typed([0.01] * 3))
        assert len(result.returns) == 2
        with pytest.raises(PluginError, match="for 2000-04, raised IndexError"):
            _ = result.next


class TestBadPlugins:
    @pytest.mark.parametrize(
        ("answer", "problem"),
        [(np.nan, "is nan"), (np.inf, "is inf"), ([1, 2], "per asset"), ("1.0", "not a number")],
    )
    @pytest.mark.parametrize("role", [Calls, Predicts, Allocates])
    def test_bad_output_names_plugin_and_month(self, answer, problem, role):
        plugin = role(lambda *given: answer if len(given[-1]) == 10 else 0.5)
        strategy = {
            Calls: lambda: plugin,
            Predicts: lambda: Timing(plugin, MeanVariance()),
            Allocates: lambda: Timing(HistoricalMean(), plugin),
        }[role]()
        with pytest.raises(PluginError, match=f"^{role.__name__}.* for 2000-11: .*{problem}"):
            backtest.run(strategy, simulated())

    def test_an_exception_keeps_the_users_traceback(self):
        def my_formula(history):
            return 1 / (len(history) - 10)

        with pytest.raises(PluginError, match="for 2000-11, raised ZeroDivisionError") as caught:
            backtest.run(Calls(my_formula), simulated())
        assert "my_formula" in "".join(traceback.format_exception(caught.value))

    def test_an_unknown_name_lists_close_matches(self):
        data = typed([0.01] * 3, dp=[1, 2, 3])
        with pytest.raises(DataError, match=r"no column 'DP '\. Did you mean 'dp'"):
            backtest.run(Timing(Regression("DP "), MeanVariance()), data)

    def test_one_number_is_not_spread_over_several_assets(self):
        with pytest.raises(PluginError, match=r"one weight per asset \(2\)"):
            backtest.run(Holds(1.0), simulated(assets=2))

    def test_labelled_weights_are_matched_by_name(self):
        result = backtest.run(Holds(pd.Series({"b": 0.7, "a": 0.3})), simulated(assets=2))
        assert result.weights.iloc[0].tolist() == [0.3, 0.7]

    def test_a_negative_variance_is_refused(self):
        signal = Predicts(lambda history: Forecast(0.01, -1.0))
        with pytest.raises(PluginError, match="variance is negative"):
            backtest.run(Timing(signal, MeanVariance(), "forecast"), simulated())

    @pytest.mark.parametrize(
        ("wrong", "message"),
        [
            (BuyAndHold, "Pass an instance"),
            (Regression("x1"), "Timing"),
            (MeanVariance(), "Timing"),
        ],
    )
    def test_mix_ups_are_explained(self, wrong, message):
        with pytest.raises(SettingsError, match=message):
            backtest.run(wrong, simulated())


def test_details_written_into_one_array_keep_each_periods_values():
    class Thrifty(backtest.Signal):
        def __init__(self):
            self.buffer = np.zeros(2)

        def forecast(self, history):
            self.buffer[:] = len(history)
            return Forecast(0.01, details={"rows": self.buffer})

    details = backtest.run(Timing(Thrifty(), MertonTiming()), simulated(5)).details
    assert [values[0] for values in details["rows"]] == [1, 2, 3, 4]


def test_a_rule_that_writes_into_its_forecast_does_not_change_the_record():
    class Flat(backtest.Signal):
        def forecast(self, history):
            return [0.01, 0.02]

    class Scales(backtest.Allocation):
        def weights(self, forecast, history):
            return np.multiply(forecast.mean, 10, out=forecast.mean)

    result = backtest.run(Timing(Flat(), Scales()), simulated(6, 2))
    assert (result.forecasts == [0.01, 0.02]).all(axis=None)


def test_a_variance_of_none_in_mid_run_is_blamed_on_its_estimator():
    class Lapses(backtest.Variance):
        def estimate(self, history):
            return None if len(history) == 5 else 0.002

    with pytest.raises(PluginError, match=r"Lapses.*2000-05.*None after"):
        backtest.run(Timing(HistoricalMean(), MeanVariance(), Lapses()), simulated(12))


def test_any_plugin_can_report_a_fallback(tmp_path):
    class Guesses(Strategy):
        def weights(self, history):
            if len(history) in (2, 5):
                history.report_fallback("a guess")
            return 1.0

    result = backtest.load(backtest.run(Guesses(), simulated(5)).save(tmp_path / "run.parquet"))
    assert result.fallbacks.to_dict() == {pd.Period("2000-03"): "a guess"}
    assert result.next.fallback == "a guess"
