import numpy as np
import pandas as pd
import pytest

import backtest
from backtest import Dataset, LookAheadError, Timing
from signals import Regression
from strategies import MeanVariance
from tests.support.markets import months

RANDOM = np.random.default_rng(0)
RAW = pd.DataFrame(
    {
        "ret": RANDOM.normal(0.007, 0.04, 90),
        "level": RANDOM.normal(size=90),
        "count": RANDOM.integers(9, size=90),
    },
    months(90),
)


def audit(build, *columns):
    strategy = Timing(Regression(columns or "x", min_periods=20), MeanVariance())
    return backtest.audit(strategy, RAW, build=build, cuts=3)


def scaled(values):
    return (values / values.std()).rename("x")


def test_a_builder_that_reads_a_global_is_refused():
    with pytest.raises(LookAheadError, match=r"did not respond to the cut.*later months"):
        audit(lambda table: Dataset(RAW["ret"], 0.0, scaled(RAW["level"])))


def test_so_is_one_that_takes_only_a_column_from_it():
    with pytest.raises(LookAheadError, match=r"did not respond to the cut.*same 'x'"):
        audit(lambda table: Dataset(table["ret"], 0.0, scaled(RAW["level"])))


def test_whole_numbers_seasons_trends_and_unread_columns_pass():
    def build(table):
        made = pd.DataFrame(
            {
                "count": table["count"],
                "january": table.index.month == 1,
                "trend": np.arange(len(table)) / 12,
                "unread": scaled(RAW["level"]).reindex(table.index),
            }
        )
        return Dataset(table["ret"], 0.0, made)

    assert audit(build, "count", "january", "trend").covered_build


class OpenAssets(backtest.Strategy):
    def weights(self, history):
        return {name: 0.3 for name in history.assets if name not in history.closed}


def with_a_closure():
    return pd.DataFrame({"stays": RAW["ret"], "closes": RAW["level"].iloc[:20] / 30}).iloc[:30]


def test_the_sale_of_an_asset_at_its_last_close_is_no_leak():
    found = backtest.audit(OpenAssets(), with_a_closure(), build=lambda raw: Dataset(raw, 0.002))
    assert found.cuts == 29


def test_a_leak_at_an_assets_last_close_is_still_caught():
    class Peeks(backtest.Strategy):
        def weights(self, history):
            return [history["x"][-1] if len(history) == 20 else 0.5, 0]

    def build(raw):
        return Dataset(raw, 0.002, raw["stays"].shift(-1).fillna(0).rename("x"))

    with pytest.raises(LookAheadError, match=f"weight for {RAW.index[20]} changes"):
        backtest.audit(Peeks(), with_a_closure(), build=build)


@pytest.mark.parametrize("daily", [False, True])
def test_a_closure_passes_through_the_reader_of_files(tmp_path, daily):
    dates = pd.date_range("2015-12-31", "2016-12-31", freq="B" if daily else "ME", name="date")
    steps = np.random.default_rng(1).normal(0, 0.01, (len(dates), 2))
    prices = pd.DataFrame(100 * np.exp(steps.cumsum(axis=0)), dates, ["A", "B"])
    prices.loc["2016-05-15":, "B"] = np.nan

    def build(raw):
        raw.to_csv(tmp_path / "prices.csv")
        return backtest.datasets.read_dataset(
            tmp_path / "prices.csv", kind="prices", daily=daily, returns=["A", "B"], risk_free=0
        )

    assert backtest.audit(OpenAssets(), prices, build=build, start="2016-04").cuts == 9
