"""The base of every explorer: controls above a picture that is drawn afresh on each move."""

import threading
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from html import escape
from typing import Any, Self

import ipywidgets as widgets

from gbt_teach.viz.drawing import Picture, style
from gbt_teach.viz.explorers.controls import Control, check_option

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
cached = lru_cache(maxsize=16)
_drawing = threading.RLock()  # a move may arrive on another thread than the notebook's
# Jupyter takes a plain key anywhere in a cell's output for a command, and "x" cuts the cell. So
# keys stop at the explorer, except for Escape and combinations such as Shift+Enter.
KEEP_KEYS = """<style onload="this.closest('.gbt-explorer').onkeydown = press => {
  const combined = press.ctrlKey || press.metaKey || press.altKey;
  if (!combined && press.key != 'Escape' && !(press.shiftKey && press.key == 'Enter'))
    press.stopPropagation();
}"></style>"""


class Explorer:
    """Controls, and the picture that they make. Every explorer in `viz` returns one.

    `draw` takes the values of the `controls` by name, and returns a `Picture`. `play` names a
    control that gets back, next and play buttons, a step every `pace` seconds. `name` stands in
    for the explorer where only text can be shown.

    From code, `set` moves the controls, `values` says where they are, `numbers` holds what was
    drawn, and `picture` is the drawing. A fault in `set` is raised; after a move in the browser,
    it shows over the last good picture and is kept in `error`.
    """

    def __init__(
        self,
        name: str,
        draw: Callable[..., Picture],
        controls: Mapping[str, Control],
        play: str | None = None,
        pace: float = 0.2,
    ) -> None:
        self.play = play
        self.name, self.draw, self.controls, self.pace = name, draw, dict(controls), pace
        self.view = widgets.HTML(layout={"margin": "0", "width": "100%"})
        self.error = ""
        self._setting = False
        self._readouts: dict[str, widgets.HTML] = {}
        bar = []
        for key, control in self.controls.items():
            control.add_class(f"gbt-control-{key}")  # how a browser test finds it
            control.observe(self._on_move, "value")
            bar += [self._buttons(control)] if key == play else []
            bar.append(control if isinstance(control, widgets.Dropdown) else self._labelled(key))
        self._redraw()
        keys = widgets.HTML(KEEP_KEYS, layout={"display": "none"})
        self.widget = widgets.VBox(
            [widgets.Box(bar, layout={"flex_flow": "row wrap"}), self.view, keys],
            layout={"max_width": f"{style.WIDTH}px"},
        ).add_class("gbt-explorer")

    @property
    def values(self) -> dict[str, Any]:
        """The value of each control, by name."""
        return {name: control.value for name, control in self.controls.items()}

    @property
    def numbers(self) -> Mapping[str, Any]:
        """The values in the picture now on show. Each explorer's docstring lists its own."""
        return self.picture.numbers

    def set(self, **values: Any) -> Self:
        """Move controls to these `values`, as in `set(trees=3)`, and return the explorer."""
        for name, value in values.items():
            if name not in self.controls:
                names = ", ".join(self.controls)
                raise ValueError(f"This explorer has no control {name!r}. It has {names}.")
            check_option(name, self.controls[name].options, value)
        with _drawing:
            with self._without_drawing():
                for name, value in values.items():
                    self.controls[name].value = value
            self._redraw()
        return self

    @contextmanager
    def _without_drawing(self) -> Iterator[None]:
        was_setting, self._setting = self._setting, True
        try:
            yield
        finally:
            self._setting = was_setting

    def __repr__(self) -> str:
        return f"<{self.name} explorer: run this cell to move its controls>"

    def _repr_mimebundle_(self, **_: object) -> tuple[dict[str, Any], dict[str, Any]]:
        with warnings.catch_warnings():
            # Only the saved PNG lacks these letters: the live picture has the browser's fonts.
            warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not")
            still, metadata = self.picture._repr_mimebundle_()
        # Jupyter's widget protocol, written out because ipywidgets 7 has no method that gives it.
        view = {"version_major": 2, "version_minor": 0, "model_id": self.widget.model_id}
        return {**still, WIDGET_VIEW: view, "text/plain": repr(self)}, metadata

    def _labelled(self, key: str) -> widgets.HBox:
        """A slider and its value. Its own readout can be typed over, which moves nothing."""
        slider = self.controls[key]
        self._readouts[key] = widgets.HTML(layout={"flex": "none", "margin": "0 0 0 6px"})
        box = widgets.HBox([slider, self._readouts[key]], layout=slider.layout)
        slider.layout, slider.readout = {"flex": "1", "width": "auto", "margin": "0"}, False
        return box

    def _redraw(self) -> None:
        for key, readout in self._readouts.items():
            slider = self.controls[key]
            longest = max((label for label, _ in slider.options), key=len)
            readout.layout.width = f"{min(style.text_width(longest), 120) + 6:.0f}px"
            label = escape(style.shorten(slider.options[slider.index][0], 120))
            readout.value = f'<span class="gbt-readout" style="white-space:nowrap">{label}</span>'
        self.picture = self.draw(**self.values)
        self.view.value, self.error = self.picture.html(), ""

    def _on_move(self, _change: object) -> None:
        with _drawing:
            if self._setting:
                return
            try:
                self._redraw()
            except Exception as error:  # Jupyter would show it only in the log console
                self.error = f"{type(error).__name__}: {error}"
                self.view.value = (
                    '<div style="position:relative"><div role="alert" style="position:absolute;'
                    f"inset:0 0 auto;padding:8px;line-height:20px;background:{style.PAPER};"
                    f'color:{style.INK};border:2px solid {style.RESIDUAL}">This position could not'
                    f" be drawn. {escape(self.error)}</div>{self.picture.html()}</div>"
                )

    def _buttons(self, control: Control) -> widgets.HBox:
        last = len(control.options) - 1

        def button(label: str, by: int) -> widgets.Button:
            def step(_button: object) -> None:
                control.index = min(max(control.index + by, 0), last)

            made = widgets.Button(description=label, layout={"width": "72px"})
            made.on_click(step)
            return made

        play = widgets.Play(max=last, interval=round(1000 * self.pace), show_repeat=False)
        widgets.link((control, "index"), (play, "value"))
        return widgets.HBox(
            [button("‹ Back", -1), button("Next ›", 1), play],
            layout={"width": f"{style.THIRD - 6}px", "margin": "0 0 0 6px"},
        )
