import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import backtest
from backtest import LookAheadError, SettingsError, Strategy, Timing
from signals import ExperiencedGrowth, HistoricalMean, Regression
from signals.economies import ConstantPremium, FadingMemory, Habit, LongRunRisk, ProspectTheory
from strategies import ConstantWeights, MeanVariance
from strategies.laboratory import laboratory

ON_DP = Timing(Regression("dp"), MeanVariance())


class Trend(Strategy):
    def weights(self, history):
        return float(history.excess[-12:].mean() > 0)


def test_in_a_large_sample_the_backtester_recovers_the_known_slope():
    data = ConstantPremium(period=3).simulate(100_000, months=3)
    feature = ExperiencedGrowth("payout_growth", gain=0.018, start="flat", min_periods=100)
    result = backtest.run(Timing(Regression(feature, target="log"), MeanVariance()), data)
    assert result.details[repr(feature)].iloc[-1] == pytest.approx(-2.782, abs=0.18)
    made = result.record.predictions
    errors, naive = (np.sum((made.actual - one) ** 2) for one in (made.mean, made.rival))
    assert 1 - errors / naive == pytest.approx(0.018 / 2, abs=0.0012)


@pytest.mark.parametrize("economy", [ConstantPremium(), FadingMemory()], ids=repr)
def test_without_predictability_tests_reject_at_their_nominal_rate_or_less(economy):
    count = 400
    null = laboratory(ON_DP, economy, samples=count, predictable=False).scores.iloc[:count]
    rejected = (
        null[["forecast_p", "timing_p", "clark_west_p", "cer_gain_p", "hm_p"]] < 0.05
    ).mean()
    assert (rejected < 0.05 + 2 * np.sqrt(0.05 * 0.95 / count)).all()
    real = laboratory(ON_DP, economy, samples=100)
    found, each = real.summary().iloc[0], real.scores.iloc[:100]
    assert found["clark_west_detected"] > 0.15
    assert found["detected"] == (each["forecast_p"] < 0.05).mean()
    assert found["gain_detected"] == (each["timing_p"] < 0.05).mean()


@pytest.mark.parametrize("months", [1, 12])
def test_removing_predictability_keeps_the_mean_and_the_predictors(months):
    economy = Habit()
    true, null = (
        next(economy.samples(1, 20_000, months=months, predictable=one)) for one in (True, False)
    )
    premium = true.predictors.expected_excess.to_numpy()[:-1]
    slopes = [np.polyfit(premium, one.published().excess.iloc[1:], 1)[0] for one in (true, null)]
    assert slopes == pytest.approx([1, 0], abs=0.08)
    assert null.predictors.expected_excess.nunique() == 1
    assert null.returns.mean() == pytest.approx(true.returns.mean(), rel=0.05)
    assert null.predictors.dp.equals(true.predictors.dp)


def test_scores_are_those_of_ordinary_backtests_and_of_the_true_weights():
    rule = MeanVariance(risk_aversion=5, bounds=(-1, 2))
    strategy, economy = Timing(Regression("dp"), rule), FadingMemory()
    settings = {"years": 40, "seed": 7}
    found = laboratory({"dp": strategy}, economy, samples=3, cost=0.002, **settings)
    bills, best = [], []
    for run, data in enumerate(economy.samples(3, **settings)):
        naive = Timing(HistoricalMean(), rule)
        alone = backtest.run(strategy, data, start="2121-01", cost=0.002, benchmark=naive)
        assert_allclose(found.scores.loc["dp", run], alone.summary())
        truth = data.predictors.shift()
        weights = (truth.expected_excess / (5 * truth.excess_variance)).clip(-1, 2)
        earned = (data.risk_free + weights * (data.returns - data.risk_free)).iloc[240:]
        best.append(12 * (earned.mean() - 2.5 * earned.var()))
        bills.append(12 * data.risk_free.iloc[240:].mean())
    assert_allclose(found.scores.loc["all-knowing", "cer"], best)
    share = (found.scores.loc["dp", "cer"].mean() - np.mean(bills)) / np.mean(
        np.subtract(best, bills)
    )
    assert found.summary().loc["dp", "cer_share"] == pytest.approx(share)


def test_the_first_sample_is_the_simulated_one_and_the_others_differ():
    first, second = FadingMemory().samples(2, seed=3)
    assert first.fingerprint == FadingMemory().simulate(seed=3).fingerprint != second.fingerprint


@pytest.mark.parametrize("economy", [Habit(), LongRunRisk(), ProspectTheory()], ids=repr)
def test_any_strategy_meets_any_economy(economy, tmp_path):
    line_up = {"trend": Trend(), "mean": Timing(HistoricalMean(), MeanVariance())}
    found = laboratory(line_up, economy, samples=20, months=3)
    summary = found.summary()
    assert summary["cer"].idxmax() == "all-knowing"
    assert summary["gain_share"].tolist()[1:] == [0, 1]
    assert np.isnan(summary.loc["trend", "detected"])
    assert "trend earns" in found.report(tmp_path / "lab.html").read_text()


def test_ruin_is_counted_and_not_averaged_away():
    found = laboratory(ConstantWeights(5.0), ConstantPremium(), samples=30, years=25)
    row = found.summary().iloc[0]
    assert 0 < row["ruined_share"] < 1
    assert pd.isna(row[["cer", "cer_share", "gain"]]).all()
    assert "is ruined in" in repr(found)


def test_a_strategy_cannot_read_the_truth():
    with pytest.raises(LookAheadError, match="hindsight") as caught:
        laboratory(Timing(Regression("expected_excess"), MeanVariance()), Habit(), samples=2)
    assert "seed 0, run 0" in caught.value.__notes__[-1]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"strategies": {}}, "a strategy, or a dict"),
        ({"strategies": Regression("dp")}, r"Timing\(signal, rule\)"),
        ({"economy": FadingMemory}, "one of signals.economies"),
        ({"years": 20}, "years must be a whole number of at least 21"),
        ({"samples": 10**9}, "The limit is"),
        ({"months": 0}, "months"),
        ({"level": 5}, r"\(0, 1\)"),
        ({"cost": 50}, "cost is a decimal"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(SettingsError, match=message):
        laboratory(**{"strategies": ON_DP, "economy": FadingMemory(), **settings})
