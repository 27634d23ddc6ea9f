"""The sliders and menus of the explorers. Each stops only at the options that it is given."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import ipywidgets as widgets

from gbt_teach.viz.drawing import style

Control: TypeAlias = widgets.SelectionSlider | widgets.Dropdown
Options = Sequence[Any] | Mapping[str, Any]  # values, or a label for each value

RATES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.7, 1.0, 1.5, 2.0)


def slider(label: str, options: Options, value: Any, width: int = style.THIRD) -> Control:
    """A slider that stops at each of the options. `width` is in pixels."""
    return _control(widgets.SelectionSlider, label, options, value, width)


def menu(label: str, options: Options, value: Any, width: int = style.THIRD) -> Control:
    """A drop-down list of the options."""
    return _control(widgets.Dropdown, label, options, value, width)


def slider_with(
    label: str,
    usual: Iterable[float],
    value: float | None,
    width: int = style.THIRD,
    write: Callable[[float], str] = "{:.10g}".format,
) -> Control:
    """A slider over the usual values and this one. A slider cannot hold None, so that is `inf`."""
    value = math.inf if value is None else value
    # The value comes last, so that it takes the place of a usual one that reads the same.
    options = {"no limit" if each == math.inf else write(each): each for each in [*usual, value]}
    return slider(label, dict(sorted(options.items(), key=lambda pair: pair[1])), value, width)


def limit_of(position: float) -> int | None:
    """A slider's depth or number of bins, as a model takes it."""
    return None if position == math.inf else int(position)


def trees_slider(most: int, value: int, label: str = "trees") -> Control:
    return slider(label, range(most + 1), value, 2 * style.THIRD)


def boosting_sliders(model: Any, most: int, trees: int) -> dict[str, Control]:
    """Sliders for the number of trees, and for the rate and depth, which open at the model's."""
    return {
        "trees": trees_slider(most, trees),
        "rate": rate_slider(model.learning_rate, style.HALF),
        "depth": slider_with("depth", range(1, 7), model.max_depth, style.HALF),
    }


def rate_slider(rate: float, width: int) -> Control:
    return slider_with("learning rate", RATES, rate, width, rate_text)


def rate_text(rate: float) -> str:
    """1.0 keeps its point, so that it reads as a rate in a sum."""
    return str(float(f"{rate:.6g}"))


def _control(kind: type[Control], label: str, options: Options, value: Any, width: int) -> Control:
    if not isinstance(options, Mapping) and all(isinstance(each, float) for each in options):
        options = style.labelled(list(options))
    pairs = (
        list(options.items()) if isinstance(options, Mapping) else [(str(v), v) for v in options]
    )
    check_option(label, pairs, value)
    return kind(
        description=label,
        options=pairs,
        value=value,
        style={"description_width": "initial"},
        layout={"width": f"{width - 16}px", "margin": "2px 8px"},
    )


def check_option(name: str, options: Iterable[tuple[str, Any]], value: Any) -> None:
    values = [option for _, option in options]
    if value not in values:
        shown = [repr(option) for option in values]
        shown = shown if len(shown) <= 16 else [*shown[:3], "…", shown[-1]]
        raise ValueError(f"{name} cannot be {value!r}. Choose from {', '.join(shown)}.")
