"""A report as one self-contained page."""

from __future__ import annotations

import base64
import re
from functools import cache, partial

import jinja2

from backtest.document.parts import SENTENCE_END, Chart, Content
from backtest.document.table import PlainTable, spans

_MOST_SECTIONS_UNLISTED = 4
_DATE = re.compile(r"(\b\d{4}-\d\d\b(?:-\d\d\b)?)")


def page(report: Content) -> str:
    contents = len(report.sections) > _MOST_SECTIONS_UNLISTED
    return _templates().get_template("page.html").render(report=report, contents=contents)


def fragment(report: Content) -> str:
    return _templates().get_template("body.html").render(report=report, contents=False)


def _images(chart: Chart) -> list[str | None]:
    from backtest.document.drawing import svgs

    drawn = svgs(chart.draw, chart.grid, chart.height)
    return [
        f"data:image/svg+xml;base64,{base64.b64encode(s).decode()}" if s else None for s in drawn
    ]


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("backtest.document"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.filters["images"] = _images
    templates.filters["first_sentence"] = partial(SENTENCE_END.split, maxsplit=1)
    templates.filters["dates"] = _DATE.split
    templates.filters["spans"] = spans
    templates.tests["table"] = lambda part: isinstance(part, PlainTable)
    return templates
