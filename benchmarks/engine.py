"""The event loop and the compiled path, beside general backtesters."""

import warnings

import backtesting
import bt
import numpy as np
import pandas as pd
import vectorbt as vbt
from scipy.optimize import brentq
from scipy.special import ndtr
from statsmodels.regression.recursive_ls import RecursiveLS

import backtest
from backtest import Dataset, Timing
from benchmarks.harness import MONTHS, assert_close, market, race
from signals import Regression
from strategies import MeanVariance


def rows():
    warnings.simplefilter("ignore")
    yield one_asset()
    yield fifty_assets()
    yield on_a_frame()
    yield from regression()


def without_bills(data):
    """The peers pay no interest on cash, so neither does this race."""
    return Dataset(data.returns, 0.0, data.predictors)


def prices_of(data):
    return (1 + data.returns).cumprod().to_timestamp(how="end").rename(pd.Timestamp.normalize)


def one_asset():
    """Hold the asset after a year in which its mean return was positive."""
    data = without_bills(market())
    prices = prices_of(data)
    bars = pd.DataFrame(dict.fromkeys(["Open", "High", "Low", "Close"], prices))
    bars["Return"] = data.returns.to_numpy()

    class Trend(backtest.Strategy):
        def weights(self, history):
            return 1.0 if history.excess[-12:].sum() > 0 else 0.0

    class PeerTrend(backtesting.Strategy):
        def init(self):
            pass

        def next(self):
            invest = self.data.Return[-12:].sum() > 0
            if invest and not self.position:
                self.buy()
            elif self.position and not invest:
                self.position.close()

    def ours():
        return backtest.run(Trend(), data, start=data.calendar.period(2)).summary()["wealth"]

    def peer():
        stats = backtesting.Backtest(bars, PeerTrend, cash=1e12, trade_on_close=True).run()
        return stats["Equity Final [$]"] / 1e12

    def agree(own, other):
        # The peer buys whole shares with 99.99% of its cash.
        np.testing.assert_allclose(own, other, rtol=2e-3)

    name = "A user's strategy, one asset, with summary"
    return race(name, ours, "backtesting.py", peer, target=8, agree=agree)


def fifty_assets():
    """Equal weights in the assets that rose over the last year."""
    data = without_bills(market(assets=50))
    prices = prices_of(data)
    returns = data.returns.to_numpy()

    def winners(recent):
        rose = recent.sum(axis=0) > 0
        return rose / max(np.count_nonzero(rose), 1)

    class Winners(backtest.Strategy):
        def weights(self, history):
            return winners(history.excess[-12:])

    class PeerWinners(bt.Algo):
        def __call__(self, target):
            seen = prices.index.get_loc(target.now) + 1
            weights = winners(returns[max(seen - 12, 0) : seen])
            target.temp["weights"] = {a: w for a, w in zip(prices, weights, strict=True) if w}
            return True

    def peer():
        strategy = bt.Strategy("winners", [PeerWinners(), bt.algos.Rebalance()])
        test = bt.Backtest(strategy, prices, integer_positions=False, progress_bar=False)
        return 1 + bt.run(test).stats.loc["total_return", "winners"]

    def ours():
        return backtest.run(Winners(), data).summary()["wealth"]

    return race("A user's strategy, 50 assets, with summary", ours, "bt", peer, target=100)


def on_a_frame():
    """Hold the asset while a predictor is above its mean of the last year, read from a table."""
    data = without_bills(market(predictors=14))
    prices = prices_of(data).to_frame()
    table = data.predictors.set_axis(prices.index)

    def weight(frame):
        recent = frame["x1"].to_numpy()[-12:]
        return float(recent[-1] > recent.mean())

    class Above(backtest.Strategy):
        def weights(self, history):
            return weight(history.frame())

    class PeerAbove(bt.Algo):
        def __call__(self, target):
            past = target.get_data("table").loc[: target.now].iloc[1:]
            target.temp["weights"] = {"asset1": weight(past)}
            return True

    def peer():
        strategy = bt.Strategy("above", [PeerAbove(), bt.algos.Rebalance()])
        test = bt.Backtest(
            strategy, prices, integer_positions=False, progress_bar=False,
            additional_data={"table": table},
        )  # fmt: skip
        return 1 + bt.run(test).stats.loc["total_return", "above"]

    def ours():
        return backtest.run(Above(), data).summary()["wealth"]

    return race("A user's strategy on `history.frame()`", ours, "bt", peer, target=10)


