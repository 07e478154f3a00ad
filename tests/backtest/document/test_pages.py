import pandas as pd
import pytest

from backtest import Chart, Report, Section, Table
from backtest.document import style
from backtest.document.drawing import svgs


def test_the_first_sentence_stands_out_and_dates_stay_whole():
    table = Table("Parts", pd.DataFrame({"r": [1]}, ["<b> 1990-01 to 1999-12-31"]))
    page = Report("T", ["It won by 1.5%. That is <luck>."], [Section("", [table])]).html()
    assert "<strong>It won by 1.5%.</strong> That is &lt;luck&gt;." in page
    assert "&lt;b&gt; <time>1990-01</time> to <time>1999-12-31</time>" in page


@pytest.mark.parametrize(("low", "high"), [(0.7, 4.1), (0.75, 3.3), (0.9, 1.4), (0.8, 7.5)])
def test_a_wealth_axis_marks_where_wealth_starts(low, high):
    figure = Chart("W", lambda axes: (axes.plot([low, high]), style.log_axis(axes))).figure()
    assert 1 in figure.axes[0].get_yticks().round(9)


@pytest.mark.parametrize(("grid", "stacked"), [((1, 3), True), ((3, 2), True), ((4, 3), False)])
def test_a_few_panels_are_drawn_again_for_a_phone(grid, stacked):
    _, narrow = svgs(lambda panels: [axes.plot([1, 2]) for axes in panels.flat], grid, 4)
    assert (narrow is not None) == stacked


@pytest.mark.filterwarnings("error")
def test_a_long_shared_legend_leaves_the_plots_their_room():
    def draw(panels):
        lines = panels[0].plot([range(30), range(30)])
        panels[0].figure.legend(lines, list(map(str, range(30))), loc="outside lower center")

    assert all(svgs(draw, (1, 2), 3))
    figure = Chart("Many", draw, grid=(1, 2)).figure()
    figure.draw_without_rendering()
    assert figure.axes[0].get_position().height * figure.get_figheight() > 1.5
