"""Explorers away from the usual JupyterLab: in Notebook 7, and under Colab's ipywidgets 7."""

import os
from contextlib import contextmanager
from importlib.metadata import version

import pytest
from nbformat.v4 import new_code_cell, new_notebook

lab = pytest.importorskip("lab")
expect = pytest.importorskip("playwright.sync_api").expect

pytestmark = pytest.mark.skipif(
    lab.find_chromium() is None and os.environ.get("CI") != "true", reason="Chromium is not on PATH"
)
LIKE_COLAB = version("ipywidgets").startswith("7.")
CELLS = [
    "from gbt_teach import datasets, viz\nX, y = datasets.load_box_office()",
    "viz.stepper(X, y)",
    "viz.split(*datasets.load_weight(), threshold=1.55)",
]


@contextmanager
def opened_in_notebook():
    """The cells in whichever Jupyter Notebook is installed. JupyterLab's server serves it too."""
    with lab.open_in_lab(new_notebook(cells=[new_code_cell(cell) for cell in CELLS])) as opened:
        opened.page.set_default_timeout(120_000)  # the first fit may wait for the compiler
        opened.page.goto(f"{opened.page.url.split('/lab')[0]}/notebooks/notebook.ipynb")
        yield opened.page


def work_the_explorers(page):
    stepper, split = (page.locator(".gbt-explorer").nth(place) for place in range(2))
    for _ in range(4):
        stepper.get_by_role("button", name="Next").click()
    expect(stepper).to_contain_text("252.7 → 7.667", timeout=60_000)
    stepper.locator(".gbt-control-row select").select_option(label="B")
    expect(stepper).to_contain_text("film B", timeout=60_000)

    expect(split).not_to_contain_text("height ≤ 1.45")
    track = split.locator(".gbt-control-threshold :is(.noUi-target, .ui-slider)")
    track.click(position={"x": 4, "y": 2})
    expect(split).to_contain_text("height ≤ 1.45", timeout=60_000)


@pytest.mark.skipif(not LIKE_COLAB, reason="needs the releases in .ci/colab.txt")
def test_under_ipywidgets_7():
    # JupyterLab 4 cannot show these widgets. The classic notebook, which Colab installs, can.
    with opened_in_notebook() as page:
        page.wait_for_function("window.Jupyter?.notebook?.kernel?.widget_manager")
        # Widgets made while the page is still asking the kernel for old ones are never shown.
        page.evaluate("Jupyter.notebook.execute_cells([0])")
        page.wait_for_function("Jupyter.notebook.get_cell(0).input_prompt_number === 1")
        page.evaluate("Jupyter.notebook.execute_cells([1, 2])")
        work_the_explorers(page)


@pytest.mark.skipif(LIKE_COLAB, reason="Colab has Notebook 6")
def test_in_notebook_7():
    with opened_in_notebook() as page:
        page.locator(".jp-NotebookKernelLogo").wait_for()
        page.locator(".jp-Notebook-ExecutionIndicator[data-status=idle]").wait_for(state="attached")
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.get_by_text("Run All Cells", exact=True).click()
        work_the_explorers(page)
