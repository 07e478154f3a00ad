import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from backtest import Chart, Section, SettingsError, Table
from backtest.document.latex import table_to_latex
from backtest.extending import JournalTable, Manuscript

ODD = r"[a]_50% & $\x{} #1 ~^<>|* Δλ é"


def slopes(count=2):
    rows = np.resize([[-0.5, -2.5, 0.02], [0.1, 0.3, np.nan]], (count, 3))
    names = [ODD, *(f"x{i}" for i in range(1, count))]
    frame = pd.concat({"1 month": pd.DataFrame(rows, names, ["Slope", "t", "p"])}, axis=1)
    return JournalTable(
        "Slopes²", frame, default=".2f", under={"Slope": "(t)"}, starred={"Slope": "p"}, note=ODD
    )


def manuscript():
    wide = Table("Wide", pd.DataFrame(np.ones((3, 40))))
    chart = Chart("A line", lambda axes: axes.set_title("$5 and $6"), note=ODD)
    return Manuscript(ODD, [ODD], [Section("", [slopes(45), "Words.", wide, chart])])


def test_a_t_ratio_stands_under_its_starred_coefficient():
    assert slopes().header == ["", "1 month, Slope (t)", "1 month, p"]
    assert slopes().cells() == [
        [ODD, "-0.50**", "0.02"], ["", "(-2.50)", ""], ["x1", "0.10", "-"], ["", "(0.30)", ""],
    ]  # fmt: skip
    latex = table_to_latex(slopes())
    assert r"$-$0.50\rlap{$^{**}$}" in latex
    assert " & ($-$2.50) & " in latex
    assert r"\label{tab:slopes2}" in latex
    assert latex.index(r"\footnotesize") > latex.index(r"\end{tabular}")


def test_a_long_table_continues_without_parting_a_pair_of_rows():
    floats = table_to_latex(slopes(45)).split(r"\midrule")[1:]
    assert [(one.count("\nx") + one.count("\n{[}a"), one.count("\n & (")) for one in floats] == [
        (15, 15)
    ] * 3
    assert table_to_latex(slopes(45)).count(r"\label") == 1


def test_a_folder_has_a_file_for_each_table_and_figure(tmp_path):
    (tmp_path / "mine.txt").write_text("kept")
    manuscript().write(tmp_path)
    assert {file.relative_to(tmp_path).as_posix() for file in tmp_path.rglob("*.*")} == {
        "tables/slopes2.tex", "tables/wide.tex", "figures/a-line.pdf", "exhibits.tex",
        "report.html", "mine.txt",
    }  # fmt: skip
    assert b"Type3" not in (tmp_path / "figures/a-line.pdf").read_bytes()
    assert "-0.50**" in manuscript().write(tmp_path / "one.html").read_text("utf-8")
    for name in ("mine.txt", "paper.docx"):
        with pytest.raises(SettingsError, match="neither a folder"):
            manuscript().write(tmp_path / name)


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_latex_compiles_and_fits_the_page(tmp_path):
    manuscript().write(tmp_path)
    command = ["pdflatex", "-interaction=nonstopmode", "exhibits.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout
    assert not re.search("Overfull|Float too large", done.stdout)
