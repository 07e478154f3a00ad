import numpy as np
import pytest

from strategies import BuyAndHold
from strategies.suites.aligned_index import suite
from tests.support.suites import run_keeping_results, suspects_in


@pytest.fixture(scope="module")
def outcome(published_files):
    return run_keeping_results(suite, entries={"mine": BuyAndHold(0.5)}, draws=0)


@pytest.fixture(scope="module")
def report(outcome):
    return outcome[0]


def test_out_of_sample_figures_of_an_independent_implementation(report):
    ours = report.table("Out-of-sample R² in percent").frame["ours"]
    levels, changes = (
        [-2.143, -2.148, -0.291, 0.872, 0.551, 1.737],
        [0.963, 1.819, 0.490, 1.518, 0.978, 2.259],
    )
    np.testing.assert_allclose(ours, levels + changes, atol=5e-4)


def test_hindsight_figures_of_an_independent_implementation(report):
    fitted = report.table("In-sample adjusted R² in percent").frame["ours"].xs("PLS", level=1)
    np.testing.assert_allclose(fitted, [3.571, 3.596, 3.749, 4.815], atol=5e-4)
    leaked = report.table("The index with leaks").frame.loc["LEAK: full-sample weights"]
    expected = [[3.507, 4.447], [3.163, 5.404]]
    np.testing.assert_allclose(100 * leaked.xs("r2_oos", level=1, axis=1), expected, atol=5e-4)


def test_both_spreads_and_every_length(report):
    down = report.table("Switching models by spread and state length").frame["down months"]
    assert len(down) == 20
    assert down.xs(9, level="months").tolist() == [154, 129]


def test_it_opens_with_the_answer_and_enters_a_users_strategy(report):
    assert "-2.14%" in report.answer[0]
    assert "mine" in report.table("Economic value").frame.index
    assert "Weights of PLS through time" in report.html()


def test_the_real_time_figures_stand_beside_those_as_filed(report):
    filed, real_time = report.table("As filed and in real time").frame.iloc[0].xs("r2_oos", level=1)
    assert filed == pytest.approx(-0.02143, abs=5e-6)
    assert real_time != pytest.approx(filed, abs=1e-3)


def test_the_line_up_has_no_suspect(outcome):
    assert suspects_in(outcome[1]) == []
