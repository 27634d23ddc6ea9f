"""Run a copy of a notebook in real JupyterLab, in headless Chromium, and save screenshots.

    python scripts/lab.py notebooks/01_boosting_by_hand.ipynb shots --dark --move 0:at=3

The browser test and the explorer benchmark drive JupyterLab through this module too.
"""

import argparse
import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import nbformat
from jupyter_server.serverapp import list_running_servers
from playwright.sync_api import Locator, Page, sync_playwright

WINDOW = {"width": 1280, "height": 1000}
PATIENCE = 300  # seconds; the first fit in a new environment waits for the compiler

# Moves a control to its option number `index`. Resolves to the milliseconds until a changed
# picture has been painted, or to null if none comes.
MOVE = """async (control, [index, patience]) => {
  const output = control.closest('.jp-Cell-outputArea');
  const picture = () => output.querySelector('.gbt-picture, .jp-RenderedImage img');
  const painted = () => new Promise(done => requestAnimationFrame(() => setTimeout(done)));
  output.scrollIntoView();
  await painted();
  await new Promise(done => setTimeout(done, 100));  // let the last move and the scroll settle
  const before = picture().outerHTML;
  const changed = new Promise(resolve => {
    const watcher = new MutationObserver(() => {
      if (picture() && picture().outerHTML !== before) finish(true);
    });
    const finish = result => { watcher.disconnect(); resolve(result); };
    watcher.observe(output, {childList: true, subtree: true, attributeFilter: ['src']});
    setTimeout(finish, patience, false);
  });
  const start = performance.now(), menu = control.querySelector('select');
  if (menu) {
    menu.selectedIndex = index;
    menu.dispatchEvent(new Event('change', {bubbles: true}));
  } else {
    control.querySelector('.noUi-target').noUiSlider.set(index);
  }
  if (!await changed) return null;
  await picture().decode?.();
  await painted();
  return performance.now() - start;
}"""
# Widgets are built in the browser some time after their cell has finished.
WIDGETS_SHOWN = """() => [...jupyterapp.shell.currentWidget.content.widgets].every(cell => {
  const outputs = cell.model.outputs?.toJSON() ?? [];
  const view = 'application/vnd.jupyter.widget-view+json';
  const explorers = outputs.filter(({data}) => data?.[view] && data['image/png']);
  return cell.node.querySelectorAll('.gbt-explorer .gbt-picture').length >= explorers.length;
})"""
POSITION = """control => {
  const menu = control.querySelector('select');
  if (menu) return [menu.selectedIndex, menu.length];
  const slider = control.querySelector('.noUi-target').noUiSlider;
  return [Number(slider.get()), slider.options.range.max + 1];
}"""


def find_chromium() -> str | None:
    """The path of Chromium or Chrome, if one is on PATH."""
    names = ("chromium", "chromium-browser", "google-chrome", "chrome")
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def browser_page(width: int = WINDOW["width"]) -> Iterator[Page]:
    """An empty page in headless Chromium."""
    if (chromium := find_chromium()) is None:
        raise SystemExit("Chromium was not found. Install it, and put it on PATH.")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        try:
            page = browser.new_page(viewport={**WINDOW, "width": width})
            page.set_default_timeout(1000 * PATIENCE)
            yield page
        finally:
            browser.close()


@contextmanager
def _server(scratch: Path, dark: bool) -> Iterator[dict]:
    """JupyterLab on loopback, serving scratch/work and keeping all its settings in scratch."""
    settings = {
        "apputils-extension/themes": {"theme": f"JupyterLab {'Dark' if dark else 'Light'}"},
        "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
        "notebook-extension/tracker": {"windowingMode": "none"},  # keep every cell in the page
    }
    for plugin, values in settings.items():
        file = scratch / "JUPYTERLAB_SETTINGS_DIR/@jupyterlab" / f"{plugin}.jupyterlab-settings"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(values), encoding="utf-8")
    folders = ["JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"]
    folders += ["JUPYTERLAB_SETTINGS_DIR", "JUPYTERLAB_WORKSPACES_DIR"]
    environment = {**os.environ, **{name: str(scratch / name) for name in folders}}
    environment["JUPYTER_TOKEN"] = secrets.token_hex()
    command = [sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1"]
    command += ["--port=0", "--expose-app-in-browser", "--LabApp.extension_manager=readonly"]
    log = scratch / "server.log"
    with log.open("wb") as output:
        process = subprocess.Popen(
            command, cwd=scratch / "work", env=environment, stdout=output, stderr=output
        )
    try:
        deadline = time.monotonic() + PATIENCE
        while not (servers := list(list_running_servers(environment["JUPYTER_RUNTIME_DIR"]))):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"JupyterLab did not start:\n{log.read_text('utf-8')}")
            time.sleep(0.2)
        yield servers[0]
    finally:
        process.terminate()
        process.wait()


