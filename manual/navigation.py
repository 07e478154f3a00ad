"""The site's menu. A page that is not listed here appears under "More"."""

from __future__ import annotations

from collections.abc import Iterable

# Each of these folders has a README, under which its other pages are listed.
FOLDERS = ("docs/gallery", "docs/suites")
GUIDE = {
    "Start here": "quick-start gallery/README glossary",
    "Data": "data-and-timing files goyal-welch vintages trading-days",
    "Using it": "plugins command sweeps reports committee extending",
    "Forecasts": "signals forecasts features indices regimes bayesian economies learning "
    "predictable-portfolio",
    "Portfolios": "rules several-assets allocating",
    "Judging results": "verdict scores inference leaks in-sample referee paper suites/README",
}
PROJECT = ("docs/performance", "docs/architecture", "CONTRIBUTING", "CHANGELOG")


def of_site(pages: Iterable[str], reference: Iterable[str]) -> str:
    """The menu, as Markdown to append to the front page."""
    left = {page for page in pages if _folder(page) not in FOLDERS or page.endswith("/README")}
    left.remove("README")
    menu = {title: [f"docs/{name}" for name in names.split()] for title, names in GUIDE.items()}
    menu = {title: [page for page in listed if page in left] for title, listed in menu.items()}
    menu["API reference"] = [f"reference/{name}" for name in reference]
    menu["The project"] = [page for page in PROJECT if page in left]
    menu["More"] = sorted(left.difference(*menu.values()))
    return "".join(_tree(listed, f":caption: {title}") for title, listed in menu.items() if listed)


def of_folder(folder: str, pages: Iterable[str]) -> str:
    inside = [page for page in pages if _folder(page) == folder and not page.endswith("/README")]
    return _tree(f"/{page}" for page in sorted(inside))


def _folder(page: str) -> str:
    return page.rpartition("/")[0]


def _tree(pages: Iterable[str], *options: str) -> str:
    return "\n".join(["", "```{toctree}", ":hidden:", *options, "", *pages, "```", ""])
