"""Make the source of an nbgrader assignment from a lesson, or from an instructor's exercises."""

import importlib
import re
import sys
from pathlib import Path

import nbformat
from nbformat import NotebookNode, v4

from gbt_teach.cli import course
from gbt_teach.exercises.catalogue import exercises, own_exercises

CONFIG = """c = get_config()
c.Execute.timeout = 300  # Seconds for a cell. nbgrader's 30 would cut off a first, compiling fit.
"""


def write_assignment(what: str, folder: Path) -> Path:
    """Write the notebook under `folder`/source. `what` is a lesson's number or a Python file."""
    if what.endswith(".py"):
        source = Path(what).expanduser().resolve()
        notebook, tests = _from_module(source)
    else:
        source = course.original(what)
        notebook, tests = _from_lesson(source)
    notebook.cells = [new for cell in notebook.cells for new in _with_test(cell, tests)]

    path = folder / "source" / source.stem / f"{source.stem}.ipynb"
    if path.exists():
        raise FileExistsError(f"{path} already exists, so nothing was written. Move or delete it.")
    path.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(notebook, path)
    if not (config := folder / "nbgrader_config.py").exists():
        config.write_text(CONFIG, encoding="utf-8")
    return path


def _from_lesson(lesson: Path) -> tuple[NotebookNode, dict[str, str]]:
    names = [each.name for each in exercises() if each.lesson == lesson.name[:2]]
    return nbformat.reads(course.fresh_copy(lesson), 4), {name: _test(name) for name in names}


def _from_module(file: Path) -> tuple[NotebookNode, dict[str, str]]:
    """Only hidden tests import the module, so students need not have it, or its solutions."""
    if not file.is_file():
        raise FileNotFoundError(f"There is no file {file}.")
    sys.path.insert(0, str(file.parent))
    importlib.import_module(file.stem)
    own = [each for each in own_exercises() if each.module == file.stem]
    if not own:
        raise ValueError(f"{file} declares no exercise. Put @exercise(...) above each solution.")
    code = ["import numpy as np\nimport pandas as pd", *(each.source(stub=True) for each in own)]
    notebook = v4.new_notebook(cells=[v4.new_code_cell(source) for source in code])
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
    hidden = (
        "### BEGIN HIDDEN TESTS\nimport importlib, sys\n"
        f"sys.path.insert(0, {str(file.parent)!r})\nimportlib.import_module({file.stem!r})\n"
    )
    return notebook, {e.name: f"{hidden}{_test(e.name)}\n### END HIDDEN TESTS" for e in own}


def _test(name: str) -> str:
    return f'from gbt_teach.exercises import grade\n\ngrade("{name}", {name})'


def _with_test(cell: NotebookNode, tests: dict[str, str]) -> list[NotebookNode]:
    """The cell as it is or, if it sets exercises, as an answer followed by their tests."""
    defined = re.findall(r"^(?:def|class) (\w+)", cell.source, re.MULTILINE)
    names = [name for name in defined if name in tests]
    region = r"\1### BEGIN SOLUTION\n\1...\n\1### END SOLUTION"
    source, stubs = re.subn(r"^( +)\.\.\.$", region, cell.source, flags=re.MULTILINE)
    if cell.cell_type != "code" or not names:
        return [cell]
    kind = {"schema_version": 3, "grade": False, "solution": False, "locked": False}
    if stubs:  # Otherwise it is a wrong function to mend, which nbgrader would blank out.
        cell.source = source
        cell.metadata.nbgrader = kind | {"solution": True, "grade_id": f"{names[0]}-answer"}
    marked = kind | {"grade": True, "locked": True, "points": 1}
    return [cell] + [
        v4.new_code_cell(
            f"# This cell marks `{name}`.\n{tests[name]}",
            metadata={"nbgrader": marked | {"grade_id": name}},
        )
        for name in names
    ]
