"""From predictors or ready-made forecasts to a paper's tables and figures."""

from strategies.paper.report import paper

__all__ = ["paper"]
