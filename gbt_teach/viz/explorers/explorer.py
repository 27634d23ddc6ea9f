"""The base of every explorer: controls above a picture that is drawn afresh on each move.

An explorer is a function from the controls' values to a `Picture`::

    def wave(X, y, height=1.0):
        rows, note = sample_rows(len(y), limit=500)

        @cached                                  # for what is slow: keeps the last few results
        def fit(height): ...

        def draw(height, trees):
            plot = Plot(style.HALF, 260, "What this panel shows", x=span(x), y=span(y),
                        x_label="x", y_label="y", legend={"truth": style.TRUTH})
            plot.dots(x[rows], y[rows], style.TRUTH)
            plot.line(x, fit(height)[trees], style.PREDICTION)
            return Picture([plot], "The finding", note, numbers={"loss": ...})

        controls = {"height": slider("height", [0.5, 1.0, 2.0], height),
                    "trees": slider("trees", range(101), 10)}
        return Explorer("wave", draw, controls, play="trees")

A still figure is a function that returns a `Picture`, which a notebook shows as a PNG.

- Where things are: `style` has the colours, sizes and `number`; `plot.Plot` has axes, lines, dots,
  bars and grids of cells; `canvas.Canvas` is a bare panel in pixels; `picture.Picture` lays out.
  `controls` has sliders and menus; `rows.Rows` reads the learner's data; `models` checks models.
- Speed: a live picture is SVG in a core HTML widget, so a move costs a few milliseconds plus your
  fit; matplotlib draws only the PNG saved for readers with no kernel. Pass whole arrays to one
  `dots` or `segments` call, and stay under a few thousand points and a few hundred texts.
- Layout: give panels the same size in every frame, so that nothing jumps. Panels of `style.HALF`
  or `style.THIRD` stack on a phone. Keep limits fixed where you can, so that change can be seen.
- Text is never markup or maths. Give `fit=` or use `style.shorten` where a name may be long.
- Faults: bad input raises when the explorer is made, as does `set`. After a move in the browser,
  the error shows in the widget, over the last good picture.
- From code: `explorer.set(trees=3).numbers["loss"]`; also `.values`, `.controls` and `.picture`.
- A move may arrive on another thread than the notebook's. Draws are made one at a time.
"""

import threading
import warnings
from collections.abc import Callable, Mapping
from functools import lru_cache
from html import escape
from typing import Any, Self

import ipywidgets as widgets

from gbt_teach.viz.drawing import style
from gbt_teach.viz.drawing.picture import Picture
from gbt_teach.viz.explorers.controls import Control, check_option

WIDGET_VIEW = "application/vnd.jupyter.widget-view+json"
cached = lru_cache(maxsize=16)
_drawing = threading.RLock()


class Explorer:
    """Controls, and the picture that `draw` makes of their values, which it gets by name.

    `play` names a control that gets back, next and play buttons, a step every `pace` seconds.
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
        self._redraw()

        bar = []
        for key, control in self.controls.items():
            control.add_class(f"gbt-control-{key}")  # how a browser test finds it
            control.observe(self._on_move, "value")
            bar += [self._buttons(control), control] if key == play else [control]
        self.widget = widgets.VBox(
            [widgets.Box(bar, layout={"flex_flow": "row wrap"}), self.view],
            layout={"max_width": f"{style.WIDTH}px"},
        ).add_class("gbt-explorer")

    @property
    def values(self) -> dict[str, Any]:
        """The position of each control."""
        return {name: control.value for name, control in self.controls.items()}

    @property
    def numbers(self) -> Mapping[str, Any]:
        """The values in the picture now on show."""
        return self.picture.numbers

    def set(self, **values: Any) -> Self:
        """Move controls by name, draw once, and return the explorer."""
        for name, value in values.items():
            if name not in self.controls:
                names = ", ".join(self.controls)
                raise ValueError(f"This explorer has no control {name!r}. It has {names}.")
            check_option(name, self.controls[name].options, value)
        with _drawing:
            self._setting = True
            try:
                for name, value in values.items():
                    self.controls[name].value = value
            finally:
                self._setting = False
            self._redraw()
        return self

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

    def _redraw(self) -> None:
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
