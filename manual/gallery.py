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


def fitted(line: str) -> str:
    """Sentences are wrapped. A table's rows, which have runs of spaces, are left whole."""
    return line.rstrip() if "  " in line else textwrap.fill(line, COLUMNS)


def refresh(page: Path) -> None:
    """Each Python block is followed by a text block with its output, if it has any."""
    namespace: dict[str, Any] = {"__name__": "example"}

    def with_output(example: re.Match[str]) -> str:
        with redirect_stdout(io.StringIO()) as printed:
            exec(compile(example["code"], str(page), "exec"), namespace)
        output = "\n".join(map(fitted, printed.getvalue().splitlines())).strip("\n")
        return example["block"] + (f"\n```text\n{output}\n```\n" if output else "")

    with TemporaryDirectory() as scratch, chdir(scratch):
        text = EXAMPLE.sub(with_output, page.read_text("utf-8"))
        for figure in Path().glob("*.png"):
            shutil.copy(figure, page.parent)
    page.write_text(text, "utf-8")


if __name__ == "__main__":
    os.environ["COLUMNS"] = str(COLUMNS)
    for page in sorted(GALLERY.glob("*.md")):
        refresh(page)
