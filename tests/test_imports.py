"""What the import contracts cannot say: no cycle among files, and no private door for built-ins."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import backtest
from backtest import datasets, extending, insample

ROOT = Path(__file__).parents[1]
PUBLIC = {module.__name__: module for module in (backtest, datasets, extending, insample)}


def public_names(module):
    return getattr(module, "__all__", [name for name in vars(module) if not name.startswith("_")])


def files_of(*packages):
    return {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
        for package in packages
        for path in (ROOT / package).rglob("*.py")
    }


def imports_of(path):
    """Each (module, name), wherever in the file it is imported."""
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from ((node.module, alias.name) for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from ((alias.name, None) for alias in node.names)


def test_no_file_imports_one_that_imports_it():
    files = files_of("backtest", "signals", "strategies")
    graph = {
        name: {
            f"{module}.{member}" if f"{module}.{member}" in files else module
            for module, member in imports_of(path)
        }
        for name, path in files.items()
    }
    assert set(TopologicalSorter(graph).static_order()) >= set(files)


@pytest.mark.parametrize("package", ["signals", "strategies"])
def test_built_ins_import_only_public_names(package):
    private = [
        (file, module, name)
        for file, path in files_of(package).items()
        for module, name in imports_of(path)
        if module.partition(".")[0] == "backtest"
        and not (module in PUBLIC and name in (None, *public_names(PUBLIC[module])))
    ]
    assert private == []


def test_every_name_for_extenders_is_in_the_manual():
    page = (ROOT / "docs" / "extending.md").read_text("utf-8")
    assert [name for name in public_names(extending) if f"`{name}`" not in page] == []
