"""The site's copy of the source: a page for each file that a lesson or the manual points to.

A pointer is a link to a Python file, or a piece of code such as `gbt_teach/losses.py` or
`gbt_teach.scratch.grow_tree`. Each name in the API reference is one too.
"""

import inspect
import pkgutil
import re
from collections.abc import Iterator
from pathlib import Path

from docutils import nodes
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer
from refresh_lessons import ROOT
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.util.logging import getLogger

FILE = re.compile(r"gbt_teach/[a-z0-9_/]+\.py")
NAME = re.compile(r"(?:gbt_teach\.)?(scratch\.\w+)|gbt_teach\.([\w.]+)")


def connect(sphinx: Sphinx) -> None:
    files: set[str] = set()

    def add_links(_: Sphinx, page: nodes.document, name: str) -> None:
        def link(file: str, line: int, *text: nodes.Node) -> nodes.reference:
            if not (ROOT / file).is_file():
                getLogger(__name__).warning(f"There is no file {file}", location=name)
            files.add(file)
            address = sphinx.builder.get_relative_uri(name, f"source/{file}")
            return nodes.reference("", "", *text, refuri=address + f"#line-{line}" * bool(line))

        for download in list(page.findall(addnodes.download_reference)):
            if download["reftarget"].endswith(".py"):
                file, _path = sphinx.env.relfn2path(download["reftarget"], name)
                download.replace_self(link(file, 0, *download.children))
        for code in list(page.findall(nodes.literal)):
            if not isinstance(code.parent, nodes.reference) and (place := locate(code.astext())):
                code.replace_self(link(*place, code.deepcopy()))
        for signature in page.findall(addnodes.desc_signature):
            if place := locate(f"{signature.get('module')}.{signature.get('fullname')}"):
                signature += link(*place, nodes.inline("", "[source]", classes=["viewcode-link"]))

    def pages(_: Sphinx) -> Iterator[tuple[str, dict[str, str], str]]:
        for file in sorted(file for file in files if (ROOT / file).is_file()):
            text = (ROOT / file).read_text(encoding="utf-8")
            code = highlight(text, PythonLexer(), HtmlFormatter(linespans="line"))
            yield f"source/{file}", {"title": file, "body": f"<h1>{file}</h1>{code}"}, "page.html"

    sphinx.connect("doctree-resolved", add_links)
    sphinx.connect("html-collect-pages", pages)


def locate(pointer: str) -> tuple[str, int] | None:
    """The file and the line (0 for its top) that a piece of code names, if it names any of ours."""
    if FILE.fullmatch(pointer):
        return pointer, 0
    if not (name := NAME.fullmatch(pointer)):
        return None
    try:
        named = inspect.unwrap(pkgutil.resolve_name(f"gbt_teach.{name[1] or name[2]}"))
        file = Path(inspect.getfile(named)).resolve().relative_to(ROOT)
        return file.as_posix(), inspect.getsourcelines(named)[1]
    except (AttributeError, OSError, TypeError, ValueError):  # not code, or not ours
        return None
