import numpy as np
import pytest

import backtest
from backtest import datasets
from strategies.suites.complexity import suite
from strategies.suites.complexity.models import scaled_data, simple_models
from tests.support.goyal_file import write_goyal_file
from tests.support.suites import run_keeping_results, suspects_in


def test_it_gives_the_figures_of_a_separate_implementation(published_files):
    report, results = run_keeping_results(suite, datasets.locate("goyal-welch-2024"))
    found = report.table("With data as they became known").frame
    paper, late = found["as in the paper"], found["inflation as published"]
    assert paper.loc["linear ridge"].tolist() == pytest.approx([0.4197, 2.9347], abs=5e-5)
    assert paper.loc["momentum control"].tolist() == pytest.approx([0.37, 2.06], abs=5e-3)
    # Its features were drawn differently: five draws gave Sharpe ratios from 0.46 to 0.51.
    assert 0.46 < paper.loc["random features", "Sharpe ratio"] < 0.51
    assert paper.loc["random features", "t of alpha"] == pytest.approx(3.10, abs=0.15)
    assert late.loc["random features", "Sharpe ratio"] == pytest.approx(0.42, abs=0.025)
    assert late.loc["random features", "t of alpha"] == pytest.approx(2.42, abs=0.15)
    since = report.table("Since the paper").frame["as in the paper"]
    assert since.loc["random features", "Sharpe ratio"] < 0
    assert suspects_in(results) == []


def test_scaled_inflation_keeps_its_lag_and_the_simple_models_keep_the_contract(tmp_path):
    path = write_goyal_file(tmp_path, "1926-01", "1937-12")
    data, early = scaled_data(path, "published"), scaled_data(path, "as_filed", {"infl": 0})
    assert (data.lags["scaled infl"], early.lags["scaled infl"]) == (1, 0)
    for model in simple_models(12, 1000.0):
        backtest.check_plugin(model, data, cuts=2)


def test_a_short_file_has_no_years_since_the_paper(tmp_path):
    report = suite.run(write_goyal_file(tmp_path, "1926-01", "1940-12"), count=20, draws=2)
    assert np.isfinite(
        report.table("Beside the paper, 1931 to 1940").frame.xs("ours", axis=1, level=1)
    ).all(axis=None)
    assert "Since the paper" not in report.text()
