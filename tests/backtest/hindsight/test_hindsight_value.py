import numpy as np
import pytest
from numpy.testing import assert_allclose

import backtest
import signals
from backtest import Timing, datasets
from signals import PLS, Detrended, Growth, MedianCut, PerAsset, Regression
from strategies import BuyAndHold, MeanVariance
from tests.support.markets import simulated
from tests.support.vintages import joined

DATA, TABLE = joined(simulated(130), first=70)
REAL_TIME, REVISED, FULL_SAMPLE, UNLAGGED = STEPS = [
    "real time", "leak: revised data", "leak: also full-sample fits",
    "leak: also no publication lags",
]  # fmt: skip


def timed(signal):
    return Timing(signal, MeanVariance())


def forecasts(signal, data, like):
    return backtest.run(timed(signal), data, start=like.index[0]).forecasts


def with_leak(data, series):
    return data.join(series.rename("leak"), lags=0).release("leak")


def test_each_step_equals_the_leak_made_by_hand():
    gap = Detrended("level", log=True)
    value = backtest.hindsight_value(timed(Regression(gap)), DATA, cost=0.001)
    assert list(value) == STEPS
    real = value[REAL_TIME]
    final = TABLE[TABLE.vintage == TABLE.vintage.max()].set_index("date").value
    unlagged = simulated(130).join(final.rename("level"), lags=0)
    by_hand = [
        (Regression(gap), DATA),
        (Regression(gap), DATA.revised()),
        (Regression("leak"), with_leak(DATA, signals.full_sample(gap, DATA.revised()))),
        (Regression("leak"), with_leak(DATA, signals.full_sample(gap, unlagged))),
    ]
    for result, (signal, data) in zip(value.values(), by_hand, strict=True):
        assert_allclose(result.forecasts, forecasts(signal, data, real))
        assert result.record.market.cost.tolist() == [0.001]
    assert value.leaked == {REVISED: ["level"], FULL_SAMPLE: [repr(gap)], UNLAGGED: ["level"]}
    assert "which is a leak" in " ".join(value[FULL_SAMPLE].to_report().cautions)
    assert "hindsight" in " ".join(value[REVISED].to_report().cautions)


def test_an_index_and_a_regime_are_fitted_once_for_their_model_s_target():
    data, index, regime = simulated(130), PLS(["x1", "x2", "x3"]), MedianCut("x4")
    how = {"target": "log", "horizon": 2}
    signal = signals.Combination([Regression(index, regime=regime, min_periods=20, **how)])
    leaked = backtest.hindsight_value(timed(signal), data)[FULL_SAMPLE]
    data = with_leak(data, signals.full_sample(index, data, **how))
    data = data.join(signals.full_sample(regime, data).rename("high"), lags=0).release("high")
    by_hand = Regression("leak", regime="high", min_periods=20, **how)
    assert_allclose(leaked.forecasts, forecasts(by_hand, data, leaked))


def test_each_asset_s_index_is_fitted_on_that_asset():
    data, signal = simulated(130, 2), Regression(PLS(["x1", "x2", "x3"]))
    each, together = (
        backtest.hindsight_value(timed(one), data)[FULL_SAMPLE]
        for one in (PerAsset({}, default=signal), signal)
    )
    assert_allclose(each.forecasts, together.forecasts)


def test_a_feature_inside_a_user_s_strategy_is_found_and_the_strategy_is_untouched():
    class AboveTrend(backtest.Strategy):
        def __init__(self):
            self.parts = {"gap": Detrended("x1"), "owner": self}

        def weights(self, history):
            return float(self.parts["gap"].values(history)[-1] > 0)

    strategy, data = AboveTrend(), simulated(130)
    value = backtest.hindsight_value(strategy, data)
    expected = signals.full_sample(Detrended("x1"), data).to_numpy()[:-1] > 0
    assert_allclose(value[FULL_SAMPLE].weights, expected)
    assert strategy.parts["gap"] == Detrended("x1")


@pytest.mark.parametrize("months", [1, 3])
def test_lags_are_removed_from_derived_and_resampled_columns(months):
    def made(data):
        data = data.derive(double=lambda frame: 2 * frame.x1)
        return data.resample(months) if months > 1 else data

    signal, prompt = Regression(["double", "x2"]), simulated(130)
    value = backtest.hindsight_value(timed(signal), made(prompt.delay("x1", "x2", months=2)))
    assert_allclose(value[UNLAGGED].forecasts, forecasts(signal, made(prompt), value[UNLAGGED]))
    assert not np.allclose(value[UNLAGGED].forecasts, value[REAL_TIME].forecasts)


def test_the_report_says_which_leaks_apply(tmp_path):
    value = backtest.hindsight_value(timed(Regression(Growth("level"))), DATA)
    r2, said = value.summary()["r2_oos"], " ".join(value.to_report().text().split())
    assert f"would be {r2.iloc[-1]:+.2%} instead of {r2.iloc[0]:+.2%}" in said
    assert "Full-sample fits: no feature or regime is refitted" in said
    assert "What each leak adds" in value.report(tmp_path / "value.html").read_text()
    assert list(backtest.load(value.save(tmp_path / "value.parquet"))) == STEPS
    assert "None of the leaks applies" in repr(backtest.hindsight_value(BuyAndHold(), DATA))


@pytest.mark.parametrize(
    ("file", "feature", "r2", "ends"),
    [
        ("employMvMd", Growth("x"), [0.4033, 0.5098, 0.5098, 0.6424], [0.008630, 0.006649]),
        (
            "iptMvMd",
            Detrended("x", degree=2, log=True),
            [-0.0366, -0.1560, 1.7104, 1.6545],
            [0.004742, 0.008608],
        ),
    ],
)
def test_reference_figures(published_files, file, feature, r2, ends):
    data = datasets.goyal_welch(next(published_files.rglob("Data2024.xlsx")))
    data = data.join(datasets.vintages(published_files / "vintages" / f"{file}.xlsx", "x"))
    strategy = timed(Regression(feature, target="log"))
    value = backtest.hindsight_value(strategy, data.between("1947-02", "2024-12"), start="1965-01")
    assert_allclose(100 * value.summary()["r2_oos"], r2, atol=5e-5, rtol=0)
    assert_allclose(value[REAL_TIME].forecasts.iloc[[0, -1]], ends, atol=5e-7, rtol=0)
