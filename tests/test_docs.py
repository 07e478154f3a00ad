"""The examples in the README and the manual run, page by page, and their links lead somewhere."""

import os
import re
import shlex
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

import pytest
from matplotlib import pyplot

from backtest import extending
from backtest.datasets import sources
from backtest.reports import many, single
from backtest.reports.table import beside
from backtest.scores import table
from manual import gallery
from tests.support.command import command

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"(?:<!-- (?P<mark>[^>]*) -->\n)?```(?P<kind>\w*)\n(?P<code>.*?)```", re.DOTALL)


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


@pytest.fixture
def registries():
    """What a page adds with add_score, add_section or add_source is taken away again."""
    with ExitStack() as stack:
        for registry in (table.SCORES, table.EVERY_SCORE, single.ADDED_SECTIONS, sources.SOURCES):
            stack.enter_context(mock.patch.dict(registry))
        yield


@each([page for page in PAGES if page.parent.name != "gallery"])
def test_examples_run(page, tmp_path, monkeypatch, registries, capsys):
    """A block marked "file NAME" is saved, "run" holds commands, and "printed" their output."""
    monkeypatch.chdir(tmp_path)
    namespace, needs_data = {"__name__": "example"}, False
    for block in BLOCK.finditer(page.read_text("utf-8")):
        mark = block["mark"] or ""
        if mark == "needs data" and not os.environ.get("BACKTEST_DATA"):
            needs_data = True
        elif mark.startswith("file "):
            Path(mark.removeprefix("file ")).write_text(block["code"], "utf-8")
        elif mark == "printed":
            assert " ".join(block["code"].split()) in " ".join(capsys.readouterr().out.split())
        elif mark == "run":
            for line in block["code"].replace("\\\n", "").splitlines():
                outcome = command(*shlex.split(line, comments=True)[1:])
                assert outcome.code == 0, f"{line}\n{outcome.error}"
        elif block["kind"] == "python":
            exec(compile(block["code"], str(page), "exec"), namespace)
    pyplot.close("all")
    if needs_data:
        pytest.skip("some examples need the publishers' files: set BACKTEST_DATA to their folder")


@each([page for page in PAGES if page.parent.name == "gallery"])
def test_the_gallery_shows_what_its_code_prints(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", str(gallery.COLUMNS))
    current = gallery.with_printouts(page)
    pyplot.close("all")
    assert current == page.read_text("utf-8"), "`make gallery` remakes the printouts."


def test_names_stay_where_earlier_manuals_import_them():
    assert many.comparison_table is extending.comparison_table
    assert beside is extending.beside


@each(PAGES)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", BLOCK.sub("", page.read_text("utf-8")))
    assert [link for link in links if not (page.parent / link).exists()] == []
