"""Recursive PLS and PCA beside scikit-learn, refitted at every origin."""

import numpy as np
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA as ScikitPCA

import backtest
from backtest import Timing
from benchmarks.harness import alone, market, race
from signals import PCA, PLS, Regression
from strategies import MeanVariance

MONTHS, REFITS, PREDICTORS = 696, 456, 16


def forecasts(index, data, refits=REFITS):
    strategy = Timing(Regression(index), MeanVariance())
    return backtest.run(strategy, data, start=data.calendar.period(len(data) - refits)).forecasts


def scikit_forecasts(data, scores):
    """Each of ``scores`` gives a predictor's whole past, from standardised rows and targets."""
    x, y = data.predictors.to_numpy(), (data.returns - data.risk_free).to_numpy()
    found = []
    for origin in range(len(data) - REFITS, len(data)):
        past, targets = x[:origin], y[1:origin]
        z = (past - past.mean(axis=0)) / past.std(axis=0)
        design = np.column_stack([score(z, targets) for score in scores])
        design -= design[:-1].mean(axis=0)
        slopes = np.linalg.solve(design[:-1].T @ design[:-1], targets @ design[:-1])
        found.append(targets.mean() + design[-1] @ slopes)
    return np.array(found)


def pls_scores(z, targets):
    return z @ PLSRegression(1, scale=False).fit(z[:-1], targets).x_weights_[:, 0]


def pca_scores(z, _):
    return ScikitPCA(1, svd_solver="covariance_eigh").fit_transform(z)[:, 0]


def first_column(z, _):
    return z[:, 0]


def rows():
    data = market(MONTHS, predictors=PREDICTORS)
    names = list(data.predictors)
    pls, pca = PLS(names, constant=False), PCA(names)
    for label, index, scores, target in (
        ("Recursive PLS", pls, [pls_scores], 400),
        ("Recursive PCA", pca, [pca_scores], 2),
        ("Regression on a PLS and a PCA index", [pls, pca], [pls_scores, pca_scores], 100),
        ("Regression on a PLS index and a column", [pls, "x1"], [pls_scores, first_column], 100),
    ):
        yield race(
            f"{label}, {PREDICTORS} predictors, {REFITS} refits",
            lambda index=index: forecasts(index, data),
            "scikit-learn",
            lambda scores=scores: scikit_forecasts(data, scores),
            target=target,
        )
    longer = market(10 * MONTHS, predictors=PREDICTORS)
    yield alone(
        "Recursive PLS, ten times as long", lambda: forecasts(PLS(names), longer, 10 * REFITS)
    )
    wider = market(MONTHS, predictors=10 * PREDICTORS)
    index = PLS(list(wider.predictors))
    yield alone("Recursive PLS, ten times the predictors", lambda: forecasts(index, wider))
