"""The outcome of an in-sample regression."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import pandas as pd

from backtest.data.calendar import Calendar
from backtest.document.parts import Section
from backtest.document.report import Report
from backtest.document.reported import Reported
from backtest.insample.sample import states_on
from backtest.reports.table import Table

HINDSIGHT = "In sample: fitted on all the periods at once, so no one could have traded on it."
_HEADINGS = {
    "coefficient": ("Coefficient", ".4g"),
    "newey_west_t": ("Newey-West t", ".2f"),
    "bootstrap_p": ("Wild-bootstrap p", "p"),
    "stambaugh": ("Stambaugh-corrected", ".4g"),
    "hodrick_t": ("Hodrick t", ".2f"),
    "ivx_t": ("IVX t", ".2f"),
    "ivx_bootstrap_p": ("IVX bootstrap p", "p"),
    "r2": ("In-sample R²", ".2%"),
    "adjusted_r2": ("Adjusted R²", ".2%"),
}
_OF_RETURNS = ["stambaugh", "hodrick_t", "ivx_t", "ivx_bootstrap_p"]
_NOMINAL = "The p-values are nominal: the bootstrap draws serially uncorrelated errors."


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Reported):
    """``terms`` has a row for each (sample, term), and ``samples`` one for each sample.

    The samples are "all" and each state of the regime. ``outcome`` and ``fitted`` belong to
    "all", and are indexed by the first period earned. So does ``ivx_draws``, which has each
    slope's ``ivx_t`` in every bootstrap sample.
    """

    terms: pd.DataFrame
    samples: pd.DataFrame
    outcome: pd.Series[float]
    fitted: pd.Series[float]
    ivx_draws: pd.DataFrame
    _calendar: Calendar
    _of_returns: bool

    @property
    def r2(self) -> float:
        return float(self.samples["r2"].iloc[0])

    @property
    def adjusted_r2(self) -> float:
        return float(self.samples["adjusted_r2"].iloc[0])

    def r2_by(self, labels: pd.Series[Any]) -> pd.Series[float]:
        """The R² of the one fit within each kind of period, such as recessions.

        ``labels`` describe the period earned. Errors are measured against the overall mean.
        """
        errors = ((self.outcome - self.fitted) ** 2).to_numpy()
        total = ((self.outcome - self.outcome.mean()) ** 2).to_numpy()
        kinds = {kind: on & (total > 0) for kind, on in states_on(self._calendar, labels).items()}
        found = {
            kind: 1 - errors[on].sum() / total[on].sum() for kind, on in kinds.items() if on.any()
        }
        return pd.Series(found, name="r2", dtype=float)

    def table(self, title: str = "Predictive regression") -> Table:
        """The slopes beside each sample's R², with one p-value, for a report."""
        slopes = self.terms.drop(index="intercept", level="term")
        beside = self.samples.loc[slopes.index.get_level_values("sample")].set_axis(slopes.index)
        frame = pd.concat([slopes, beside], axis=1).dropna(axis=1, how="all")
        frame = frame[[name for name in (*_HEADINGS, "periods") if name in frame]]
        if not self._of_returns:
            # Another target's errors may be serially correlated, which only Newey-West allows for.
            frame = frame.drop(columns=_OF_RETURNS, errors="ignore")
            return headed(title, frame, _NOMINAL if "bootstrap_p" in frame else "")
        if "ivx_bootstrap_p" in frame:
            frame = frame.drop(columns="bootstrap_p")
        return headed(title, frame)

    def to_report(self) -> Report:
        return Report("In-sample regression", [], [Section("", [self.table("")])])


def headed(title: str, frame: pd.DataFrame, note: str = "") -> Table:
    """A table of in-sample statistics, with their headings and formats, marked as hindsight."""
    named = frame.rename(columns={name: heading for name, (heading, _) in _HEADINGS.items()})
    return Table(title, named, formats=dict(_HEADINGS.values()), note=f"{HINDSIGHT} {note}".strip())
