"""Run a suite and keep the results of its line-up, which its report does not hold."""

from unittest import mock

from backtest.suite import Request


def run_keeping_results(suite, *data, **options):
    """The report, and every result that went through ``Request.compare``."""
    compare, results = Request.compare, []

    def keeping(*arguments, **settings):
        comparison = compare(*arguments, **settings)
        results.extend(comparison.items())
        return comparison

    with mock.patch.object(Request, "compare", keeping):
        return suite.run(*data, **options), results


def suspects_in(results):
    assert results
    return [(name, result.suspects) for name, result in results if result.suspects]
