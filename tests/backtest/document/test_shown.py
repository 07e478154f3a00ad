import pytest

from backtest.document.table import shown


@pytest.mark.parametrize(
    ("cost", "text"), [(0.0025, "25 bp"), (-1.0, "-10,000 bp"), (-47.8, "<-10,000 bp")]
)
def test_a_cost_beyond_the_whole_trade_is_not_given_as_a_figure(cost, text):
    assert shown(cost, "bp") == text
