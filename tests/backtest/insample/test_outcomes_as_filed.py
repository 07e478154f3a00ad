"""A publication lag delays a predictor, and never an outcome."""

import pytest
from pandas.testing import assert_frame_equal

from backtest import datasets, insample
from tests.support.goyal_file import write_goyal_file

SETTINGS = {"start": "1950-01", "draws": 0}


@pytest.fixture
def timings(tmp_path):
    path = write_goyal_file(tmp_path)
    return [datasets.goyal_welch(path, timing=timing) for timing in ("published", "as_filed")]


def test_a_named_outcome_is_that_of_the_next_period(timings):
    late, filed = (insample.regression(one, "tbl", target="d12", **SETTINGS) for one in timings)
    assert_frame_equal(late.terms, filed.terms)


@pytest.mark.parametrize("channel", ["discount rate", "cash flow"])
def test_the_channels_do_not_depend_on_when_dividends_were_published(timings, channel):
    late, filed = (insample.channels(one, "tbl", **SETTINGS)[channel] for one in timings)
    assert_frame_equal(late.terms, filed.terms)