class Lab:
    """A notebook that is open in JupyterLab."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self.explorers = page.locator(".gbt-explorer")

    def run_all(self) -> None:
        """Run every cell, and wait until the last has finished and the widgets have appeared."""
        self.page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells').then(() => 0)")
        self.wait_until_idle()
        self.page.wait_for_function(WIDGETS_SHOWN)

    def wait_until_idle(self) -> None:
        self.page.wait_for_function(
            """() => {
              const session = window.jupyterapp?.shell.currentWidget?.sessionContext;
              return session?.isReady && session.kernelDisplayStatus === 'idle';
            }"""
        )

    def errors(self) -> list[str]:
        """The text of each traceback, warning and explorer error on show."""
        faults = "[data-mime-type='application/vnd.jupyter.stderr'], .gbt-explorer [role=alert]"
        return self.page.locator(faults).all_inner_texts()

    def screenshots(self) -> Iterator[bytes]:
        """The window, scrolled from the top of the notebook to the bottom."""
        scroller = self.page.locator(".jp-NotebookPanel .jp-WindowedPanel-outer")
        bottom = self.page.locator(".jp-Notebook-footer").evaluate("footer => footer.offsetTop")
        for top in range(0, bottom, scroller.evaluate("view => view.clientHeight") - 60):
            scroller.evaluate("(view, top) => view.scrollTo(0, top)", top)
            self.page.wait_for_timeout(200)
            yield self.page.screenshot()


def controls(explorer: Locator) -> dict[str, Locator]:
    """An explorer's sliders and menus, by the names that `Explorer.set` knows them by."""
    return {
        control.get_attribute("class").split("gbt-control-")[1].split()[0]: control
        for control in explorer.locator("[class*=gbt-control-]").all()
    }


def position(control: Locator) -> tuple[int, int]:
    """The number of the option that a control is at, and how many options it has."""
    index, count = control.evaluate(POSITION)
    return index, count


def move(control: Locator, index: int, patience: float = 30) -> float | None:
    """Move to option number `index`: the milliseconds until the picture changed, or None."""
    return control.evaluate(MOVE, [index, 1000 * patience])


@contextmanager
def open_in_lab(notebook: nbformat.NotebookNode, dark: bool = False) -> Iterator[Lab]:
    """Open a scratch copy of a notebook, with its saved outputs, beside the file browser."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        scratch = Path(folder)
        (scratch / "work").mkdir()
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        copy = nbformat.from_dict({**notebook, "metadata": {"kernelspec": kernel}})
        nbformat.write(copy, scratch / "work" / "notebook.ipynb")
        with _server(scratch, dark) as server, browser_page() as page:
            page.goto(f"{server['url']}lab/tree/notebook.ipynb?token={server['token']}")
            lab = Lab(page)
            lab.wait_until_idle()
            page.locator("#jupyterlab-splash").wait_for(state="detached")
            yield lab


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("notebook", type=Path)
    parser.add_argument("folder", type=Path, help="where to save the screenshots")
    parser.add_argument("--dark", action="store_true", help="use the dark theme")
    parser.add_argument("--no-run", action="store_true", help="show the saved outputs")
    parser.add_argument(
        "--move",
        action="append",
        default=[],
        metavar="EXPLORER:CONTROL=OPTION",
        help="afterwards, move a control and save a picture of its explorer; numbers count from 0",
    )
    arguments = parser.parse_args()
    arguments.folder.mkdir(parents=True, exist_ok=True)

    def save(name: str, png: bytes) -> None:
        theme = "dark" if arguments.dark else "light"
        file = arguments.folder / f"{arguments.notebook.stem}-{theme}-{name}.png"
        file.write_bytes(png)
        print(file)

    with open_in_lab(nbformat.read(arguments.notebook, as_version=4), arguments.dark) as lab:
        if not arguments.no_run:
            lab.run_all()
        for number, png in enumerate(lab.screenshots(), start=1):
            save(f"{number:02}", png)
        for number, request in enumerate(arguments.move, start=1):
            which, name, index = request.replace("=", ":").split(":")
            explorer = lab.explorers.nth(int(which))
            if name not in (known := controls(explorer)):
                raise SystemExit(f"Explorer {which} has no {name!r}. It has: {', '.join(known)}.")
            move(known[name], int(index), patience=5)
            save(f"move-{number}", explorer.screenshot())
        if errors := lab.errors():
            raise SystemExit("\n\n".join(["The notebook shows errors or warnings:", *errors]))


if __name__ == "__main__":
    main()
