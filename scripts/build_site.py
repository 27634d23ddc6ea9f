"""Build the course as a static site: the README, the lessons, docs/ and the API reference.

Lessons are shown as they were saved. Only those with an explorer that can step without a kernel
are run again, to draw its frames. A broken link or docstring fails the build.
"""

import argparse
import ast
import logging
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import nbformat
from IPython.core.inputtransformer2 import TransformerManager
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell
from refresh_lessons import ROOT, clean, execute
from sphinx.application import Sphinx
from sphinx.util.docutils import docutils_namespace, patch_docutils

from gbt_teach.exercises import solution
from gbt_teach.exercises.catalogue import Exercise, exercises

SKELETON = ROOT / "docs" / "site"
MAKES_A_PLAYER = re.compile(r"\b(stepper|shrinkage)\(")
BAR_OUTSIDE_CODE = re.compile(r"(`+[^`]+`+)|\|")
SAVED_COPY = """
```{note}
This is a saved copy. Views with buttons step here; the others are still pictures. To move every
slider and have your exercises checked, [run the course](../README.md).
```
"""
SHOW_PLAYERS = """
get_ipython().display_formatter.formatters["text/html"].for_type_by_name(
    "gbt_teach.viz.explorers.explorer",
    "Explorer",
    lambda explorer: explorer.to_html() if explorer.name in ("stepper", "shrinkage") else None,
)
"""


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "site", help="(default: site/)")
    out = parser.parse_args(arguments).out
    logging.getLogger("traitlets").setLevel(logging.WARNING)  # the theme turns on chatter
    if not build(ROOT, out):
        sys.exit(f"The site is in {out}, but has the faults that are listed above.")
    print(f"Open {(out / 'index.html').resolve().as_uri()}")


def build(project: Path, out: Path) -> bool:
    """Write the site of the clone `project` into `out`, and say whether it has no faults."""
    with tempfile.TemporaryDirectory() as scratch, patch_docutils(SKELETON), docutils_namespace():
        html, doctrees = Path(scratch, "html"), Path(scratch, "doctrees")
        reporting = {"status": None, "warning": sys.stderr, "warningiserror": True}
        sphinx = Sphinx(project, SKELETON, html, doctrees, "html", **reporting)
        sphinx.connect("source-read", adapt_page)
        sphinx.connect("autodoc-process-docstring", keep_bars)
        sphinx.build()
        shutil.copyfile(html / "README.html", html / "index.html")
        shutil.copytree(html, out, dirs_exist_ok=True)
    return sphinx.statuscode == 0


def adapt_page(sphinx: Sphinx, name: str, text: list[str]) -> None:
    """Change a page's text as Sphinx reads it. The file itself is left alone."""
    if name == "README":
        text[0] += "\n\n" + (SKELETON / "navigation.md").read_text(encoding="utf-8")
    elif name.startswith("notebooks/"):
        print(name, flush=True)
        notebook = nbformat.reads(text[0], as_version=4)
        add_players(notebook, sphinx.srcdir / "notebooks")
        add_solutions(notebook)
        mark_maths_in_questions(notebook)
        notebook.cells.insert(1, new_markdown_cell(SAVED_COPY))
        text[0] = nbformat.writes(notebook)


def keep_bars(*event: Any) -> None:
    """In a docstring, |r| is an absolute value and not a reStructuredText substitution."""
    lines = event[-1]
    lines[:] = [BAR_OUTSIDE_CODE.sub(lambda found: found[1] or r"\|", line) for line in lines]


def add_players(notebook: NotebookNode, folder: Path) -> None:
    """Run the lesson as far as its last stepper or shrinkage view, asking each for its frames."""
    cells = notebook.cells
    places = [
        place
        for place, cell in enumerate(cells)
        if cell.cell_type == "code" and MAKES_A_PLAYER.search(cell.source)
    ]
    if not places:
        return
    notebook.cells = [new_code_cell(SHOW_PLAYERS), *cells[: places[-1] + 1]]
    execute(notebook, folder)
    notebook.cells = cells
    clean(notebook)


def add_solutions(notebook: NotebookNode) -> None:
    """Follow each exercise with its hints and solution, folded, in place of the checker's reply."""
    unseen = {exercise.name: exercise for exercise in exercises()}
    cells = []
    for cell in notebook.cells:
        cells.append(cell)
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if not is_unattempted(output)]
            names = [name for name in dict.fromkeys(checked_names(cell.source)) if name in unseen]
            cells += [new_markdown_cell(folded_help(unseen.pop(name))) for name in names]
    notebook.cells = cells


def mark_maths_in_questions(notebook: NotebookNode) -> None:
    """JupyterLab finds $...$ in the HTML summary of a folded answer, but MyST does not."""

    def marked(summary: re.Match[str]) -> str:
        return re.sub(r"\$([^$]+)\$", r'<span class="math">\\(\1\\)</span>', summary[0])

    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = re.sub(r"(?s)<summary>.*?</summary>", marked, cell.source)


def is_unattempted(output: NotebookNode) -> bool:
    return "not attempted yet" in output.get("data", {}).get("text/plain", "")


def checked_names(source: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(TransformerManager().transform_cell(source))):
        match node:
            case ast.Call(func=ast.Name("check"), args=[ast.Name(name)]):
                yield name


def folded_help(exercise: Exercise) -> str:
    hints = "\n".join(f"1. {hint}" for hint in exercise.hints)
    return "\n\n".join(
        f"<details><summary>{label} for <code>{exercise.name}</code></summary>\n\n"
        f"{text}\n\n</details>"
        for label, text in [("Hints", hints), ("Solution", solution(exercise.name).text)]
    )


if __name__ == "__main__":
    main()
