"""Finding a source's file: in the user's folder, in the cache, or at its publisher."""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path

from backtest.datasets.reading.cells import FilePath, as_path
from backtest.datasets.releases.archives import files_in
from backtest.datasets.sources import SOURCES, Source, french_source, source_named
from backtest.errors import DataError
from backtest.files import write_atomically


def cache_folder() -> Path:
    from platformdirs import user_cache_path

    return Path(os.environ.get("BACKTEST_CACHE") or user_cache_path("equity-timing")).expanduser()


def cached_sources() -> list[Source]:
    """The sources that are in the cache and can be downloaded again."""
    names = {source.file: source.name for source in SOURCES.values()}
    found = []
    for file in sorted(cache_folder().glob("*.*")):
        stem = re.sub(r"(\d{4}-\d\d)-md", r"fred-md-\1", file.stem)
        with suppress(DataError):
            source = source_named(names.get(file.name, stem))
            if source.url and source.file == file.name:
                found.append(source)
    return found


def local_copies(source: Source) -> list[Path]:
    """The copies in the folder BACKTEST_DATA, newest vintage first, and then the cached one."""
    copies = []
    if folder := os.environ.get("BACKTEST_DATA"):
        if not Path(folder).expanduser().is_dir():
            raise DataError(f"BACKTEST_DATA names {folder}, which is not a folder.")
        for parent, _, names in os.walk(Path(folder).expanduser()):
            copies += [Path(parent, name) for name in names if source.is_named(name)]

    def vintage(path: Path) -> tuple[bool, list[str], bool, bool, Path]:
        years = re.findall(r"20\d\d(?:-\d\d)?(?!\d)", path.stem.replace("-rev-", "-"))
        # Of one vintage, a workbook has more digits than its export.
        usual = path.name in (source.file, source.corrected)
        return usual, years, "-rev-" in path.stem, path.suffix.startswith(".xls"), path

    cached = cache_folder() / source.file
    return sorted(copies, key=vintage, reverse=True) + [cached] * cached.is_file()


def fetch(source: Source) -> Path:
    """Download a source into the cache, replacing an older copy only if the new one is sound."""
    from backtest.datasets.download import AbsentError, DownloadError, download

    mirror = os.environ.get("BACKTEST_MIRROR", "").rstrip("/")
    url = f"{mirror}/{source.file}" if mirror else source.url
    try:
        if not source.url:
            raise DownloadError("it has no fixed address")
        if os.environ.get("BACKTEST_OFFLINE", "0") not in ("", "0"):
            raise DownloadError("BACKTEST_OFFLINE is set")
        target = cache_folder() / source.file
        if source.corrected:
            with suppress(AbsentError):
                return download(
                    f"{url.rpartition('/')[0]}/{source.corrected}", target, source.column
                )
        return download(url, target, source.column)
    except DownloadError as error:
        raise DataError(
            f"{source.name} ({source.about}) cannot be downloaded: {error}. Get it from "
            f"{source.page} and save it as {source.file} in the folder that BACKTEST_DATA names, "
            f"or in {cache_folder()}."
        ) from error


def locate(name: str) -> Path:
    """The file of a named source: from BACKTEST_DATA, else the cache, else its publisher."""
    source = source_named(name)
    copies = local_copies(source)
    return copies[0] if copies else _from_archive(source) or fetch(source)


def _from_archive(source: Source) -> Path | None:
    """A vintage of FRED-MD, unpacked into the cache from an archive in BACKTEST_DATA or there."""
    if not re.fullmatch(r"fred-md-\d{4}-\d\d", source.name):
        return None
    for folder in filter(None, [os.environ.get("BACKTEST_DATA"), cache_folder()]):
        zips = sorted(Path(folder).expanduser().rglob("*.zip"))
        for archive in (one for one in zips if re.search("fred.?md", one.name, re.IGNORECASE)):
            found = {f.name: f.read_bytes() for f in files_in(archive) if source.is_named(f.name)}
            if found:
                content = found.get(source.corrected) or found[max(found)]
                return write_atomically(cache_folder() / source.file, content)
    return None


def path_of(source: FilePath) -> Path:
    """A reader's argument as a path: a file if there is one, and otherwise a source's name."""
    path = as_path(source)
    if not isinstance(source, str) or path.is_file() or path.name != source:
        return path
    # A file name stands for a source only if it is a listed one, so a typo downloads nothing.
    listed = french_source(source).name.casefold() in SOURCES and "_" in source
    return path if path.suffix and not listed else locate(source)
