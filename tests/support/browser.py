"""Looking at a report in Chromium."""

import base64
import contextlib
import shutil

from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
_IMAGES = "[...document.images].map(i => [i.alt, i.naturalWidth, i.width, i.currentSrc])"
_SMALLEST_TEXT = 10.5
_OVERLAPS = """() => {
    const texts = [...document.querySelectorAll("text")];
    const boxes = texts.map(text => [text.textContent, text.getBoundingClientRect()]);
    const frame = document.querySelector("svg").getBoundingClientRect(), found = [];
    boxes.forEach(([text, a], i) => {
        if (a.left < frame.left - 2 || a.right > frame.right + 2) found.push(`${text} is cut off`);
        for (const [other, b] of boxes.slice(i + 1)) {
            const wide = Math.min(a.right, b.right) - Math.max(a.left, b.left);
            const high = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
            if (wide > 1 && high > 4) found.push(`${text} overlaps ${other}`);
        }
    });
    return found;
}"""


@contextlib.contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)


def faults(browser, path, width):
    """What a reader would stumble on. Any request beyond the file is blocked and listed."""
    found = []
    page = browser.new_page(viewport={"width": width, "height": 900})
    page.route("http*://**", lambda route: (found.append(route.request.url), route.abort()))
    page.on("console", lambda message: found.append(message.text))
    page.goto(path.as_uri())
    if page.evaluate("document.documentElement.scrollWidth") > width:
        found.append("the page scrolls sideways")
    for title, drawn_width, shown_width, source in page.evaluate(_IMAGES):
        page.set_content(base64.b64decode(source.partition(",")[2]).decode())
        problems = page.evaluate(_OVERLAPS) if drawn_width else ["not drawn"]
        # Text is 10 points, of which there are three in four pixels.
        if shown_width * 10 < _SMALLEST_TEXT * drawn_width * 0.75:
            problems.append("the text is too small")
        found += [f"{title}: {problem}" for problem in problems]
    page.close()
    return found
