"""Compare and describe answers, whichever container the learner chose for them."""

from collections.abc import Iterator, Mapping
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

DIFFERS = "Your answer differs from the expected one."
LONGEST_SHOWN = 12
LONGEST_ITERATOR = 10_000  # so that a generator which never ends cannot hang the check


def plain(value: Any) -> Any:
    """A copy in plain Python: arrays, Series, tuples and generators all become lists."""
    if isinstance(value, pd.DataFrame):
        value = value.to_numpy()
    if isinstance(value, np.ndarray | np.generic | pd.Series | pd.Index):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    return value


def numbers_in(value: Any) -> tuple[float, ...]:
    """The numbers in a plain value, rounded, since two routes give different last digits."""
    if isinstance(value, list | dict):
        items = [*value, *value.values()] if isinstance(value, dict) else value
        return tuple(number for item in items for number in numbers_in(item))
    is_number = isinstance(value, int | float) and value == value
    return (float(f"{round(value, 9):.7g}"),) if is_number else ()


def settled(answer: Any) -> Any:
    """The answer, with a generator run to its end."""
    return list(islice(answer, LONGEST_ITERATOR)) if isinstance(answer, Iterator) else answer


def same(actual: Any, expected: Any, tolerance: float) -> bool:
    """Whether the two hold the same values in the same arrangement."""
    if isinstance(actual, pd.Series) and isinstance(expected, Mapping):
        actual = actual.to_dict()
    if isinstance(expected, pd.Series) and isinstance(actual, Mapping):
        expected = expected.to_dict()
    return _same(plain(actual), plain(expected), tolerance)


def _same(actual: Any, expected: Any, tolerance: float) -> bool:
    if isinstance(actual, dict) and isinstance(expected, dict):
        return actual.keys() == expected.keys() and all(
            _same(actual[key], expected[key], tolerance) for key in expected
        )
    if isinstance(actual, list) and isinstance(expected, list):
        return len(actual) == len(expected) and all(
            _same(*pair, tolerance) for pair in zip(actual, expected, strict=True)
        )
    if actual is expected:
        return True
    if isinstance(actual, Real) and isinstance(expected, Real):
        a, b = float(actual), float(expected)
        if np.isfinite(b):
            return abs(a - b) <= tolerance * max(1.0, abs(b))
        return a == b or (np.isnan(a) and np.isnan(b))
    return type(actual) is type(expected) and actual == expected


class Parts(dict):
    """An answer in named parts, such as a booster's rounds. The first that is wrong is named."""


def first_part(actual: Any, expected: Any, tolerance: float) -> Any:
    """The name or place of the first part that differs, or None if there are no such parts."""
    if isinstance(actual, Parts) and isinstance(expected, Parts):
        names = [name for name in expected if name in actual]
    elif isinstance(actual, tuple) and isinstance(expected, tuple) and len(actual) == len(expected):
        names = list(range(len(expected))) if np.ndim(expected[0]) else []
    else:
        return None
    return next((name for name in names if not same(actual[name], expected[name], tolerance)), None)


def difference(actual: Any, expected: Any, tolerance: float) -> str | None:
    """Where an answer first parts from the right one, in words, or None if it never does."""
    if same(actual, expected, tolerance):
        return None
    if (part := first_part(actual, expected, tolerance)) is not None:
        name = part if isinstance(part, str) else f"item {part} of your answer"
        yours, right = show_both(actual[part], expected[part])
        return f"It first goes wrong at {name}. That should be `{right}`, and yours is `{yours}`."
    if isinstance(actual, Parts) and isinstance(expected, Parts):
        return f"It should end with {list(expected)[-1]}, but yours ends with {list(actual)[-1]}."
    if form(actual) != form(expected):
        return f"The answer should be {form(expected)}, not {form(actual)}."
    if "nan" in show(actual) and "nan" not in show(expected):
        return (
            "It gives NaN. Look for 0 / 0, the mean of no rows, the log of a negative number, or "
            "pandas matching rows by their labels."
        )
    if "None" in show(actual) and "None" not in show(expected):
        return "It holds None. Some way through a function, perhaps a helper, has no `return`."
    if "{" in show(actual) and "{" not in show(expected):
        return "It holds a dict where a number should be. If that is a question, go on to a leaf."
    if "'" in show(actual) and "'" not in show(expected):
        return "The answer should be numbers, not text."
    return DIFFERS


def form(value: Any) -> str:
    """The kind and shape of a value, in words: "one number", "6 values"."""
    value = plain(value)
    if isinstance(value, Real):
        return "one number"
    if callable(value):
        return "a function that was never called (add its brackets)"
    if not isinstance(value, list):
        return "None" if value is None else f"a value of type {type(value).__name__}"
    shape = np.array(value, dtype=object).shape
    if len(shape) > 1:
        return f"an array of shape {shape}"
    return "a sequence of 1 value" if len(value) == 1 else f"{len(value)} values"


def show_both(a: Any, b: Any) -> tuple[str, str]:
    """Two values in few digits, unless it takes more to tell them apart."""
    digits = 7 if show(a, digits=4) == show(b, digits=4) else 4
    return show(a, digits=digits), show(b, digits=digits)


def show(value: Any, levels: int = 6, digits: int = 7) -> str:
    """Short text that is the same on every machine: rounded, and free of addresses."""
    if isinstance(value, pd.DataFrame):
        value = dict(value.items())
    if isinstance(value, np.ndarray | np.generic | pd.Series | pd.Index):
        value = value.tolist()
    if isinstance(value, Mapping | list | tuple | range):
        if levels == 0:
            return "…"
        keys = list(islice(value, LONGEST_SHOWN))
        if isinstance(value, Mapping):
            items, ends = (
                [f"{show(key)}: {show(value[key], levels - 1, digits)}" for key in keys],
                "{}",
            )
        else:
            items = [show(item, levels - 1, digits) for item in keys]
            ends = "()" if isinstance(value, tuple) else "[]"
        if len(value) > LONGEST_SHOWN:
            items.append(f"… {len(value) - LONGEST_SHOWN} more")
        return ends[0] + ", ".join(items) + ends[1]
    if isinstance(value, float):
        rounded = float(f"{round(value, 10):.{digits}g}")
        return f"{rounded + 0.0:.7g}"  # adding 0.0 turns -0 into 0
    if value is None or isinstance(value, int | str):
        return repr(value)
    if isinstance(value, np.random.Generator):
        return f"np.random.default_rng({getattr(value.bit_generator.seed_seq, 'entropy', '')})"
    if type(value).__module__.startswith("gbt_teach") and " at 0x" not in repr(value):
        return repr(value)
    return f"<{getattr(value, '__name__', type(value).__name__)}>"
