"""Where plugins live: a user's own files, and the installed packages."""

import hashlib
import importlib.machinery
import importlib.util
import sys
from collections.abc import Iterable
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from types import ModuleType

from backtest.errors import BacktestError, PluginError, require

PLUGIN_ENTRY_POINTS = "backtest.plugins"
_FILES: dict[Path, ModuleType] = {}


def loaded_files() -> Iterable[Path]:
    return _FILES


def load_file(path: Path) -> ModuleType:
    """Import a user's file under a private name, so that it may be called strategies.py."""
    path = path.expanduser().resolve()
    if path in _FILES:
        return _FILES[path]
    require(path.is_file(), f"There is no file {path}.")
    name = f"_backtest_user_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
    loader = importlib.machinery.SourceFileLoader(name, str(path))
    spec = importlib.util.spec_from_file_location(name, path, loader=loader)
    assert spec is not None
    module = _FILES[path] = sys.modules[name] = importlib.util.module_from_spec(spec)
    # Last on the path: the file may import its neighbours, but they may not hide our packages.
    sys.path.append(str(path.parent))
    try:
        loader.exec_module(module)
    except Exception as error:
        hint = _hiding_hint(error, path.parent)
        raise PluginError(
            f"{path.name} could not be loaded: {type(error).__name__}: {error}{hint}"
        ) from error
    return module


def _hiding_hint(error: Exception, folder: Path) -> str:
    name = getattr(error, "name", None) if isinstance(error, ImportError) else None
    if name in installed_packages() and (folder / f"{name}.py").is_file():
        return f". {folder / f'{name}.py'} has the name of our package {name}: rename it."
    return ""


@cache
def installed_packages() -> dict[str, ModuleType]:
    """Every package that offers plugins, ours and third parties'."""
    packages = {"backtest": sys.modules["backtest"]}
    for entry in entry_points(group=PLUGIN_ENTRY_POINTS):
        spec = importlib.util.find_spec(entry.module)
        if entry.module in ("signals", "strategies") and spec and spec.parent != entry.module:
            raise BacktestError(f"{spec.origin} hides our package {entry.module}: rename it.")
        packages[entry.module] = entry.load()
    return packages
