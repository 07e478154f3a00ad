"""Regressions on parts that revise their past take a whole path, equal to the event loop."""

import numpy as np
import pandas as pd
import pytest

import backtest
from backtest import Timing
from backtest.extending import offers_path
from signals import (
    PLS,
    Detrended,
    MarkovRegime,
    MedianCut,
    Momentum,
    Orthogonal,
    Regression,
    Splice,
)
from strategies import MertonTiming
from tests.support.markets import simulated

CUT = MedianCut("gappy", min_periods=30)


class OneAtATime(Regression):
    def forecast_path(self, history, first):
        return super().forecast_path(history, first)


@pytest.mark.parametrize("assets", [1, 2])
@pytest.mark.parametrize(
    ("features", "settings"),
    [
        ("x1", {"regime": CUT}),
        ([Orthogonal(Momentum(), ["gappy", "x3"]), "x1"], {"regime": "state", "window": 50}),
        ([Splice(CUT, ["x1", "x3"]), Splice("state", ["gappy", "x3"])], {"horizon": 3}),
        (["x3", Detrended("x1"), Orthogonal("x1", "x2")], {"regime": CUT, "signs": 1}),
    ],
)
def test_the_routes_agree(features, settings, assets):
    data = simulated(130, assets).derive(gappy=lambda f: f.x2.where(np.arange(len(f)) % 11 > 0))
    signal, slow = (one(features, min_periods=10, **settings) for one in (Regression, OneAtATime))
    assert offers_path(signal)
    assert not offers_path(slow)
    one, other = (backtest.run(Timing(each, MertonTiming()), data) for each in (signal, slow))
    np.testing.assert_allclose(one.forecasts, other.forecasts, rtol=1e-8)
    pd.testing.assert_frame_equal(one.details, other.details, check_like=True)
    pd.testing.assert_series_equal(one.fallbacks, other.fallbacks)
    backtest.check_plugin(signal, data, cuts=3)


def test_a_part_that_is_learned_keeps_the_event_loop():
    index = PLS(["x1", "x2"])
    assert not offers_path(Regression(Orthogonal(index, "x3")))
    assert not offers_path(Regression("x1", regime=MedianCut(index)))
    assert not offers_path(Regression(Splice(MarkovRegime("x1"), ["x1", "x2"])))
    assert not offers_path(Regression(index, regime=CUT))
