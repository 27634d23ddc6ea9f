"""The course's data: bundled tables, and seeded toy problems to experiment on.

Every function but `load_mnist` and `path` returns ``(X, y)``: a DataFrame of columns and a named
Series of targets. Credits and licences are in the file ``path("README.md")``.
"""

from collections.abc import Callable
from numbers import Real
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gbt_teach import checks

__all__ = [
    "load_bikeshare",
    "load_box_office",
    "load_default",
    "load_heart",
    "load_log_odds_6",
    "load_log_odds_65",
    "load_mnist",
    "load_penguins",
    "load_weight",
    "make_curve",
    "make_points",
    "path",
]

Floats = NDArray[np.float64]
Bytes = NDArray[np.uint8]
Labels = NDArray[np.int64]


def path(name: str) -> Path:
    """Return the location of a bundled file, such as ``path("heart.csv")``."""
    files = {file.name: file for file in bundled_folder("data").iterdir()}
    if name not in files:
        raise FileNotFoundError(
            f"The course has no file called {name!r}. Choose one of: {', '.join(sorted(files))}."
        )
    return files[name]


def load_box_office() -> tuple[pd.DataFrame, pd.Series]:
    """Six made-up films, A to F: predict the takings from the number of stars and the budget."""
    return _load("box_office.csv", target="box_office", index="film")


def load_weight() -> tuple[pd.DataFrame, pd.Series]:
    """Six people: predict the weight in kilograms from height, age and gender."""
    return _load("weight.csv", target="weight")


def load_log_odds_6() -> tuple[pd.DataFrame, pd.Series]:
    """Six made-up students, of whom four passed (1), including all three who revised."""
    return _load("log_odds_6.csv", target="passed")


def load_log_odds_65() -> tuple[pd.DataFrame, pd.Series]:
    """65 made-up students: 31 of the 38 who revised passed (1), and 12 of the other 27."""
    return _load("log_odds_65.csv", target="passed")


def load_heart() -> tuple[pd.DataFrame, pd.Series]:
    """918 patients: predict heart disease (1) from eleven clinical measurements.

    Zero stands for "not measured" in ``Cholesterol`` and ``RestingBP``.
    """
    return _load("heart.csv", target="HeartDisease")


def load_default() -> tuple[pd.DataFrame, pd.Series]:
    """10,000 simulated card holders: predict which 333 fail to pay their debt (1)."""
    X, y = _load("default.csv", target="default")
    return X, (y == "Yes").astype(int)


def load_penguins() -> tuple[pd.DataFrame, pd.Series]:
    """344 penguins: predict the species from measurements, some of which are missing."""
    return _load("penguins.csv", target="species")


def load_bikeshare(leaks: bool = False) -> tuple[pd.DataFrame, pd.Series]:
    """8,645 hours of 2011, in time order: predict how many bikes were hired.

    ``leaks=True`` keeps the columns ``casual`` and ``registered``, which add up to the target.
    """
    X, y = _load("bikeshare.csv", target="bikers")
    return (X if leaks else X.drop(columns=["casual", "registered"])), y


def load_mnist() -> tuple[Bytes, Bytes, Bytes, Bytes]:
    """70,000 handwritten digits, as the arrays ``X_train, y_train, X_test, y_test``.

    A row is one image: 28 × 28 = 784 pixels, from 0 (paper) to 255 (ink).
    """
    with np.load(path("mnist.npz")) as arrays:
        return (
            arrays["x_train"].reshape(-1, 784),
            arrays["y_train"],
            arrays["x_test"].reshape(-1, 784),
            arrays["y_test"],
        )


def make_curve(
    n_rows: int = 200, noise: float = 0.3, seed: int = 0, shape: str = "sine"
) -> tuple[pd.DataFrame, pd.Series]:
    """Noisy points on a curve, with one column ``x`` between 0 and 10, in random order.

    `shape` is "sine", "steps", "bump" or "line"; each stays between −1 and 1. `noise` is the
    standard deviation of the error added to ``y``. A seed gives the same ``x`` at every noise.
    """
    _check_sample(shape, _CURVES, n_rows, noise, seed)
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 10, n_rows)
    y = _CURVES[shape](x) + noise * rng.standard_normal(n_rows)
    return pd.DataFrame({"x": x}), pd.Series(y, name="y")


