"""The publication lags of FRED's and FRED-MD's series, on small made-up files."""

import pandas as pd
import pytest

from backtest import DataError, datasets

MONTHS = pd.period_range("2000-01", "2001-12", freq="M")


def vintage(lacking, header=None):
    """A FRED-MD file in which each series counts the months, and lacks its last few."""
    lines = [header or ",".join(["sasdate", *lacking]), "Transform:" + ",1" * len(lacking)]
    for row, month in enumerate(MONTHS):
        cells = [str(100 + row) * (row < len(MONTHS) - gap) for gap in lacking.values()]
        lines.append(",".join([f"{month.month}/1/{month.year}", *cells]))
    return "\n".join(lines)


@pytest.mark.parametrize("transform", [True, False])
def test_each_lag_is_read_from_the_ragged_end(write, transform):
    path = write(vintage({"INDPRO": 0, "BUSINVx": 1, "HWI": 0, "S&P PE ratio": 3, "RPI": 1}))
    panel = datasets.fred_md(path, transform=transform)
    assert panel.lags == {"INDPRO": 1, "BUSINVx": 2, "HWI": 1, "S&P PE ratio": 4, "RPI": 2}
    assert not panel.notes
    seen = datasets.sample().join(panel).published().loc["2000-12"]
    assert list(seen[["INDPRO", "BUSINVx", "S&P PE ratio"]]) == [110, 109, 107]


@pytest.mark.parametrize("gap", [0, 1])
def test_a_copy_without_its_ragged_end_gets_the_usual_lags_as_a_guess(write, gap):
    panel = datasets.fred_md(write(vintage({"RPI": gap, "BUSINVx": 0, "S&P PE ratio": 0})))
    assert panel.lags == {"RPI": 1, "BUSINVx": 2, "S&P PE ratio": 5}
    assert all("guess" in panel.notes[name] for name in panel.lags)


def test_discontinued_and_added_series_say_nothing_of_lags(write):
    lacking = {"INDPRO": 1, "BUSINVx": 2, "TWEXMMTH": 20, "mine": 0, "USREC": 0}
    panel = datasets.fred_md(write(vintage(lacking)))
    assert panel.lags == {"INDPRO": 1, "BUSINVx": 2, "TWEXMMTH": 1, "mine": 1, "USREC": 1}
    assert (set(panel.notes), panel.hindsight) == ({"TWEXMMTH", "mine", "USREC"}, ("USREC",))


@pytest.mark.parametrize("header", ["sasdate,RPI,HWI", "sasdate,RPI,HWI,", "sasdate,RPI,,HWI"])
def test_a_data_column_without_a_name_is_refused(write, header):
    with pytest.raises(DataError, match="has data but no name"):
        datasets.fred_md(write(vintage({"RPI": 0, "INDPRO": 0, "HWI": 0}, header)))


def test_lags_hold_in_a_file_that_also_gives_the_returns(write):
    path = write(vintage({"S&P 500": 0, "INDPRO": 0, "BUSINVx": 1}))
    data = datasets.read_dataset(path, returns="S&P 500", kind="prices", risk_free=0)
    assert data.lags == {"INDPRO": 1, "BUSINVx": 2}
    path = write("yearmo,ret,SENT,pdnd,nipo,indpro\n200001,0.01,1,2,3,4\n200002,0.02,1,2,3,4\n")
    assert datasets.read_dataset(path, risk_free=0).lags["indpro"] == 1


def test_fred_knows_slow_releases_and_calls_other_lags_a_guess(write):
    lags = {"GS10": 0, "UNRATE": 1, "CSUSHPINSA": 2, "SPCS20RSA": 2, "LXXRSA": 2, "JTSJOL": 2}
    lags |= {"BOGZ1FL153064486Q": 3, "NCBEILQ027S": 3, "TNWBSHNO": 3, "CFNAI": 1, "UNHEARD": 1}
    series = datasets.fred(write(f"DATE,{','.join(lags)}\n2020-01-01{',1' * len(lags)}\n"))
    assert (series.lags, series.hindsight) == (lags, ("CFNAI",))
    assert set(series.notes) == {"CFNAI", "UNHEARD"}
    assert "guess" in series.notes["UNHEARD"]
