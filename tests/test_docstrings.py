"""The docstrings of public names hold examples that run, and name the parameters."""

import doctest
import inspect
import re

import pytest
from matplotlib import pyplot

from backtest.extending import Plugin
from manual.reference import PAGES, public_names
from signals.economies import Economy

PUBLIC = {
    f"{module}.{name}": value
    for module in PAGES
    for name, value in public_names(module).items()
    if inspect.isclass(value) or inspect.isfunction(value)
}
# One name for each docstring, since some are exported twice.
WITH_EXAMPLES = {value: name for name, value in PUBLIC.items() if ">>>" in (value.__doc__ or "")}
BUILT_IN = {
    name: value
    for name, value in PUBLIC.items()
    if inspect.isclass(value)
    and issubclass(value, Plugin | Economy)
    and not inspect.isabstract(value)
    and not name.startswith("backtest.extending")
}
# The readers of publishers' files would need a download, and the rest are parts of plugins.
NEED_NO_EXAMPLE = ("backtest.datasets.", "backtest.extending.")
MAIN_CALLS = {
    name: value
    for name, value in PUBLIC.items()
    if inspect.isfunction(value) and not name.startswith(NEED_NO_EXAMPLE)
}


@pytest.mark.parametrize("name", WITH_EXAMPLES.values())
def test_the_example_prints_what_it_shows(name, tmp_path, monkeypatch):
    """It starts with no names, so it must also run when pasted."""
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(
        inspect.getdoc(PUBLIC[name]), {"__name__": "example"}, name, None, 0
    )
    failures = []
    outcome = doctest.DocTestRunner(verbose=False).run(example, out=failures.append)
    pyplot.close("all")
    assert outcome.attempted
    assert not outcome.failed, "".join(failures)


def test_every_built_in_and_main_call_has_an_example():
    wanted = BUILT_IN | MAIN_CALLS
    assert [name for name, value in wanted.items() if value not in WITH_EXAMPLES] == []


@pytest.mark.parametrize("name", BUILT_IN)
def test_a_built_in_names_its_parameters(name):
    """``calibrated_through`` is explained once, on ``Economy``."""
    prose = BUILT_IN[name].__doc__.partition(">>>")[0]
    named = set(re.findall(r"``(\w+)", prose)) | {"calibrated_through"}
    assert [one for one in inspect.signature(BUILT_IN[name]).parameters if one not in named] == []
