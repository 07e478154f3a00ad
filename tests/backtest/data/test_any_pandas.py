"""What pandas 2 does differently: it shares memory and indexes, and counts in nanoseconds."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import backtest
from backtest import Dataset, datasets
from tests.support.markets import simulated

RETURNS = np.random.default_rng(0).normal(0.001, 0.01, 800)


class HalfInvested(backtest.Strategy):
    def weights(self, history):
        return 0.5


@pytest.mark.parametrize("year", [1600, 2400])
class TestYearsThatNanosecondsCannotHold:
    def months(self, year):
        return np.datetime64(f"{year}-01") + np.arange(24)

    def ends(self, year):
        return (self.months(year) + 1).astype("M8[D]") - 1

    def check(self, data, year, expected):
        assert list(data.returns.index.astype(str)) == list(self.months(year).astype(str))
        assert_allclose(data.returns, expected, rtol=1e-12)

    def read(self, folder, dates, **settings):
        rows = (f"{date},{value}" for date, value in zip(dates, RETURNS, strict=False))
        (file := folder / "returns.csv").write_text("\n".join(["date,ret", *rows]))
        return datasets.read_dataset(file, returns="ret", risk_free=0.0, **settings)

    def test_in_a_monthly_file(self, year, tmp_path):
        for dates in (self.months(year), self.ends(year)):
            self.check(self.read(tmp_path, dates), year, RETURNS[:24])

    def test_in_a_daily_file(self, year, tmp_path):
        days = np.arange(self.months(year)[0], self.ends(year)[-1] + 1)
        growth = (1 + RETURNS[: len(days)]) ** (days.astype("M8[M]") == self.months(year)[:, None])
        self.check(self.read(tmp_path, days, daily=True), year, growth.prod(axis=1) - 1)

    def test_in_an_index(self, year):
        days = pd.PeriodIndex.from_ordinals(self.ends(year).astype(int), freq="D")
        for index in (self.ends(year).tolist(), days):
            self.check(Dataset(pd.Series(RETURNS[:24], index), 0.0), year, RETURNS[:24])


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_writing_to_a_table_changes_nothing_that_it_came_from():
    data = simulated(60)
    result = backtest.run(HalfInvested(), data)

    def tables():
        of_data = data.returns, data.risk_free, data.predictors, data.published()
        return *of_data, result.returns, result.weights, result.wealth, result.summary()

    before = [(table.to_numpy(copy=True), table.index.name) for table in tables()]
    for table in tables():
        table.iloc[:] = 0.123
        table.index.name = "mine"
    for table, (values, name) in zip(tables(), before, strict=True):
        assert_array_equal(table, values)
        assert table.index.name == name


def test_a_dataset_keeps_its_values_when_the_users_table_changes():
    source = simulated(60)
    table = pd.DataFrame(source.predictors).assign(ret=source.returns, rf=source.risk_free)
    data = Dataset(table["ret"], table["rf"], table[["x1"]])
    before = data.predictors["x1"].to_numpy(copy=True)
    table.iloc[:] = 0.01
    assert_array_equal(data.returns, source.returns)
    assert_array_equal(data.risk_free, source.risk_free)
    assert_array_equal(data.published()["x1"], before)
