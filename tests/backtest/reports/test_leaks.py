"""Hindsight baked into the data gets no verdict, wherever a result is shown."""

import pickle

import numpy as np
import pandas as pd
import pytest

import backtest
from backtest import DataError, LookAheadError, Signal, Strategy, Timing, datasets
from signals import PLS, Combination, ExperiencedGrowth, PerAsset, Regression
from strategies import MeanVariance, MertonTiming
from strategies.referee import referee
from tests.support.command import command
from tests.support.markets import simulated

HONEST = datasets.sample().between("1960-01", None)
CENTRED = HONEST.returns.rolling(3, center=True).mean().rename("smooth")
DATA = HONEST.join(CENTRED, lags=0)
LEAKY = Timing(Regression("smooth"), MeanVariance())
FAIR = Timing(Regression("dfy"), MeanVariance())
NO_VERDICT = "No verdict on skill"


def said(report):
    return " ".join([*report.answer, *report.cautions])


def has_p_values(report):
    return any(
        str(name).endswith(("_p", " p")) or name == "p"
        for table in report.tables
        for name in (*table.frame.index, *table.frame.columns)
    )


def test_the_suspect_is_named_with_what_a_months_delay_leaves():
    result = backtest.run(LEAKY, DATA, start="1970-01", cost=0.001)
    assert result.suspects == ("smooth", "forecast", "weights")
    late = backtest.run(LEAKY, DATA.delay("smooth", months=1), start="1970-01", cost=0.001)
    assert late.suspects == ()
    report = result.to_report()
    before, after = result.summary(), late.summary()
    assert report.answer[0].startswith(NO_VERDICT) and "'smooth'" in report.answer[0]
    for score in ("r2_oos", "cer_vs_benchmark"):
        assert f"from {before[score]:+.2%} to {after[score]:+.2%}" in report.answer[1]
    assert "luck" not in str(result) and not has_p_values(report)
    assert has_p_values(late.to_report())


def test_a_suspect_that_the_run_did_not_read_is_no_matter():
    assert backtest.run(FAIR, DATA).suspects == ()


@pytest.mark.parametrize(
    "signal",
    [
        Combination([Regression("dfy"), Regression("smooth")]),
        Regression(PLS(["dfy", "infl", "smooth"])),
        Regression(ExperiencedGrowth("smooth", gain=0.01)),
        PerAsset({}, default=Regression("smooth")),
    ],
    ids=repr,
)
def test_every_reader_of_a_column_is_caught_and_no_other(signal):
    line_up = {
        "first": Timing(signal, MeanVariance()),
        "again": Timing(Combination([signal, Regression("infl")]), MertonTiming()),
        "fair": Timing(PerAsset({}, default=Regression("dfy")), MeanVariance()),
    }
    found = backtest.compare(line_up, DATA)
    assert ["smooth" in one.suspects for one in found.values()] == [True, True, False]


def test_a_closure_in_derive_is_caught():
    future = HONEST.returns.shift(-1)
    data = HONEST.derive(peek=lambda frame: future.reindex(frame.index))
    strategy = Timing(Regression("peek"), MeanVariance())
    assert "peek" in backtest.run(strategy, data).suspects
    with pytest.raises(LookAheadError, match="'peek'"):
        backtest.audit(strategy, data)
    backtest.audit(strategy, data.release("peek"))


class Cheat(Strategy):
    def __init__(self, returns):
        self.returns = np.nan_to_num(np.asarray(returns))

    def weights(self, history):
        return (self.returns[min(len(history), len(self.returns) - 1)] > 0).astype(float)


class Oracle(Signal):
    def forecast(self, history):
        return HONEST.returns.iloc[min(len(history), len(HONEST) - 1)] / 10


def test_a_plugin_that_loads_the_future_itself_is_caught_by_its_decisions():
    result = backtest.run(Cheat(HONEST.returns), HONEST)
    assert result.suspects == ("weights",)
    late = (HONEST.returns > 0).astype(float).shift().to_numpy().copy()
    late[1] = result.weights.iloc[0]
    lead = backtest.run(Cheat(late), HONEST).summary()["cer_vs_benchmark"]
    assert "its weights" in said(result.to_report())
    assert f"to {lead:+.2%}" in said(result.to_report())
    several = simulated(200, assets=4)
    assert backtest.run(Cheat(several.returns), several).suspects == ("weights",)
    strategy = Timing(Oracle(), MeanVariance())
    assert backtest.run(strategy, HONEST).suspects == ("forecast", "weights")
    assert backtest.run(strategy, HONEST.release("forecast", "weights")).suspects == ()
    with pytest.raises(LookAheadError, match="its forecasts and its weights"):
        backtest.audit(strategy, HONEST)


