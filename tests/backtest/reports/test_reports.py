import base64
import csv
import io
import json
import re
from xml.etree import ElementTree

import pandas as pd
import pytest
from matplotlib import pyplot

import backtest
from backtest import Dataset, SettingsError, Table, Timing
from backtest.reports.many import charts
from backtest.reports.table import beside
from signals import Regression
from strategies import BuyAndHold, MeanVariance, MertonTiming
from tests.support.markets import months, simulated, typed
from tests.support.scripted import Holds, Predicts

NAMES = ["<script>alert(1)</script>", "=SUM(A1)", r"_50% & $\oops$ #1", "[bold]a|b\x1b[31m", "配当"]


def words(report):
    return " ".join(str(report).split())


def figure_texts(html):
    images = re.findall(r"src=.data:image/svg\+xml;base64,([^\"]+)", html)
    trees = [ElementTree.fromstring(base64.b64decode(image)) for image in images]
    return [{text.strip() for text in tree.itertext()} for tree in trees]


@pytest.fixture(scope="module")
def result():
    data = simulated(300, seed=3)
    data = data.join(
        data.predictors[["state"]].set_axis(["recession"], axis=1), 0, hindsight="recession"
    )
    return backtest.run(
        Timing(Regression(["x1", "x2", "x3", "x4"]), MeanVariance()), data, cost=0.001
    )


def test_the_answer_gives_margins_and_luck(result):
    scores, text = result.summary(), words(result)
    assert f"It beat buy-and-hold by {scores['cer_vs_benchmark']:.2%} a year" in text
    assert (
        f"more accurate than the historical mean (out-of-sample R² {scores['r2_oos']:+.2%})" in text
    )
    assert "unlikely to be luck" in text
    assert f"For 2025-01 it holds {result.next.weights:.1%}" in text or result.next.weights == 0


def test_losers_and_ruin_are_called_so():
    contrary = Timing(Predicts(lambda history: -0.01), MertonTiming())
    assert "It lost to buy-and-hold" in words(backtest.run(contrary, simulated(300, seed=3)))
    assert "lost everything in 2000-03" in words(
        backtest.run(Holds(2.0), typed([0, 0.1, -0.6, 0.1]))
    )


def test_the_page_is_complete_and_self_contained(result, tmp_path):
    html = result.report(tmp_path / "report.html").read_text(encoding="utf-8")
    for part in (
        "Wealth, on a log scale", "Month-end drawdown", "Weights", "Calendar-year returns",
        "Forecasts", "Cumulative squared-error difference", "Gain against trading cost",
        "recession = 1", result.record.setup.data_hash, backtest.__version__,
    ):  # fmt: skip
        assert part in html
    assert not re.search(r"https?:|<script", html)
    assert "Recession" in figure_texts(html)[0]


@pytest.mark.parametrize(
    ("strategy", "data"),
    [
        (Holds(2.0), typed([0, 0.1, -0.6, 0.1])),
        (BuyAndHold(), typed([0.01, 0.02])),
        (
            Timing(Regression("x1", horizon=2), MertonTiming()),
            simulated(400, assets=9).resample(12),
        ),
        (Timing(Regression("x1", regime="state"), MertonTiming()), simulated(assets=2)),
    ],
    ids=["ruin", "one month", "many assets by year", "fallbacks"],
)
def test_odd_results_have_reports(strategy, data):
    comparison = backtest.compare({"it": strategy, "twin": strategy}, data)
    assert len(figure_texts(comparison["it"].to_report().html())) >= 4
    assert "twin" in comparison.to_report().html()


def test_plots_and_notebook_output(result):
    assert [axes.get_yscale() for axes in result.plot().axes] == ["log", "linear", "linear"]
    lines = backtest.Comparison({"mine": result}).plot().axes[0].lines
    assert lines[0].get_ydata()[-1] == result.wealth.iloc[-1]
    assert "<td>" in result._repr_html_()
    pyplot.close("all")


class TestNamesStayText:
    @pytest.fixture
    def report(self):
        line_up = {name: Holds(0.1 * i) for i, name in enumerate(NAMES, 1)}
        return backtest.compare(line_up, simulated(40)).to_report()

    def test_in_html_and_its_figures(self, report):
        html = report.html()
        assert "<script>" not in html
        assert "&lt;script&gt;alert(1)" in html
        assert {NAMES[0], NAMES[2], NAMES[4]} <= figure_texts(html)[0]

    def test_in_the_terminal(self, report):
        assert "[bold]a|b [31m" in report.text(200)

    def test_in_csv(self, report, tmp_path):
        rows = list(csv.reader(io.StringIO(report.write(tmp_path / "t.csv").read_text("utf-8"))))
        assert [row[0] for row in rows[1:3]] == [NAMES[0], "'=SUM(A1)"]
        assert (
            float(rows[1][rows[0].index("max_drawdown")])
            == report.tables[0].for_programs["max_drawdown"].iloc[0]
        )

    def test_in_latex(self, report, tmp_path):
        latex = report.write(tmp_path / "t.tex").read_text("utf-8")
        assert r"\_50\% \& \$\textbackslash{}oops\$ \#1 & " in latex
        assert "\n{[}bold{]}a" in latex

    def test_in_markdown(self, report, tmp_path):
        markdown = report.write(tmp_path / "t.md").read_text("utf-8")
        assert r"| \<script\>alert(1)\</script\> |" in markdown
        assert r"\[bold\]a\|b" in markdown

    def test_in_json(self, report):
        assert list(json.loads(report.json())["tables"]["Scores"]) == NAMES

    def test_of_assets(self):
        data = Dataset(pd.DataFrame(0.01, months(5), NAMES[:3]), 0.0)
        html = backtest.run(BuyAndHold(), data).to_report().html()
        assert "<script>" not in html
        assert set(NAMES[:3]) <= figure_texts(html)[3]


