"""Sums that a reader with a pencil finds true as they are printed."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gbt_teach.viz.drawing import style

MOST_DIGITS = 9


def digits_needed(
    formula: Callable[..., Any],
    operands: Sequence[Any],
    answer: float,
    write: Callable[[float, int], str] = style.number,
    digits: int = 4,
) -> tuple[int, str]:
    """The digits that the operands need to give the printed answer, and "="; failing that, "≈".

    An operand may be a list of numbers, which are printed one by one and then added.
    """

    def as_printed(operand: Any, more: int) -> np.float64:
        texts = (write(value, more) for value in np.atleast_1d(operand).tolist())
        return np.float64(sum(float(text.replace("−", "-").replace(",", "")) for text in texts))

    for more in range(digits, MOST_DIGITS + 1):
        with np.errstate(all="ignore"):
            result = formula(*(as_printed(operand, more) for operand in operands))
        if write(float(result), digits) == write(answer, digits):
            return more, "="
    return digits, "≈"


def equation(
    template: str,
    formula: Callable[..., Any],
    operands: Sequence[float],
    answer: float,
    write: Callable[[float, int], str] = style.number,
    digits: int = 4,
) -> str:
    """The template, such as "{} / {}", filled with the operands and followed by the answer."""
    more, sign = digits_needed(formula, operands, answer, write, digits)
    working = template.format(*(write(operand, more) for operand in operands))
    return f"{working.replace('+ −', '− ')} {sign} {write(answer, digits)}"