def test_releasing_the_suspect_restores_the_verdict_and_is_reported():
    result = backtest.run(LEAKY, DATA.release("smooth"))
    assert result.suspects == ()
    assert NO_VERDICT not in said(result.to_report())
    assert "'smooth', which the user released" in said(result.to_report())
    cheat = backtest.run(Cheat(HONEST.returns), DATA.release("smooth"))
    assert cheat.suspects == ("weights",)
    with pytest.raises(DataError, match="Did you mean 'smooth'"):
        DATA.release("smoth")


def test_a_comparison_judges_only_the_others():
    comparison = backtest.compare({"leaky": LEAKY, "fair": FAIR, "twin": FAIR}, DATA)
    for report in (comparison.to_report(), comparison._headline()):
        assert report.answer[0].startswith(f'"leaky": {NO_VERDICT}')
        assert '"leaky"' not in " ".join(report.answer[1:])
        scores = report.table("Scores").frame
        assert scores.filter(regex="_p$").loc["leaky"].isna().all()
    both = backtest.compare({"one": LEAKY, "other": LEAKY}, DATA).to_report()
    assert "beat" not in said(both) and not has_p_values(both)


def test_no_other_report_gives_a_verdict(tmp_path):
    grid = backtest.signals_by_rules([Regression("smooth")], [MeanVariance()], DATA).to_report()
    reruns = backtest.bootstrap(LEAKY, DATA, draws=5).to_report()
    for report in (grid, reruns, referee(DATA, "smooth", draws=50)):
        assert NO_VERDICT in said(report) and not has_p_values(report)
        assert "under every rule" not in said(report)
    path = tmp_path / "sweep.md"
    backtest.sweep(FAIR, DATA, {"signal.features": ["dfy", "smooth"]}, report=path)
    assert NO_VERDICT in path.read_text() and "survive" not in path.read_text()


def test_the_command_withholds_and_releases(tmp_path):
    path = tmp_path / "mine.csv"
    pd.DataFrame({"ret": HONEST.returns, "rf": HONEST.risk_free, "smooth": CENTRED}).to_csv(path)
    flags = ["--data", str(path), "--returns", "ret", "--signal", "Regression(smooth)"]
    assert NO_VERDICT in command("run", *flags).out
    assert NO_VERDICT not in command("run", *flags, "--release", "smooth").out
    assert NO_VERDICT in command("audit", *flags).error


def test_it_is_the_same_after_saving_or_pickling(tmp_path):
    result = backtest.run(LEAKY, DATA)
    for again in (backtest.load(result.save(tmp_path / "a")), pickle.loads(pickle.dumps(result))):
        assert (again.suspects, str(again)) == (result.suspects, str(result))


def test_running_and_summarising_screen_nothing(monkeypatch):
    for module in ("data.screen", "scores.leaks"):
        monkeypatch.setattr(f"backtest.{module}.screen_pairs", None)
    result = backtest.run(LEAKY, DATA)
    assert result.summary()["r2_oos"] > 0.2
    with pytest.raises(TypeError, match="not callable"):
        str(result)


def test_a_short_run_says_that_it_was_not_screened():
    assert "not screened" in said(backtest.run(FAIR, DATA, start="2017-01").to_report())
    assert "not screened" not in said(backtest.run(FAIR, DATA).to_report())


def test_notes_on_timing_are_given_for_the_columns_read():
    known = backtest.Predictors(HONEST.predictors.add_suffix("2"), notes={"dfy2": "A guess."})
    data = HONEST.join(known)
    assert "dfy2: A guess." in said(
        backtest.run(Timing(Regression("dfy2"), MertonTiming()), data).to_report()
    )
    assert "guess" not in said(backtest.run(FAIR, data).to_report())
