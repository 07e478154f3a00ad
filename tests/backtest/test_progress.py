from backtest.progress import track


def nested():
    return [(a, b) for a in track("xy", "Outer [bold]") for b in track([1, 2], "Inner")]


def test_a_terminal_gets_the_outer_bar_only(monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    assert nested() == [("x", 1), ("x", 2), ("y", 1), ("y", 2)]
    drawn = capsys.readouterr().err
    assert "Outer [bold]" in drawn
    assert "Inner" not in drawn


def test_a_pipe_gets_none(monkeypatch, capsys):
    monkeypatch.setenv("TTY_COMPATIBLE", "0")
    assert len(nested()) == 4
    assert capsys.readouterr().err == ""
