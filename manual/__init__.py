"""Builds the manual as a site: ``make site``. The gallery's results come from ``make gallery``."""
