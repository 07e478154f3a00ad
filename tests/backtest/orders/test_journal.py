import time
from concurrent.futures import ThreadPoolExecutor

from backtest.orders import journal


def test_runs_at_the_same_time_lose_no_entry(tmp_path, monkeypatch):
    write, path = journal.write_atomically, tmp_path / "new" / "j.json"

    def slowly(*arguments):
        time.sleep(0.02)
        write(*arguments)

    def decide(close):
        return journal.append(path, journal.Entry(close, "", "", "", "", None, {}, [], []))

    monkeypatch.setattr(journal, "write_atomically", slowly)
    closes = [f"2020-0{month}" for month in range(1, 5)]
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(decide, closes))
    assert sorted(entry.close for entry in journal.read_journal(path)) == closes
