"""The sheets of Goyal and Welch's files, and a made-up file in their layout."""

import numpy as np
import pandas as pd

WORKBOOKS = [f"goyal-welch-{year}" for year in (2017, 2018, 2024)]
SHEETS = [
    *((source, sheet) for source in WORKBOOKS for sheet in ("monthly", "quarterly", "annual")),
    ("goyal-welch-2021", "monthly"),
    ("neely-data", "monthly"),
]


def write_goyal_file(folder, first="1949-01", last="1975-12"):
    months = pd.period_range(first, last, freq="M")
    random = np.random.default_rng(0)

    def noise(mean, spread):
        return random.normal(mean, spread, len(months))

    def drifting(level, growth=0.0):
        return level * np.exp(noise(growth, 0.02).cumsum())

    returns = noise(0.009, 0.04)
    columns = {
        "yyyymm": months.strftime("%Y%m"),
        "Index": 20 * np.cumprod(1 + returns - 0.003),
        "D12": drifting(1, 0.004), "E12": drifting(2, 0.004), "b/m": drifting(0.6),
        "tbl": drifting(0.03), "AAA": drifting(0.04), "BAA": drifting(0.06), "lty": drifting(0.04),
        "ntis": noise(0.02, 0.01), "Rfree": drifting(0.0025), "infl": noise(0.003, 0.003),
        "ltr": noise(0.003, 0.02), "corpr": noise(0.004, 0.02), "svar": drifting(0.0016),
        "CRSP_SPvw": returns,
    }  # fmt: skip
    path = folder / "predictors.csv"
    pd.DataFrame(columns).to_csv(path, index=False)
    return path
