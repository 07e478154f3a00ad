"""Gathers the pages, adds the reference and the navigation, and runs Sphinx on them."""

from __future__ import annotations

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from sphinx.cmd.build import build_main

from manual import navigation, reference

ROOT = Path(__file__).parents[1]
SITE = ROOT / "site"
# Pages keep their places, so the same links work in the repository and on the site.
BESIDE_THE_README = ("*.md", "LICENSE*", "CITATION*")


def gather(source: Path) -> None:
    shutil.copytree(ROOT / "docs", source / "docs")
    for pattern in BESIDE_THE_README:
        for file in ROOT.glob(pattern):
            shutil.copy(file, source)
    reference.write(source / "reference")
    pages = [page.relative_to(source).with_suffix("").as_posix() for page in source.rglob("*.md")]
    with (source / "README.md").open("a", encoding="utf-8") as readme:
        readme.write(navigation.of_site(pages, reference.PAGES))
    for folder in navigation.FOLDERS:
        with (source / folder / "README.md").open("a", encoding="utf-8") as overview:
            overview.write(navigation.of_folder(folder, pages))


def main() -> int:
    """Any warning, such as a link to a missing page or heading, fails the build."""
    with TemporaryDirectory() as scratch:
        source, built = Path(scratch, "source"), Path(scratch, "html")
        gather(source)
        options = ["--quiet", "--fail-on-warning", "--conf-dir", ROOT / "manual"]
        options += ["--doctree-dir", Path(scratch, "doctrees")]
        if failure := build_main([str(part) for part in (*options, source, built)]):
            return failure
        shutil.copy(built / "README.html", built / "index.html")
        shutil.rmtree(SITE, ignore_errors=True)
        shutil.copytree(built, SITE)
    print(f"Wrote {SITE / 'index.html'}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
