"""PLS and PCA against batch formulas, scikit-learn and the event loop."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import backtest
from backtest import Dataset, Timing
from backtest.errors import SettingsError
from backtest.plugins.paths import offers_path
from signals import PCA, PLS, BayesianRegression, Feature, Momentum, Regression, Ridge
from signals.indices.weights import index_weights, weights_chart
from signals.series import full_sample
from strategies import MertonTiming
from tests.support.markets import simulated

X = ["x1", "x2", "x3", "x4"]


def run(signal, data, **settings):
    return backtest.run(Timing(signal, MertonTiming()), data, **settings)


def altered(data, **columns):
    return Dataset(data.returns, data.risk_free, data.predictors.assign(**columns))


def ragged(data):
    """x2 starts late and is near 1e6, x3 has a gap, and x4 stops early."""
    x, row = data.predictors, np.arange(len(data))
    return altered(
        data,
        x2=(x.x2 + 1e6).where(row >= 50),
        x3=x.x3.where((row < 70) | (row > 73)),
        x4=x.x4.where(row < len(data) - 6),
    )


def standardised(frame):
    return ((frame - frame.mean()) / frame.std()).fillna(0.0).to_numpy()


def two_steps(z, y, constant=True):
    """The regressions of Kelly and Pruitt, one at a time."""
    slopes = np.array([np.polyfit(y, column[: len(y)], 1)[0] for column in z.T])
    design = np.column_stack([slopes, np.ones(len(slopes))][: 1 + constant])
    return np.linalg.lstsq(design, z.T)[0][0]


def components(z, count=1):
    return z @ np.linalg.svd(z, full_matrices=False)[2][:count].T


def predicted(index, y, rows=slice(None)):
    design = np.column_stack([np.ones(len(index)), index])
    return design[-1] @ np.linalg.lstsq(design[: len(y)][rows], y[rows])[0]


class Column(Feature):
    """A user's feature, which sends a regression down the general path."""

    def __init__(self, name):
        self.name = name

    def values(self, history):
        return history[self.name]


@pytest.mark.parametrize("members", [X, [Column(name) for name in X]], ids=["compiled", "general"])
@pytest.mark.parametrize(
    ("horizon", "window", "regime"), [(1, None, None), (3, None, "state"), (2, 70, None)]
)
@pytest.mark.parametrize("gaps", [False, True])
def test_forecasts_equal_the_batch_formulas(members, horizon, window, regime, gaps):
    data = ragged(simulated(130)) if gaps else simulated(130)
    logs = np.log1p(data.returns) - np.log1p(data.risk_free)
    shared = {"target": "log", "horizon": horizon, "window": window, "min_periods": 20}
    for index, batch in (
        (PLS(members), two_steps),
        (PCA(members, components=2), lambda z, _: components(z, 2)),
    ):
        signal = Regression(index, regime=regime, **shared)
        assert offers_path(signal) == (members is X)
        ours = run(signal, data, start=data.calendar.period(100)).forecasts
        for origin in (100, 115, 129):
            first = 0 if window is None else origin - horizon - window
            past = data.predictors.iloc[first:origin]
            y = logs.rolling(horizon).sum().to_numpy()[first + horizon : origin]
            same = (past.state == past.state.iloc[-1]).to_numpy()[: len(y)] | (regime is None)
            expected = predicted(batch(standardised(past[X]), y), y, same)
            assert ours.iloc[origin - 100] == pytest.approx(expected, abs=1e-10)


def test_without_the_constant_it_is_scikit_learns():
    model = pytest.importorskip("sklearn.cross_decomposition").PLSRegression(1, scale=False)
    data = simulated(100)
    z, y = standardised(data.predictors[X]), (data.returns - data.risk_free).to_numpy()
    model.fit(z[:-1], y[1:])
    result = run(Regression(PLS(X, constant=False)), data)
    assert result.next.forecast == pytest.approx(model.predict(z[-1:]).item(), rel=1e-10)
    index = full_sample(PLS(X, constant=False), data)
    np.testing.assert_allclose(np.abs(index), np.abs(z @ model.x_weights_[:, 0]), atol=1e-12)