def make_points(
    shape: str = "moons",
    n_rows: int = 300,
    noise: float = 0.2,
    label_noise: float = 0.0,
    seed: int = 0,
) -> tuple[pd.DataFrame, pd.Series]:
    """Two classes of points, 0 and 1, with the columns ``x1`` and ``x2``, in random order.

    `shape` is "moons", "xor", "spirals" or "circles". `noise` is the standard deviation by which
    the points are shaken, and `label_noise` is the share of rows that get the wrong label.
    """
    _check_sample(shape, _PATTERNS, n_rows, noise, seed)
    share = checks.Rule((Real,), lambda share: 0 <= share <= 1, "a share from 0 to 1")
    share.check("label_noise", label_noise)
    rng = np.random.default_rng(seed)
    labels = rng.permutation(n_rows) % 2
    points = np.column_stack(_PATTERNS[shape](labels, rng)) + noise * rng.standard_normal(
        (n_rows, 2)
    )
    wrong = rng.permutation(n_rows) < round(label_noise * n_rows)
    y = np.where(wrong, 1 - labels, labels)
    return pd.DataFrame(points, columns=["x1", "x2"]), pd.Series(y, name="y")


def _load(name: str, target: str, index: str | None = None) -> tuple[pd.DataFrame, pd.Series]:
    table = pd.read_csv(path(name), index_col=index)
    return table.drop(columns=target), table[target]


def _check_sample(shape: str, shapes: dict, n_rows: int, noise: float, seed: int) -> None:
    checks.Rule((str,), shapes.__contains__, f"one of {list(shapes)}").check("shape", shape)
    checks.whole_number(1).check("n_rows", n_rows)
    checks.NOT_NEGATIVE.check("noise", noise)
    checks.whole_number(0).check("seed", seed)


def _moons(labels: Labels, rng: np.random.Generator) -> tuple[Floats, Floats]:
    angle = rng.uniform(0, np.pi, len(labels))
    side = 1 - 2 * labels
    return side * (np.cos(angle) - 0.5), side * (np.sin(angle) - 0.25)


def _xor(labels: Labels, rng: np.random.Generator) -> tuple[Floats, Floats]:
    x1 = rng.uniform(-1.5, 1.5, len(labels))
    return x1, (1 - 2 * labels) * np.sign(x1) * rng.uniform(0, 1.5, len(labels))


def _spirals(labels: Labels, rng: np.random.Generator) -> tuple[Floats, Floats]:
    # The square root spreads points evenly along an arm, whose outer turns are longer.
    along = np.sqrt(rng.uniform(0.01, 1, len(labels)))
    angle = 2.5 * np.pi * along + np.pi * labels
    return 2.5 * along * np.cos(angle), 2.5 * along * np.sin(angle)


def _circles(labels: Labels, rng: np.random.Generator) -> tuple[Floats, Floats]:
    angle = rng.uniform(0, 2 * np.pi, len(labels))
    radius = np.where(labels == 1, 0.6, 1.4)
    return radius * np.cos(angle), radius * np.sin(angle)


_CURVES: dict[str, Callable[[Floats], Floats]] = {
    "sine": np.sin,
    "steps": lambda x: np.select([x < 2.5, x < 5, x < 7.5], [-1.0, 0.5, -0.25], 1.0),
    "bump": lambda x: 2 * np.exp(-((x - 5) ** 2) / 2) - 1,
    "line": lambda x: x / 5 - 1,
}
_PATTERNS = {"moons": _moons, "xor": _xor, "spirals": _spirals, "circles": _circles}


def bundled_folder(name: str) -> Path:
    """Return the folder `name`, which is inside an installed package but beside it in a clone."""
    package = Path(__file__).resolve().parent
    installed = package / name
    return installed if installed.is_dir() else package.parent / name
