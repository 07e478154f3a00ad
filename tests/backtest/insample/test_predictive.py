import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from backtest import DataError, Dataset, SettingsError, datasets, insample
from tests.support.markets import simulated
from tests.support.nulls import unpredictable

DATA = simulated(240)
X = DATA.predictors
LOG = np.log1p(DATA.returns) - np.log1p(DATA.risk_free)


def ols(y, x, lags=12):
    model = sm.OLS(y, sm.add_constant(x), missing="drop")
    return model.fit(cov_type="HAC", cov_kwds={"maxlags": lags})


def assert_same(terms, theirs):
    np.testing.assert_allclose(terms["coefficient"], theirs.params, rtol=1e-8)
    np.testing.assert_allclose(terms["newey_west_t"], theirs.tvalues, rtol=1e-8)


@pytest.mark.parametrize(("horizon", "lags"), [(1, 12), (3, 12), (12, 22)])
def test_equals_statsmodels(horizon, lags):
    fit = insample.regression(DATA, ["x1", "x2"], controls="x3", horizon=horizon, draws=0)
    theirs = ols(LOG.rolling(horizon).sum().shift(-horizon), X[["x1", "x2", "x3"]], lags)
    assert_same(fit.terms, theirs)
    assert (fit.r2, fit.adjusted_r2) == pytest.approx((theirs.rsquared, theirs.rsquared_adj))
    np.testing.assert_allclose(fit.fitted.dropna(), theirs.fittedvalues)
    assert fit.fitted.index[0] == X.index[1]


def test_simple_target_compounds():
    growth = [(1 + r).rolling(6).apply(np.prod) for r in (DATA.returns, DATA.risk_free)]
    fit = insample.regression(DATA, "x1", target="simple", horizon=6, draws=0)
    assert_same(fit.terms, ols((growth[0] - growth[1]).shift(-6), X["x1"]))


def test_a_state_is_that_of_the_close_and_lags_keep_their_distance():
    fit = insample.regression(DATA, "x1", regime="state", draws=0)
    for state in (0, 1):
        on = (X["state"] == state).astype(float)
        design = sm.add_constant(X["x1"]).mul(on, axis=0)
        theirs = sm.OLS(LOG.shift(-1) * on, design, missing="drop")
        assert_same(fit.terms.loc[state], theirs.fit(cov_type="HAC", cov_kwds={"maxlags": 12}))
        alone = ols(LOG.shift(-1)[on == 1], X["x1"][on == 1])
        assert fit.samples.loc[state, "r2"] == pytest.approx(alone.rsquared)


def test_excluded_months_are_in_no_outcome():
    settings = {"start": "2001", "end": "2015", "exclude": [("2005", "2006-06")]}
    fit = insample.regression(DATA, "x1", horizon=3, newey_west=0, draws=0, **settings)
    kept = LOG["2001":"2015"].reindex(X.index)
    kept["2005":"2006-06"] = np.nan
    assert_same(fit.terms, ols(kept.rolling(3).sum().shift(-3), X["x1"], 0))


def test_switching_is_one_regression_with_interactions():
    state = X["state"]
    design = pd.concat([state, X["x1"] * (1 - state), X["x1"] * state, X["x2"]], axis=1)
    fit = insample.switching(DATA, "x1", "state", controls="x2", draws=50)
    theirs = ols(LOG.shift(-1), design.to_numpy())
    assert_same(fit.terms, theirs)
    assert fit.adjusted_r2 == pytest.approx(theirs.rsquared_adj)
    assert list(fit.terms.loc["all"].index)[1:3] == ["state 1", "x1 in state 0"]


def test_series_hindsight_and_publication_lags():
    data = Dataset(DATA.returns, DATA.risk_free, X, lags={"x1": 2}, hindsight=["x1"])
    named = insample.regression(data, "x1", regime="state", draws=99)
    words = X["state"].map({0: "calm", 1: "wild"})
    given = insample.regression(DATA, X["x1"].shift(2).to_timestamp(), regime=words, draws=99)
    np.testing.assert_allclose(named.terms, given.terms)
    assert list(given.samples.index) == ["all", "calm", "wild"]
    assert "no one could have traded" in repr(given)


def test_units_change_the_slope_only():
    plain = insample.regression(DATA, "x1", draws=99).terms.iloc[1]
    moved = insample.regression(DATA, X["x1"] * 100 + 1e6, draws=99).terms.iloc[1]
    scaled = insample.regression(DATA, "x1", standardize=True, draws=99).terms.iloc[1]
    tests = ["newey_west_t", "hodrick_t", "bootstrap_p"]
    np.testing.assert_allclose(moved[tests], plain[tests], rtol=1e-7)
    assert moved["stambaugh"] == pytest.approx(plain["stambaugh"] / 100)
    assert scaled["coefficient"] == pytest.approx(plain["coefficient"] * X["x1"][:-1].std(ddof=0))


def test_r2_by_kind_of_period():
    fit = insample.regression(DATA, "x1", draws=0)
    y, on = LOG[1:], X["state"][1:] == 1
    errors = ols(y.to_numpy(), X["x1"][:-1].to_numpy()).resid
    expected = 1 - (errors[on] ** 2).sum() / ((y - y.mean())[on] ** 2).sum()
    assert fit.r2_by(X["state"])[1] == pytest.approx(expected)


def test_hodrick_follows_its_definition():
    horizon, y = 6, LOG.to_numpy()
    design = sm.add_constant(X["x1"].to_numpy())[:-horizon]
    summed = [design[max(t - horizon + 1, 0) : t + 1].sum(axis=0) for t in range(len(y) - 1)]
    scores = np.array(summed) * (y[1:] - y[1:].mean())[:, None]
    bread = np.linalg.inv(design.T @ design)
    slope = insample.regression(DATA, "x1", horizon=horizon, draws=0).terms.iloc[1]
    error = np.sqrt((bread @ scores.T @ scores @ bread)[1, 1])
    assert slope["hodrick_t"] == pytest.approx(slope["coefficient"] / error)