def test_an_index_of_indices_with_a_group_that_starts_late():
    data = simulated(130)
    late = data.predictors[["x3", "x4"]].iloc[40:]
    data = altered(data, x3=late.x3, x4=late.x4)
    nested = PLS([PCA(X[:2], name="early"), PCA(X[2:], name="late")])
    result = run(Regression(nested), data, start="2010-01")
    groups = pd.DataFrame(components(standardised(data.predictors[X[:2]])), data.calendar.index)
    groups[1] = pd.Series(components(standardised(late))[:, 0], late.index)
    y = (data.returns - data.risk_free).to_numpy()[1:]
    expected = predicted(two_steps(standardised(groups), y, constant=False), y)
    assert result.next.forecast == pytest.approx(expected, rel=1e-9)
    assert list(index_weights(result)) == ["early", "late"]
    assert list(index_weights(result, "late")) == ["x3", "x4"]


def test_a_late_series_waits_and_a_missing_value_is_recorded():
    result = run(Regression(PLS(X), min_periods=20), ragged(simulated(130)))
    joined = index_weights(result)["x2"].ne(0).idxmax()
    assert joined == pd.Period("2000-01") + 50 + 10
    assert list(result.fallbacks.index[:4]) == list(pd.period_range("2005-12", periods=4, freq="M"))
    assert result.fallbacks.str.contains("its mean stands in").all()


@pytest.mark.parametrize("members", [X, [Column(name) for name in X]], ids=["compiled", "general"])
def test_the_stability_filter_drops_weights_that_oppose_their_past(members):
    data = simulated(130, seed=3)
    free = index_weights(run(Regression(PLS(X), min_periods=20), data))
    kept = free.mask(free * free.expanding().mean().shift() < 0.05, 0.0)
    kept = kept.div(np.linalg.norm(kept, axis=1), axis=0).fillna(0.0).loc["2006-01":]
    filtered = Regression(PLS(members, stability=0.05), min_periods=20)
    np.testing.assert_allclose(
        index_weights(run(filtered, data, start="2006-01")), kept, atol=1e-10
    )
    assert (kept == 0).any(axis=None)


@pytest.mark.parametrize("index", [PLS, PCA])
def test_degenerate_members(index):
    data = simulated(100)
    data = altered(data, pegged=0.1, other=7.0, copy=data.predictors.x1, again=data.predictors.x1)
    plain = run(Regression(index(X)), data).forecasts
    np.testing.assert_allclose(run(Regression(index([*X, "pegged"])), data).forecasts, plain)
    copies = run(Regression(index(["x1", "copy", "again"])), data).forecasts
    np.testing.assert_allclose(copies, run(Regression("x1"), data).forecasts)
    flat = run(Regression(index(["pegged", "other"])), data)
    assert flat.fallbacks.str.contains("historical mean").sum() == len(flat.index)
    steady = run(Regression(index(X)), Dataset(0 * data.returns + 0.01, 0.0, data.predictors))
    np.testing.assert_allclose(steady.forecasts, 0.01)


def test_a_component_beyond_the_rank_is_left_out():
    data = simulated(100)
    data = altered(data, total=data.predictors.x1 + data.predictors.x2)
    result = run(Regression(PCA(["x1", "x2", "total"], components=3)), data)
    np.testing.assert_allclose(result.forecasts, run(Regression(X[:2]), data).forecasts)
    assert len(result.fallbacks) == len(result.index)


def test_signs_and_scale_of_components():
    data = simulated(100)
    data = altered(data, minus=data.predictors.x2 / 9 - data.predictors.x1)
    for anchor in ("x1", "minus"):
        index = full_sample(PCA(["x1", "minus"], anchor=anchor, unit_variance=True), data)
        assert index.corr(data.predictors[anchor]) > 0.9
        assert index.std() == pytest.approx(1)


def test_each_asset_gets_its_own_index():
    data = simulated(110, assets=2)
    together = run(Regression(PLS(X)), data)
    alone = Dataset(data.returns["b"], data.risk_free, data.predictors)
    np.testing.assert_allclose(together.forecasts["b"], run(Regression(PLS(X)), alone).forecasts)
    assert list(index_weights(together, "b: PLS")) == X
    np.testing.assert_allclose(full_sample(PLS(X), data)["b: PLS"], full_sample(PLS(X), alone))


