"""The verdict measures timing, and the tables and sub-periods do not mislead."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import backtest
from backtest import Dataset, Forecast, Signal, Strategy, Timing, datasets
from backtest.extending import verdict
from signals import MPP, Regression
from strategies import BuyAndHold, ConstantWeights, MeanVariance, MertonTiming
from tests.support.markets import months, simulated, typed

SAMPLE = datasets.sample()
PARTS = ["cer_from_exposure", "cer_from_timing", "cer_from_costs"]


class Listed(Strategy):
    def __init__(self, weights):
        self.listed = np.asarray(weights, float)

    def weights(self, history):
        return self.listed[min(len(history), len(self.listed) - 1)]


def cer(returns, aversion):
    return 12 * (returns.mean() - aversion / 2 * returns.var(ddof=1))


def said(result):
    return " ".join(verdict(result))


def test_exposure_does_not_pass_for_skill():
    result = backtest.run(ConstantWeights(0.5), SAMPLE, risk_aversion=5)
    scores = result.summary()
    assert scores["cer_vs_benchmark_p"] < 0.02
    assert scores[PARTS].tolist() == pytest.approx([scores["cer_vs_benchmark"], 0, 0], abs=1e-15)
    assert scores[["timing_t", "timing_p"]].isna().all() and scores["mean_weight"] == 0.5
    assert "All of that came from exposure" in said(result) and "no timing to test" in said(result)
    assert "luck" not in str(result)


@given(seed=st.integers(0, 999), assets=st.integers(1, 3), late=st.booleans())
def test_the_three_parts_add_up_to_the_lead(seed, assets, late):
    random = np.random.default_rng(seed)
    returns = pd.DataFrame(random.normal(0.01, 0.04, (60, assets)), months(60))
    weights = random.uniform(-0.3, 1.2, (60, assets))
    if late and assets > 1:
        returns.iloc[:20, 1], weights[:21, 1] = np.nan, 0.0
    terms = {"cost": 0.004, "borrowing_spread": 0.03, "risk_aversion": 4}
    result = backtest.run(Listed(weights), Dataset(returns, 0.002), **terms)
    scores, excess, held = (
        result.summary(),
        returns[1:] - 0.002,
        pd.DataFrame(weights[1:], months(60)[1:]),
    )
    constant = 0.002 + (held.where(excess.notna()).mean() * excess).sum(axis=1)
    costless = 0.002 + (held * excess).sum(axis=1)
    levels = [cer(one, 4) for one in (result.benchmark_returns, constant, costless, result.returns)]
    assert scores[PARTS].tolist() == pytest.approx(np.diff(levels), abs=1e-14)
    assert scores[PARTS].sum() == pytest.approx(scores["cer_vs_benchmark"], abs=1e-15)
    assert scores["mean_weight"] == pytest.approx(held.sum(axis=1).mean())


@pytest.mark.parametrize(
    ("column", "expected"), [("dp", [0.232363, 0.550432]), ("tbl", [1.220732, 1.001122])]
)
def test_reference_figures(published_files, column, expected):
    data = datasets.goyal_welch(published_files / "goyal" / "Data2024.xlsx", timing="as_filed")
    scores = backtest.run(
        Timing(Regression(column), MeanVariance()), data, start="1947-01"
    ).summary()
    assert scores[["timing_t", "mean_weight"]].tolist() == pytest.approx(expected, abs=5e-7)


def planted(slope, count=1, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=(600, count))
    returns = 0.005 + slope * np.roll(x[:, 0], 1) + random.normal(0, 0.04, 600)
    return typed(returns, **{f"x{i}": one for i, one in enumerate(x.T)}).release("x0")


def test_skill_is_called_skill_and_its_absence_comes_with_the_edge_that_could_hide():
    strategy = Timing(Regression("x0"), MeanVariance())
    skilled, idle = (backtest.run(strategy, planted(slope)) for slope in (0.008, 0))
    assert "unlikely to be luck" in said(skilled) and "missed" not in said(skilled)
    assert "departures from it anticipated returns" in said(skilled)
    found = backtest.adjusted_p_values({"idle": idle}, "timing").loc["idle"]
    edge = 2.5 * found["lead"] / idle.summary()["timing_t"]
    assert f"edge of less than {edge:.1%} a year" in said(idle) and "luck" not in said(idle)


def test_a_gain_from_timing_volatility_is_called_that():
    random = np.random.default_rng(0)
    calm = np.arange(600) // 6 % 2 == 0
    shocks = np.repeat(random.normal(size=300), 2) * np.tile([1, -1], 300)
    result = backtest.run(
        Listed(np.where(calm, 1.0, 0.2)), typed(0.006 + np.where(calm, 0.02, 0.08) * shocks),
        start="2000-01",
    )  # fmt: skip
    gain = result.summary()["cer_from_timing"]
    assert gain > 0.005 and f"{gain:+.2%} came from timing volatility" in said(result)
    assert "no evidence that its positions anticipated" in said(result)


def test_the_winner_of_a_comparison_is_adjusted_for_the_pick():
    line_up = {f"x{i}": Timing(Regression(f"x{i}"), MeanVariance()) for i in range(20)}
    samples = (backtest.compare(line_up, planted(0, 20, seed)) for seed in range(20))
    compared = next(one for one in samples if one.ranking()["timing_p"].iloc[0] < 0.05)
    scores, adjusted = compared.summary(), backtest.adjusted_p_values(compared, "timing")
    best = scores["cer"].idxmax()
    assert scores["timing_p"][best] < 0.05 < adjusted["adjusted_p"][best]
    printed = " ".join(str(compared).split())
    assert f"p = {adjusted['adjusted_p'][best]:.3f}, allowing for the 20 tried" in printed
    assert "luck" not in printed and f"{scores['timing_p'][best]:.3f}," not in printed


def test_skill_that_is_not_the_winner_is_named():
    timid = MeanVariance(risk_aversion=300, bounds=(-1, 1))
    line_up = {"hold": BuyAndHold(), "timid": Timing(Regression("x0"), timid)}
    answer = backtest.compare(line_up, planted(0.008), risk_aversion=0).to_report().answer
    assert '"hold"' in answer[1] and 'pass the timing test: "timid"' in answer[-1]


def test_the_main_table_has_one_baseline_and_programs_get_every_score():
    line_up = {name: Timing(Regression(name), MeanVariance()) for name in ("tbl", "dfy")}
    compared = backtest.compare(line_up, SAMPLE, start="1965-01")
    report = compared.to_report()
    main = report.table("Scores")
    assert list(main.frame) == [
        "cer_vs_benchmark", "sharpe", "mean_weight", "turnover", "switches",
        "break_even_cost_benchmark",
    ]  # fmt: skip
    assert "Benchmark: buy-and-hold" in main.note
    erased = backtest.run(line_up["tbl"], SAMPLE, start="1965-01", cost=main.frame.iloc[0, -1])
    assert erased.summary()["cer_vs_benchmark"] == pytest.approx(0, abs=1e-12)
    monthly = set(compared.summary()) - {"max_drawdown_daily"}
    assert set(json.loads(report.json())["tables"]["Scores"]["tbl"]) == monthly
    headings = [heading for table in report.tables for heading in table.header]
    assert "Clark-West p (nominal)" in headings and "Clark-West p" not in headings


def test_it_is_the_same_after_saving_and_format_1_gets_it_too(tmp_path):
    line_up = {name: Timing(Regression(name), MeanVariance()) for name in ("x1", "x2")}
    compared = backtest.compare(line_up, simulated(200, assets=3), cost=0.002)
    again = backtest.load(compared.save(tmp_path / "saved.parquet"))
    assert again.to_report().text() == compared.to_report().text()
    assert str(again["x1"]) == str(compared["x1"])
    old = backtest.load(Path(__file__).parents[1] / "results" / "format-1.parquet")
    scores = old.summary()
    np.testing.assert_allclose(scores[PARTS].sum(axis=1), scores["cer_vs_benchmark"], atol=1e-15)
    assert "came from exposure" in " ".join(old.to_report().answer)


def test_a_rotation_has_switches_and_a_forecasts_portfolio_is_one_asset():
    data = simulated(9, assets=2)
    rotation = Listed([[1, 0], [1, 0], [0, 1], [0, 1], [0.5, 0.5], [0.4, 0.6], [1, 0]])
    assert backtest.run(rotation, data).summary()["switches"] == 3
    result = backtest.run(Timing(MPP(["x1", "x2"], window=40), MertonTiming()), simulated(200, 4))
    invested = result.weights.any(axis=1)
    assert result.summary()["switches"] == (invested != invested.shift())[1:].sum() > 0
    assert result.benchmark_summary()["switches"] == 0


def test_a_sub_period_scores_no_outcome_from_after_its_end():
    strategy = Timing(Regression("dfy", horizon=12), MeanVariance())
    whole, early = (backtest.run(strategy, SAMPLE, end=end) for end in (None, "1974-06"))
    scores = [
        "r2_oos",
        "r2_oos_own_sample",
        "clark_west",
        "hm_up",
        "hm_down",
        "forecast_p",
        "timing_t",
    ]
    np.testing.assert_allclose(whole.summary(end="1974-06")[scores], early.summary()[scores])
    assert "12-month forecasts" in said(whole)


def test_a_detail_called_state_that_is_no_regime_splits_nothing():
    class Smooth(Signal):
        def __init__(self, state):
            self.state = state

        def forecast(self, history):
            return Forecast(0.005, details={"state": self.state(history.excess[-1])})

    def rows(state):
        report = backtest.run(Timing(Smooth(state), MertonTiming()), simulated()).to_report()
        return len(report.table("Parts of the run").frame)

    assert (rows(float), rows(str), rows(lambda last: float(last > 0))) == (2, 2, 4)


def test_a_quarters_label_splits_its_own_months():
    result = backtest.run(BuyAndHold(), typed(np.arange(1, 13) / 100), start="2000-01")
    flags = pd.Series([0, 0, 0, 1], pd.period_range("2000Q1", periods=4, freq="Q"))
    assert result.summary(where=flags)[["periods", "mean_return"]].tolist() == pytest.approx(
        [3, 1.32]
    )
