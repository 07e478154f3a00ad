"""Orthogonalisation, anchors and the sentiment index."""

import numpy as np
import pandas as pd
import pytest

from backtest import datasets
from backtest.data.predictors import Predictors
from backtest.errors import DataError
from signals.features.highs import nearness_to_highs
from signals.features.orthogonal import Orthogonal
from signals.indices.sentiment import baker_wurgler, sentiment_proxies
from signals.series import full_sample, real_time
from tests.support.markets import months, simulated


def test_orthogonalisation_uses_the_periods_so_far():
    data = simulated(50)
    x, ours = data.predictors, real_time(Orthogonal("x1", "x2"), data)
    for rows in (10, 50):
        line = np.polyfit(x.x2[:rows], x.x1[:rows], 1)
        expected = x.x1.iloc[rows - 1] - np.polyval(line, x.x2.iloc[rows - 1])
        assert ours.iloc[rows - 1] == pytest.approx(expected)


def test_nothing_is_left_of_a_copy_and_a_constant_removes_only_the_mean():
    data = simulated(50).derive(copy=lambda f: 3 * f.x1 + 1, flat=lambda f: 0 * f.x1 + 0.1)
    assert (full_sample(Orthogonal("copy", ["x1", "x1"]), data) == 0).all()
    x = data.predictors.x1
    np.testing.assert_allclose(full_sample(Orthogonal("x1", "flat"), data), x - x.mean())


def test_nearness_sees_highs_inside_the_month():
    prices = pd.Series(100.0, pd.bdate_range("2000-01-03", "2002-12-10"))
    prices[["2000-06-15", "2001-03-14", "2002-10-31"]] = 200.0, 125.0, 250.0
    near = nearness_to_highs(prices).frame
    assert near.loc[:"2000-12"].isna().all(axis=None)
    assert near.loc["2001-05"].tolist() == [0.5, 0.5, 0, 1]
    assert near.loc["2001-06"].tolist() == [0.8, 0.5, 0, 0]
    assert near.loc["2002-10"].tolist() == [1, 1, 1, 1]
    assert near.index[-1] == pd.Period("2002-11")
    earlier = nearness_to_highs(prices[:"2002-05-31"]).frame
    pd.testing.assert_frame_equal(earlier, near.loc[:"2002-05"])
    with pytest.raises(DataError, match="daily closes"):
        nearness_to_highs(prices.resample("ME").last())


def test_proxies_are_smoothed_and_lagged_as_the_authors_do():
    row = np.arange(30.0)
    columns = {"nipo": row % 2 * row, "ripo": row, "pdnd": row, "cefd": -row, "s": row / 100}
    frame = pd.DataFrame(columns, months(30))
    frame["ripo"] = frame["ripo"].where(frame["nipo"] > 0)
    proxies = sentiment_proxies(Predictors(frame, {"s": 1}))
    odd = np.arange(1, 12, 2)
    assert proxies.frame.iloc[:23].isna().all(axis=None)
    np.testing.assert_allclose(proxies.frame.iloc[23], [108, odd @ odd / 36, 11, -23, 0.23])
    assert proxies.lags["equity_share"] == 1
    with pytest.raises(DataError, match="lack the proxies cefd"):
        sentiment_proxies(Predictors(frame.drop(columns="cefd")))


@pytest.mark.parametrize(
    ("orthogonal", "column", "least"), [(False, "sentiment", 0.999), (True, "sentiment_orth", 0.97)]
)
def test_on_the_whole_sample_it_is_the_published_index(published_files, orthogonal, column, least):
    # The authors' orthogonal version also uses recessions, and has no publication lags.
    raw = datasets.sentiment()
    data = datasets.goyal_welch().join(sentiment_proxies(raw)).between("1965-07", "2023-12")
    assert full_sample(baker_wurgler(orthogonal=orthogonal), data).corr(raw.frame[column]) > least
