import pandas as pd
import pytest

from backtest import DataError
from backtest.orders.account import account_of
from backtest.orders.holdings import read_holdings
from backtest.orders.prices import Quote, last_closes

ASSETS = ("SPY", "BRK-B", "NA")
QUOTES = {"SPY": Quote(100.0), "BRK-B": Quote(50.0), "NA": Quote(10.0)}


def account(folder, content, quotes=QUOTES, assets=ASSETS):
    (folder / "h.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return account_of(read_holdings(folder / "h.csv"), assets, quotes)


@pytest.mark.parametrize(
    "content",
    [
        "ticker,shares\nSPY,12\nBRK-B,4\nNA,1\ncash,1500.5\n",
        "Symbol;Value (EUR)\nspy;1.200,00\nbrk.b;200\nna;10\nCASH;1.500,50\n;2.910,50\n",
        "TICKER\tQTY\r\nSPY\t10\r\nSPY\t2\r\nBRK/B\t4\r\nNA\t1\r\nUSD\t1500.50\r\n".encode(
            "utf-16"
        ),
        "ticker  shares\nSPY     12\nBRK-B   4\nNA      1\nCash    1500.5\n",
        "\ufeffticker|shares|value\nSPY|12|\nBRK-B||200\nNA|1|\ncash||1500.5\nTotal||2910.5",
        '"Positions as of 09:30 ET, 2025/01/02"\n\n"Symbol","Description","Qty (Quantity)","Price",'
        '"Mkt Val (Market Value)"\n"SPY","S&P 500","12","$101.00","$1,212.00"\n'
        '"BRK/B","B","4","$50.00","$200.00"\n"NA","N","1","$10.00","$10.00"\n'
        '"Cash & Cash Investments","--","--","--","$1,500.50"\n'
        '"Account Total","--","--","--","$2,922.50"\n',
        "Account,Symbol,Quantity,Last Price,Current Value\nX1,CORE**,,,$1500.50,\nX1,SPY,12,$100,"
        '$1200,\nX1,BRKB,4,$50,$200,\nX1,NA,1,$10,$10,\n\n"The data are for information only."\n',
    ],
)
def test_files_as_people_keep_them_give_one_account(tmp_path, content):
    found = account(tmp_path, content)
    assert found.positions["shares"].to_dict() == {"SPY": 12, "BRK-B": 4, "NA": 1}
    assert (found.cash, found.total) == (1500.5, 2910.5)


def test_a_workbook_keeps_a_numeric_ticker_as_text(tmp_path):
    table = pd.DataFrame({"Code": [7203, "0005", "Cash"], "Value": [300, 200, 100]})
    table.to_excel(tmp_path / "h.xlsx", startrow=2, index=False)
    assert read_holdings(tmp_path / "h.xlsx")["ticker"].tolist() == ["7203", "0005", "Cash"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("SPY,12\ncash,5\n", "no header"),
        ("ticker,shares\n", "no holdings"),
        ("ticker,value\nSPY,1,200\n", "row 2 has more cells"),
        ("ticker,value\nSPY,60%\ncash,40%\n", "percentages"),
        ("ticker,shares\nSPY,\ncash,5\n", "row 2 has neither"),
        ("ticker,shares\nSPY,ten\ncash,5\n", "'ten'"),
        ("ticker,value\nSPY,100\n,30\n", "no ticker"),
        ("ticker;value\nSPY;1,200\n", "decimal mark"),
        ("ticker,value,currency\nSPY,100,USD\ncash,30,EUR\n", "mixes EUR and USD"),
        ("ticker,shares\nGLD,3\n", "GLD is held in shares"),
        ("ticker,value\nSPY US Equity,300\n", "may be the data's 'SPY'"),
        ("ticker,shares,price\nSPY,3,200\n", "split"),
        ("ticker,value\nSPY,100\ncash,-200\n", "positive"),
    ],
)
def test_a_file_in_doubt_is_refused_with_the_cause(tmp_path, content, message):
    with pytest.raises(DataError, match=message):
        account(tmp_path, content)


def test_an_asset_without_a_ticker_is_not_bought_with_its_own_sale(tmp_path):
    with pytest.raises(DataError, match="no ticker"):
        account(tmp_path, "ticker,value\nSPY,100\n", assets=("Adj Close",))


def test_a_fund_named_like_a_currency_is_no_cash(tmp_path):
    found = account(tmp_path, "ticker,shares,price\nUSD,3,40\n")
    assert (found.unknown, found.cash, found.total) == (["USD"], None, 120)


@pytest.mark.parametrize(
    "content",
    [
        "Date,Close,Adj Close\n2024-01-30,9,4\n2024-01-31,10,5\n2024-02-01,11,6\n",
        "date,ticker,close,adj close\n2024-01-30,SPY,9,4\n2024-01-31,SPY,10,5\n"
        "2024-02-01,SPY,11,6\n2024-01-30,EFA,1,1\n2024-01-31,EFA,2,2\n2024-02-01,EFA,3,2\n",
    ],
)
def test_the_price_is_the_last_unadjusted_close(tmp_path, content):
    (tmp_path / "SPY.csv").write_text(content)
    assert last_closes([tmp_path], pd.Timestamp("2024-02-02"), labelled=True)["SPY"] == (
        11,
        pd.Period("2024-02-01"),
    )


def test_a_column_that_may_be_an_index_is_a_price_only_on_request(tmp_path):
    (tmp_path / "p.csv").write_text("date,SPY,EFA\n2024-01-30,9,4\n2024-01-31,10,5\n")
    assert last_closes([tmp_path / "p.csv"], pd.Timestamp("2024-02-02"), labelled=True) == {}
    assert last_closes([tmp_path / "p.csv"], pd.Timestamp("2024-02-02"))["EFA"].price == 5
