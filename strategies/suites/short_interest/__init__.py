"""Rapach, Ringgenberg and Zhou (2016): short interest and aggregate stock returns."""

from strategies.suites.short_interest.report import suite

__all__ = ["suite"]
