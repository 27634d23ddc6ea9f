"""The site is built from saved lessons, and works in a browser with no kernel and no network."""

import os

import nbformat
import pytest
from lab import browser_page, find_chromium
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from refresh_lessons import NOTEBOOK_METADATA

pytestmark = pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")  # Sphinx's own
pytest.importorskip("myst_nb", reason="the site needs the dev extra")
build_site = pytest.importorskip("build_site")

STEPPER = """
from gbt_teach import check, datasets, viz

viz.stepper(*datasets.load_box_office())
"""
EXERCISE = """
def mean_miss(y, prediction): ...

check(mean_miss)
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    project = tmp_path_factory.mktemp("mes leçons")
    for folder in ("docs/api", "notebooks", "data"):
        (project / folder).mkdir(parents=True)
    pages = {
        "README.md": "# Front\n\n[Begin](notebooks/00_live.ipynb)",
        "CHANGELOG.md": "# Changes",
        "data/README.md": "# Credits",
        "docs/guide.md": "# Guide\n\n[Back](../README.md)",
        "docs/api/data.md": "# Data\n\n```{eval-rst}\n.. automodule:: gbt_teach.datasets\n```",
    }
    for name, text in pages.items():
        (project / name).write_text(text, encoding="utf-8")
    saved = new_code_cell("1 / 0", outputs=[new_output("stream", text="as it was saved")])
    lessons = {
        "00_live": [
            new_markdown_cell("# Live\n\nThe step is $\\nu T_m$."),
            new_markdown_cell("<details><summary>And $F_0$?</summary>\n\nThe start.\n\n</details>"),
            new_code_cell(STEPPER),
            new_code_cell(EXERCISE),
        ],
        "01_saved": [new_markdown_cell("# Saved"), saved],
    }
    for name, cells in lessons.items():
        notebook = new_notebook(cells=cells, metadata=NOTEBOOK_METADATA)
        nbformat.write(notebook, project / "notebooks" / f"{name}.ipynb")
    assert build_site.build(project, project / "site")
    return project / "site"


def text_of(page):
    return page.read_text(encoding="utf-8")


def test_every_page_is_in_the_navigation(site):
    for page in ["notebooks/00_live", "notebooks/01_saved", "docs/guide", "docs/api/data"]:
        assert f'href="{page}.html"' in text_of(site / "index.html")


def test_a_lesson_without_a_player_is_not_run(site):
    assert "as it was saved" in text_of(site / "notebooks/01_saved.html")


def test_the_reference_comes_from_the_docstrings(site):
    assert "Six made-up films" in text_of(site / "docs/api/data.html")


def test_a_broken_link_is_a_fault(tmp_path, capsys):
    (tmp_path / "README.md").write_text("# Front\n\n[Gone](docs/gone.md)", encoding="utf-8")
    assert not build_site.build(tmp_path, tmp_path / "site")
    assert "docs/gone" in capsys.readouterr().err


@pytest.mark.skipif(not find_chromium() and os.getenv("CI") != "true", reason="needs Chromium")
def test_a_phone_shows_maths_steps_the_stepper_and_unfolds_a_solution(site):
    with browser_page(width=390) as page:
        page.context.set_offline(True)
        page.set_default_timeout(30_000)
        page.goto((site / "notebooks/00_live.html").as_uri())
        page.locator("p mjx-container svg").wait_for()
        page.locator("summary mjx-container svg").wait_for()

        screen = page.locator(".gbt-screen")
        page.get_by_role("button", name="Next").click()
        second = screen.text_content()
        page.get_by_role("button", name="Back").click()
        assert screen.text_content() != second

        answer = page.locator("details pre", has_text="np.mean(np.abs(y - prediction))")
        assert not answer.is_visible()
        page.get_by_text("Solution for").click()
        assert answer.is_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
