import os
import subprocess
import sys
import threading
import time

import joblib
import pandas as pd
import pytest

from backtest import BacktestError, PluginError, Strategy, Timing, sweep
from backtest.cli.loading import one_plugin
from signals import Regression
from strategies import MeanVariance
from tests.support.clusters import loopback_cluster
from tests.support.command import command
from tests.support.markets import simulated
from tests.support.sweeps import Drift, Trend

pytestmark = pytest.mark.filterwarnings("ignore:.*variants failed")
DATA = simulated()
MINE = """
import backtest

SIZE = 0.8

class Mine(backtest.Strategy):
    months = 12

    def weights(self, history):
        return SIZE * (history.excess[-self.months:].mean() > 0)
"""


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    """A lambda with one failing variant, a file loaded by path, and the batched route."""
    path = tmp_path_factory.mktemp("plugins") / "strategies.py"
    path.write_text(MINE)
    timed = Timing(Regression("x1"), MeanVariance())
    return [
        (Trend(size=lambda mean: 1.2 if mean > 0 else 0.1), {"months": range(9, 16)}, None),
        (one_plugin(str(path), Strategy), {"cost": [0, 0.01], "months": [3, 6, 9]}, None),
        (timed, {"signal.window": [40, 50, 60], "allocation.risk_aversion": range(1, 9)}, "cer"),
    ]


def assert_same_as_alone(cases, **settings):
    for strategy, grid, metrics in cases:
        alone = sweep(strategy, DATA, grid, metrics=metrics)
        shared = sweep(strategy, DATA, grid, metrics=metrics, **settings)
        pd.testing.assert_frame_equal(shared, alone, check_exact=True)


def processes(**settings):
    metrics = {"process": lambda result: os.getpid()}
    return set(sweep(Trend(), DATA, {"months": [3, 4, 5]}, metrics=metrics, **settings)["process"])


def test_results_do_not_depend_on_the_number_of_workers(cases):
    assert_same_as_alone(cases, n_jobs=2)
    assert os.getpid() not in processes(n_jobs=2)


def test_workers_share_out_forecasts_and_repeat_none(tmp_path):
    def log(months):
        with (tmp_path / "log").open("a") as file:
            file.write(f"{months}\n")

    grid = {"allocation.risk_aversion": range(1, 6), "signal.months": [3, 4, 5, 6]}
    sweep(Timing(Drift(log=log), MeanVariance()), DATA, grid, n_jobs=2)
    assert sorted((tmp_path / "log").read_text().split()) == ["3", "4", "5", "6"]


def test_a_strategy_that_cannot_be_sent_is_named_as_the_cause():
    lock = threading.Lock()
    with pytest.raises(PluginError, match="cannot be sent to workers"):
        sweep(Trend(size=lambda _: float(lock.locked())), DATA, {"months": [3, 4]}, n_jobs=2)


def test_a_worker_that_dies_gives_a_clear_error():
    with pytest.raises(BacktestError, match="A worker died"):
        sweep(Trend(), DATA, {"months": [3]}, metrics={"end": lambda _: os._exit(1)}, n_jobs=2)


def test_a_dask_cluster_gives_the_same_table(cases, tmp_path):
    with loopback_cluster(tmp_path) as client:
        assert_same_as_alone(cases, client=client)
        workers = set(client.run(os.getpid).values())
        assert processes(client=client) <= workers
        with joblib.parallel_config("dask", client=client):
            assert processes() <= workers


NEIGHBOURLY = """
import pathlib, time
import backtest
from neighbour_above import SIZE

class Mine(backtest.Strategy):
    months = 12

    def weights(self, history):
        from neighbour_inside import is_up

        if self.months == 99 and len(history) == 1000:
            pathlib.Path(__file__).with_name("started").touch()
            time.sleep(3)
        return SIZE * is_up(history.excess[-self.months:])
"""


def neighbourly(folder):
    (folder / "neighbour_above.py").write_text("SIZE = 0.8\n")
    (folder / "neighbour_inside.py").write_text("def is_up(past):\n    return past.mean() > 0\n")
    (folder / "mine.py").write_text(NEIGHBOURLY)
    return folder / "mine.py"


def test_the_command_sends_a_plugin_file_and_its_neighbours_to_a_scheduler(tmp_path):
    arguments = "sweep", neighbourly(tmp_path), "--vary", "months=3,6,9", "--json"
    with loopback_cluster(tmp_path / "dask", workers=1) as client:
        shared = command(*arguments, "--scheduler", client.scheduler.address)
        assert client.run(lambda dask_worker: dask_worker.state.executed_count).popitem()[1] >= 3
    assert shared.tables == command(*arguments).tables


def test_a_lost_scheduler_gives_one_clear_message(tmp_path, pytestconfig):
    impatient = pytest.importorskip("dask").config.set({"distributed.comm.timeouts.connect": "2s"})
    with impatient, loopback_cluster(tmp_path / "dask", workers=1) as client:
        arguments = ["sweep", neighbourly(tmp_path), "--vary", "months=3,99", "--start", "1990-01"]
        with subprocess.Popen(
            [sys.executable, "-m", "backtest", *arguments, "--scheduler", client.scheduler.address],
            env=os.environ | {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "2s"},
            cwd=pytestconfig.rootpath, stderr=subprocess.PIPE, text=True,
        ) as process:  # fmt: skip
            while process.poll() is None and not (tmp_path / "started").exists():
                time.sleep(0.05)
            client.cluster.sync(client.cluster.scheduler.close)
            message = process.communicate(timeout=60)[1]
        assert (process.returncode, len(message.splitlines())) == (1, 1), message
        assert "connection to the Dask scheduler was lost" in message
        with pytest.raises(BacktestError, match="scheduler was lost"):
            sweep(Trend(), DATA, {"months": [3]}, client=client)
