"""From what a user types to plugins: their own files, and installed plugins by name."""

from __future__ import annotations

import ast
import inspect
import re
from collections.abc import Iterable
from pathlib import Path
from types import ModuleType
from typing import Any

from backtest.cli.modules import installed_packages, load_file
from backtest.errors import BacktestError, PluginError, SettingsError, require, unknown_name

_FILE = re.compile(r"(?P<path>.+\.py)(?::(?P<name>.+))?", re.IGNORECASE)
_TABLE = re.compile(r"[^(]+\.(csv|tsv|txt|xlsx?|parquet|zip|gz)", re.IGNORECASE)
_FLAGS = {
    "Strategy": "a whole strategy: name it without --signal or --rule",
    "Signal": "a signal: name it with --signal {}",
    "Allocation": "a rule: name it with --rule {}, beside a --signal",
}


def plugins(text: str, role: type) -> dict[str, Any]:
    """The plugins that ``text`` names, by label. A bare FILE.py gives all it has of this role."""
    from backtest.plugins.base import describe, require_plugin

    match = _FILE.fullmatch(text.strip())
    if not (match and Path(match["path"]).expanduser().is_file()):
        _refuse_misplaced(text.strip(), role)
    module = load_file(Path(match["path"])) if match else None
    if match and module and not match["name"]:
        return _defined_in(module, role, match["path"])
    expression = match["name"] if match else text
    plugin = evaluate(expression, module)
    for other, flag in _FLAGS.items():
        named = [base.__name__ for base in type(plugin).__mro__]
        if other in named and role.__name__ in set(_FLAGS) - set(named):
            raise SettingsError(f"{expression} is {flag.format(text)}.")
    require_plugin(plugin, role)
    return {expression if match else describe(plugin): plugin}


def _refuse_misplaced(text: str, role: type) -> None:
    """The usual slips, each with what to write instead."""
    require(
        not _TABLE.fullmatch(text),
        f"{text} is not a plugin. For a file of data, say --data {text}.",
    )
    require(
        not re.search(r"\(.*\.py:", text),
        "A class from a file cannot stand inside a built-in. Say --signal FILE.py:Class and --rule "
        "FILE.py:Class, or put FILE.py: first, as in 'mine.py:Timing(Drift, MertonTiming)'.",
    )
    if text.isidentifier() and _named(text, None, any_case=True) is None:
        column = f" For a column, say 'Regression({text})'." if role.__name__ == "Signal" else ""
        offered = _offered(role)
        # "Trend" is more likely TrendFollowing than Blend, which is nearer in spelling.
        longer = " or ".join(repr(name) for name in offered if text.lower() in name.lower())
        unknown = f"There is no plugin {text!r}. Did you mean {longer}?"
        unknown = unknown if longer else unknown_name("plugin", text, offered)
        raise SettingsError(f"{unknown} Your own is FILE.py:{text}.{column}")


def _offered(role: type) -> list[str]:
    """The installed plugins of a role."""
    found = {name: getattr(package, name) for name, package in _names(None).items()}
    classes = {name: one for name, one in found.items() if inspect.isclass(one)}
    return [
        n for n, one in classes.items() if issubclass(one, role) and not inspect.isabstract(one)
    ]


def one_plugin(text: str, role: type) -> Any:
    found = plugins(text, role)
    require(len(found) == 1, f"{text} has several: {', '.join(found)}. Pick one with {text}:Name.")
    return next(iter(found.values()))


def all_plugins(texts: Iterable[str], role: type) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for text in texts:
        for name, plugin in plugins(text, role).items():
            found[f"{name} ({text})" if name in found else name] = plugin
    return found


