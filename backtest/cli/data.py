"""``backtest data``."""

from enum import StrEnum
from typing import Annotated

from typer import Argument

from backtest.cli.options import Names, OutputFlags, with_flags
from backtest.errors import DataError, require


class Action(StrEnum):
    list = "list"
    fetch = "fetch"
    refresh = "refresh"


@with_flags
def data(
    action: Annotated[
        Action,
        Argument(help="list the sources, fetch those not at hand, or refresh the cached copies."),
    ] = Action.list,
    names: Annotated[
        Names, Argument(help="Sources, such as goyal-welch or GS10. Needed only to fetch.")
    ] = None,
    *,
    output: OutputFlags,
) -> None:
    """List, fetch or refresh the publishers' files."""
    import pandas as pd

    from backtest import Report, Section, Table
    from backtest.datasets import locating, sources

    require(names or action is not Action.fetch, "Name what to fetch: see backtest data list.")
    chosen = [sources.source_named(name) for name in names or []]
    if not names:
        cached = locating.cached_sources()
        listed = dict.fromkeys([*sources.SOURCES.values(), *cached])
        chosen = cached if action is Action.refresh else list(listed)
    rows, problems = {}, []
    for source in chosen:
        copies = locating.local_copies(source)
        status = "at hand" if copies else "can be fetched" if source.url else "get by hand"
        if action is Action.refresh or (action is Action.fetch and not copies):
            try:
                downloaded, copies = locating.fetch(source), locating.local_copies(source)
            except DataError as problem:
                problems.append(str(problem))
                continue
            used = downloaded == copies[0]
            status = "downloaded" if used else "downloaded, but BACKTEST_DATA comes first"
        rows[source.name] = [source.about, status, str(copies[0]) if copies else source.page]
    if problems:
        raise DataError(" ".join(problems))
    frame = pd.DataFrame(
        list(rows.values()), pd.Index(list(rows), name="source"), ["holds", "status", "where"]
    )
    cache = f"Downloads are kept in {locating.cache_folder()}."
    output.show(Report("Data", [cache], [Section("", [Table("Sources", frame)] if rows else [])]))
