"""A report's tables and charts by themselves: on the user's axes, and in a notebook."""

import matplotlib as mpl
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure

import backtest
from backtest import Chart, SettingsError, Table, Timing
from backtest.extending import style
from signals import Regression
from strategies import MeanVariance
from tests.support.markets import simulated


@pytest.fixture(scope="module")
def result():
    return backtest.run(Timing(Regression("x1"), MeanVariance()), simulated())


def test_every_chart_is_found_by_its_title_and_drawn_on_given_axes(result):
    report, opened = result.to_report(), pyplot.get_fignums()
    assert len(report.charts) > 3
    for title in [chart.title for chart in report.charts]:
        chart, figure = report.chart(title), Figure((9, 4))
        own, other = figure.subfigures(1, 2)
        chart.onto(own.subplots(*chart.grid))
        assert all(axes.has_data() for axes in own.axes)
        assert not other.axes
    assert pyplot.get_fignums() == opened
    with pytest.raises(SettingsError, match="chart"):
        report.chart("Nothing")


def test_the_users_figure_keeps_its_size_and_names_stay_text():
    def draw(axes):
        for line in range(30):
            axes.plot([0, line], label=f"$a long name that takes a row of its own$ {line}")
        style.legend(axes)

    axes = Figure((5, 2)).subplots()
    Chart("Lines", draw).onto(axes)
    assert axes.figure.get_size_inches().tolist() == [5, 2]
    assert not axes.get_legend().texts[0].get_parse_math()


def test_the_wrong_number_of_axes_is_refused():
    with pytest.raises(SettingsError, match="takes 2 matplotlib Axes"):
        Chart("Two", print, grid=(1, 2)).onto(Figure().subplots())


def test_a_table_and_a_chart_show_as_themselves(result):
    table = Table("<b>", pd.DataFrame({"cer": [0.01234]}, ["<i>"]), note="<u>")
    assert all(text in repr(table) for text in ("<b>", "CER a year", "1.23%", "<u>"))
    assert all(text in table._repr_html_() for text in ("1.23%", "&lt;b", "&lt;i", "&lt;u"))
    opened = pyplot.get_fignums()
    assert result.to_report().charts[0]._repr_png_().startswith(b"\x89PNG")
    assert pyplot.get_fignums() == opened


@pytest.mark.parametrize(("backend", "stays_open"), [("inline", False), ("agg", True)])
def test_a_plot_shown_as_a_cells_value_is_not_shown_again(result, monkeypatch, backend, stays_open):
    figure = result.plot()
    monkeypatch.setattr(mpl, "get_backend", lambda: backend)
    figure._repr_mimebundle_(include=None, exclude=None)
    assert pyplot.fignum_exists(figure.number) == stays_open
    pyplot.close(figure)
