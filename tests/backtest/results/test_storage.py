import errno
import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

import backtest
from backtest import BacktestError, DataError, Forecast, Timing
from signals import Regression
from strategies import MeanVariance, MertonTiming
from tests.support.markets import simulated
from tests.support.scripted import Holds, Predicts


def chatty(history):
    details = {"mood": "calm", "slopes": np.array([1.0, 2.0]), "rows": len(history)}
    return Forecast(0.01, details=details, fallback="thin data" if len(history) == 70 else None)


def assert_same(loaded, original):
    for name in ("forecasts", "weights", "returns", "turnover", "wealth", "fallbacks"):
        assert getattr(loaded, name).equals(getattr(original, name)), name
    assert loaded.summary().equals(original.summary())
    assert loaded.split("state").equals(original.split("state"))
    assert loaded.record.setup == original.record.setup
    assert str(loaded) == str(original)


@pytest.mark.parametrize(
    ("strategy", "data"),
    [
        (Timing(Regression("x1", horizon=3), MeanVariance()), simulated()),
        (Timing(Regression("x1"), MertonTiming()), simulated(assets=3)),
        (Timing(Regression("x1"), MeanVariance()), simulated(300).resample(3, ending=2)),
        (Timing(Predicts(chatty), MeanVariance()), simulated()),
        (Holds(40.0), simulated()),
        (Holds(script=[0.5] * 160), simulated()),
    ],
    ids=["horizon", "assets", "quarters", "details", "ruin", "no next"],
)
def test_a_result_comes_back_whole(tmp_path, strategy, data):
    result = backtest.run(strategy, data, cost=0.002, borrowing_spread=0.01)
    loaded = backtest.load(result.save(tmp_path / "result.parquet"))
    assert_same(loaded, result)
    listed = result.details.map(lambda cell: np.asarray(cell).tolist())
    assert loaded.details.to_dict() == listed.to_dict()


@pytest.fixture(scope="module")
def comparison():
    line_up = {"x1 & <co>": Timing(Regression("x1"), MeanVariance()), "60%": Holds(0.6)}
    return backtest.compare(line_up, simulated(90), cost=0.001)


def test_a_comparison_comes_back_whole(tmp_path, comparison):
    loaded = backtest.load(comparison.save(tmp_path / "both.parquet"))
    assert list(loaded) == list(comparison)
    for name in loaded:
        assert_same(loaded[name], comparison[name])
    assert pd.read_parquet(tmp_path / "both.parquet")["date"].iloc[0] == "2005-02"


def test_a_file_of_format_1_opens(comparison):
    """It was saved from the same line-up on the same made-up data."""
    loaded = backtest.load(Path(__file__).with_name("format-1.parquet"))
    pd.testing.assert_frame_equal(loaded.summary(), comparison.summary(), rtol=1e-9)
    assert loaded["60%"].next.weights == 0.6
    assert "x1 &amp; &lt;co&gt;" in loaded.to_report().html()


def test_a_newer_format_asks_for_an_upgrade(tmp_path, comparison):
    path = comparison.save(tmp_path / "new.parquet")
    table = pq.read_table(path)
    pq.write_table(
        table.replace_schema_metadata({"equity-timing": json.dumps({"format": 99})}), path
    )
    with pytest.raises(DataError, match=r"format 99.*Upgrade"):
        backtest.load(path)


def test_damage_never_gives_other_numbers(tmp_path, comparison):
    path = comparison.save(tmp_path / "result.parquet")
    whole, refused = path.read_bytes(), 0
    for position in np.random.default_rng(0).integers(0, len(whole), 150):
        path.write_bytes(whole[:position] + bytes([whole[position] ^ 4]) + whole[position + 1 :])
        try:
            assert backtest.load(path).summary().equals(comparison.summary())
        except DataError:
            refused += 1
    assert refused > 50


def test_other_files_are_named_for_what_they_are(tmp_path, comparison):
    path = comparison.save(tmp_path / "result.parquet")
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(DataError, match="damaged"):
        backtest.load(path)
    pd.DataFrame({"a": [1]}).to_parquet(path)
    with pytest.raises(DataError, match="not a saved backtest"):
        backtest.load(path)
    with pytest.raises(DataError, match="No such file"):
        backtest.load(tmp_path / "absent.parquet")


@pytest.mark.parametrize("name", ["result.parquet", "report.md"])
def test_a_full_disk_leaves_the_old_file_whole(tmp_path, comparison, monkeypatch, name):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    path = tmp_path / name
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(BacktestError, match="No space left"):
        (comparison.save if name.endswith("parquet") else comparison.report)(path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [(name, "old")]
