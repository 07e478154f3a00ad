"""Reports, tables and charts, and their output formats. Nothing here knows of backtests."""
