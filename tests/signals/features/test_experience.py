import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import backtest
from backtest import DataError, LookAheadError, SettingsError, Timing, datasets
from signals import PLS, BayesianRegression, ExperiencedGrowth, Regression
from signals.economies import ConstantPremium, FadingMemory
from signals.features.experience import real_growth
from strategies import MeanVariance
from tests.support.markets import simulated, typed

NAN = np.nan
growths = st.lists(st.one_of(st.floats(-0.5, 0.5), st.just(NAN)), max_size=30).map(
    lambda values: [*values, 0.01, 0.02]
)


def believed(growth, **settings):
    return ExperiencedGrowth("g", **settings).series(typed([0.01] * len(growth), g=growth))


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"min_periods": 0}, [NAN, 4, 6, 6, 4]),
        ({"gain": 0.25, "start": "first"}, [NAN, 4, 5, 5, 3.75]),
        ({"gain": 0.25, "start": 0}, [0, 1, 2.75, 2.75, 2.0625]),
        ({"gain": 0.5}, [NAN, NAN, 20 / 3, 20 / 3, 20 / 7]),
        ({"gain": 1, "start": "flat"}, [NAN, 4, 8, 8, 0]),
        ({"gain": 0.25, "start": "first", "min_periods": 3}, [NAN, NAN, NAN, NAN, 3.75]),
    ],
)
def test_beliefs_worked_by_hand(settings, expected):
    assert_allclose(believed([NAN, 4, 8, NAN, 0], **settings), expected)


@given(growths, st.floats(0.001, 0.999), st.sampled_from(["first", "flat"]))
def test_fading_memory_agrees_with_pandas(growth, gain, start):
    weighted = pd.Series(growth).ewm(alpha=gain, adjust=start == "flat", ignore_na=True).mean()
    assert_allclose(believed(growth, gain=gain, start=start, min_periods=0), weighted, atol=1e-12)


@given(growths)
def test_a_flat_prior_and_full_memory_give_the_sample_mean(growth):
    assert_allclose(
        believed(growth, min_periods=0), pd.Series(growth).expanding().mean(), atol=1e-12
    )


def test_a_quarterly_gain_forgets_as_much_in_three_months():
    beliefs = believed([1, 0, 0, 0], gain=0.018, per_months=3, start="first")
    assert beliefs.iloc[-1] == pytest.approx(0.982)


@pytest.mark.parametrize("gain", [None, 0.006])
def test_by_default_the_first_value_is_one_among_five_years_of_them(gain):
    beliefs = believed([1.0] + [0.0] * 99, gain=gain).dropna()
    assert len(beliefs) == 41
    assert beliefs.max() <= 1 / 60 + 1e-12


@pytest.mark.parametrize(
    "feature",
    [
        ExperiencedGrowth("x1", gain=0.1, per_months=3),
        ExperiencedGrowth("returns", gain=0.05, start="flat", min_periods=12),
        ExperiencedGrowth("x2", gain=0.05, start=-0.1),
    ],
    ids=repr,
)
def test_keeps_the_contract_and_is_known_by_its_name(feature):
    data = simulated().delay("x1", months=2)
    backtest.check_plugin(Regression(feature, min_periods=20), data)
    backtest.check_plugin(Regression(PLS([feature, "x3", "x4"]), min_periods=20), data)
    assert ExperiencedGrowth.named(repr(feature)) == feature


@pytest.mark.parametrize("name", ["dp", "b/m ratio", "Momentum('x')", "ExperiencedGrowth(x)"])
def test_other_names_are_no_feature(name):
    assert ExperiencedGrowth.named(name) is None


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        *(({"gain": gain}, r"must lie in \(0, 1\]") for gain in (0, -0.1, 1.5, NAN, "0.1")),
        ({"per_months": 3}, "need a gain"),
        ({"start": 0.01}, "need a gain"),
        ({"gain": 0.1, "start": "mean"}, "'first', 'flat' or a finite number"),
        ({"gain": 0.1, "start": NAN}, "'first', 'flat' or a finite number"),
        ({"min_periods": -1}, "min_periods"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(SettingsError, match=message):
        ExperiencedGrowth("g", **settings)


def nominal(infl=(0.01, 0.02, 0.03, 0.0), d12=(1, 1.1, 1.1, 1.3)):
    return typed([0.05, 0.1, -0.1, 0.0], lags={"infl": 1}, infl=infl, d12=d12)


def test_real_growth_uses_its_own_month_s_inflation_and_waits_for_it():
    known = real_growth(nominal()).published()
    assert_allclose(known.real_return, np.log([NAN, 1.05 / 1.01, 1.1 / 1.02, 0.9 / 1.03]))
    assert_allclose(known.payout_growth, np.log([NAN, NAN, 1.1 / 1.02, 1 / 1.03]))


def test_real_growth_keeps_later_lags_and_hindsight_and_adds_up():
    assert real_growth(nominal().delay("d12", months=2)).lags["payout_growth"] == 2
    revised = nominal().join(nominal().predictors.infl.rename("cpi"), 0, hindsight=["cpi"])
    with pytest.raises(LookAheadError):
        ExperiencedGrowth("real_return").series(real_growth(revised, inflation="cpi"))
    monthly = real_growth(datasets.sample(), dividends=None)
    yearly = monthly.resample(12).predictors.real_return["2000"]
    assert yearly == pytest.approx(monthly.predictors.real_return["1999-12":"2000-11"].sum())


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (nominal(infl=(0.3, 0.2, 0.4, 0.1)), "looks like percent"),
        (nominal(d12=(1, 0, 1, 1)), "'d12' is 0 in 2000-02"),
        (typed([0.01, 0.02], infl=[0, 0]), "no predictor 'd12'"),
    ],
)
def test_real_growth_refuses_what_it_cannot_deflate(data, message):
    with pytest.raises(DataError, match=message):
        real_growth(data)


def test_an_economy_gives_the_prior_in_the_feature_s_own_units():
    name = repr(ExperiencedGrowth("payout_growth", gain=0.018, per_months=3))
    assert ConstantPremium(period=3).prior(name, months=3).coefficients[1] == pytest.approx(
        -2.782, abs=0.18
    )
    # Dividends are levered three times, so experience of them moves three times as much.
    on_payouts, on_belief = (FadingMemory().prior(one, months=3) for one in (name, "belief"))
    assert on_belief.coefficients[1] / on_payouts.coefficients[1] == pytest.approx(3, rel=0.15)
    with pytest.raises(SettingsError, match="no simulated predictor 'sales'"):
        FadingMemory().prior(repr(ExperiencedGrowth("sales")))


@pytest.mark.parametrize("column", ["real_return", "returns"])
def test_fading_memory_is_a_prior_on_real_data(column):
    data = real_growth(datasets.sample(), dividends=None)
    feature = ExperiencedGrowth(column, gain=0.018, per_months=3, start="flat", min_periods=60)
    dogmatic = BayesianRegression(feature, prior=FadingMemory(), positive=False, scale=1e-9)
    result = backtest.run(Timing(dogmatic, MeanVariance()), data, start="1980-01")
    intercept, slope = FadingMemory().prior(repr(feature)).coefficients
    implied = intercept + slope * feature.series(data).shift()["1980-01":]
    assert slope < 0
    assert_allclose(result.forecasts, implied, atol=1e-6)
