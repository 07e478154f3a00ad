import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

import backtest
from backtest import DataError, Dataset, LookAheadError, SettingsError, Timing, insample
from signals import Detrended, Forecasts, Growth, Regression
from strategies import MeanVariance
from strategies.paper import paper
from strategies.referee import referee
from tests.support.nulls import unpredictable

MARKET = unpredictable(480, root=0.9, slope=0.1)
INDEX, RANDOM = MARKET.calendar.index, np.random.default_rng(3)
MORE = pd.DataFrame(
    {
        "noise": RANDOM.normal(size=480),
        "late": pd.Series(RANDOM.normal(size=480), INDEX)["1960":"1984"],
        "brief": pd.Series(RANDOM.normal(size=480), INDEX)["1985":],
        "level": np.exp(np.arange(480) / 100 + RANDOM.normal(0, 0.02, 480)),
        "leak": MARKET.returns.shift(-1) + RANDOM.normal(0, 0.02, 480),
        "smoothed": RANDOM.normal(size=480),
        "recession": (np.arange(480) // 20 % 5 == 0).astype(float),
    },
    INDEX,
)
DATA = MARKET.join(MORE, lags=0, hindsight=["smoothed"])
QUICK = {"draws": 50, "horizons": 1, "risk_aversions": 3, "costs": 0.0}


def run(column="x", data=DATA, horizon=1, aversion=3, start="1970-01", **settings):
    signal = Regression(column, target="log", horizon=horizon)
    rule = MeanVariance(risk_aversion=aversion)
    return backtest.run(Timing(signal, rule), data, start=start, **settings)


@pytest.fixture(scope="module")
def report():
    return paper(DATA, controls="noise", horizons=(1, 6), signs={"x": 1}, draws=199)


def cell(report, title, row, *column):
    return report.table(title).frame.loc[row, column if len(column) > 1 else column[0]]


def test_every_usable_column_is_covered_and_the_rest_are_explained(report):
    assert list(report.table("Out-of-sample R²").frame.index) == ["x", "noise", "late"]
    reasons = report.table("Left out").frame["Reason"]
    words = {
        "leak": "leak screen", "level": "trends", "smoothed": "later information",
        "recession": "marks recessions", "brief": "too few forecasts",
    }  # fmt: skip
    assert set(reasons.index) == set(words)
    assert all(word in reasons[name] for name, word in words.items())


def test_the_findings_name_the_real_predictor_and_give_a_suspect_no_verdict(report):
    leak, *findings = report.answer[:4]
    assert leak.startswith("leak: No verdict on skill")
    assert all("for x (p" in finding for finding in findings[:2])
    assert not any("noise" in finding or "late" in finding for finding in findings)
    alone = paper(DATA, "leak", **QUICK)
    assert [table.title for table in alone.tables] == ["Left out", "Settings"]


def test_each_figure_is_that_of_the_single_call(report):
    x, scores = DATA.predictors["x"], run().summary()
    fit = insample.regression(DATA, x / x.std(), horizon=6, signs=1, draws=199).terms.iloc[1]
    beside = insample.regression(DATA, "x", controls="noise", draws=0).terms.iloc[1]
    half = insample.regression(DATA, "x", start="1970-02", draws=0).terms.iloc[1]
    costly = run(aversion=5, cost=0.005).summary()
    expected = {
        ("Summary statistics", "Persistence"): np.corrcoef(x[1:], x[:-1])[0, 1],
        ("In-sample slopes", "6 months", "Slope"): fit["coefficient"] / 6,
        ("In-sample slopes", "6 months", "p"): fit["ivx_bootstrap_p"],
        ("In-sample slopes with controls", "1 month", "t"): beside["newey_west_t"],
        ("In-sample slopes by sub-period", "Second half", "t"): half["newey_west_t"],
        ("Out-of-sample R²", "6 months", "R²"): run(horizon=6).summary()["r2_oos"],
        ("Economic value", "Aversion 5, 50 bp", "CER gain"): costly["cer_gain"],
        ("Economic value", "Aversion 5, 50 bp", "Sharpe"): costly["sharpe"],
        ("Economic value", "Timing test", "p"): scores["timing_p"],
        ("Recessions and sub-periods", "Recessions", "R²"): run().split("recession")["r2_oos"][1],
        ("Start dates", "R² from", "1980-01"): run(start="1980-01").summary()["r2_oos"],
    }
    found = [cell(report, title, "x", *column) for title, *column in expected]
    np.testing.assert_allclose(found, list(expected.values()))
    assert cell(report, "Summary statistics", "x", "News and return") < -0.9


def test_a_late_predictor_has_its_own_span_and_its_own_mean(report):
    row = report.table("Out-of-sample R²").frame.loc["late"]
    assert (row["From", ""], row["To", ""]) == ("1972-07", "1985-01")
    own = run("late", DATA.between("1960", "1985-01"), start="1972-07")
    assert row["1 month", "R²"] == pytest.approx(own.summary()["r2_oos"])


def test_the_encompassing_weight_is_a_regression_of_errors(report):
    own, other = run(), run("noise")
    errors, gap = own.outcomes - other.forecasts, own.forecasts - other.forecasts
    row = report.table("Encompassing: what the focus adds").frame.loc["noise", "1 month"]
    assert row["Weight"] == pytest.approx(sm.OLS(errors, gap).fit().params.iloc[0])
    assert row["t"] == pytest.approx(sm.OLS(errors * gap, np.ones(240)).fit().tvalues.iloc[0])
    back = cell(report, "Encompassing: what the others add", "noise", "1 month", "Weight")
    assert back == pytest.approx(1 - row["Weight"])


def test_copies_of_a_predictor_cost_less_than_unrelated_ones():
    data = unpredictable(480, root=0.9, slope=0.075, seed=1)
    noise = pd.DataFrame(RANDOM.normal(size=(480, 4)), INDEX, list("abcd"))
    copies = noise.mul(1e-4).add(data.predictors["x"], axis=0)
    found = [
        paper(data.join(more, lags=0), **QUICK | {"draws": 499}) for more in (copies, noise)
    ]  # fmt: skip
    for title, group in [
        ("In-sample slopes", "1 month"),
        ("Out-of-sample R²", "1 month"),
        ("Economic value", "Timing test"),
    ]:
        alone = cell(found[0], title, "x", group, "p")
        among_copies, among_noise = (cell(one, title, "x", group, "adj. p") for one in found)
        assert alone <= among_copies < alone + 0.025
        assert among_copies < among_noise <= 5 * alone


def test_the_referee_gives_the_same_figures():
    long = paper(DATA, "x", signs=1, **QUICK | {"costs": 0.005})
    short = referee(DATA, "x", sign=1, rivals=[], draws=50)
    inside, reruns = short.table("In sample").frame, short.table("Reruns under no predictability")
    assert cell(long, "In-sample slopes", "x", "1 month", "Slope") == inside["Coefficient"].iloc[0]
    assert cell(long, "Out-of-sample R²", "x", "1 month", "p") == reruns.frame["p"]["r2_oos"]
    assert "unlikely to be luck" in long.answer[0]


def test_ready_made_forecasts_are_scored_on_their_own_span_and_horizon():
    made = {
        "monthly": Forecasts(run().forecasts[:"1984"], dated="target", target="log"),
        "quarterly": Forecasts(run(horizon=3).forecasts, dated="target", target="log", horizon=3),
    }
    found = paper(DATA, "noise", made, **QUICK)
    scores, frame = run(end="1984").summary(), found.table("Out-of-sample R²").frame
    assert list(frame.loc["monthly", "1 month"][["R²", "p"]]) == pytest.approx(
        list(scores[["r2_oos", "forecast_p"]])
    )
    assert frame["3 months", "R²"].notna().to_list() == [False, True, False]
    assert list(found.table("In-sample slopes").frame.index) == ["noise"]
    assert cell(found, "Encompassing: what the focus adds", "noise", "1 month", "Weight") > 0.5
    assert "In sample" not in " ".join(paper(DATA, forecasts=made, **QUICK).answer)


def test_each_asset_is_studied_as_if_it_were_alone():
    other = (MARKET.returns.shift(7) / 2)["1955":]
    returns = pd.DataFrame({"a": MARKET.returns, "b": other})
    both = Dataset(returns, 0.0, MARKET.predictors, lags=1)
    found = paper(both, "x", **QUICK)
    for asset in returns:
        alone = paper(Dataset(returns[asset].dropna(), 0.0, MARKET.predictors, 1), "x", **QUICK)
        for title, column in [("In-sample slopes", "t"), ("Out-of-sample R²", "R²")]:
            expected = cell(alone, title, "x", "1 month", column)
            assert cell(found, title, (asset, "x"), "1 month", column) == pytest.approx(expected)
    with pytest.raises(DataError, match="a column named for each asset"):
        paper(both, forecasts=Forecasts(run().forecasts, dated="target"), **QUICK)


def test_features_are_in_real_time_unless_revised_is_asked_for():
    features = {"gap": Detrended("level", log=True), "growth": Growth("level")}
    real, revised = (paper(DATA, features, revised=one, **QUICK) for one in (False, True))
    left = sm.OLS(np.log(MORE["level"]), sm.add_constant(np.arange(480))).fit().resid
    expected = insample.regression(DATA, left, draws=0).terms["newey_west_t"].iloc[1]
    assert cell(revised, "In-sample slopes", "gap", "1 month", "t") == pytest.approx(expected)
    assert cell(real, "In-sample slopes", "gap", "1 month", "t") != pytest.approx(expected)
    assert "nominal" in revised.table("In-sample slopes").note
    assert ["In sample" in " ".join(one.answer) for one in (real, revised)] == [True, False]
    for name, feature in features.items():
        r2 = run(feature).summary()["r2_oos"]
        assert cell(revised, "Out-of-sample R²", name, "1 month", "R²") == pytest.approx(r2)


def test_a_start_that_is_too_early_is_reported():
    found = paper(DATA, ["x", "late"], start="1960-01", sub_periods=[(1955, 1962)], **QUICK)
    assert "cannot start as early as 1960-01: late." in " ".join(found.cautions)
    counts = found.table("Recessions and sub-periods").frame["1955 to 1962", "n"]
    np.testing.assert_array_equal(counts, [36, np.nan])


def test_yearly_data():
    found = paper(unpredictable(900).resample(12), draws=50)
    assert "at 12 months" in found.answer[0]


@pytest.mark.parametrize(
    ("settings", "error", "message"),
    [
        ({"predictors": "X"}, DataError, "Did you mean 'x'"),
        ({"predictors": "smoothed"}, LookAheadError, "release"),
        ({"predictors": "brief"}, DataError, "too few forecasts"),
        ({"predictors": MORE}, SettingsError, "Join predictors"),
        ({"predictors": ["x", "x"]}, SettingsError, "twice"),
        ({"forecasts": ["x"]}, SettingsError, "takes signals"),
        ({"predictors": "x", "controls": "tbl"}, DataError, "no predictor 'tbl'"),
        ({"predictors": "x", "signs": {"noise": 1}}, SettingsError, "signs"),
        ({"predictors": "x", "focus": "noise"}, SettingsError, "focus"),
        ({"horizons": [1, 0]}, SettingsError, "horizon"),
        ({"predictors": "x", "costs": [0, -1]}, SettingsError, "cost"),
        ({"newey_west": {3: 3}}, SettingsError, "no lags for the horizon 1"),
        ({"sub_periods": ("1970", "1980")}, SettingsError, "list of"),
        ({"recessions": "noise"}, SettingsError, "1 in recessions"),
        ({"draws": 10}, SettingsError, "draws"),
    ],
)
def test_refusals(settings, error, message):
    with pytest.raises(error, match=message):
        paper(DATA, **QUICK | settings)


def test_the_title_has_the_periods_studied():
    made = Forecasts((0.005 + MARKET.predictors["x"] / 100)["1970":"1979"], dated="origin")
    assert paper(DATA, forecasts=made, **QUICK).title == "Return prediction, 1970-02 to 1980-01"
