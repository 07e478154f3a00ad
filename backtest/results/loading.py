"""Opening saved results."""

from os import PathLike
from typing import Any

from backtest.results import storage
from backtest.results.comparison import Comparison
from backtest.results.result import Result


def load(path: str | PathLike[str]) -> Any:
    """The ``Result`` or ``Comparison`` that ``save`` wrote. No code in the file is ever run.

    >>> from backtest import Timing, datasets, load, run
    >>> from signals import Regression
    >>> from strategies import MeanVariance
    >>> strategy = Timing(Regression("dfy"), MeanVariance())
    >>> result = run(strategy, datasets.sample(), start="1990-01")
    >>> path = result.save("dfy.parquet")
    >>> print(load(path).name)
    Timing(Regression('dfy'), MeanVariance())
    """
    kind, records = storage.read(path)
    results = {name: Result(record) for name, record in records.items()}
    return Comparison(results) if kind == "comparison" else results.popitem()[1]
