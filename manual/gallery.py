"""Runs the gallery's pages, and writes their figures and what they print back into the docs."""

from __future__ import annotations

import io
import os
import re
import shutil
import textwrap
from contextlib import chdir, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

GALLERY = Path(__file__).parents[1] / "docs" / "gallery"
EXAMPLE = re.compile(r"(?P<block>```python\n(?P<code>.*?)```\n)(?:\n```text\n.*?```\n)?", re.DOTALL)
COLUMNS = 84  # what fits a page without scrolling


def fitted(paragraph: str) -> str:
    """Long sentences are wrapped. A table, which has runs of spaces, is left whole."""
    lines = [line.rstrip() for line in paragraph.splitlines()]
    if "  " in paragraph or all(len(line) <= COLUMNS for line in lines):
        return "\n".join(lines)
    return textwrap.fill(paragraph, COLUMNS)


def with_printouts(page: Path) -> str:
    """The page, with each Python block followed by a text block of its output, if it has any.

    The code runs in the working directory, and leaves its files there.
    """
    namespace: dict[str, Any] = {"__name__": "example"}

    def with_output(example: re.Match[str]) -> str:
        with redirect_stdout(io.StringIO()) as printed:
            exec(compile(example["code"], str(page), "exec"), namespace)
        output = "\n\n".join(map(fitted, printed.getvalue().strip("\n").split("\n\n")))
        return example["block"] + (f"\n```text\n{output}\n```\n" if output else "")

    return EXAMPLE.sub(with_output, page.read_text("utf-8"))


def refresh(page: Path) -> None:
    with TemporaryDirectory() as scratch, chdir(scratch):
        text = with_printouts(page)
        for figure in Path().glob("*.png"):
            shutil.copy(figure, page.parent)
    page.write_text(text, "utf-8")


if __name__ == "__main__":
    os.environ["COLUMNS"] = str(COLUMNS)
    for page in sorted(GALLERY.glob("*.md")):
        refresh(page)
