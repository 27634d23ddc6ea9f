"""A lesson as the site shows it: saved outputs, recorded explorers and folded solutions.

Two keys of cell metadata say what a reader with no kernel can do:

- `site_record`, on a cell that ends with an explorer, gives the stops for `player`, such as
  `{"at": "all", "row": ["B"]}`. The lesson is run as far as its last such cell.
- `site_tasks`, on a "Try this" cell, lists the numbers of the tasks that can then be done as
  written. Every other task is marked as needing the notebook.
"""

import ast
import re
from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path

import nbformat
from IPython.core.inputtransformer2 import TransformerManager
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from refresh_lessons import execute

from gbt_teach.exercises import solution
from gbt_teach.exercises.catalogue import Exercise, exercises

SAVED_COPY = """
```{{note}}
This is a saved copy, so its code cannot be changed. To do the exercises and have them checked,
<a href="../downloads/{name}" download>download this lesson</a> and
[run the course](../docs/running.md).
```
"""
RECORD = """
import gbt_teach.viz.explorers.player
display({{"text/html": gbt_teach.viz.explorers.player.player(Out[max(Out)], {stops!r})}}, raw=True)
"""
TRY_THIS = re.compile(r"(?m)^\*\*Try this\b.*\n+(?:(?:\d+\. | ).*\n*)+")
TASK = re.compile(r"(?m)^(\d+)\. ")
NEEDS_NOTEBOOK = '<a class="needs-notebook" href="../docs/running.html">needs the notebook</a> '


def lesson_for_the_site(path: Path) -> str:
    notebook = nbformat.read(path, as_version=4)
    print(f"{path.name}: ", end="", flush=True)
    add_players(notebook, path.parent)
    doable, tasks = mark_tasks(notebook)
    print(f"{doable} of {tasks} tasks can be done on the site", flush=True)
    add_solutions(notebook)
    mark_maths_in_questions(notebook)
    keep_alt_texts(notebook)
    notebook.cells.insert(1, new_markdown_cell(SAVED_COPY.format(name=path.name)))
    return nbformat.writes(notebook)


def add_players(notebook: NotebookNode, folder: Path) -> None:
    """Put a player in place of each recorded explorer's picture. Other outputs stay as saved."""
    to_run, recordings = [], []
    for cell in notebook.cells:
        to_run.append(deepcopy(cell))
        if stops := cell.metadata.get("site_record"):
            to_run.append(new_code_cell(RECORD.format(stops=dict(stops))))
            recordings.append((cell, len(to_run) - 1))
    if not recordings:
        return
    run = new_notebook(cells=to_run[: recordings[-1][1] + 1], metadata=deepcopy(notebook.metadata))
    execute(run, folder)
    for cell, place in recordings:
        cell.outputs[-1] = run.cells[place].outputs[-1]


def mark_tasks(notebook: NotebookNode) -> tuple[int, int]:
    """Mark the tasks that need the notebook. Return how many do not, and how many there are."""
    n_doable = n_tasks = 0
    for cell in notebook.cells:
        found = TRY_THIS.search(cell.source) if cell.cell_type == "markdown" else None
        tasks = found[0] if found else ""
        numbers = {int(number) for number in TASK.findall(tasks)}
        doable = set(cell.metadata.get("site_tasks", []))
        if doable - numbers:
            raise ValueError(f"site_tasks lists {doable - numbers}, but its cell has no such task.")
        marked = tasks
        for number in numbers - doable:
            marked = marked.replace(f"\n{number}. ", f"\n{number}. {NEEDS_NOTEBOOK}")
        cell.source = cell.source.replace(tasks, marked)
        n_doable, n_tasks = n_doable + len(doable), n_tasks + len(numbers)
    return n_doable, n_tasks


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


def keep_alt_texts(notebook: NotebookNode) -> None:
    """A figure's alt text is saved with its output, but MyST-NB looks for it on the cell."""
    for cell in notebook.cells:
        images = [out.get("metadata", {}).get("image/png", {}) for out in cell.get("outputs", [])]
        if alt := " ".join(image["alt"] for image in images if "alt" in image):
            cell.metadata["mystnb"] = {"image": {"alt": alt}}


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
