import pytest

from backtest import DataError, datasets


def test_a_predictor_named_first_is_not_taken_for_returns(tmp_path):
    change = datasets.sample().predictors["tbl"].diff(12).dropna()
    change.rename("gap").to_csv(path := tmp_path / "gap.csv")
    with pytest.raises(DataError, match="looks like a predictor"):
        datasets.read_dataset([path, "sample"])
    assert datasets.read_dataset([path, "sample"], returns="gap").assets == ("gap",)
