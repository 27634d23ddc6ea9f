"""The site is built from saved lessons, and works in a browser with no kernel and no network."""

import io
import os
import re
import zipfile
from base64 import b64encode

import nbformat
import pytest
from lab import browser_page, find_chromium
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from PIL import Image
from refresh_lessons import NOTEBOOK_METADATA

pytestmark = pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")  # Sphinx's own
pytest.importorskip("myst_nb", reason="the site needs the dev extra")
build_site = pytest.importorskip("build_site")
site_lessons = pytest.importorskip("site_lessons")

STEPPER = """
from gbt_teach import check, datasets, viz

viz.stepper(*datasets.load_box_office())
"""
TASKS = """**Try this**

1. Follow film B.
2. Change the code, as in `gbt_teach/stopping.py`
   or `scratch.grow_tree`.
"""
README = """# Front

In a clone, run this.

## Lessons

[Begin](notebooks/01_boosting_by_hand.ipynb)

## Manual

| Page |
|---|
| [Running](docs/running.md) |
| [Guide](docs/guide.md) |
"""
ON_TOP = """button => {
  const {x, y, width, height} = button.getBoundingClientRect();
  return document.elementFromPoint(x + width - 4, y + height / 2) === button;
}"""
LIVE = "notebooks/01_boosting_by_hand"
EXERCISE = """
def mean_miss(y, prediction): ...

check(mean_miss)
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    project = tmp_path_factory.mktemp("mes leçons")
    for folder in ("docs/api", "docs/images", "notebooks", "data"):
        (project / folder).mkdir(parents=True)
    pages = {
        "README.md": README,
        "docs/images/stepper.gif": "",
        "docs/appendix.md": "# Appendix",
        "docs/running.md": "# Running\n\nUse a clone.\n\n`pip install PACKAGE`",
        "CHANGELOG.md": "# Changes",
        "data/README.md": "# Credits",
        "docs/guide.md": "# Guide\n\n[Back](../README.md)",
        "docs/api/data.md": "# Data\n\n```{eval-rst}\n.. automodule:: gbt_teach.datasets\n```",
    }
    for name, text in pages.items():
        (project / name).write_text(text, encoding="utf-8")
    saved = new_code_cell("1 / 0", outputs=[new_output("stream", text="as it was saved")])
    png = io.BytesIO()
    Image.new("RGB", (8, 8)).save(png, "png")
    picture = {"image/png": b64encode(png.getvalue()).decode()}
    saved.outputs.append(
        new_output("display_data", picture, metadata={"image/png": {"alt": "Ink"}})
    )
    still = new_output("display_data", {"text/plain": "a still picture"})
    lessons = {
        "01_boosting_by_hand": [
            new_markdown_cell("# Live\n\nThe step is $\\nu T_m$."),
            new_markdown_cell("<details><summary>And $F_0$?</summary>\n\nThe start.\n\n</details>"),
            new_code_cell(STEPPER, outputs=[still], metadata={"site_record": {"at": "all"}}),
            new_markdown_cell(TASKS, metadata={"site_tasks": [1]}),
            new_code_cell(EXERCISE),
        ],
        "02_saved": [new_markdown_cell("# Saved"), saved],
    }
    for name, cells in lessons.items():
        notebook = new_notebook(cells=cells, metadata=NOTEBOOK_METADATA)
        nbformat.write(notebook, project / "notebooks" / f"{name}.ipynb")
    assert build_site.build(project, project / "site", "https://example.org/course/")
    return project / "site"


def text_of(page):
    return page.read_text(encoding="utf-8")


def test_the_front_page_is_for_readers_and_lists_the_manual_in_the_readmes_order(site):
    front = text_of(site / "index.html")
    pages = [LIVE, "notebooks/02_saved", "docs/running", "docs/guide", "docs/appendix"]
    places = [front.index(f'href="{page}.html"') for page in [*pages, "docs/api/data"]]
    assert places == sorted(places)
    assert "In a clone" not in front


def test_running_the_course_leads_to_the_package_and_unrun_lessons(site):
    [wheel] = site.glob("downloads/*.whl")
    page = text_of(site / "docs/running.html")
    assert f'href="../downloads/{wheel.name}"' in page
    assert f"https://example.org/course/downloads/{wheel.name}" in page
    assert "gbt_teach/notebooks/00_start_here.ipynb" in zipfile.ZipFile(wheel).namelist()
    lesson = zipfile.ZipFile(site / "downloads/gbt-course.zip").read("gbt-course/02_saved.ipynb")
    assert b"1 / 0" in lesson and b"as it was saved" not in lesson


def test_only_the_tasks_that_need_the_notebook_are_marked(site):
    page = text_of(site / f"{LIVE}.html")
    assert page.count("needs the notebook") == 1
    assert "needs the notebook</a> Change the code" in page


def test_a_task_that_does_not_exist_is_refused():
    cell = new_markdown_cell(TASKS, metadata={"site_tasks": [1, 3]})
    with pytest.raises(ValueError, match="no such task"):
        site_lessons.mark_tasks(new_notebook(cells=[cell]))


def test_pointers_lead_to_the_source(site):
    page = text_of(site / f"{LIVE}.html")
    assert 'href="../source/gbt_teach/stopping.py.html"' in page
    file, line = re.search(r'href="\.\./(source/[^"]*)#(line-\d+)"', page).groups()
    assert "grow_tree" in text_of(site / file).split(f'id="{line}"')[1].splitlines()[0]


def test_a_rebuild_deletes_its_own_old_pages_and_nothing_else(tmp_path):
    built, out = tmp_path / "built", tmp_path / "out"
    (built / "docs").mkdir(parents=True)
    (built / "docs/old.html").touch()
    build_site.publish(built, out)
    (out / "docs/mine.html").touch()
    (built / "docs/old.html").rename(built / "docs/new.html")
    build_site.publish(built, out)
    assert sorted(page.name for page in out.glob("docs/*")) == ["mine.html", "new.html"]


def test_a_lesson_without_a_player_is_not_run(site):
    assert "as it was saved" in text_of(site / "notebooks/02_saved.html")


def test_a_figure_keeps_its_alt_text(site):
    assert '<img alt="Ink"' in text_of(site / "notebooks/02_saved.html")


def test_the_reference_comes_from_the_docstrings(site):
    assert "Six made-up films" in text_of(site / "docs/api/data.html")


def test_a_broken_link_or_pointer_is_a_fault(tmp_path, capsys):
    broken = "\n[Gone](docs/gone.md) and `gbt_teach/gone.py`"
    (tmp_path / "README.md").write_text(README + broken, encoding="utf-8")
    assert not build_site.build(tmp_path, tmp_path / "site")
    faults = capsys.readouterr().err
    assert "docs/gone" in faults and "gbt_teach/gone.py" in faults


@pytest.mark.skipif(not find_chromium() and os.getenv("CI") != "true", reason="needs Chromium")
def test_a_phone_shows_maths_steps_the_stepper_and_unfolds_a_solution(site):
    with browser_page(width=390) as page:
        page.context.set_offline(True)
        page.set_default_timeout(30_000)
        page.goto((site / f"{LIVE}.html").as_uri())
        page.locator("p mjx-container svg").wait_for()
        page.locator("summary mjx-container svg").wait_for()

        screen = page.locator(".gbt-screen")
        page.get_by_role("button", name="Next").click()
        second = screen.text_content()
        page.get_by_role("button", name="Back").click()
        assert screen.text_content() != second

        # Scrolled back up a little to the arithmetic, nothing may cover the buttons.
        page.set_viewport_size({"width": 390, "height": 600})
        screen.evaluate("screen => { screen.scrollIntoView({block: 'end', behavior: 'instant'}) }")
        page.mouse.wheel(0, -20)
        page.wait_for_timeout(500)
        assert page.get_by_role("button", name="Next").evaluate(ON_TOP)

        answer = page.locator("details pre", has_text="np.mean(np.abs(y - prediction))")
        assert not answer.is_visible()
        page.get_by_text("Solution for").click()
        assert answer.is_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