def regression():
    """An expanding regression, mean-variance weights in [0, 1], and the table of scores.

    The peers race three times: through their usual calls, for their table of scores and for the
    Sharpe ratio alone, and tuned, with the filter alone and half of our scores in numpy.
    """
    data = without_bills(market())
    prices, y = prices_of(data), data.returns
    x = np.column_stack([np.ones(MONTHS), data.predictors["x1"]])
    first = 61

    def ours():
        strategy = Timing(Regression("x1"), MeanVariance(bounds=(0.0, 1.0)))
        return backtest.run(strategy, data).summary()

    def inputs(coefficients):
        risk = 3 * y.rolling(60).var(ddof=0).to_numpy()[first - 1 :]
        return (coefficients.T * x[1:]).sum(axis=1)[first - 2 :], risk

    def trade(weights):
        return vbt.Portfolio.from_orders(
            prices.iloc[first - 1 :], weights, size_type="targetpercent", min_size=0.0, freq="30D"
        )

    def fitted():
        fit = RecursiveLS(y.to_numpy()[1:], x[:-1]).fit()
        forecast, risk = inputs(fit.recursive_coefficients.filtered)
        return trade((forecast / risk).clip(0, 1))

    def sharpe_alone():
        # The peer's first return is a zero, for the close at which it first buys.
        count, ratio = MONTHS - first + 1, fitted().sharpe_ratio(year_freq="360D") / 12**0.5
        mean = ratio * count / (count - 1)
        squares = count - 1 + count * ratio**2
        spread = ((squares - (count - 1) * mean**2) / (count - 2)) ** 0.5
        return pd.Series({"sharpe": 12**0.5 * mean / spread})

    def usual():
        stats = fitted().stats()
        shared = {"wealth": stats["End Value"], "max_drawdown": -stats["Max Drawdown [%]"]}
        return pd.Series(shared) / 100

    def tuned():
        model = RecursiveLS(y.to_numpy()[1:], x[:-1])
        forecast, risk = inputs(model.filter(return_ssm=True).filtered_state)
        mean = y.expanding().mean().to_numpy()[first - 1 :]
        weights = np.column_stack([forecast / risk, mean / risk, np.ones(len(risk))]).clip(0, 1)
        returns = trade(weights).returns().to_numpy()[1:]
        return peer_scores(returns, weights[:-1], y.to_numpy()[first:], forecast[:-1], mean[:-1])

    def agree(own, other):
        assert_close(own[other.index], other)

    name = "Recursive regression, mean-variance, with summary"
    yield race(name, ours, "RecursiveLS fit + vectorbt stats", usual, target=40, agree=agree)
    yield race(
        "The same", ours, "The same, for `sharpe_ratio`", sharpe_alone, target=40, agree=agree
    )
    yield race("The same", ours, "Both, tuned by hand", tuned, target=20, agree=agree)


def peer_scores(returns, weights, y, forecast, mean):
    """Columns are the strategy, the rule fed the mean, and buy-and-hold."""
    own, active = returns[:, 0], returns[:, 0] - returns[:, 2]
    drifted = weights * (1 + y[:, None]) / (1 + returns)
    turnover = np.vstack([np.abs(weights[1:] - drifted[:-1]), np.zeros(3)])
    wealth = np.cumprod(1 + returns, axis=0)
    adjusted = (y - mean) ** 2 - (y - forecast) ** 2 + (mean - forecast) ** 2
    clark_west = adjusted.mean() / adjusted.std(ddof=1) * len(y) ** 0.5

    def cer(cost):
        net = (1 + returns) * (1 - cost * turnover) - 1
        return 12 * (net.mean(axis=0) - 1.5 * net.var(axis=0, ddof=1))

    def wealth_lead(cost):
        return np.log(wealth[-1, 0] / wealth[-1, 2]) + np.log1p(-cost * turnover[:, 0]).sum()

    scores = {
        "mean_return": 12 * own.mean(),
        "volatility": 12**0.5 * own.std(ddof=1),
        "sharpe": 12**0.5 * own.mean() / own.std(ddof=1),
        "cer": cer(0)[0],
        "cer_gain": cer(0) @ [1, -1, 0],
        "max_drawdown": (wealth[:, 0] / np.maximum.accumulate(wealth[:, 0]).clip(1)).min() - 1,
        "wealth": wealth[-1, 0],
        "turnover": 12 * turnover[:, 0].mean(),
        "switches": np.count_nonzero(np.diff(np.sign(weights[:, 0]))),
        "break_even_cost": brentq(wealth_lead, -0.2, 0.2),
        "break_even_cost_cer": brentq(lambda cost: cer(cost) @ [1, -1, 0], -0.2, 0.2),
        "active_return": 12 * active.mean(),
        "tracking_error": 12**0.5 * active.std(ddof=1),
        "information_ratio": 12**0.5 * active.mean() / active.std(ddof=1),
        "r2_oos": 1 - ((y - forecast) ** 2).sum() / ((y - mean) ** 2).sum(),
        "clark_west": clark_west,
        "clark_west_p": ndtr(-clark_west),
    }
    return pd.Series(scores)
