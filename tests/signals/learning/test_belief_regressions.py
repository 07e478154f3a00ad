import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from backtest import DataError
from signals import ExperiencedGrowth
from signals.economies import ConstantPremium
from signals.learning.persistent import slope_p
from signals.learning.regressions import belief_regressions
from tests.support.markets import simulated

DATA = simulated(240)
FEATURE = ExperiencedGrowth("x1", gain=0.1, start="first")
BELIEF = DATA.predictors.x1.ewm(alpha=0.1, adjust=False).mean()
SURVEY = (0.05 + DATA.predictors.x2 / 100).rename("survey")


def year_ahead(returns):
    return np.exp(np.log1p(returns).rolling(12).sum().shift(-12))


def ols(outcome, lags=None):
    robust = {"cov_type": "HAC", "cov_kwds": {"maxlags": lags}} if lags else {}
    return sm.OLS(outcome, sm.add_constant(BELIEF), missing="drop").fit(**robust)


def test_the_model_s_pattern_appears_in_its_own_data():
    data = ConstantPremium(period=3).simulate(5_000, months=3)
    found = belief_regressions(
        data, "belief", expected="subjective_excess", long_term="long_term_growth", draws=0
    )
    # Simple returns respond by their mean gross size times the log return's 2.782.
    slope = -2.782 * (1 + data.returns.mean())
    error = abs(found.coefficient.iloc[0] / found.newey_west_t.iloc[0])
    assert found.coefficient.tolist()[::2] == pytest.approx([slope, slope], abs=3 * error)
    assert found.coefficient.tolist()[1::2] == pytest.approx([0, 4])
    assert found.newey_west_t.isna().tolist() == [False, True, False, True]


def test_a_survey_of_the_next_year_agrees_with_statsmodels():
    found = belief_regressions(DATA, FEATURE, expected=SURVEY, horizon=12, newey_west=18, draws=0)
    realised = year_ahead(DATA.returns) - year_ahead(DATA.risk_free)
    outcomes = {
        "realised returns": realised,
        "subjective expectations": SURVEY.where(SURVEY.index < SURVEY.index[-1]),
        "forecast errors": realised - SURVEY,
    }
    assert list(found.index) == list(outcomes)
    for name, outcome in outcomes.items():
        fit = ols(outcome, 18)
        assert found.loc[name, ["coefficient", "newey_west_t", "r2", "periods"]].tolist() == (
            pytest.approx([fit.params.iloc[1], fit.tvalues.iloc[1], fit.rsquared, fit.nobs])
        )


def test_a_quarterly_survey_with_gaps_counts_each_answer_once():
    asked = SURVEY[SURVEY.index.month % 3 == 0].iloc[10:-5].drop(pd.Period("2008-06", "M"))
    quarterly = asked.set_axis(asked.index.asfreq("Q"))
    row = belief_regressions(DATA, FEATURE, long_term=quarterly, draws=0).iloc[1]
    assert row.periods == len(asked)
    assert row.coefficient == pytest.approx(ols(asked.reindex(BELIEF.index)).params.iloc[1])


def test_no_return_after_the_end_enters_a_forecast_error():
    found = belief_regressions(DATA, FEATURE, expected=SURVEY, horizon=12, end="2009-12", draws=0)
    assert found.periods.tolist() == [108, 119, 108]


def test_the_start_applies_to_every_outcome():
    found = belief_regressions(DATA, FEATURE, expected=SURVEY, start="2010-01", draws=0)
    assert found.periods.tolist() == [120, 120, 120]


def test_a_survey_asked_each_january_and_july_stays_there():
    asked = SURVEY[SURVEY.index.month % 6 == 1]
    row = belief_regressions(DATA, FEATURE, long_term=asked, draws=0).iloc[1]
    assert row.coefficient == pytest.approx(ols(asked.reindex(BELIEF.index)).params.iloc[1])


def test_a_publication_lag_does_not_move_a_survey_from_when_it_was_asked():
    as_column = belief_regressions(DATA.join(SURVEY, lags=2), FEATURE, expected="survey", draws=0)
    as_series = belief_regressions(DATA, FEATURE, expected=SURVEY, draws=0)
    pd.testing.assert_frame_equal(as_column, as_series)


@pytest.mark.parametrize(
    ("survey", "message"),
    [
        (100 * SURVEY, "looks like percent"),
        (SURVEY.set_axis(SURVEY.index - 600), "fewer than three answers"),
        ("gallup", "no predictor 'gallup'"),
    ],
)
def test_unusable_surveys_are_refused(survey, message):
    with pytest.raises(DataError, match=message):
        belief_regressions(DATA, FEATURE, expected=survey, draws=0)


def test_a_survey_s_p_value_is_simulated_from_its_answers():
    asked = SURVEY.iloc[2:-1:3]
    found = belief_regressions(DATA, FEATURE, expected=SURVEY, long_term=asked, draws=199, seed=3)
    pairs = pd.concat([asked, BELIEF], axis=1).dropna().to_numpy()
    assert found.bootstrap_p.iloc[3] == slope_p(pairs[:, 0], pairs[:, 1], 199, 3)
    assert found.bootstrap_p.notna().tolist() == [True, True, False, True]
