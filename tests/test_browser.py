"""The explorers in a real browser, live in JupyterLab."""

import os
from pathlib import Path

import nbformat
import pytest

from gbt_teach import viz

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
    with lab.open_in_lab(nbformat.read(LESSON, as_version=4)) as notebook:
        notebook.run_all()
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
