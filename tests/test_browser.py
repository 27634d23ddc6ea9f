"""The explorers in a real browser, live in JupyterLab."""

import os
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook

from gbt_teach import viz
from gbt_teach.cli.course import fresh_copy

if os.environ.get("CI") != "true":  # in CI, a missing browser is a failure
    pytest.importorskip("playwright")

import lab
from playwright.sync_api import expect

pytestmark = pytest.mark.skipif(
    lab.find_chromium() is None and os.environ.get("CI") != "true", reason="Chromium is not on PATH"
)
expect.set_options(timeout=60_000)
LESSON = Path(__file__).parents[1] / "notebooks" / "01_boosting_by_hand.ipynb"


def test_a_learner_runs_the_first_lesson_and_works_its_stepper():
    with lab.open_in_lab(nbformat.reads(fresh_copy(LESSON).decode(), as_version=4)) as notebook:
        pick = notebook.page.locator(".jp-CodeCell", has_text="# Our pick.")
        expect(pick.get_by_text("95 + 87")).to_be_hidden()  # the answer to the Predict above it
        notebook.run_all()
        expect(pick.locator(".jp-OutputArea")).to_contain_text("70.0")
        pick.locator(".jp-Placeholder-content").click()
        expect(pick.get_by_text("95 + 87")).to_be_visible()

        stepper = notebook.explorers.filter(has_text="follow row").first
        picture, controls = stepper.locator(".gbt-picture"), lab.controls(stepper)
        size = picture.bounding_box()
        assert size["width"] == viz.style.WIDTH  # not squeezed by the file browser

        handle = controls["at"].locator(".noUi-handle")
        handle.drag_to(controls["at"].locator(".widget-label"))
        expect(picture).to_contain_text("The start: every row gets the same prediction, 70")
        for _ in range(4):
            stepper.get_by_role("button", name="Next").click()
        expect(picture).to_contain_text("252.7 → 7.667")
        controls["row"].locator("select").select_option(label="B")
        expect(picture).to_contain_text("The arithmetic for film B")
        assert lab.move(controls["rate"], 0) is not None
        expect(picture).to_contain_text("add 0.01 × its leaf value")
        stepper.locator(".widget-play button").first.click()
        expect(picture).to_contain_text("Round 2")

        assert picture.bounding_box()["height"] == size["height"]
        assert notebook.errors() == []


EXPLORERS = {
    "stepper": "viz.stepper(*datasets.load_penguins(), at=(1, 'update'))",
    "shrinkage": "viz.shrinkage(*datasets.make_curve())",
    "playground": "viz.playground()",
    "split": "viz.split(*datasets.load_bikeshare(), column='hr', threshold=20, max_bins=255)",
    "loss": "viz.loss(losses=['squared_error', 'absolute_error', 'huber', 'quantile'])",
    "boundary": "viz.boundary(compare=True)",
    "digits": "viz.digits(*(part[:100] for part in datasets.load_mnist()[2:]))",
    "waterfall": "viz.waterfall(*datasets.load_penguins()).set(trees=50)",
    "threshold": "viz.threshold([0, 1, 1], {'one': [0.1, 0.4, 0.9], 'two': [0.5, 0.5, 0.5]})",
    "shapley": "viz.shapley(*datasets.load_penguins())",
    "monotonic": "viz.monotonic(datasets.make_curve()[0], {'square': lambda X: X['x'] ** 2})",
}


@pytest.fixture(scope="module")
def explorers():
    cells = map(new_code_cell, ["from gbt_teach import datasets, viz", *EXPLORERS.values()])
    with lab.open_in_lab(new_notebook(cells=list(cells))) as notebook:
        notebook.run_all()
        yield dict(zip(EXPLORERS, notebook.explorers.all(), strict=True))
        assert notebook.errors() == []


@pytest.mark.parametrize("name", EXPLORERS)
def test_an_explorer_fits_a_laptops_screen_and_its_sliders_are_long(explorers, name):
    assert explorers[name].bounding_box()["height"] <= 600
    for slider in explorers[name].locator(".noUi-target").all():
        assert slider.bounding_box()["width"] >= 120


def test_the_number_beside_a_slider_follows_it_and_cannot_be_typed_over(explorers):
    shrinkage = explorers["shrinkage"]
    expect(shrinkage.locator("[contenteditable=true]:visible")).to_have_count(0)
    expect(shrinkage.locator(".gbt-readout")).to_have_text(["5", "0.1", "2"])
    lab.move(lab.controls(shrinkage)["rate"], 0)
    expect(shrinkage.locator(".gbt-readout")).to_have_text(["5", "0.01", "2"])


def test_a_screen_reader_is_told_what_each_panel_shows(explorers):
    panel = explorers["threshold"].get_by_role("group", name="recall against false positive rate")
    expect(panel).to_contain_text("ROC curve")


def test_keys_pressed_in_a_menu_stay_in_the_menu(explorers):
    menu, page = explorers["playground"].locator("select"), explorers["playground"].page
    menu.scroll_into_view_if_needed()
    menu.focus()
    for key in ("x", "m", "ArrowDown"):
        page.keyboard.press(key)
    expect(menu).to_have_value("steps")
    expect(menu).to_be_focused()
    expect(page.locator(".jp-CodeCell")).to_have_count(len(EXPLORERS) + 1)


def test_a_new_column_or_number_of_bins_restocks_the_threshold(explorers):
    split = explorers["split"]
    controls, readout = lab.controls(split), split.locator(".gbt-readout").first
    for column, label, position in [("mnth", "first 6", (5, 11)), ("hr", "11.5", (11, 23))]:
        controls["column"].locator("select").select_option(label=column)
        expect(split).to_contain_text(f"“{column} ")
        split.page.wait_for_timeout(500)  # time for the browser to send back a wrong stop
        expect(readout).to_have_text(label)
        assert lab.position(controls["threshold"]) == position
    lab.move(controls["threshold"], 6)
    lab.move(controls["max_bins"], 2)
    expect(split).to_contain_text("“hr ≤ 5.5”")
    expect(readout).to_have_text("5.5")
    assert lab.position(controls["threshold"]) == (0, 3)
