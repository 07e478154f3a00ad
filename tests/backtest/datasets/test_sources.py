"""Finding and downloading named sources, against a server on this machine."""

import json
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import typer
from typer.testing import CliRunner

from backtest import DataError, datasets
from backtest.cli.data import data
from backtest.datasets import download
from backtest.datasets.locating import cache_folder, fetch
from backtest.datasets.sources import source_named

GS10 = b"DATE,GS10\n2020-01-01,1.5\n2020-02-01,1.6\n"
GOYAL = "{},Index,D12,Rfree,CRSP_SPvw\n{},100,4,0.001,0.01\n"


@pytest.fixture(autouse=True)
def _no_data_folder(monkeypatch):
    monkeypatch.delenv("BACKTEST_DATA", raising=False)


@pytest.fixture
def server(monkeypatch):
    """Answers each request with the next of its ``replies``, repeating the last."""
    finished = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            site.asked.append(self.path)
            reply = site.replies[min(len(site.asked), len(site.replies)) - 1]
            if reply == "silence":
                finished.wait(30)
                return
            status, body = (reply, b"") if isinstance(reply, int) else (200, reply)
            body, length = body if isinstance(body, tuple) else (body, len(body))
            self.send_response(status)
            if length is not None:
                self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *arguments):
            pass

    site = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    site.asked, site.replies = [], [GS10]
    threading.Thread(target=site.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.setenv("BACKTEST_MIRROR", f"http://127.0.0.1:{site.server_port}/files/")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("BACKTEST_OFFLINE")
    monkeypatch.setattr(download, "PAUSES", (0, 0))
    yield site
    finished.set()
    site.shutdown()
    site.server_close()


def test_a_source_is_downloaded_once(server):
    for _ in range(2):
        assert list(datasets.fred("GS10").frame["GS10"]) == [1.5, 1.6]
    assert server.asked == ["/files/GS10.csv"]


def test_goyal_welch_is_downloaded_when_no_copy_is_at_hand(server, workbook):
    rows = [["yyyymm", "price", "d12", "Rfree", "ret"], [202001, 100, 4, 0.001, 0.01]]
    server.replies = [workbook(Monthly=rows).read_bytes()]
    assert list(datasets.goyal_welch().returns) == [0.01]
    with pytest.raises(DataError, match="no annual table"):
        datasets.goyal_welch(frequency="annual")
    assert len(server.asked) == 1


@pytest.mark.parametrize("failure", [503, (GS10[:25], len(GS10))], ids=["busy", "cut short"])
def test_passing_failures_are_retried(server, failure):
    server.replies = [failure, failure, GS10]
    assert datasets.locate("GS10").read_bytes() == GS10


@pytest.mark.parametrize(
    ("reply", "reason", "attempts"),
    [
        (404, "answered 404", 1),
        (503, "answered 503", 3),
        ((GS10[:25], len(GS10)), "broke off", 3),
        ((GS10, 10**10), "larger than the limit", 1),
        (b"<html><body>Please sign in</body></html>", "web page", 1),
        (b'{"error": "too many requests"}', "not the data", 1),
        (b"", "empty", 1),
        (GS10.replace(b"GS10", b"OTHER"), "no column GS10", 1),
    ],
)
def test_a_bad_reply_never_enters_the_cache(server, reply, reason, attempts):
    server.replies = [reply]
    with pytest.raises(DataError, match=f"{reason}.*save it as GS10.csv"):
        datasets.locate("GS10")
    assert len(server.asked) == attempts
    assert not cache_folder().exists()


def test_a_silent_server_times_out(server, monkeypatch):
    monkeypatch.setattr(download, "SILENCE_SECONDS", 0.05)
    server.replies = ["silence"]
    with pytest.raises(DataError, match="did not answer in time"):
        datasets.locate("GS10")


def test_a_refresh_replaces_the_copy_only_with_a_sound_one(server):
    newer = GS10 + b"2020-03-01,1.7\n"
    server.replies = [GS10, b"<html>", newer]
    path = datasets.locate("GS10")
    with pytest.raises(DataError):
        fetch(source_named("GS10"))
    assert path.read_bytes() == GS10
    assert fetch(source_named("GS10")).read_bytes() == newer


@pytest.mark.parametrize("kept", [GS10[:-3], GS10[:-15]], ids=["in a number", "after a line"])
def test_a_reply_of_no_stated_length_that_is_cut_short_leaves_the_good_copy(server, kept):
    server.replies = [(GS10, None), (kept, None)]
    path = datasets.locate("GS10")
    with pytest.raises(DataError, match=r"middle of a line|ends in 2020-01"):
        fetch(source_named("GS10"))
    assert path.read_bytes() == GS10


def test_a_corrected_vintage_of_fred_md_comes_first(server):
    server.replies = [vintage := GS10.replace(b"GS10", b"INDPRO"), 404, vintage]
    datasets.locate("fred-md-2026-08"), datasets.locate("fred-md-2026-09")
    names = "2026-rev-08-md.csv", "2026-rev-09-md.csv", "2026-09-md.csv"
    assert server.asked == [f"/files/{name}" for name in names]


def test_an_old_vintage_of_fred_md_comes_from_an_archive(server, monkeypatch, tmp_path):
    monkeypatch.setenv("BACKTEST_DATA", str(tmp_path))
    with zipfile.ZipFile(tmp_path / "Historical-vintages-of-FRED-MD.zip", "w") as archive:
        archive.writestr("all/2017-02.csv", "older")
        archive.writestr("all/FRED-MD_2024m03.csv", "newer")
    assert datasets.locate("fred-md-2024-03").read_text() == "newer"
    assert datasets.locate("fred-md-2017-02").read_text() == "older"
    with pytest.raises(DataError, match="zip archive of historical vintages"):
        datasets.locate("fred-md-2018-01")
    assert not server.asked


def test_offline_the_message_says_what_to_get_and_where_to_put_it(server, monkeypatch):
    monkeypatch.setenv("BACKTEST_OFFLINE", "1")
    with pytest.raises(DataError, match=r"ken\.french.*F-F_Momentum_Factor_CSV\.zip") as error:
        datasets.french("F-F_Momentum_Factor")
    assert str(cache_folder()) in str(error.value)
    assert not server.asked


def test_a_source_without_an_address_is_fetched_by_hand():
    with pytest.raises(DataError, match=r"no fixed address.*shillerdata\.com.*ie_data\.xls"):
        datasets.shiller()


def test_the_data_folder_comes_first_and_gives_the_newest_vintage(write, monkeypatch, tmp_path):
    monkeypatch.setenv("BACKTEST_DATA", str(tmp_path / "mine"))
    write(GOYAL.format("yyyymm", 202501), "cache/GoyalWelch.xlsx")
    annual = write(GOYAL.format("yyyy", 2018), "mine/old/PredictorData2018_Annual.csv")
    monthly = write(GOYAL.format("yyyymm", 202112), "mine/a/b/predictordata2021.CSV")
    assert datasets.locate("goyal-welch") == monthly
    assert datasets.locate("goyal-welch-2018") == annual
    assert str(datasets.goyal_welch(frequency="annual").calendar) == "2018 to 2018"


def test_unknown_names_and_missing_files(monkeypatch, tmp_path):
    with pytest.raises(DataError, match="Did you mean 'sentiment'"):
        datasets.locate("sentimnet")
    for name in ("absent.csv", "my_returns.csv", "My_Factors.csv", "folder/GS10"):
        with pytest.raises(DataError, match="There is no file"):
            datasets.read_dataset(name)
    monkeypatch.setenv("BACKTEST_DATA", str(tmp_path / "absent"))
    with pytest.raises(DataError, match="not a folder"):
        datasets.locate("GS10")


def command(*arguments):
    app = typer.Typer()
    app.command()(data)
    return CliRunner().invoke(app, arguments, catch_exceptions=False).stdout


def test_the_command_lists_without_downloading(server, tmp_path):
    listing = json.loads(command("list", "--json", "--out", str(tmp_path / "sources.csv")))
    assert "goyal-welch-2018" in str(listing)
    assert "get by hand" in (tmp_path / "sources.csv").read_text()
    assert not server.asked


def test_the_command_fetches_what_is_missing_and_refreshes_what_is_cached(server):
    server.replies = [b"DATE,GS10,INDPRO\n2020-01-01,1,2\n"]
    names = ["GS10", "INDPRO", "fred-md-2026-02", "5_Industry_Portfolios"]
    assert "downloaded" in command("fetch", *names)
    assert "downloaded" not in command("fetch", *names)
    first = sorted(server.asked)
    assert len(first) == len(names)
    command("refresh")
    assert sorted(server.asked[len(names) :]) == first


def test_one_failure_does_not_stop_the_other_downloads(server):
    with pytest.raises(DataError, match="ie_data"):
        command("fetch", "shiller", "GS10")
    assert (cache_folder() / "GS10.csv").read_bytes() == GS10
