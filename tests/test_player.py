"""An explorer recorded for a page with no kernel, in Chromium and in Firefox."""

import os
import shutil
import time
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from gbt_teach import datasets, viz
from gbt_teach.viz.explorers.player import player

IN_CI = os.environ.get("CI") == "true"  # there, a missing browser is a failure
PHONE = {"width": 375, "height": 560}
STEPPER, SPLIT = "(//*[@class='gbt-player'])[1]", "(//*[@class='gbt-player'])[2]"
FIND = "document.evaluate({!r}, document, null, 9).singleNodeValue".format


def explorers():
    return viz.stepper(*datasets.load_box_office()), viz.split(*datasets.load_weight())


def test_recording_leaves_the_explorer_as_it_was():
    split = explorers()[1].set(column="age", threshold=27.5)
    before = split.values, split.picture.html()
    player(split, {"column": "all", "threshold": "all"})
    assert (split.values, split.picture.html()) == before


def test_a_control_with_nowhere_to_go_is_left_out():
    page = player(explorers()[0], {"at": [(0, "start")], "row": ["B"]})
    assert "<select" in page and "<input" not in page and "<button" not in page


@pytest.mark.parametrize(
    ("stops", "advice"),
    [
        ({}, "out of trees"),
        ({"speed": "all"}, "out of trees"),
        ({"rate": [0.123]}, "cannot be 0.123"),
        ({"trees": "all", "rate": "all", "depth": "all"}, "fewer stops"),
    ],
)
def test_stops_that_cannot_be_recorded_are_refused(stops, advice):
    with pytest.raises(ValueError, match=advice):
        player(viz.shrinkage(*datasets.make_curve()), stops)


@contextmanager
def chromium(_folder):
    lab = pytest.importorskip("lab")
    if not (IN_CI or lab.find_chromium()):
        pytest.skip("Chromium is not on PATH")
    with lab.browser_page() as page:
        page.set_viewport_size(PHONE)
        yield SimpleNamespace(
            open=page.goto, click=lambda path: page.click(f"xpath={path}"), run=page.evaluate
        )


@contextmanager
def firefox(folder):
    marionette = pytest.importorskip("marionette_driver.marionette", reason="needs the dev extra")
    program = shutil.which("firefox-esr")
    if not (IN_CI or program):
        pytest.skip("Debian's Firefox is not on PATH")
    options = {"gecko_log": str(folder / "log"), "prefs": {"network.dns.disabled": True}}
    browser = marionette.Marionette(bin=program, port=0, headless=True, **options)
    try:
        browser.start_session()
        browser.set_window_rect(**PHONE)  # it takes the nearest size that it allows
        yield SimpleNamespace(
            open=browser.navigate,
            click=lambda path: browser.find_element("xpath", path).click(),
            run=lambda code: browser.execute_script(f"return {code}", sandbox=None),
        )
    finally:
        browser.cleanup()


@pytest.mark.parametrize("open_browser", [chromium, firefox])
def test_two_players_show_what_the_live_explorers_do(open_browser, tmp_path):
    stepper, split = explorers()
    stepper.pace = 0.02
    page = tmp_path / "page.html"
    page.write_text(
        '<!doctype html><meta charset="utf-8">'
        + player(stepper, {"at": "all", "row": ["B"], "rate": [0.5]})
        + player(split, {"column": "all", "threshold": "all"}),
        encoding="utf-8",
    )

    def wait_for(condition):
        deadline = time.monotonic() + 30
        while not browser.run(condition):
            assert time.monotonic() < deadline, condition[:200]
            time.sleep(0.05)

    def shows(which, explorer):
        live = explorer.picture.html().replace("\n", "")
        parsed = f"Object.assign(document.createElement('div'), {{innerHTML: {live!r}}})"
        wait_for(f"{FIND(which)}.querySelector('.gbt-screen').innerHTML === {parsed}.innerHTML")

    def choose(which, label, index):
        control = FIND(f"{which}//label[starts-with(., '{label}')]/*")
        browser.run(
            f"Object.assign({control}, {{value: {index}}}).dispatchEvent(new Event('input'))"
        )

    with open_browser(tmp_path) as browser:
        browser.open(page.as_uri())
        wait_for("!document.querySelector('fieldset:disabled')")
        for button in ["Next"] * 5 + ["Back"]:
            browser.click(f"{STEPPER}//button[contains(., '{button}')]")
        shows(STEPPER, stepper.set(at=(1, "update")))
        choose(STEPPER, stepper.controls["row"].description, 1)
        choose(STEPPER, stepper.controls["rate"].description, 0)
        shows(STEPPER, stepper.set(row="B", rate=0.5))
        browser.click(f"{STEPPER}//button[. = 'Play']")
        shows(STEPPER, stepper.set(at=(5, "update")))

        choose(SPLIT, "column", 1)  # which gives the threshold other stops
        choose(SPLIT, "threshold", 4)
        shows(SPLIT, split.set(column="age", threshold=1000))

        # With the end of a tall picture in view, the buttons are still there to be pressed.
        browser.run(f"{FIND(STEPPER)}.scrollIntoView(false)")
        assert browser.run(f"{FIND(STEPPER)}.getBoundingClientRect().top") < -50
        assert browser.run(f"{FIND(STEPPER + '//button')}.getBoundingClientRect().top") >= 0
        assert browser.run("document.documentElement.scrollWidth <= innerWidth")