@pytest.mark.parametrize("horizon", [1, 12])
def test_one_predictors_bias_has_a_closed_form(horizon):
    data = unpredictable(400, root=0.9)
    x, y = data.predictors["x"].to_numpy(), np.log1p(data.returns.to_numpy())
    count = 400 - horizon
    own, returns = (ols(v[1 : count + 1], x[:count]) for v in (x, y))
    root, link = own.params[1], returns.resid @ own.resid / (own.resid @ own.resid)
    terms = horizon * (1 + root) + 2 * root * (1 - root**horizon) / (1 - root)
    slope = insample.regression(data, "x", horizon=horizon, draws=0).terms.iloc[1]
    assert slope["stambaugh"] - slope["coefficient"] == pytest.approx(link * terms / count)


def test_the_correction_removes_the_bias_of_several_predictors():
    slopes = []
    for seed in range(250):
        data = unpredictable(100, root=0.9, seed=seed)
        noise = pd.Series(np.random.default_rng([seed, 1]).normal(size=100), data.returns.index)
        fit = insample.regression(data, ["x", noise.ewm(alpha=0.2).mean()], draws=0)
        slopes.append(fit.terms.iloc[1][["coefficient", "stambaugh"]])
    plain, corrected = pd.DataFrame(slopes).mean()
    assert abs(corrected) < plain / 4


@pytest.mark.parametrize("horizon", [1, 12])
def test_size_with_a_persistent_predictor(horizon):
    slopes = pd.DataFrame(
        insample.regression(
            unpredictable(240, 0.995, seed=seed), "x", horizon=horizon, signs=1, draws=99, seed=seed
        ).terms.iloc[1]
        for seed in range(250)
    )
    assert (slopes["newey_west_t"] > 1.645).mean() > 0.17
    assert 0.02 <= (slopes["bootstrap_p"] <= 0.05).mean() <= 0.09
    assert 0.02 <= (slopes["ivx_bootstrap_p"] <= 0.05).mean() <= 0.09
    assert 0.02 <= (slopes["ivx_p"] <= 0.05).mean() <= 0.09


def test_a_real_predictor_is_found_in_its_own_direction():
    data = unpredictable(600, root=0.8, slope=-0.15)
    p = {
        sign: insample.regression(data, "x", signs={"x": sign}, draws=199).terms.iloc[1]
        for sign in (-1, 0, 1)
    }
    assert [p[sign]["bootstrap_p"] for sign in (-1, 0, 1)] == [0.005, 0.01, 1.0]
    assert [p[sign]["ivx_bootstrap_p"] for sign in (-1, 0, 1)] == [0.005, 0.01, 1.0]
    assert p[0]["ivx_p"] < 0.001


def test_channels():
    paid = np.exp(X["x4"].cumsum() / 100)
    fits = insample.channels(DATA, ["x1", "x2"], dividend_price="x3", dividends=paid, draws=0)
    design = X[["x1", "x2", "x3"]]
    assert_same(fits["discount rate"].terms, ols(X["x3"].shift(-1), design))
    assert_same(fits["cash flow"].terms, ols(X["x4"].shift(-1) / 100, design))


@pytest.mark.parametrize(
    ("predictors", "settings", "error", "message"),
    [
        ("X1 ", {}, DataError, "Did you mean 'x1'"),
        (["x1", (2 * X["x1"]).rename("twice")], {}, DataError, "'twice' does not vary, or repeats"),
        (X["x1"] * 0 + 0.1, {}, DataError, "does not vary"),
        ("x1", {"regime": "x2"}, DataError, "Cut it into states"),
        ("x1", {"regime": X["x1"] >= X["x1"][:-1].max()}, DataError, "State 1 has 1 complete"),
        ("x1", {"start": "2030"}, DataError, "No period"),
        ("x1", {"horizon": 500}, DataError, "No period"),
        ("x1", {"exclude": ("2001", "2002")}, SettingsError, "list of"),
        ("x1", {"controls": "x1"}, SettingsError, "distinct names"),
        ("x1", {"signs": {"x2": 1}}, SettingsError, "no predictor 'x2'"),
        ([], {}, SettingsError, "at least one"),
    ],
)
def test_refusals(predictors, settings, error, message):
    with pytest.raises(error, match=message):
        insample.regression(DATA, predictors, draws=0, **settings)


def test_a_fit_writes_its_report(tmp_path):
    page = insample.regression(DATA, "x1", draws=0).report(tmp_path / "fit.html")
    assert "no one could have traded on it" in page.read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("predictors", "horizon", "slope", "wald"),
    [
        (["dp"], 1, 0.006489, 2.031),
        (["dp"], 4, 0.006931, 2.271),
        (["dp", "tbl"], 1, 0.006145, 1.819),
        (["dp", "tbl"], 4, 0.006579, 2.045),
    ],
)
def test_ivx_is_near_the_r_packages(published_files, predictors, horizon, slope, wald):
    """The README of R's ivx gives these for dp, on an earlier vintage of the same data."""
    data = datasets.goyal_welch(datasets.locate("goyal-welch-2018"), timing="as_filed")
    settings = {"start": 1927, "end": 2012, "horizon": horizon, "draws": 0}
    fit = insample.regression(data, predictors, robust_ivx=False, **settings)
    found = fit.terms.loc["all", "dp"]
    assert (found["ivx"], found["ivx_wald"]) == pytest.approx((slope, wald), rel=0.01)
