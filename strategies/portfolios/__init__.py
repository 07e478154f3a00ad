"""Strategies that need no forecast: trend, rotation, equal risk, and blends of strategies."""
