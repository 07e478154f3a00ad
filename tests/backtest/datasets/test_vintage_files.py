import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from backtest import DataError, SettingsError, datasets
from backtest.extending import histories
from tests.support.markets import typed
from tests.support.vintages import tidy

NAN = np.nan
SAME_VINTAGES = {
    "philadelphia": "DATE,X00M3,X00M4\n2000:01,1,1\n2000:02,2,2.5\n2000:03,#N/A,3\n",
    "unordered": "DATE,X00M4,X00M3\n2000:03,3,\n2000:01,1,1\n2000:02,2.5,2\n",
    "repeated": "DATE,X00M3,X00M4,X00M3\n2000:01,1,1,1\n2000:02,2,2.5,2\n2000:03,,3,\n",
    "alfred wide": "observation_date,X_20000303,X_20000331,X_20000401\n"
    "2000-01-01,7,1,1\n2000-02-01,7,2,2.5\n2000-03-01,.,.,3\n",
    "alfred long": "period_start_date,X,realtime_start_date,realtime_end_date\n"
    "2000-01-01,1,2000-03-10,\n2000-02-01,2,2000-03-10,2000-04-09\n"
    "2000-02-01,2.5,2000-04-10,.\n2000-03-01,3,2000-04-10,9999-12-31\n",
    "to the day of the download": "realtime_start,realtime_end,date,value\n"
    "2000-03-10,2000-04-20,2000-01-01,1\n2000-03-10,2000-04-09,2000-02-01,2\n"
    "2000-04-10,2000-04-20,2000-02-01,2.5\n2000-04-10,2000-04-20,2000-03-01,3\n",
    "without ends": "realtime_start,date,value\n2000-04-10,2000-02-01,2.5\n"
    "2000-03-10,2000-01-01,1\n2000-03-10,2000-02-01,2\n2000-04-10,2000-03-01,3\n",
    "tidy, from a German spreadsheet": "Date;Vintage;Value\n31.01.2000;15.03.2000;1\n"
    "29.02.2000;15.03.2000;2\n31.01.2000;15.04.2000;1\n29.02.2000;15.04.2000;2,5\n"
    "31.03.2000;15.04.2000;3\n",
}


def read(tmp_path, text, name="x", **how):
    (tmp_path / "file.csv").write_text(text)
    return datasets.vintages(tmp_path / "file.csv", name, **how)


def seen(vintages, name="x", months=4):
    return [history[name] for history in histories(typed([0.01] * months).join(vintages))]


@pytest.mark.parametrize("layout", SAME_VINTAGES)
def test_every_layout_gives_the_same_vintages(tmp_path, layout):
    _, february, march, april = seen(read(tmp_path, SAME_VINTAGES[layout]))
    assert_array_equal(february, [NAN, NAN])
    assert_array_equal(march, [NAN, 1, 2])
    assert_array_equal(april, [NAN, 1, 2.5, 3])


def test_a_dataframe_may_be_indexed_and_hold_several_series():
    one = tidy({"2000-03-15": {"2000-01": 1, "2000-02": 2}, "2000-04-15": {"2000-02": 4}})
    one["date"], one["vintage"] = pd.PeriodIndex(one.date, freq="M"), pd.to_datetime(one.vintage)
    both = pd.concat([one.assign(series="x"), one.assign(series="y", value=-one.value)])
    found = datasets.vintages(both.set_index(["date", "vintage"]))
    assert found.as_of("2000-03").to_dict("list") == {"x": [1, 2], "y": [-1, -2]}
    assert found["y"].as_of("2000-05").to_dict("list") == {"y": [-4]}
    assert datasets.vintages(both, "y").names == ["y"]


def test_a_quarterly_vintage_counts_from_its_middle_month(tmp_path):
    found = read(tmp_path, "DATE,GDP99Q4,GDP00Q1\n1999:Q2,1,1\n1999:Q3,2,3\n1999:Q4,#N/A,4\n")
    assert [one[-1] for one in seen(found)] == [2, 4, 4, 4]


def test_a_withdrawn_value_is_missing_from_then_on(tmp_path):
    text = SAME_VINTAGES["alfred long"].replace("1,2000-03-10,\n", "1,2000-03-10,2000-04-09\n")
    assert_array_equal(seen(read(tmp_path, text))[-1], [NAN, NAN, 2.5, 3])


