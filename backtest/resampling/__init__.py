"""Rerunning a whole backtest on histories in which nothing is predictable."""
