"""What the predictors look like: summary statistics, persistence and correlations."""

from __future__ import annotations

import numpy as np
import pandas as pd

from backtest import Table
from strategies.paper.layout import Cells, Rows, frame_of
from strategies.paper.study import Study


def summary_statistics(rows: Rows) -> Table:
    def cells(study: Study) -> Cells:
        values, known = study.values, study.values.dropna()
        # A forecast is dated by the period that it is for, so it is a close earlier than its date.
        at_close = values if study.is_predictor else values.shift(-1)
        news = at_close - at_close.cov(at_close.shift()) / at_close.var() * at_close.shift()
        excess = study.whole.returns - study.whole.risk_free
        return {
            "First": str(known.index[0]), "Last": str(known.index[-1]), "Periods": len(known),
            "Mean": known.mean(), "Deviation": known.std(), "1%": known.quantile(0.01),
            "Median": known.median(), "99%": known.quantile(0.99),
            "Persistence": values.autocorr(), "News and return": news.corr(excess),
        }  # fmt: skip

    with np.errstate(invalid="ignore", divide="ignore"):
        frame = frame_of(rows, {"": cells}, "Describing").droplevel(0, axis=1)
    note = (
        "Each series on its own span. 1% and 99% are percentiles. Persistence is the first "
        "autocorrelation. The last column correlates what is new in the series with the same "
        "period's excess return. Where both are far from zero, least squares slopes are biased."
    )
    formats = {"Periods": ",d", "Persistence": ".3f", "News and return": ".2f"}
    return Table("Summary statistics", frame, formats=formats, default=".3g", note=note)


def correlations(rows: Rows) -> list[Table]:
    """Of the first asset's series, by the close at which each value is known."""
    first = rows.where(lambda study: study.whole.assets == rows.studies[0].whole.assets).studies
    if len(first) < 2:
        return []
    series = {
        f"({number}) {study.name}": study.values
        if study.is_predictor
        else study.values.set_axis(study.result.index - 1)
        for number, study in enumerate(first, 1)
    }
    frame = pd.DataFrame(series).corr().where(np.tri(len(first), k=-1, dtype=bool))
    frame = frame.set_axis([f"({number + 1})" for number in range(len(first))], axis=1)
    note = "Each pair over the periods that both cover."
    if rows.by_asset:
        note += f" The series are those of {first[0].whole.assets[0]}."
    return [Table("Correlations", frame.iloc[:, :-1], default=".2f", note=note)]
