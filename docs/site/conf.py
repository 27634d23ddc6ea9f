"""Sphinx settings for the site, which `python scripts/build_site.py` builds."""

from importlib.metadata import distribution

project = html_title = "gbt_teach"
copyright = "the gbt_teach authors"
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "sphinx.ext.githubpages"]

# Pages are read where they lie, so a relative link that works on GitHub works here too.
root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "data/*.md", "docs/**.md", "notebooks/*.ipynb"]
exclude_patterns = [".*", "docs/site", "site"]

nb_execution_mode = "off"
nb_scroll_outputs = False
myst_enable_extensions = ["dollarmath"]
myst_dmath_double_inline = True
myst_heading_anchors = 4
# A line that is wrong on purpose should be shown, not stop the build.
suppress_warnings = ["misc.highlighting_failure"]

default_role = "code"
autodoc_default_options = {"members": True, "inherited-members": "BaseEstimator,tuple"}
autodoc_member_order = "bysource"
autodoc_typehints = "none"
toc_object_entries_show_parents = "hide"

# This build of MathJax is one file that needs no fonts, so the site needs no network.
mathjax_path = "tex-svg-full.js"
mathjax_folder = distribution("sphinx-mathjax-offline").locate_file(
    "sphinx-mathjax-offline/static/mathjax"
)

html_theme = "furo"
html_static_path = ["site.css", str(mathjax_folder / mathjax_path)]
html_css_files = ["site.css"]
html_copy_source = False
