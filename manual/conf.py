"""Sphinx's settings. Neither the build nor the pages use the network."""

import backtest

project = "equity-timing"
release = backtest.__version__
root_doc = "README"
extensions = ["myst_parser", "sphinx.ext.autodoc"]

myst_heading_anchors = 4
smartquotes = False  # it would turn the -- of a flag into a dash
autodoc_typehints = "none"
autodoc_member_order = "bysource"
autodoc_inherit_docstrings = False
add_module_names = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"{project} {release}"
html_static_path = ["static"]
html_css_files = ["manual.css"]
html_copy_source = False
html_show_copyright = False
html_show_sphinx = False
html_domain_indices = False
