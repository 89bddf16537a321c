"""Sphinx settings. Build the site with ``uv run --group docs sphinx-build -W docs site``."""

import logging
import re
from importlib import metadata

project = "groupmodels"
release = metadata.version(project)
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

html_theme = "furo"
html_show_copyright = False
myst_heading_anchors = 3

# Docstrings put other names in single backticks.
default_role = "py:obj"
add_module_names = False
autodoc_default_options = {"members": True}
autodoc_member_order = "bysource"
# The annotations use aliases from private modules; the docstrings say what each argument takes.
autodoc_typehints = "none"
napoleon_google_docstring = False
napoleon_use_ivar = True

# PyTensor logs its settings as autodoc imports it.
logging.getLogger("pytensor.configparser").setLevel(logging.WARNING)


def escape_bars(app, what, name, obj, options, lines):
    """Docstrings write norms as |x|, which reStructuredText would take for a substitution."""
    in_example = False
    for index, line in enumerate(lines):
        in_example = line.lstrip().startswith(">>>") or (in_example and bool(line.strip()))
        if not in_example:
            lines[index] = re.sub(r"(``.*?``)|\|", lambda found: found[1] or r"\|", line)


def setup(app):
    """Register the hooks."""
    app.connect("autodoc-process-docstring", escape_bars)
