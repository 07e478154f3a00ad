"""``backtest paper``."""

from __future__ import annotations

from importlib.metadata import entry_points
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from backtest.cli.data_flags import DataFlags, Names, assignment, listed, numbers
from backtest.cli.forecasts import ForecastFlags, Target
from backtest.cli.loading import evaluate
from backtest.cli.options import with_flags
from backtest.errors import SettingsError, require

if TYPE_CHECKING:
    from backtest.data.dataset import Dataset


@with_flags
def paper(
    *,
    column: Annotated[
        Names,
        Option(
            help="A predictor: a column, or a feature such as 'Detrended(ip, log=True)'. "
            "Repeatable. Default, without --forecasts: every usable column."
        ),
    ] = None,
    control: Annotated[Names, Option(help="A control for the slopes. Repeatable.")] = None,
    sign: Annotated[
        Names, Option(metavar="NAME=SIGN", help="A slope stated beforehand: 1 or -1. Repeatable.")
    ] = None,
    focus: Annotated[
        str | None, Option(help="Combined with each other forecast. Default: the first.")
    ] = None,
    horizon: Annotated[
        Names, Option(metavar="N,N", help="In periods. Default: 1, 3, 6 and 12 months.")
    ] = None,
    target: Annotated[Target, Option(help="The excess return regressed.")] = Target.log,
    start: Annotated[
        str | None, Option(help="The first month forecast. Default: after 20 years or half.")
    ] = None,
    end: Annotated[str | None, Option(help="The last month of every test.")] = None,
    sub_period: Annotated[
        Names, Option(metavar="FIRST:LAST", help="As 1990-01:2006-12. Repeatable. Default: halves.")
    ] = None,
    recessions: Annotated[
        str | None, Option(metavar="COLUMN", help="A column that is 1 in recessions.")
    ] = None,
    risk_aversion: Annotated[
        Names, Option(metavar="X,X", help="Of the investor. Default: 3,5.")
    ] = None,
    cost: Annotated[
        Names, Option(metavar="X,X", help="One-way trading costs. Default: 0,0.005.")
    ] = None,
    bounds: Annotated[
        tuple[float, float], Option(metavar="LOW HIGH", help="Of the investor's weight.")
    ] = (0.0, 1.5),
    newey_west: Annotated[int | None, Option(help="Lags of the t-ratios.")] = None,
    revised: Annotated[
        bool, Option("--revised", help="In sample, see the predictors from the end of the sample.")
    ] = False,
    draws: Annotated[int, Option(help="Samples in each bootstrap.")] = 1000,
    seed: Annotated[int, Option(help="Seeds the bootstraps.")] = 0,
    made: ForecastFlags,
    data: DataFlags,
    json: Annotated[bool, Option("--json", help="Print JSON in place of text.")] = False,
    out: Annotated[
        list[Path] | None,
        Option(
            metavar="FOLDER",
            help="Write LaTeX tables, PDF figures and an HTML page there. A name that ends in "
            ".html, .xlsx, .csv, .md, .tex or .json gives that one file. Repeatable.",
        ),
    ] = None,
) -> None:
    """Make a paper's tables and figures from predictors or ready-made forecasts."""
    from backtest.document.manuscript import is_folder

    # Refuse a bad name before the work, not after it.
    for path in out or []:
        is_folder(path)
    several = {
        "horizons": numbers(horizon, "--horizon", int),
        "risk_aversions": numbers(risk_aversion, "--risk-aversion"),
        "costs": numbers(cost, "--cost"),
    }
    loaded = data.load()
    report = entry_points(group="backtest.paper")["paper"].load()(
        loaded, _predictors(column, loaded), made.load(data),
        controls=_predictors(control, loaded), signs=_signs(sign, loaded) or 0,
        focus=focus and _name(focus, loaded), target=target.value, start=start, end=end,
        sub_periods=list(map(_span, listed(sub_period))),
        recessions=recessions and _name(recessions, loaded), bounds=bounds, newey_west=newey_west,
        revised=revised, draws=draws, seed=seed,
        **{name: values for name, values in several.items() if values},
    )  # fmt: skip
    typer.echo(report.json() if json else report.text())
    for path in out or []:
        typer.echo(f"Wrote {report.write(path)}", err=True)


def _name(text: str, data: Dataset) -> str:
    """A column's name in whatever case it was typed; anything else as it is."""
    from backtest.datasets.reading.names import key

    alike = (name for name in data.lags if key(name) == key(text))
    return text if text in data.lags else next(alike, text)


def _predictors(texts: Names, data: Dataset) -> dict[str, Any]:
    names = [_name(text, data) for text in listed(texts, data.lags)]
    return {n: evaluate(n) if "(" in n and n not in data.lags else n for n in names}


def _signs(texts: Names, data: Dataset) -> dict[str, int]:
    signs = {}
    for text in texts or []:
        # A feature's settings have equals signs of their own.
        name, sign = text.rsplit("=", 1) if "=" in text else assignment(text, "--sign")
        if sign.strip() not in ("1", "+1", "-1", "0"):
            raise SettingsError(f"--sign {name}= takes 1 or -1, not {sign!r}.")
        signs[_name(name.strip(), data)] = int(sign)
    return signs


def _span(text: str) -> tuple[str, str]:
    first, _, last = text.partition(":")
    require(first and last, f"--sub-period takes FIRST:LAST, as 1990-01:2006-12, not {text!r}.")
    return first, last
