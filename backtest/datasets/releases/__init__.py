"""Readers of vintages: each layout gives releases, which are then put in order."""
