"""The parts of the site that need no Sphinx. ``make site`` checks the rest."""

import re

from manual import gallery, navigation, reference


def listed(menu):
    return [line for line in menu.splitlines() if line and line[0] not in "`:"]


def test_the_menu_takes_in_new_pages_and_leaves_out_absent_ones():
    pages = ["README", "docs/new", "docs/rules", "docs/suites/README", "docs/suites/added"]
    assert listed(navigation.of_site(pages, ["signals"])) == [
        "docs/rules", "docs/suites/README", "reference/signals", "docs/new",
    ]  # fmt: skip
    assert listed(navigation.of_folder("docs/suites", pages)) == ["/docs/suites/added"]


def test_the_reference_has_one_entry_for_each_public_name(tmp_path):
    reference.write(tmp_path / "reference")
    for module in reference.PAGES:
        page = (tmp_path / "reference" / f"{module}.rst").read_text("utf-8")
        entries = re.findall(r"^\.\. (?:auto\w+|data|object):: (\w+)$", page, re.MULTILINE)
        assert sorted(entries) == sorted(reference.public_names(module))
    assert ".. autoclass:: Regression\n" in (tmp_path / "reference/signals.rst").read_text("utf-8")


def test_a_gallery_page_gets_its_output_and_figures(tmp_path):
    page = tmp_path / "page.md"
    quiet = '```python\nx = 2\nopen("chart.png", "w").close()\n```\n'
    loud = "```python\nprint(x + 1)\n```\n"
    page.write_text(f"{quiet}\nThen:\n\n{loud}\n```text\nstale\n```\n\nEnd.\n")
    gallery.refresh(page)
    assert page.read_text() == f"{quiet}\nThen:\n\n{loud}\n```text\n3\n```\n\nEnd.\n"
    assert (tmp_path / "chart.png").exists()
