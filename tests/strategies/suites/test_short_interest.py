"""Every figure is held against the authors' own results workbook."""

import numpy as np
import pandas as pd
import pytest

from backtest import DataError, Timing, run
from signals import Regression
from strategies import BuyAndHold, MeanVariance
from strategies.suites.short_interest import inputs, investor, suite

pytestmark = pytest.mark.filterwarnings("ignore:The default load_merged_cells")
HORIZONS = inputs.HORIZONS
# In the order of the workbook's rows.
CLASSIC = [name for name in inputs.PREDICTORS if name != "sii"]
NAMES = [*CLASSIC, "sii"]
FORECASTS = 301 - np.array(HORIZONS)
# The variance of our out-of-sample t-ratios divides by n - 1, and theirs by n.
TO_THEIR_T = np.sqrt(FORECASTS / (FORECASTS - 1))


@pytest.fixture(scope="module")
def cells(published_files):
    file = next(published_files.rglob("Returns_short_interest_results.xlsx"), None)
    if file is None:
        pytest.skip("needs Returns_short_interest_results.xlsx")
    sheets = pd.read_excel(file, sheet_name=None, header=None, engine="calamine")
    return lambda sheet, rows, columns: sheets[sheet].iloc[rows, columns].to_numpy(float)


@pytest.fixture(scope="module")
def report(cells):
    return suite.run(draws=50, entries={"hold": BuyAndHold()})


@pytest.fixture(scope="module")
def data(cells):
    return inputs.load()


def ours(report, title, statistic, rows=NAMES):
    return report.table(title).frame.xs(statistic, axis=1, level=1).loc[rows].to_numpy(float)


def assert_same(found, expected):
    np.testing.assert_allclose(found, expected, atol=1e-6, rtol=0)


def test_summary_statistics_and_correlations(report, cells):
    frame = report.table("Summary statistics").frame.loc[CLASSIC]
    theirs = cells("Summary statistics", slice(2, 16), [1, 2, 5, 12])
    assert_same(frame[["Mean", "Median", "Deviation", "Persistence"]].to_numpy(float), theirs)
    order, (below, beside) = [14, *range(14)], np.tril_indices(15, -1)
    theirs = cells("Predictor correlations", slice(1, 16), slice(1, 16))[order][:, order]
    assert_same(report.table("Correlations").frame.to_numpy()[below, beside], theirs[below, beside])


@pytest.mark.parametrize(
    ("statistic", "column", "scale"), [("Slope", 1, 100), ("t", 2, 1), ("R²", 4, 100)]
)
def test_in_sample(report, cells, statistic, column, scale):
    signs = np.array([[1 if statistic == "R²" else inputs.SIGNS[name]] for name in NAMES])
    theirs = cells("In-sample PR results", slice(2, 17), slice(column, None, 5))
    assert_same(scale * signs * ours(report, "In-sample slopes", statistic), theirs)


def test_out_of_sample(report, cells):
    r2, t_ratios = (cells("R2OS statistics", slice(2, 17), slice(i, None, 3)) for i in (1, 2))
    assert_same(100 * ours(report, "Out-of-sample R²", "R²"), r2)
    assert_same(TO_THEIR_T * ours(report, "Out-of-sample R²", "CW"), t_ratios)


def test_other_trends(report, cells):
    r2, t_ratios = (cells("R2OS statistics", slice(20, 23), slice(i, None, 3)) for i in (1, 2))
    trends = list(inputs.OTHER_TRENDS)
    assert_same(100 * ours(report, "Other trends", "r2_oos", trends), r2)
    assert_same(TO_THEIR_T * ours(report, "Other trends", "clark_west", trends), t_ratios)


@pytest.mark.parametrize(("title", "first"), [("the focus adds", 1), ("the others add", 13)])
def test_encompassing_weights(report, cells, title, first):
    theirs = cells("Forecast encompassing", slice(3, 17), slice(first, first + 12, 3))
    assert_same(ours(report, f"Encompassing: what {title}", "Weight", CLASSIC), theirs)


@pytest.mark.parametrize("place", range(4))
def test_encompassing_t_ratios_differ_only_in_their_variance(report, data, cells, place):
    """Theirs is taken about zero and counts each autocovariance once. Ours is Newey and West's."""
    horizon = HORIZONS[place]

    def errors(name):
        signal = Regression(inputs.PREDICTORS[name], target="log", horizon=horizon)
        result = run(Timing(signal, MeanVariance()), data, start=inputs.START)
        return (result.outcomes - result.forecasts).dropna().to_numpy()

    def t_ratio(products, centre, times):
        x = products - centre * products.mean()
        lagged = sum((1 - k / (horizon + 1)) * x[k:] @ x[:-k] for k in range(1, horizon + 1))
        return products.sum() / np.sqrt(x @ x + times * lagged)

    own, others = errors("sii"), list(map(errors, CLASSIC))
    for title, column, products in [
        ("the focus adds", 2, [other * (other - own) for other in others]),
        ("the others add", 14, [own * (own - other) for other in others]),
    ]:
        theirs = cells("Forecast encompassing", slice(3, 17), column + 3 * place)
        assert_same([t_ratio(one, 0, 1) for one in products], theirs)
        found = TO_THEIR_T * ours(report, f"Encompassing: what {title}", "t", CLASSIC)
        assert_same(found[:, place], [t_ratio(one, 1, 2) for one in products])


@pytest.mark.parametrize("place", range(4))
def test_cer_gains(data, cells, place):
    horizon = HORIZONS[place]
    held = [investor.held_returns(data, inputs.PREDICTORS[name], horizon) for name in NAMES]
    spans = [slice(None), slice("2007", None), slice(None, "2006")]
    gains = [[100 * investor.cer_gain(one[span], horizon) for span in spans] for one in held]
    assert_same(gains, cells("Asset allocation", slice(5, 20), slice(1 + place, None, 5)))


def test_the_report_sets_ours_beside_theirs_and_takes_entries(report):
    gaps = report.table("Short interest, ours and published").frame.xs(
        "difference", axis=1, level=1
    )
    assert gaps.drop("Clark-West t").abs().max(axis=None) < 1e-4
    assert gaps.abs().max(axis=None) < 0.006
    assert list(report.table("Your entries").frame.index)[:2] == ["sii", "hold"]


def test_a_missing_file_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("BACKTEST_DATA", str(tmp_path))
    with pytest.raises(DataError, match=r"save it as Returns_short_interest_data\.xlsx"):
        suite.run()
