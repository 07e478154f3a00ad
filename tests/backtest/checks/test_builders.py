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
