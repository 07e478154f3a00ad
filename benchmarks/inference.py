"""Bootstraps: whole reruns, block resampling and the in-sample wild bootstrap."""

from dataclasses import replace

import numpy as np
import statsmodels.api as sm
from arch.bootstrap import SPA, CircularBlockBootstrap

import backtest
from backtest import Timing, insample
from backtest.inference.intervals import intervals
from backtest.inference.selection import adjusted_p_values
from benchmarks.harness import MONTHS, alone, assert_close, market, race
from signals import Regression
from strategies import MeanVariance

DRAWS = 2_000
FIRST = 252
STRATEGY = Timing(Regression("x1"), MeanVariance())


def with_feedback(months):
    """A predictor that falls when returns rise, so that every draw has to rebuild it."""
    data = market(months)
    x = data.predictors["x1"] - 400 * (data.returns - 0.008).ewm(alpha=0.02, adjust=False).mean()
    return backtest.Dataset(data.returns, data.risk_free, x.rename("x1"))


def reruns(data, **settings):
    start = data.calendar.period(FIRST)
    return backtest.bootstrap(STRATEGY, data, draws=DRAWS, start=start, **settings)


def rerun_rows():
    data = with_feedback(MONTHS)
    # The peer is handed the histories ready made, and is not charged for drawing them.
    histories = [
        ((one.returns - one.risk_free).to_numpy(), one.predictors["x1"].to_numpy())
        for one in map(reruns(data, metrics="r2_oos").dataset, range(DRAWS // 10))
    ]

    def model(y, x):
        return sm.RecursiveLS(y[1:], np.column_stack([np.ones(len(x) - 1), x[:-1]]))

    def fitted(y, x):
        return r2(y, x, model(y, x).fit().recursive_coefficients.filtered)

    def filtered(y, x):
        return r2(y, x, model(y, x).filter(return_ssm=True).filtered_state)

    def r2(y, x, coefficients):
        intercept, slope = coefficients[:, FIRST - 2 : -1]
        forecast = intercept + slope * x[FIRST - 1 : -1]
        mean = (y.cumsum() / np.arange(1, len(y) + 1))[FIRST - 1 : -1]
        return 1 - ((y[FIRST:] - forecast) ** 2).sum() / ((y[FIRST:] - mean) ** 2).sum()

    def against(workload, peer_name, peer, target, **settings):
        """The peer is timed on a tenth of the histories."""
        row = race(
            workload,
            lambda: reruns(data, **settings).draws["r2_oos"],
            f"{peer_name}, timed on a tenth",
            lambda: [peer(*history) for history in histories],
            target=target,
            agree=lambda ours, theirs: assert_close(ours[: len(theirs)], theirs),
        )
        return replace(row, peer=row.peer * DRAWS / len(histories))

    workload = "2,000 bootstrap reruns of a regression's R²"
    yield against(workload, "RecursiveLS.fit loop", fitted, 50, metrics="r2_oos")
    workload = "The same with trading and every default statistic"
    yield against(workload, "RecursiveLS.filter loop, R² alone", filtered, 12)
    longer = with_feedback(10 * MONTHS)
    yield alone("The regression on ten times the months", lambda: reruns(longer, metrics="r2_oos"))


def within(tolerance):
    """Two bootstraps draw different samples, so they agree only so far."""
    return lambda ours, peer: np.testing.assert_allclose(ours, peer, atol=tolerance)


def block_rows():
    data = market(predictors=30)
    line_up = {name: Timing(Regression(name), MeanVariance()) for name in data.lags}
    compared = backtest.compare(line_up, data, start=data.calendar.period(FIRST))
    result = compared["x1"]
    own, passive = (r.to_numpy() - 0.003 for r in (result.returns, result.benchmark_returns))

    def difference(a, b):
        return 12**0.5 * (a.mean() / a.std(ddof=1) - b.mean() / b.std(ddof=1))

    def interval():
        blocks = CircularBlockBootstrap(10, own, passive, seed=0)
        return blocks.conf_int(difference, DRAWS).ravel()

    yield race(
        "Block-bootstrap interval for a difference in Sharpe ratio",
        lambda: intervals(result).loc["sharpe", ["low", "high"]],
        "arch",
        interval,
        target=2,
        agree=within(0.03),
    )
    returns = np.column_stack([result.benchmark_returns, compared.returns])
    losses = 1.5 * (returns - returns.mean(axis=0)) ** 2 - returns

    def spa():
        test = SPA(losses[:, 0], losses[:, 1:], 10, DRAWS, "circular", seed=0)
        test.compute()
        return test.pvalues["consistent"]

    yield race(
        "Snooping-adjusted p-values of 30 strategies",
        lambda: adjusted_p_values(compared)["adjusted_p"].min(),
        "arch SPA",
        spa,
        target=2,
        agree=within(0.05),
    )
    yield alone("In-sample regression, 2,000 wild draws", lambda: insample.regression(data, "x1"))


def rows():
    yield from rerun_rows()
    yield from block_rows()
