"""Sphinx settings for `./run manual`. The source folder is the checkout, so links stay relative."""

import importlib
import inspect
import re
import shutil
from pathlib import Path

from sphinx.util import logging

import leakybayes
from leakybayes.discovery import parameter_table
from leakybayes.parameters import Parameters

project = html_title = "leakybayes"
release = leakybayes.__version__
root_doc = "README"
include_patterns = ["*.md", "docs/**.md"]
exclude_patterns = [".*", "benchmarks", "build", "manual", "report", "tests"]
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]
default_role = "code"
myst_heading_anchors = 3
smartquotes = False

html_theme = "furo"
html_copy_source = html_show_copyright = False
add_module_names = False
toc_object_entries_show_parents = "hide"
autodoc_inherit_docstrings = False
autodoc_typehints = "none"
napoleon_custom_sections = ["Returns"]  # Prose, not a list of names and types.

_log = logging.getLogger(__name__)
#: What several modules export is documented in the first.
_documented = []


def _add_contents(app, name, source):
    """List the pages as the README's table does, and document the modules that headings name."""
    if name == root_doc:
        pages = re.findall(r"\]\(([^)#]+\.md)\)", source[0].partition("## Manual")[2])
        source[0] += "\n```{toctree}\n:hidden:\n" + "\n".join(pages) + "\n```\n"
    elif name.endswith("reference/index"):
        source[0] += "\n```{toctree}\n:glob:\n:maxdepth: 1\n*\n```\n"
    elif "reference/" in name:
        for module in re.findall(r"(?m)^#+ `(.+)`$", source[0]):
            heading = f"`{module}`\n"
            source[0] = source[0].replace(heading, heading + _reference_of(module), 1)


def _reference_of(module_name):
    module = importlib.import_module(module_name)
    lines = ["```{eval-rst}", f".. automodule:: {module_name}"]
    for name in sorted(module.__all__, key=str.lower):
        found = getattr(module, name)
        if inspect.ismodule(found) or not callable(found) or found in _documented:
            continue
        _documented.append(found)
        if not found.__doc__ or found.__doc__.startswith(f"{name}("):
            _log.warning("%s.%s is public and has no docstring", module_name, name)
        is_class = inspect.isclass(found)
        lines += ["", f".. auto{'class' if is_class else 'function'}:: {name}"]
        lines += ["   :members:", "   :exclude-members: model_config, set"] * is_class
    return "\n".join(["", *lines, "```", ""])


def _is_parameters(found):
    return inspect.isclass(found) and issubclass(found, Parameters)


def _shorten_signature(app, what, name, found, options, signature, returned):
    return ("", None) if _is_parameters(found) else None


def _add_parameters(app, what, name, found, options, lines):
    """Give each model, task, prior and cost the table of its parameters."""
    if not (_is_parameters(found) and found.model_fields):
        return
    lines += ["", ".. list-table::", "   :header-rows: 1", "   :widths: 22 22 56", ""]
    lines += ["   * - Parameter", "     - Default", "     - Meaning"]
    for parameter, default, unit, meaning in parameter_table(found).itertuples(index=False):
        if not meaning:
            _log.warning("%s: the parameter %s has no description", name, parameter)
        meaning = re.sub(r"([*|_])(?=(?:[^`]*`[^`]*`)*[^`]*$)", r"\\\1", meaning)
        lines += [f"   * - ``{parameter}``", f"     - ``{default}`` {unit}", f"     - {meaning}"]
    lines.append("")


def _copy_first_page(app, error):
    if error is None:
        shutil.copy(Path(app.outdir, f"{root_doc}.html"), Path(app.outdir, "index.html"))


def setup(app):
    app.connect("source-read", _add_contents)
    app.connect("autodoc-process-signature", _shorten_signature)
    app.connect("autodoc-process-docstring", _add_parameters)
    app.connect("build-finished", _copy_first_page)