def test_a_narrow_terminal_cuts_no_number():
    frame = pd.DataFrame([range(100_001, 100_013)], ["row"], [f"c{i}" for i in range(12)])
    text = backtest.Report("T", [], [backtest.Section("", [Table("t", frame, default="d")])]).text(
        40
    )
    assert max(map(len, text.splitlines())) <= 40
    assert re.findall(r"\d{6}", text) == [str(n) for n in range(100_001, 100_013)]


def test_published_figures_stand_beside_ours():
    table = beside("t", pd.Series({"a": 1.0, "b": 2.0}), {"a": 1.5})
    assert table.cells() == [["a", "1.00", "1.50", "-0.50"], ["b", "2.00", "-", "-"]]


def test_an_unknown_format_is_refused(result, tmp_path):
    with pytest.raises(SettingsError, match=r"\.html, \.csv"):
        result.report(tmp_path / "report.docx")


def grouped():
    ours = pd.DataFrame(
        {"up": [1.0, 2.0], "non-fundamental": [3.0, 4.0]},
        pd.MultiIndex.from_tuples([("PLS", "one"), ("PLS", "two")], names=["method", "model"]),
    )
    return backtest.Report("T", [], [backtest.Section("", [beside("t", ours, ours[["up"]])])])


def test_a_group_of_columns_and_a_repeated_label_are_named_once(tmp_path):
    report = grouped()
    assert report.text(80).splitlines()[3:] == [
        "               up                           non-fundamental",
        "               ---------------------------  ---------------",
        "method  model  ours  published  difference             ours",
        "------  -----  ----  ---------  ----------  ---------------",
        "PLS     one    1.00       1.00        0.00             3.00",
        "        two    2.00       2.00        0.00             4.00",
    ]
    assert '<th colspan="3"><div>up</div></th>' in report.html()
    latex = report.write(tmp_path / "t.tex").read_text("utf-8")
    assert r"\multicolumn{3}{c}{up}" in latex
    assert r"\cmidrule(lr){3-5}\cmidrule(lr){6-6}" in latex


def test_a_narrow_terminal_keeps_a_group_together():
    lines = grouped().text(44).splitlines()
    assert max(map(len, lines)) <= 44
    assert "method  model  ours  published  difference" in lines


def test_a_section_says_a_note_once_but_each_latex_table_stands_alone(tmp_path):
    frame = pd.DataFrame({"x": [1.0]})
    tables = [Table(title, frame, note=f"In percent. About {title}.") for title in "ab"]
    report = backtest.Report("T", [], [backtest.Section("", tables)])
    for text in (report.text(), report.html()):
        assert (text.count("In percent."), text.count("About")) == (1, 2)
    assert report.write(tmp_path / "t.tex").read_text("utf-8").count("In percent.") == 2


def test_a_free_run_is_not_said_to_be_after_costs(result):
    free = backtest.compare({"it": Holds(0.5)}, simulated(40))
    assert "after costs" not in words(free) + words(free["it"])
    assert "after costs" in words(result)


def test_a_ruined_run_holds_nothing_and_has_no_empty_table():
    report = backtest.run(Holds(2.0), typed([0, 0.1, -0.6] + [0.01] * 30)).to_report()
    assert "would hold, with new money, 200.0%" in report.answer[-1]
    assert "Parts of the run" not in [table.title for table in report.tables]


def test_a_comparison_ends_with_each_strategys_fallbacks():
    by_state = Timing(Regression("x1", regime="state"), MertonTiming())
    comparison = backtest.compare({"it": by_state, "hold": BuyAndHold()}, simulated(assets=2))
    counts = comparison.to_report().table("Strategies").frame["periods on a fallback"]
    assert counts.tolist() == [len(comparison["it"].fallbacks), 0]
    assert counts["it"] > 0


def test_a_crowded_chart_skips_twins_keeps_those_asked_for_and_varies_its_dashes():
    line_up = {f"{name} {i}": Holds(i / 10) for i in range(1, 10) for name in ("one", "twin")}
    comparison = backtest.compare(line_up, simulated(60))
    worst = comparison.ranking().index[-1]
    *lines, _benchmark = charts(comparison, [worst]).parts[0].figure().axes[0].lines
    pyplot.close("all")
    assert worst in [line.get_label() for line in lines]
    assert len({line.get_ydata()[-1] for line in lines}) == 7
    assert len({line.get_linestyle() for line in lines}) > 1
