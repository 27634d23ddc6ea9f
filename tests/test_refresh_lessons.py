"""Refreshing a lesson gives a small file that is the same every time, and that nbval can check."""

import base64
import io
import subprocess
import sys

import nbformat
import numpy as np
import pytest
import refresh_lessons
from matplotlib.figure import Figure
from nbconvert import SlidesExporter
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook
from PIL import Image

pytest.importorskip("ruff", reason="refreshing needs the dev extra")


def write_lesson(folder, *sources):
    lesson = folder / "leçon 1.ipynb"
    nbformat.write(new_notebook(cells=[new_code_cell(source) for source in sources]), lesson)
    return lesson


def nbval(lesson):
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env"]
    return subprocess.run(command, cwd=lesson.parent).returncode


def test_a_lesson_is_formatted_cleaned_repeatable_and_checked(tmp_path):
    sources = ["print( 'ν',flush=True)\nprint(91)", "import ipywidgets\n\nipywidgets.Label()", ""]
    lesson = write_lesson(tmp_path, *sources)
    refresh_lessons.main([str(lesson)])
    first = lesson.read_bytes()
    printing, widget = nbformat.read(lesson, as_version=4).cells
    assert printing.source == 'print("ν", flush=True)\nprint(91)'
    assert [output.text for output in printing.outputs] == ["ν\n91\n"]
    assert list(widget.outputs[0].data) == ["text/plain"]
    assert b"widget-state" not in first

    refresh_lessons.main([str(write_lesson(tmp_path, *sources))])
    assert lesson.read_bytes() == first

    assert nbval(lesson) == pytest.ExitCode.OK
    lesson.write_bytes(first.replace(b"print(91)", b"print(70)"))
    assert nbval(lesson) == pytest.ExitCode.TESTS_FAILED


@pytest.mark.parametrize("source", ["1 / 0", "def ("])
def test_a_failing_lesson_is_named_and_left_alone(tmp_path, source):
    lesson = write_lesson(tmp_path, source)
    before = lesson.read_bytes()
    with pytest.raises(SystemExit, match=lesson.name):
        refresh_lessons.main([str(lesson)])
    assert lesson.read_bytes() == before


def test_a_shrunken_figure_keeps_even_its_rare_colours():
    figure = Figure()
    axes = figure.add_subplot()
    axes.imshow(np.add.outer(np.arange(99), np.arange(99)), cmap="RdBu")
    axes.scatter([20, 50], [50, 90], c=["#009E73", "#E69F00"])
    file = io.BytesIO()
    figure.savefig(file)
    small = base64.b64decode(refresh_lessons.smaller_png(base64.b64encode(file.getvalue())))
    before, after = (np.array(Image.open(f).convert("RGB"), int) for f in (file, io.BytesIO(small)))
    assert len(small) < len(file.getvalue())
    assert np.abs(after - before).max() <= 16


def test_a_lesson_becomes_a_lecture():
    cells_and_types = [
        (new_markdown_cell("# Title"), "slide"),
        (new_code_cell("import numpy as np"), "skip"),
        (new_markdown_cell("## A section\n\n**Predict.** What is 70 + 21?"), "slide"),
        (new_code_cell("70 + 21"), "fragment"),
        (new_markdown_cell("A remark."), "-"),
        (new_markdown_cell("A long remark. " * 80), "subslide"),
        (new_markdown_cell("### Exercise"), "subslide"),
        (new_markdown_cell("[01 · Next →](01_next.ipynb)"), "skip"),
    ]
    notebook = new_notebook(cells=[cell for cell, _ in cells_and_types])
    refresh_lessons.clean(notebook)
    found = [cell.metadata["slideshow"]["slide_type"] for cell in notebook.cells]
    assert found == [slide_type for _, slide_type in cells_and_types]
    page, _ = SlidesExporter().from_notebook_node(notebook)
    assert page.count("<section>") == 2 + 4  # each section, and each slide within one
