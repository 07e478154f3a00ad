"""From weights to returns: drift, turnover, costs, fees, leverage, late trading and ruin."""

from backtest.ledger.book import Ledger, no_return_error
from backtest.ledger.market import Market
from backtest.ledger.prompt import drift, earn_each, settle_each

__all__ = ["Ledger", "Market", "drift", "earn_each", "no_return_error", "settle_each"]
