import pytest
from pytest import approx

import backtest
from backtest import Chart, SettingsError, datasets
from backtest.suite import Request
from signals import BayesianRegression, economies
from strategies import BuyAndHold
from strategies.suites.model_priors import suite, tables
from strategies.suites.model_priors.backtests import ECONOMIES, PriorBacktests, investor
from strategies.suites.model_priors.estimates import in_the_data
from strategies.suites.model_priors.layout import numbers
from tests.support.suites import run_keeping_results, suspects_in

TABLE_2 = "Table 2: out-of-sample R² in percent"


def backtests(data=None, **options):
    return PriorBacktests(Request(data, options={**suite.options, **options}))


@pytest.fixture(scope="module")
def outcome(published_files):
    return run_keeping_results(suite, tables="2,3,5,6", entries={"mine": BuyAndHold()})


@pytest.fixture(scope="module")
def report(outcome):
    return outcome[0]


def test_ours_stand_beside_the_published(report):
    table, row = report.table(TABLE_2), ("annual", "1947-2018")
    ours, published = [0.958, 3.279, 8.743, 3.320, 9.564], [1.304, 3.453, 8.380, 3.486, 9.392]
    assert list(numbers(table, "ours").loc[row]) == approx(ours, abs=5e-4)
    assert list(numbers(table, "published").loc[row]) == published
    assert numbers(table, "difference").loc[row, "HF"] == approx(0.363, abs=5e-4)
    free = report.table("Table 3: out-of-sample R² in percent")
    assert numbers(free, "ours").loc[row, "PT"] == approx(-8.170, abs=5e-4)


def test_the_report_answers_warns_and_enters_a_users_strategy(report):
    assert "+8.74%" in report.answer[0]
    assert sum("no investor could have held it" in one for one in report.cautions) == 3
    assert "mine" in report.table("As strategies").frame.index
    charts = [part for one in report.sections for part in one.parts if isinstance(part, Chart)]
    titles = [*(f"Figure {i}" for i in (1, 2, 3, 4)), "Wealth, ", "Cumulati"]
    assert [chart.title[:8] for chart in charts] == titles
    assert "Table 6" in report.html()


def test_table_1_reproduces_the_published_regression(published_files):
    frame = (
        in_the_data(backtests()).frame.xs("difference", level=-1).xs("1926-2018", level="sample")
    )
    assert frame[["intercept", "slope", "R², %"]].abs().max(axis=None) < 5e-4


@pytest.mark.parametrize(("frequency", "blocks"), [("two-year", 36), ("three-year", 24)])
def test_long_horizons_tile_the_forecast_period(published_files, frequency, blocks):
    one = backtests()
    result = one.results(one.data(frequency), models={"LRR": ECONOMIES["LRR"]})["LRR"]
    assert len(result.index) == blocks
    assert str(result.index[-1]) == "2018-12"


def test_recalibration_sees_nothing_after_1967(published_files):
    training = backtests().training
    assert str(training.calendar) == "1926 to 1967"
    assert training.lags["consumption_growth"] == training.lags["real_bill_rate"] == 1
    # Real consumption per head, from the two files' entries for 1929 and 1930.
    assert training.predictors["consumption_growth"]["1930"] == approx(-0.0657, abs=1e-4)


def test_table_7_is_also_given_with_the_lags_of_real_time(published_files):
    one = backtests()
    known, late = (one.with_macro("quarterly", lag).published() for lag in (0, 1))
    for name in ("consumption_growth", "real_bill_rate"):
        assert late[name].loc["1948":].equals(known[name].shift().loc["1948":])
    # Real consumption per head went from 9,441 to 9,555.
    assert known["consumption_growth"]["1947Q2"] == approx(0.012003, abs=1e-6)


def test_the_footnotes_options_change_the_priors(published_files):
    fixed = backtests(fixed_scaling=True)
    annual = fixed.data("annual")
    assert fixed.signals(annual, "1968")["HF"].scaled_through == "1967-12"
    assert numbers(tables.main_table(fixed), "ours").iloc[0, 2] != approx(8.743, abs=0.01)
    short = backtests(short_simulations=True).signals(annual, models={"LRR": ECONOMIES["LRR"]})[
        "LRR"
    ]
    assert "1,000 runs of 93 years" in short.prior.source
    # Short samples bias the slope upward.
    assert short.prior.coefficients[1] > ECONOMIES["LRR"].prior(months=12).coefficients[1] + 0.01
    solved = backtests(priors="solved").signals(annual)["HF"]
    assert solved == BayesianRegression("dp", prior=economies.Habit(), min_periods=5)


def test_a_monthly_file_of_the_users_is_resampled(published_files):
    annual = backtests(datasets.locate("goyal-welch-2021")).data("annual")
    assert str(annual.calendar) == "1926 to 2018"
    assert "2021" in annual.source


@pytest.mark.parametrize("option", [{"tables": 10}, {"priors": "mine"}, {"fixed_scaling": "x"}])
def test_bad_options_are_named(option):
    with pytest.raises(SettingsError, match=next(iter(option))):
        backtest.find_suite("model-priors").run(**option)


def test_the_real_time_figures_use_late_dividends(report):
    data = datasets.goyal_welch("goyal-welch-2018", "annual", "as_filed").between("1926", "2018")
    signal = BayesianRegression("dp", prior=economies.PRINTED_HABIT, min_periods=5)
    expected = 100 * backtest.run(investor(signal), data, start="1947").summary()["r2_oos"]
    both = report.table("As filed and in real time").frame.loc["annual"].xs("HF", level=1)
    assert list(both) == approx([8.743, expected], abs=5e-4)


def test_the_line_up_has_no_suspect(outcome):
    assert suspects_in(outcome[1]) == []