def test_a_weekly_series_gives_each_month_s_last_value(tmp_path):
    weeks = pd.date_range("1999-12-04", "2000-03-04", freq="W-SAT")
    text = "observation_date,X_20000309\n" + "".join(f"{w:%F},{w.day}\n" for w in weeks)
    assert read(tmp_path, text).as_of("2000-03").x.tolist() == [25, 29, 26]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("DATE,X00M3,X00M3\n2000:01,1,1\n2000:02,2,5\n", "vintage of 2000-03, but give 2 and 5"),
        ("DATE,X00M1,X00M3\n2000:01,1,1\n2000:02,2,2\n", "X00M1 .* a value for 2000-02"),
        ("DATE,X00M3,X00M4,note\n2000:01,1,1,1\n2000:02,2,2,2\n", "'note' names no vintage"),
        ("DATE,X_20000231\n2000:01,1\n1999:12,1\n", "X_20000231 .* the calendar does not have"),
        (
            "date,vintage,value\n2000-01,2000-03-05,1\n2000-01,2000-03-05,2\n",
            "2000-03-05 vintage .* both 1 and 2 for 2000-01",
        ),
        ("date,vintage,value\n2000-01,2000-03,1\n2000-02,soon,2\n", "row 3: 'soon' is not a date"),
        (
            "date,vintage,value\n2000-01,2000-02,1\n2000-02,2000-03,2\n2000-03,2000-04,2\n",
            "only new and revised values.*realtime_start",
        ),
        (
            "DATE,X_20000205,X_20000305,X_20000405\n2000:01,1,,\n2000:02,,2,\n2000:03,,,3\n",
            "only new and revised values.*All Observations",
        ),
        ("date,x\n2000-01,1\n2000-02,2\n", "holds no vintages"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(DataError, match=message):
        read(tmp_path, text)


def write_release(folder, name, last, series):
    """A file of FRED-MD from 1999-10 to ``last``; ``series`` gives each one's code and values."""
    months = pd.period_range("1999-10", last, freq="M")
    lines = [["sasdate", *series], ["Transform:", *(code for code, _ in series.values())]]
    lines += [
        [f"{month.month}/1/{month.year}", *(values[row] for _, values in series.values())]
        for row, month in enumerate(months)
    ]
    folder.mkdir(exist_ok=True)
    (folder / name).write_text("\n".join(",".join(map(str, line)) for line in lines))


@pytest.fixture
def releases(tmp_path):
    folder, rising = tmp_path / "releases", [1, 2, 4, 8, 16, 32]
    write_release(folder, "2000-01.csv", "1999-12", {"INDPRO": (2, rising), "NAPM": (1, rising)})
    rebased = (2, [10 * value for value in rising])
    write_release(folder, "2000-02-md.csv", "2000-01", {"INDPRO": rebased, "NAPM": (1, rising)})
    later = {"INDPRO": (5, rising), "M1SL": (1, [*rising[:4], ""])}
    write_release(folder, "FRED-MD_2000m03.csv", "2000-02", later)
    return folder


def test_fred_md_series_are_transformed_in_each_release_and_enter_and_leave(releases):
    found = datasets.vintages(releases)
    production, napm, money = (seen(found, name, 3) for name in ("INDPRO", "NAPM", "M1SL"))
    assert_allclose(np.concatenate(production), [2, 20, 40, *[np.log(2)] * 3])
    assert_array_equal(np.concatenate(napm), [4, 4, 8, NAN, NAN, NAN])
    assert_array_equal(np.concatenate(money), [NAN, NAN, NAN, 2, 4, 8])
    assert found.groups == {"output": ("INDPRO",), "consumption": ("NAPM",), "money": ("M1SL",)}
    assert_array_equal(seen(datasets.vintages(releases, transform=False), "INDPRO")[1], [40, 80])
    revised = typed([0.01] * 4).join(found).revised().published()
    assert_array_equal(revised.NAPM, [4, 8, NAN, NAN])


def test_a_zip_reads_as_its_folder(releases, tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        archive.writestr("README.txt", "Notes")
        archive.writestr("__MACOSX/inside/._2000-01.csv", "\0")
        for file in sorted(releases.iterdir(), reverse=True):
            archive.write(file, f"inside/{file.name}")
    zipped, loose = (datasets.vintages(one) for one in (tmp_path / "all.zip", releases))
    for month in ("2000-01", "2000-02", "2000-03"):
        pd.testing.assert_frame_equal(zipped.as_of(month), loose.as_of(month))


@pytest.mark.parametrize(
    ("name", "last", "message"),
    [
        ("current.csv", "2000-02", "current.csv does not say which vintage"),
        ("2000-03.csv", "2000-02", r"2000-03\.csv and .*2000m03\.csv are both the vintage"),
        ("1999-12.csv", "1999-12", "1999-12.csv has values for 1999-12"),
    ],
)
def test_a_release_with_a_doubtful_date_is_named(releases, name, last, message):
    write_release(releases, name, last, {"INDPRO": (1, [3] * 6)})
    with pytest.raises(DataError, match=message):
        datasets.vintages(releases)


def test_transform_is_refused_where_it_does_nothing(tmp_path):
    with pytest.raises(SettingsError, match="transform applies to FRED-MD"):
        read(tmp_path, SAME_VINTAGES["philadelphia"], transform=False)


@pytest.mark.parametrize(
    ("file", "column", "month"),
    [("rucQvMd.xlsx", "RUC75Q1", "1975-02"), ("ROUTPUTQvQd.xlsx", "ROUTPUT96Q1", "1996-04")],
)
def test_the_philadelphia_fed_s_files(published_files, file, column, month):
    path = published_files / "vintages" / file
    expected = pd.read_excel(path, engine="calamine")[column].dropna()
    assert_array_equal(datasets.vintages(path, "x").as_of(month).x, expected)


def test_alfred_s_and_fred_md_s_files(published_files):
    folder = published_files / "vintages"
    assert datasets.vintages(folder / "UNRATE_20260330.csv").as_of("2026-03").UNRATE.iloc[0] == 3.4
    long = datasets.vintages(folder / "GNPCA_obs_by_real-time_period.csv")
    assert long.as_of("2025-10").GNPCA["1930"] == 1100.670
    panel = datasets.vintages(folder / "fredmd_vintages.zip", transform=False)
    assert (panel.as_of("1999-08").shape[1], panel.as_of("2020-03").count().gt(0).sum()) == (
        112,
        128,
    )
    assert panel.as_of("2020-03").INDPRO["2020-02"] == 109.6035