@pytest.mark.parametrize(
    "signal",
    [
        Regression(PLS([*X, Momentum(months=6)], stability=0.0), regime="state", min_periods=20),
        Regression(PLS(X, constant=False), window=30, horizon=4, target="log", signs=1),
        Regression(PCA(X, components=2, unit_variance=True), window=40, regime="state"),
        Ridge([PLS(X), "x3", PCA(X[1:], components=2)], horizon=2, regime="state", min_periods=20),
    ],
    ids=["filtered", "rolling", "components", "ridge"],
)
@settings(max_examples=2)
@given(seed=st.integers(0, 2**16))
def test_the_compiled_path_is_the_event_loop(signal, seed):
    assert offers_path(signal)
    backtest.check_plugin(signal, ragged(simulated(110, seed=seed)), seed=seed, cuts=3)


def both_ways(model, features, **settings):
    class Rebuilding(model):
        def fit(self, *given):
            return super().fit(*given)

    return model(features, **settings), Rebuilding(features, **settings)


@pytest.mark.parametrize(
    ("model", "chosen"),
    [
        (Regression, {"window": 50, "regime": "state", "horizon": 2}),
        (Ridge, {}),
        (Ridge, {"penalty": 0.1, "regime": "state"}),
        (BayesianRegression, {"positive": False}),
    ],
)
@pytest.mark.parametrize("start", [None, "2007-01"])
def test_indices_beside_other_predictors_equal_their_rebuilt_pasts(model, chosen, start):
    features = ["x3", PLS(X), Momentum(months=6), PCA(X[:3], components=2), "x2"]
    one_pass, rebuilding = both_ways(model, features, min_periods=20, **chosen)
    assert offers_path(one_pass)
    assert not offers_path(rebuilding)
    data = ragged(simulated(130))
    data = altered(data, x2=data.predictors.x2**2 % 7)
    ours, expected = (run(signal, data, start=start) for signal in (one_pass, rebuilding))
    pd.testing.assert_series_equal(ours.forecasts, expected.forecasts, rtol=1e-8)
    pd.testing.assert_frame_equal(ours.details, expected.details, rtol=1e-7)
    pd.testing.assert_series_equal(ours.fallbacks, expected.fallbacks)


@pytest.mark.parametrize("every", [1, 5])
@pytest.mark.parametrize("model", [Regression, Ridge])
def test_a_users_signal_may_ask_at_some_closes_or_all(model, every):
    class Asks(backtest.Signal):
        def __init__(self, inner):
            self.inner = inner

        def forecast(self, history):
            return 0.0 if len(history) % every else self.inner.forecast(history)

    data, signals = ragged(simulated(130)), both_ways(model, PLS(X), min_periods=20)
    ours, expected = (run(Asks(one), data, start="2003-01").forecasts for one in signals)
    pd.testing.assert_series_equal(ours, expected, rtol=1e-8)
    assert repr(signals[0]) == f"{model.__name__}({PLS(X)!r}, min_periods=20)"


def test_two_indices_keep_their_own_details():
    result = run(Regression([PLS(X[:2]), PLS(X[2:])]), simulated(70))
    assert list(index_weights(result, "PLS")) == X[:2]
    assert list(index_weights(result, "2. PLS")) == X[2:]


@pytest.mark.parametrize(("copies", "lines", "images"), [(1, 4, 0), (2, 0, 1)])
def test_weights_are_drawn_as_lines_or_a_heat_map(copies, lines, images):
    data = simulated(70)
    data = data.join(data.predictors[X].pow(2).add_prefix("squared "), lags=0)
    members = [*X, *(f"squared {name}" for name in X)][: 4 * copies]
    axes = weights_chart(run(Regression(PLS(members)), data)).figure().axes[0]
    assert (len(axes.lines), len(axes.images)) == (lines, images)


def test_mistakes_are_named():
    data = simulated(70)
    with pytest.raises(SettingsError, match="2 features have no 3 components"):
        run(Regression(PCA(X[:2], components=3)), data)
    with pytest.raises(SettingsError, match="Did you mean 'x1'"):
        run(Regression(PCA(X, anchor="X1")), data)
    with pytest.raises(SettingsError, match="stability"):
        PLS(X, stability=5)
    with pytest.raises(SettingsError, match="no index"):
        index_weights(run(Regression("x1"), data))
