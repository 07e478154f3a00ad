import numpy as np
import pandas as pd
import pytest
from arch.bootstrap import MCS, SPA

import backtest
from backtest import (
    DataError,
    SettingsError,
    Timing,
    adjusted_p_values,
    confidence_set,
    deflated_sharpe,
    spa,
)
from backtest.inference.contributions import contributions
from signals import Regression
from strategies import BuyAndHold, ConstantWeights, MeanVariance
from tests.support.markets import months, simulated
from tests.support.nulls import earning, equally_good


def field(seed, count=8, length=360, edges=()):
    benchmark, *others = equally_good(np.random.default_rng(seed), length, count + 1)
    edges = [*edges, *[0.0] * (count - len(edges))]
    return {f"s{i}": earning(own + edges[i], benchmark) for i, own in enumerate(others)}


def test_leads_are_the_summarys_scores():
    line_up = {name: Timing(Regression(name), MeanVariance()) for name in ("x1", "x2")}
    compared = backtest.compare(line_up | {"hold": BuyAndHold()}, simulated(), cost=0.002)
    summary = compared.summary()
    summary["cer"] = summary["cer_vs_benchmark"]
    summary["sharpe"] -= summary.loc["hold", "sharpe"]
    for by in ("cer", "sharpe", "cer_gain", "r2_oos"):
        found = adjusted_p_values(compared, by, draws=99)
        np.testing.assert_allclose(found["lead"], summary[by], atol=1e-12)
        assert list(found["adjusted_p"].isna()) == [False, False, True]


@pytest.mark.parametrize("by", ["cer", "sharpe"])
def test_the_luckiest_of_many_passes_one_time_in_twenty(by):
    found = [adjusted_p_values(field(seed), by, draws=199, seed=seed) for seed in range(400)]
    plain, adjusted = np.mean([one[["p", "adjusted_p"]].min() <= 0.05 for one in found], axis=0)
    assert plain > 0.18
    assert 0.025 <= adjusted <= 0.075


def test_spa_and_the_confidence_set_hold_their_size():
    fields = [field(seed, count=4, length=240) for seed in range(150)]
    rejected = [spa(one, draws=80, seed=seed) <= 0.1 for seed, one in enumerate(fields)]
    dropped = [
        confidence_set(one, draws=80, seed=seed).min() < 0.1 for seed, one in enumerate(fields)
    ]
    assert 0.04 <= np.mean(rejected) <= 0.16
    assert 0.04 <= np.mean(dropped) <= 0.18


def test_the_smallest_adjusted_p_is_archs_spa():
    results = field(3, edges=[0.002, -0.01, -0.01])
    ours = adjusted_p_values(results, draws=4000)
    assert 0.03 < ours["adjusted_p"].min() < 0.7
    leads = np.column_stack([contributions(one.record, "cer")[1] for one in results.values()])
    archs = SPA(np.zeros(len(leads)), -leads, 8, 4000, "circular", seed=0)
    archs.compute()
    assert spa(results, draws=4000) == ours["adjusted_p"].min()
    assert spa(results, draws=4000) == pytest.approx(archs.pvalues["consistent"], abs=0.03)
    assert (ours["adjusted_p"] >= ours["p"]).all()


def test_skill_is_found_and_hopeless_rivals_do_not_hide_it():
    results = field(0, count=40, edges=[0.008] + [-0.02] * 39)
    found = adjusted_p_values(results, draws=999)
    assert found.loc["s0", "adjusted_p"] == found.loc["s0", "p"] < 0.01
    assert list(confidence_set(results, draws=100).loc[lambda p: p >= 0.1].index) == ["s0"]


def test_a_large_field_still_loses_its_worst():
    found = confidence_set(field(0, count=60, edges=[-0.02]), draws=100)
    assert found["s0"] == 0
    assert (found >= 0.1).sum() > 50


def test_confidence_set_is_archs_and_copies_share_a_p_value():
    results = field(1, count=4, edges=[0.001, -0.002])
    returns = pd.DataFrame({name: result.returns for name, result in results.items()})
    losses = 1.5 * 360 / 359 * (returns - returns.mean()) ** 2 - returns
    theirs = MCS(losses, 0.1, 300, 8, bootstrap="circular", seed=0)
    theirs.compute()
    passive = results["s0"].benchmark_returns
    extra = {"copy": results["s1"], "dearer": earning(returns["s0"] - 0.001, passive)}
    ours = confidence_set(results | extra, draws=300)
    assert ours[list(results)].to_dict() == theirs.pvalues["Pvalue"].to_dict()
    assert (ours["copy"], ours["dearer"]) == (ours["s1"], 0.0)


