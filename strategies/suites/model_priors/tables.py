"""Tables 2 to 9: how well each prior forecasts, and what that is worth."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import pandas as pd

from backtest import Section, Table
from signals import economies
from strategies.suites.model_priors import published
from strategies.suites.model_priors.backtests import ECONOMIES, FREQUENCIES, PriorBacktests
from strategies.suites.model_priors.layout import Key, beside_published, scores
from strategies.suites.real_time import TITLE, both_timings, real_time_section

_R2 = "out-of-sample R² in percent"
_SOLVED = "The paper prints no priors for this table, so they come from our solved economies."
# The first year of data and the first forecast, where the paper's consumption starts late.
_CONSUMPTION_SAMPLES = {"quarterly": ("1948", "1969"), "monthly": ("1960", "1981")}
_OF_CONSUMPTION = {name: f"{name} (consumption)" for name in ("growth", "volatility")}


def _by_period(
    backtests: PriorBacktests, printed: Mapping[Any, str], start: str = "1947", **settings: Any
) -> dict[Key, pd.DataFrame]:
    return {
        (frequency, period): scores(
            backtests.results(backtests.data(frequency), start, **settings), period
        )
        for frequency, period in printed
    }


def main_table(backtests: PriorBacktests) -> Table:
    ours = _by_period(backtests, published.TABLE_2)
    origin = "as printed in Table 1" if backtests.printed else "from our solved economies"
    note = f"Log excess returns on dp, against the historical mean. Model priors {origin}."
    return beside_published(f"Table 2: {_R2}", "forecasts", ours, published.TABLE_2, note=note)


def table_2(backtests: PriorBacktests) -> Section:
    fallbacks = {
        frequency: {
            name: len(result.fallbacks) / len(result.index)
            for name, result in backtests.results(backtests.data(frequency)).items()
        }
        for frequency in FREQUENCIES
    }
    set_aside = Table(
        "Share of forecasts in which the prior was set aside",
        pd.DataFrame(fallbacks).T.rename_axis("returns")[list(ECONOMIES)],
        default=".0%",
        note=(
            "Less than 5% of the posterior had a nonnegative premium, so the forecast is that of "
            "Positive EP. The paper calls such cases rare."
        ),
    )
    return Section("Forecast accuracy", [main_table(backtests), set_aside])


def in_real_time(filed: PriorBacktests, real_time: PriorBacktests) -> Section:
    def r2(backtests: PriorBacktests) -> pd.DataFrame:
        rows = {f: scores(backtests.results(backtests.data(f))).T["r2_oos"] for f in FREQUENCIES}
        return pd.DataFrame(rows).T.rename_axis("returns")

    note = f"Table 2's {_R2}, 1947-2018. A year's dp has the dividends to September in real time."
    frame = both_timings(r2(filed), r2(real_time))
    return real_time_section(Table(TITLE, frame, default=".2f", note=note))


def solved_table_2(backtests: PriorBacktests) -> Section:
    whole = {key: row for key, row in published.TABLE_2.items() if key[1] == "1947-2018"}
    ours = _by_period(backtests, whole, models=ECONOMIES)
    title = f"Table 2 with the priors of our solved economies: {_R2}"
    return Section("Our own priors", [beside_published(title, "forecasts", ours, whole)])


def table_3(backtests: PriorBacktests) -> Section:
    ours = _by_period(backtests, published.TABLE_3, positive=False)
    table = beside_published(f"Table 3: {_R2}", "forecasts", ours, published.TABLE_3)
    return Section("Without the restriction", [table])


def table_4(backtests: PriorBacktests) -> Section:
    fitted = {name: economy.recalibrate(backtests.training) for name, economy in ECONOMIES.items()}
    ours = _by_period(backtests, published.TABLE_4, "1968", models=fitted)
    moments = {name: economy.compare(backtests.training) for name, economy in fitted.items()}
    fit = pd.DataFrame(
        {
            "sample": moments["HF"]["sample"],
            "standard error": moments["HF"]["standard_error"],
            **{name: table["model"] for name, table in moments.items()},
        }
    )
    parameters = pd.DataFrame(
        {
            name: {
                parameter: value
                for parameter, value in asdict(economy).items()
                if isinstance(value, float) and value != getattr(ECONOMIES[name], parameter)
            }
            for name, economy in fitted.items()
        }
    )
    choices = (
        "Our choice: the paper leaves its recalibration to an appendix that we did not have. We "
        "set growth and rate parameters to their values in the annual data known at the end of "
        "1967 (consumption per head starts in 1929), and fit the preferences to the six moments "
        "below. So the model columns test the same idea with other priors; only the first two "
        "columns are a replication. These are the only model priors here that use no later data, "
        "though the models themselves, and the parameters that are not refitted, came later."
    )
    return Section(
        "Economies recalibrated to 1926-1967",
        [
            choices,
            beside_published(f"Table 4: {_R2}", "forecasts", ours, published.TABLE_4),
            Table("Annual moments, 1926-1967", fit.rename_axis("moment")),
            Table(
                "Recalibrated parameters",
                parameters.rename(index=_OF_CONSUMPTION).rename_axis("parameter"),
                default=".5g",
                note="LRR's are monthly, and the others annual.",
            ),
        ],
    )


def table_5(backtests: PriorBacktests) -> Section:
    ours = {
        (frequency, scale): scores(
            backtests.results(backtests.data(frequency), scale=scale, dof=10 / scale)
        )
        for frequency, scale in published.TABLE_5
    }
    note = "1947-2018. The degrees of freedom are 10 / scale."
    table = beside_published(f"Table 5: {_R2}", "scale", ours, published.TABLE_5, note=note)
    return Section("Tighter and looser priors", [table])


def table_6(backtests: PriorBacktests) -> Section:
    choices = (
        "Our choice: the text gives a mean-variance investor with a risk aversion of 3, and leaves "
        "the rest to the appendix. Ours holds 0% to 150% in stocks, uses the variance of all "
        "returns so far, adds half of it to the log forecast, and pays no costs."
    )
    table = beside_published(
        "Table 6: certainty-equivalent gain in percent a year",
        "forecasts",
        _by_period(backtests, published.TABLE_6),
        published.TABLE_6,
        score="cer_gain",
        note="Over the same investor using the historical mean.",
    )
    return Section("Value to an investor", [choices, table])


def table_7(backtests: PriorBacktests) -> Section:
    unlagged, gains = _two_predictors(backtests, lag=0)
    lagged, _ = _two_predictors(backtests, lag=1)
    choices = (
        f"{_SOLVED} The paper names no consumption series; ours is total real consumption per "
        "head, as revised, and the annual one starts in 1929. Forecasts start in 1947, or with "
        "quarterly and monthly consumption in 1969 and 1981. The paper mentions no publication "
        "lag, so the first two tables use each period's consumption and inflation at its close, "
        "before they were known. The third waits a period for them; its dividends are still as "
        "filed."
    )
    stub = "dp and"
    leak = "LEAK: without publication lags, Table 7 and its gains are not backtests."
    return Section(
        "Two predictors",
        [
            choices,
            beside_published(f"Table 7: {_R2}", stub, unlagged, published.TABLE_7, note=leak),
            beside_published(
                "Table 7: gain over dp alone", stub, gains, published.TABLE_7_GAINS, note=leak
            ),
            beside_published("Table 7 with publication lags", stub, lagged, published.TABLE_7),
        ],
    )


def _two_predictors(
    backtests: PriorBacktests, lag: int
) -> tuple[dict[Key, pd.DataFrame], dict[Key, pd.DataFrame]]:
    """The scores, and the R² that the second predictor adds."""
    macro = {frequency: backtests.with_macro(frequency, lag) for frequency in FREQUENCIES}
    both, gains = {}, {}
    for key in published.TABLE_7:
        frequency, second = key
        samples = _CONSUMPTION_SAMPLES if second == "consumption_growth" else {}
        first, start = samples.get(frequency, ("1926", "1947"))
        data = macro[frequency].between(first)
        both[key] = scores(
            backtests.results(data, start, models=ECONOMIES, features=("dp", second))
        )
        alone = scores(backtests.results(data, start, models=ECONOMIES))
        gains[key] = (both[key] - alone).loc[["r2_oos"]]
    return both, gains


def table_8(backtests: PriorBacktests) -> Section:
    models = {
        "HF": economies.Habit.alternative(),
        "LRR": economies.LongRunRisk.alternative(),
        "PT": economies.ProspectTheory.alternative(),
    }
    ours = _by_period(backtests, published.TABLE_8, models=models)
    note = f"{_SOLVED} They are {', '.join(map(repr, models.values()))}."
    table = beside_published(f"Table 8: {_R2}", "forecasts", ours, published.TABLE_8, note=note)
    return Section("Alternative calibrations", [table])


def table_9(backtests: PriorBacktests) -> Section:
    ours = {
        (frequency, scale): scores(
            backtests.results(backtests.data(frequency), models=ECONOMIES, scale=scale)
        )
        for frequency, scale in published.TABLE_9
    }
    note = (
        f"1947-2018, in 36 and 24 blocks that do not overlap. {_SOLVED} The first forecasts rest "
        "on nine and six pairs, so how the early years are cut into blocks matters, and the paper "
        "does not say. Ours start in 1927 and 1926, and keep 10 degrees of freedom."
    )
    table = beside_published(f"Table 9: {_R2}", "scale", ours, published.TABLE_9, note=note)
    return Section("Long horizons", [table])
