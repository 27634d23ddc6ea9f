"""A progress bar that appears only once work has turned out to be long."""

import threading
from collections.abc import Iterable, Iterator, Sized
from contextlib import ExitStack, contextmanager
from functools import partial
from time import monotonic
from typing import Any, TypeVar

Item = TypeVar("Item")

PATIENCE = 2.0  # seconds of work before a bar appears
_showing = threading.Lock()  # held while a bar is on show, so that inner loops add none


def progress(
    iterable: Iterable[Item], description: str, total: int | None = None
) -> Iterator[Item]:
    """Yield the items, and show a bar if the loop over them lasts longer than `PATIENCE`."""
    if total is None and isinstance(iterable, Sized):
        total = len(iterable)
    on_main_thread = threading.current_thread() is threading.main_thread()
    deadline = monotonic() + PATIENCE
    items = iter(iterable)
    for done, item in enumerate(items, start=1):
        yield item
        if on_main_thread and monotonic() >= deadline and done != total and not _showing.locked():
            with _showing, _open_bar(description, done, total) as bar:
                try:
                    for item in items:
                        yield item
                        bar.update()
                finally:
                    bar.total = bar.n  # tqdm would take early stopping for failure, and stay red


@contextmanager
def notice(text: str) -> Iterator[None]:
    """Show a line of text if the block lasts longer than `PATIENCE`, and leave nothing behind."""
    with ExitStack() as shown:
        show = partial(_open_bar, text, 0, None, bar_format="{desc}")
        timer = threading.Timer(min(PATIENCE, 60), lambda: shown.enter_context(show()))
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()


def _open_bar(description: str, done: int, total: int | None, **looks: Any) -> Any:
    from tqdm import auto, notebook

    options = {"desc": description, "initial": done, "total": total, "leave": False, **looks}
    if not issubclass(auto.tqdm, notebook.tqdm):
        return auto.tqdm(**options)

    from IPython.display import display

    # Left to itself, tqdm saves a line of text beside the widget. A notebook's output would then
    # depend on the speed of the machine, and the line would outlive the bar.
    bar = notebook.tqdm(**options, mininterval=0.25, display=False)
    view = {"model_id": bar.container.model_id, "version_major": 2, "version_minor": 0}
    display({"application/vnd.jupyter.widget-view+json": view}, raw=True)
    bar.displayed = True
    return bar
