"""Bayesian forecasts against Gibbs sampling."""

import math
from collections.abc import Iterator

import numpy as np

import backtest
from backtest import Timing
from backtest.extending import histories
from benchmarks import gibbs
from benchmarks.harness import MONTHS, Row, alone, market, peak_megabytes, race, seconds
from signals import BayesianRegression
from strategies import MeanVariance

FORECASTS, DRAWS = 864, 20_000
CHECKED, REPEATS, REFERENCE_DRAWS, SWEEPS = 36, 4, 2**18, 10_000


def forecasts(features, data, count=FORECASTS, **settings):
    strategy = Timing(BayesianRegression(features, **settings), MeanVariance())
    start = data.calendar.period(len(data) - count)
    return lambda: backtest.run(strategy, data, start=start).forecasts


def log_excess(data):
    return (np.log1p(data.returns) - np.log1p(data.risk_free)).to_numpy()


def at_equal_error(names, data, count=FORECASTS) -> Row:
    """Each side's error is its distance from 64 times our draws, in some months and a few seeds.

    The peer is timed on those months, and scaled to all months and to the sweeps that would bring
    its squared error down to ours.
    """
    whole = next(histories(data, len(data)))
    x, y = np.column_stack([whole[name] for name in names]), log_excess(data)
    origins = np.linspace(len(data) - count, len(data) - 1, CHECKED).astype(int).tolist()

    def sampled(**settings):
        signal = BayesianRegression(names, **settings)
        return np.array([signal.forecast(next(histories(data, row))).mean for row in origins])

    reference = sampled(draws=REFERENCE_DRAWS, seed=REPEATS)
    ours = np.array([sampled(seed=seed) for seed in range(REPEATS)]) / reference - 1
    random = np.random.default_rng(0)
    chains = np.array([
        [gibbs.several_predictors(x[:row], y[1:row], SWEEPS, random) for row in origins]
        for _ in range(REPEATS)
    ])  # fmt: skip
    peer = chains[..., 0] / reference - 1
    assert abs(peer.mean()) < 4 * peer.std() / math.sqrt(peer.size), "the two disagree"
    longer = (peer**2).mean() / (ours**2).mean()
    run = forecasts(names, data, count)
    run()
    return Row(
        f"Positive-premium posterior, {len(names)} predictors, {count} months, "
        f"error {math.sqrt((ours**2).mean()):.2%}",
        seconds(run, budget=3),
        peak_megabytes(run),
        f"numba Gibbs at that error: {longer * SWEEPS:,.0f} sweeps, scaled from {SWEEPS:,}",
        chains[..., 1].min(axis=0).mean() * count * longer,
        target=10,
    )


def rows() -> Iterator[Row]:
    real, made_up = backtest.datasets.sample(), market(predictors=8)
    x, y = real.predictors["dfy"].to_numpy(), log_excess(real)

    def within_simulation_error(ours, peer):
        gaps = (ours.to_numpy() - peer[0]) / peer[1]
        assert abs(gaps).max() < 5 and abs(gaps.mean()) < 4 / math.sqrt(FORECASTS)

    yield race(
        f"Positive-premium posterior, {FORECASTS} months",
        forecasts("dfy", real),
        f"numba Gibbs, {DRAWS:,} draws",
        lambda: gibbs.one_predictor(x, y, len(y) - FORECASTS, DRAWS, np.random.default_rng(0)),
        target=250,
        agree=within_simulation_error,
    )
    names, longer = list(made_up.predictors), market(10 * MONTHS)
    yield alone("The same where under 5% of draws would pass", forecasts("x1", made_up))
    yield alone("The same, ten times as long", forecasts("x1", longer, 10 * FORECASTS))
    yield alone("Unrestricted posterior, 8 predictors", forecasts(names, made_up, positive=False))
    yield at_equal_error(names[:3], made_up)
    yield at_equal_error(names, made_up)
