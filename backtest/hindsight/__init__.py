"""What revised data, full-sample fits and ignored publication lags add to a backtest."""
