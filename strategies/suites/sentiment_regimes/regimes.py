"""The sentiment regimes themselves: when they were, and how returns differ between them."""

from __future__ import annotations

from typing import Any

import pandas as pd

from backtest import Chart, Result, Section, Table, datasets, insample
from backtest.extending import HINDSIGHT, beside
from signals import fit_markov
from signals.indices.sentiment import baker_wurgler
from signals.series import full_sample, real_time
from strategies.suites.sentiment_regimes import published
from strategies.suites.sentiment_regimes.inputs import STATES, SentimentInputs
from strategies.suites.shared import at_hand, log_premium
from strategies.suites.states import recessions, shaded_panels, standardised

_AVERAGE = "Average"


def section(inputs: SentimentInputs, shift: Result) -> Section:
    parts = [_fit(inputs), _chart(inputs, shift), _summary(inputs), *_mispricing(inputs)]
    return Section("The regimes, in sample", parts, appendix=True)


def _fit(inputs: SentimentInputs) -> Table:
    model, high = fit_markov(inputs.published_index), inputs.smoothed
    premium = 100 * log_premium(inputs.data)
    ours = {
        "Log-likelihood": model.log_likelihood,
        **{f"Mean sentiment when {name}": model.means[state] for state, name in STATES.items()},
        "Variance": model.variances[0],
        **{f"Chance of staying {name}": model.staying[state] for state, name in STATES.items()},
        "High months": high.sum(),
        "Low months": (1 - high).sum(),
        "High months, filtered": (model.filtered[:, 1] >= 0.5).sum(),
        "Correlation with recessions": high.corr(recessions(inputs.data)),
        **{f"Mean premium when {name}, %": premium[high == s].mean() for s, name in STATES.items()},
    }
    table = beside("The Markov model", pd.Series(ours), published.REGIMES, note=HINDSIGHT)
    counts = {name: "d" for name in ours if "months" in name}
    return Table(table.title, table.frame, formats=counts, default=".4f", note=table.note)


def _chart(inputs: SentimentInputs, shift: Result) -> Chart:
    index, data = inputs.published_index, inputs.data
    rebuilt = {
        "Rebuilt, as then seen": real_time(baker_wurgler(), data),
        "Rebuilt, full sample": full_sample(baker_wurgler(), data),
    }
    traded = shift.details["state"].set_axis(shift.index - 1)
    shown: Any = [
        ({"Smoothed probability of high": inputs.probability}, recessions(data), "Recession"),
        ({"Published index": index}, inputs.smoothed, "High, Markov model"),
        ({"Published index": index}, index > index.median(), "High, median cut"),
        (rebuilt, traded, "High in the backtest"),
    ]
    note = "The first three panels use hindsight. The last shows the regimes that were traded on."
    return shaded_panels("Sentiment and its regimes", shown, note)


def _summary(inputs: SentimentInputs) -> Table:
    premium = 100 * log_premium(inputs.data)
    series = {"premium, %": premium, **standardised(inputs.indices)}
    samples = {"all": inputs.smoothed >= 0} | {n: inputs.smoothed == s for s, n in STATES.items()}
    rows = {
        (name, sample): {
            "mean": values[chosen].mean(),
            "standard deviation": values[chosen].std(),
            "autocorrelation": values[chosen].corr(values.shift()),
            "correlation with next premium": values[chosen].corr(premium.shift(-1)),
        }
        for name, values in series.items()
        for sample, chosen in samples.items()
    }
    frame = pd.DataFrame(rows).T.rename_axis(["series", "regime"])
    return Table("Summary statistics", frame, default=".2f", note=HINDSIGHT)


def _mispricing(inputs: SentimentInputs) -> list[Table | str]:
    if not at_hand("anomalies"):
        return ["Anomaly alphas are left out: they need Novy-Marx and Velikov's file, 'anomalies'."]
    returns = datasets.anomalies()
    returns[_AVERAGE] = returns.mean(axis=1)
    factors = datasets.french("F-F_Research_Data_Factors").drop(columns="RF")
    factors = factors.join(datasets.french("F-F_Momentum_Factor"))
    alphas = insample.alphas(returns, inputs.smoothed, factors).rename(columns=STATES, level=0)
    average = alphas.loc[_AVERAGE]
    ours = (100 * average["difference", "alpha"], average["high", "share"])
    note = (
        f"{HINDSIGHT} Four-factor alphas after each regime. The paper averages 17 anomalies that "
        f"its text does not name; this averages all {len(alphas) - 1}."
    )
    return [
        beside(
            "Mispricing of the average anomaly",
            pd.Series(ours, list(published.MISPRICING)),
            published.MISPRICING,
            note=note,
        ),
        Table(
            "Anomaly alphas by regime",
            alphas.drop(columns="share", level=1),
            formats={"alpha": ".2%"},
            default=".2f",
            note=HINDSIGHT,
        ),
    ]