def evaluate(text: str, module: ModuleType | None = None) -> Any:
    """Build a value such as ``Regression(dp, window=120)`` from plugin names and literals.

    Nothing else is executed. A bare word inside it that names no plugin is a string.
    """
    try:
        tree = ast.parse(text.strip(), mode="eval").body
    except SyntaxError:
        raise SettingsError(
            f"Cannot read {text!r}: write it like Regression(dp), Regression('two words') or "
            "FILE.py:Class."
        ) from None

    def build(node: ast.expr, *, outermost: bool = False) -> Any:
        if isinstance(node, ast.Call | ast.Name):
            callee = node.func if isinstance(node, ast.Call) else node
            name = ast.unparse(callee)
            strict = outermost or isinstance(node, ast.Call)
            target = _named(name, module, any_case=strict)
            if target is None:
                require(not strict, unknown_name("plugin", name, _names(module)))
                return name
            if isinstance(node, ast.Name):
                return _made(target, name, [], {}) if _is_maker(target) else target
            settings = {str(keyword.arg): build(keyword.value) for keyword in node.keywords}
            return _made(target, name, [build(argument) for argument in node.args], settings)
        if isinstance(node, ast.List | ast.Tuple):
            return tuple(map(build, node.elts))
        if isinstance(node, ast.Dict):
            return {build(k): build(v) for k, v in zip(node.keys, node.values, strict=True) if k}
        try:
            return ast.literal_eval(node)
        except ValueError:
            raise SettingsError(
                f"Cannot read {ast.unparse(node)!r}. Put a column's name in quotes if it is not "
                "one word."
            ) from None

    return build(tree, outermost=True)


def value(text: str) -> Any:
    """A setting typed on the command line: a literal, a plugin, or else the text itself."""
    words = {"true": True, "false": False, "none": None}
    if text.lower() in words:
        return words[text.lower()]
    try:
        return evaluate(f"[{text}]")[0] if "," not in text or "(" in text else evaluate(f"[{text}]")
    except SettingsError:
        if "(" in text:
            raise
        return text


def _names(module: ModuleType | None) -> dict[str, ModuleType]:
    """Where each public class lives. A user's file comes first."""
    found = {
        name: package
        for package in installed_packages().values()
        for name in getattr(package, "__all__", vars(package))
        if name[0].isupper() and not name.endswith("Error")
    }
    if module is None:
        return found
    own = [name for name in vars(module) if not name.startswith("_")]
    return found | dict.fromkeys(own, module)


def _named(name: str, module: ModuleType | None, *, any_case: bool) -> Any:
    names = _names(module)
    first, *attributes = name.split(".")
    if any_case and first not in names:
        first = next((known for known in names if known.lower() == first.lower()), first)
    if first not in names or any(part.startswith("_") for part in attributes):
        return None
    target = getattr(names[first], first)
    for part in attributes:
        target = getattr(target, part, None)
    return target


def _is_maker(target: object) -> bool:
    return inspect.isclass(target) or inspect.isfunction(target)


def _made(maker: Any, name: str, arguments: list[Any], settings: dict[str, Any]) -> Any:
    try:
        return maker(*arguments, **settings)
    except BacktestError:
        raise
    except Exception as error:
        problem = f"{type(error).__name__}: {error}{_usage(maker, name, arguments, settings)}"
        raise PluginError(f"{name} could not be made: {problem}") from error


def _usage(maker: Any, name: str, arguments: list[Any], settings: dict[str, Any]) -> str:
    """How to call it, if the call did not fit."""
    try:
        signature = inspect.signature(maker)
    except (TypeError, ValueError):
        return ""
    try:
        signature.bind(*arguments, **settings)
    except TypeError:
        bare = [one.replace(annotation=one.empty) for one in signature.parameters.values()]
        return f". It takes {name}{inspect.Signature(bare)}."
    return ""


def _defined_in(module: ModuleType, role: type, path: str) -> dict[str, Any]:
    """A file's ready-made plugins of a role, and its classes of that role which have none."""
    public = {name: one for name, one in vars(module).items() if not name.startswith("_")}
    made = {name: one for name, one in public.items() if isinstance(one, role)}
    used = {type(one) for one in made.values()}
    own: dict[str, Any] = {
        name: one
        for name, one in public.items()
        if inspect.isclass(one) and one.__module__ == module.__name__ and issubclass(one, role)
    }
    for name, one in own.items():
        if one not in used and not inspect.isabstract(one):
            made[name] = _made(one, name, [], {})
    if not made:
        hint = " For a signal, use --signal FILE.py." if role.__name__ == "Strategy" else ""
        for name, one in own.items():
            hint = f" {name} lacks the method {', '.join(one.__abstractmethods__)}."
        raise SettingsError(f"{path} defines no subclass of backtest.{role.__name__} to run.{hint}")
    return made
