"""Goyal and Welch's fourteen classic predictors, each with the sign that theory gives it."""

# The sign that theory gives each slope.
CLASSIC = {
    "dp": 1, "dy": 1, "ep": 1, "de": 1, "svar": 1, "bm": 1, "ntis": -1,
    "tbl": -1, "lty": -1, "ltr": 1, "tms": 1, "dfy": 1, "dfr": 1, "infl": -1,
}  # fmt: skip
