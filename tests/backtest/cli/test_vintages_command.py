import zipfile

import pandas as pd
import pytest

import backtest
from backtest import DataError, SettingsError, Timing, datasets
from signals import Detrended, Regression
from strategies import MeanVariance
from tests.support.command import command
from tests.support.markets import simulated
from tests.support.vintages import joined

DATA, TABLE = joined(simulated(130), first=70)


@pytest.fixture
def files(tmp_path):
    market = DATA.returns.to_frame().assign(bill=DATA.risk_free)
    market.to_csv(tmp_path / "market.csv")
    (tmp_path / "folder").mkdir()
    table = TABLE.rename(columns={"value": "level"})
    table.to_csv(tmp_path / "tidy.csv", index=False)
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for number, part in table.groupby(table.vintage.dt.year % 2):
            part.to_csv(tmp_path / "folder" / f"{number}.csv", index=False)
            archive.write(tmp_path / "folder" / f"{number}.csv", f"{number}.csv")
    return tmp_path


def read(*paths, **how):
    return datasets.read_dataset(paths, returns="a", risk_free="bill", **how)


@pytest.mark.parametrize("name", ["tidy.csv", "folder", "all.zip"])
def test_read_dataset_takes_vintages_after_the_returns(files, name):
    data = read(files / "market.csv", files / name)
    assert data.vintages == ("level",)
    assert data.published().level.to_numpy() == pytest.approx(DATA.published().level, nan_ok=True)


def test_marks_take_effect_or_are_refused(files):
    paths = files / "market.csv", files / "tidy.csv"
    assert read(*paths, hindsight=["LEVEL"]).hindsight == ("level",)
    with pytest.raises(SettingsError, match="'level' has vintages"):
        read(*paths, lags={"level": 1})
    with pytest.raises(DataError, match="holds vintages"):
        read(*paths[::-1])


def test_a_large_table_of_several_series_is_read_to_its_end(tmp_path):
    many = pd.concat(TABLE.assign(series=f"s{i}", value=TABLE.value + i) for i in range(30))
    many.to_csv(tmp_path / "many.csv", index=False)
    found, expected = (datasets.vintages(one) for one in (tmp_path / "many.csv", many))
    pd.testing.assert_frame_equal(found.as_of("2010-10"), expected.as_of("2010-10"))


def test_the_command_gives_the_figures_of_the_function(files):
    flags = ["--data", files / "market.csv", "--data", files / "tidy.csv", "--returns", "a"]
    flags += ["--risk-free", "bill", "--signal", "Regression(Detrended(level, log=True))"]
    strategy = Timing(Regression(Detrended("level", log=True)), MeanVariance())
    expected = backtest.hindsight_value(strategy, DATA).summary()["sharpe"]
    for name, more in (("hindsight", []), ("run", ["--newest-vintage"])):
        outcome = command(name, *flags, *more, "--save", files / f"{name}.parquet")
        assert outcome.code == 0, outcome.error
    assert backtest.load(files / "hindsight.parquet").summary()["sharpe"].tolist() == pytest.approx(
        expected.tolist()
    )
    assert backtest.load(files / "run.parquet").record.setup.released == ("level",)
    assert (
        "--newest-vintage needs vintages" in command("run", "BuyAndHold", "--newest-vintage").error
    )
