import pytest

import backtest
from strategies import TrendFollowing
from tests.support.days import daily_prices, read_days


def test_a_run_that_begins_at_once_still_has_its_closing_days(tmp_path):
    data = read_days(tmp_path, daily_prices(), returns="AB")
    result = backtest.run(TrendFollowing(), data)
    effects = result.record.day_effects()
    assert all(effects.closing) and not effects.why_not
    early = backtest.run(TrendFollowing(), data.closing(days_early=5), start=effects.closing_from)
    assert effects.closing[5]["wealth"] == pytest.approx(early.summary()["wealth"])
    assert f"begin in {effects.closing_from}" in " ".join(str(result.to_report()).split())
