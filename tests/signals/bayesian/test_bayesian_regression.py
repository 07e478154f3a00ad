"""The signal in a run: samples, priors, fallbacks and the plugin contract."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import backtest
from backtest import Dataset, SettingsError, Timing, datasets
from backtest.plugins.paths import offers_path
from signals import PLS, BayesianRegression, Combination, Prior, economies
from strategies import MeanVariance, MertonTiming
from tests.support.markets import simulated, typed
from tests.support.posteriors import Case, made_up, next_forecast, on_a_grid

MILD = Prior([0.006, 0.004], 700)
GLOOMY = Prior([-0.5, 0.0], 700)


def run(signal, data, **settings):
    return backtest.run(Timing(signal, MertonTiming()), data, **settings)


def with_columns(data, **columns):
    return data.join(data.predictors[[]].assign(**columns), lags=0)


@pytest.mark.parametrize(
    "signal",
    [
        BayesianRegression("x1"),
        BayesianRegression("x1", prior=MILD, window=30, target="simple"),
        BayesianRegression("x1", prior=Prior([0.0, 0.03], 700), scale=0.02, regime="state"),
        BayesianRegression("x1", horizon=6, window=40, regime="state", min_periods=12),
        BayesianRegression("x1", scaled_through="2006"),
        BayesianRegression(["x1", "x2", "x3"], positive=False, window=50),
        BayesianRegression(["x1", "x2"], window=50, regime="state", min_periods=20, draws=256),
        BayesianRegression(["gappy", "x2"], horizon=3, draws=256),
        BayesianRegression(PLS(["x1", "x2", "x3"])),
    ],
    ids=repr,
)
def test_keeps_the_contract(signal):
    data = simulated(130)
    gappy = data.predictors.x1.mask(np.arange(130) % 23 > 18)
    backtest.check_plugin(signal, with_columns(data, gappy=gappy), cuts=2)


@pytest.mark.parametrize("settings", [{}, {"regime": "state", "horizon": 3}])
def test_rows_inside_the_hull_are_passed_over_without_effect(settings):
    data = simulated(260)
    data = with_columns(data, gappy=data.predictors.x3.mask(np.arange(260) % 23 > 20))
    signal = BayesianRegression(["x1", "x2", "gappy"], draws=256, **settings)
    whole = run(signal, data).forecasts
    # A run this short does not look for the hull.
    short = run(signal, data, start=data.calendar.period(220)).forecasts
    np.testing.assert_allclose(whole.iloc[-40:], short, rtol=1e-10)


def test_each_asset_gets_its_own_posterior():
    data, signal = simulated(100, assets=2), BayesianRegression("x1")
    both = next_forecast(signal, data)
    alone = next_forecast(signal, Dataset(data.returns["b"], data.risk_free, data.predictors))
    assert both.mean[1] == alone.mean != both.mean[0]
    assert both.details["b: sd(x1)"] == alone.details["sd(x1)"]


def test_window_regime_and_horizon_choose_the_pairs_and_the_restriction():
    data = simulated(150)
    signal = BayesianRegression("x1", window=90, regime="state", horizon=3, min_periods=20)
    x, state = data.predictors[["x1"]].to_numpy(), data.predictors.state.to_numpy()
    y = (np.log1p(data.returns) - np.log1p(data.risk_free)).rolling(3).sum().shift(-3).to_numpy()
    x = np.vstack([x[:-2], [[3.0]], x[-1:]])  # an extreme whose target is not complete yet
    data = Dataset(data.returns, data.risk_free, data.predictors.assign(x1=x))
    pairs = [row for row in range(57, 147) if state[row] == state[-1]]
    case = Case(x[pairs], y[pairs], x[-1], seen=x[147:])
    assert (state[147:] == state[-1]).all()
    assert run(signal, data).next.forecast == approx(on_a_grid(case, power=1 / 3)[0], rel=1e-8)


def test_scaled_through_freezes_the_prior_variances():
    case = made_up(100)
    # The last return known in 1903-12 is that of row 47.
    variances = np.column_stack([case.x, case.y])[:47].var(axis=0, ddof=1)
    forecast = next_forecast(BayesianRegression("x0", scaled_through=1903), case.dataset())
    assert forecast.mean == approx(on_a_grid(case._replace(variances=variances))[0], rel=1e-8)
    with pytest.raises(SettingsError, match="scaled_through='1890-12' leaves 0 pairs"):
        run(BayesianRegression("x0", scaled_through=1890), case.dataset())


@pytest.mark.parametrize("features", [["x1"], ["x1", "x2"]])
def test_a_prior_with_under_five_percent_is_set_aside_and_recorded(features):
    data, scale = simulated(120), 0.03
    prior = Prior([0.0, 0.012] if len(features) == 1 else [0.008, 0.0, 0.0], 700)
    stated = run(BayesianRegression(features, prior=prior, scale=scale), data)
    empirical = run(BayesianRegression(features, scale=scale), data)
    aside = stated.details["positive_probability"] < 0.05
    assert 0 < aside.sum() < len(aside)
    assert list(stated.fallbacks.index) == list(aside.index[aside])
    assert stated.fallbacks.str.contains("less than 5%.*empirical prior").all()
    assert ((stated.forecasts == empirical.forecasts) == aside).all()


def test_without_the_restriction_a_gloomy_prior_stands():
    result = run(BayesianRegression("x1", prior=GLOOMY, positive=False, scale=1e-4), simulated())
    assert result.fallbacks.empty
    assert (result.forecasts < 0).all()


@pytest.mark.parametrize("positive", [True, False])
@pytest.mark.parametrize(
    ("extra", "why"), [("pegged", "does not vary"), ("twin", "repeats"), ("ending", "has no value")]
)
def test_a_useless_predictor_is_left_out_with_the_prior_that_needs_it(extra, why, positive):
    data = simulated(100)
    x1, x2 = data.predictors.x1, data.predictors.x2
    data = with_columns(data, pegged=0.1, twin=x1, ending=x2.mask(np.arange(100) == 99))
    prior = Prior([0.01, 0.004, 0.0], 700)
    forecast = next_forecast(
        BayesianRegression(["x1", extra], prior=prior, positive=positive), data
    )
    alone = next_forecast(BayesianRegression("x1", positive=positive), data)
    assert forecast.mean == approx(alone.mean, rel=1e-12)
    assert why in forecast.fallback
    assert "empirical prior" in forecast.fallback


@pytest.mark.parametrize(("level", "expected"), [(0.01, 0.01), (0.0, 0.0), (-0.01, 0.0)])
def test_constant_returns_give_their_mean_if_it_is_positive(level, expected):
    data = typed([level] * 30, x=np.sin(np.arange(30)))
    result = run(BayesianRegression("x", target="simple", min_periods=10), data)
    assert result.forecasts.to_numpy() == approx(expected)
    assert set(result.fallbacks) == {"the returns do not vary; the historical mean is used"}


def test_a_perfect_fit_two_pairs_and_a_dummy_give_numbers():
    x = np.sin(np.arange(40.0))
    data = typed(0.02 + 0.01 * np.roll(x, 1), x=x, dummy=np.arange(40) % 2)
    for features in ("x", "dummy", ["x", "dummy"]):
        signal = BayesianRegression(features, target="simple", min_periods=2, dof=1e-6)
        result = backtest.run(Timing(signal, MeanVariance(), "forecast"), data)
        assert (result.forecasts > 0).all()
        assert np.isfinite(result.weights).all()


def test_priors_and_economies_keep_the_compiled_path():
    for prior in (MILD, economies.Habit(), economies.PRINTED_HABIT, economies.FadingMemory()):
        assert offers_path(BayesianRegression("dp", prior=prior))


def test_a_run_solves_an_economy_once_for_its_own_frequency_and_target(monkeypatch):
    economy, solved = economies.LongRunRisk(risk_aversion=9.25), []
    solve = economies.LongRunRisk._solve
    monkeypatch.setattr(
        economies.LongRunRisk, "_solve", lambda *given: solved.append(1) or solve(*given)
    )
    data = simulated(240)
    data = with_columns(data, dp=data.predictors.x1 / 5 - 3.2).resample(3)
    ours = run(BayesianRegression("dp", prior=economy, target="simple"), data)
    prior = economy.prior("dp", months=3, target="simple")
    assert ours.forecasts.equals(
        run(BayesianRegression("dp", prior=prior, target="simple"), data).forecasts
    )
    assert len(solved) == 1


def test_a_users_source_of_priors_is_asked_once():
    asked = []

    class Source:
        def prior(self, predictors, *, months, target):
            asked.append((predictors, months, target))
            return MILD

    run(BayesianRegression("x1", prior=Source()), simulated(80))
    assert asked == [(["x1"], 1, "log")]


@pytest.mark.parametrize(
    ("signal", "message"),
    [
        (BayesianRegression(["x1", "x2"], prior=MILD), "has 2 coefficients.*need 3"),
        (BayesianRegression("x1", prior=economies.PRINTED_HABIT), "made for predictors"),
        (BayesianRegression("x1", prior=Prior([0, 0], 50, months=12)), "months=12.*months=1"),
        (BayesianRegression("x1", prior=economies.LongRunRisk()), "no simulated predictor 'x1'"),
        (BayesianRegression("x1", prior=economies.LongRunRisk(), horizon=3), "resample"),
    ],
)
def test_a_prior_that_does_not_fit_is_refused(signal, message):
    with pytest.raises(SettingsError, match=message):
        run(signal, simulated(80))


@pytest.mark.parametrize(
    "setting",
    [
        {"prior": [0.1, 0.2]}, {"prior": economies.Habit}, {"scale": 0}, {"scale": float("nan")},
        {"dof": -1}, {"dof": "10"}, {"positive": "no"}, {"draws": 10}, {"draws": 10**9},
        {"seed": -1},
    ],
    ids=str,
)  # fmt: skip
def test_bad_settings_are_named(setting):
    with pytest.raises(SettingsError, match=next(iter(setting))):
        BayesianRegression("dp", **setting)


def test_forecasts_before_the_calibration_ends_are_flagged_in_reports():
    signal = BayesianRegression("x1", prior=Prior([0.006, 0.004], 700, calibrated_through="2008"))
    assert signal.cautions(pd.Period("2008-12"))
    assert signal.cautions(pd.Period("2008Q4"))
    assert not signal.cautions(pd.Period("2009-01"))
    assert not BayesianRegression("x1", prior=MILD).cautions(pd.Period("1900"))
    for prior in (economies.Habit(), economies.PRINTED_HABIT):
        assert "Habit()" in BayesianRegression("dp", prior=prior).cautions(pd.Period("1947"))[0]
    nested = Combination([signal, BayesianRegression("x2")])
    assert "through 2008-12" in " ".join(run(nested, simulated()).to_report().cautions)


# R² in percent from an independent implementation: the empirical prior, then HF, LRR and PT.
@pytest.mark.parametrize(
    ("frequency", "positive", "expected"),
    [
        ("annual", True, [3.279, 8.743, 3.320, 9.564]),
        ("quarterly", True, [1.756, 2.175, 1.758, 2.142]),
        ("monthly", True, [0.555, 0.620, 0.556, 0.615]),
        ("annual", False, [0.958, -1.553, 1.083, -8.170]),
        ("quarterly", False, [0.128]),
        ("monthly", False, [-0.008, -0.115, -0.007, -1.600]),
    ],
)
def test_reference_figures(published_files, frequency, positive, expected):
    data = datasets.goyal_welch(
        "goyal-welch-2018", frequency, "as_filed", timing="as_filed"
    ).between("1926")
    priors = (
        None, economies.PRINTED_HABIT, economies.PRINTED_LONG_RUN_RISK,
        economies.PRINTED_PROSPECT_THEORY,
    )  # fmt: skip
    results = [
        run(BayesianRegression("dp", prior=prior, positive=positive), data, start="1947")
        for prior in priors[: len(expected)]
    ]
    assert [100 * result.summary()["r2_oos"] for result in results] == approx(expected, abs=5e-4)
    if (frequency, positive) == ("annual", True):
        assert results[1].forecasts.iloc[0] == approx(0.08324984, abs=5e-9)