def test_what_cannot_be_tested_is_nan_and_changes_nothing():
    results = field(2, count=2)
    passive = results["s0"].benchmark_returns
    extra = {"hold": earning(passive, passive), "ruined": earning([-1] + [np.nan] * 359, passive)}
    found = adjusted_p_values(results | extra)
    pd.testing.assert_frame_equal(found[:2], adjusted_p_values(results))
    assert found[2:]["adjusted_p"].isna().all()
    assert spa(results | extra, draws=50) == spa(results, draws=50)
    for hopeless, by in [(extra, "cer"), (results, "r2_oos"), (field(0, length=10), "cer")]:
        assert adjusted_p_values(hopeless, by)["adjusted_p"].isna().all()
        assert np.isnan(spa(hopeless, by))
    assert confidence_set(extra).isna().to_list() == [False, True]


def test_refusals():
    with pytest.raises(DataError, match="different months"):
        spa({"a": field(0)["s0"], "b": field(0, length=100)["s0"]})
    with pytest.raises(SettingsError, match="by must be"):
        spa(field(0), "wealth")
    with pytest.raises(SettingsError, match="limited"):
        spa(field(0), draws=10**9)


def test_deflated_sharpe_follows_the_published_formula():
    from scipy import stats

    excess = pd.Series(
        0.012 - 0.02 * (np.random.default_rng(0).gamma(2, size=300) - 2), months(300)
    )
    sharpes = np.random.default_rng(1).normal(0, 0.3, 100)
    quantiles = stats.norm.ppf([1 - 1 / 100, 1 - 1 / (100 * np.e)])
    hurdle = sharpes.std(ddof=1) * quantiles @ [1 - np.euler_gamma, np.euler_gamma]
    ratio = excess.mean() / excess.std()
    spread = 1 - stats.skew(excess) * ratio + (stats.kurtosis(excess) + 2) / 4 * ratio**2
    expected = stats.norm.cdf((ratio - hurdle / 12**0.5) * (299 / spread) ** 0.5)
    for winner in (excess, earning(excess, excess)):
        found = deflated_sharpe(winner, sharpes, benchmark=0)
        assert (found.hurdle, found.probability) == pytest.approx((hurdle, expected))
    assert deflated_sharpe(excess, [1.0], benchmark=0.4).hurdle == 0.4
    passive = 12**0.5 * (excess + 0.01).mean() / excess.std()
    assert deflated_sharpe(earning(excess, excess + 0.01), [1.0]).hurdle == pytest.approx(passive)
    with pytest.raises(SettingsError, match="needs no skill"):
        deflated_sharpe(excess, sharpes)
    assert np.isnan(deflated_sharpe(earning([0.1, 0.2, -1], [0, 0, 0]), sharpes).probability)


def test_a_better_mix_of_assets_does_not_pass_the_deflated_test():
    returns = np.random.default_rng(0).normal([0.0, 0.02], 0.04, (400, 2))
    data = backtest.Dataset(pd.DataFrame(returns, months(400), ["poor", "good"]), 0.0)
    result = backtest.run(ConstantWeights([0, 1]), data, benchmark=[1, 0])
    found = deflated_sharpe(result, [1.0])
    good = returns[1:, 1]
    assert found.hurdle == pytest.approx(12**0.5 * good.mean() / good.std(ddof=1))
    assert found.probability == pytest.approx(0.5)


def test_the_best_of_many_without_skill_is_deflated_to_a_coin_toss():
    found = []
    for seed in range(200):
        returns = np.random.default_rng(seed).normal(0, 0.04, (50, 240))
        sharpes = 12**0.5 * returns.mean(axis=1) / returns.std(axis=1, ddof=1)
        winner = pd.Series(returns[sharpes.argmax()], months(240))
        found.append(deflated_sharpe(winner, sharpes, benchmark=0).probability)
    assert np.mean(found) == pytest.approx(0.5, abs=0.04)
    assert np.mean(np.array(found) > 0.95) <= 0.05
