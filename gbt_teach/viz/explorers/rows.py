"""The learner's rows, checked and encoded once, so that a slider's refit pays for neither."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from gbt_teach import checks
from gbt_teach.estimator import Classifier
from gbt_teach.features import Encoded, Features
from gbt_teach.viz.drawing import sample_rows, style


@dataclass(frozen=True, eq=False)
class Rows:
    """Encoded rows, their y and their labels. `note` tells the learner of any left out."""

    features: Features
    numbers: np.ndarray
    y: np.ndarray
    y_name: str
    labels: pd.Index  # X's index if that tells the rows apart; otherwise their positions in X
    has_classes: bool
    note: str = ""

    @classmethod
    def read(cls, X: Any, y: Any, model: Any = None, features: Features | None = None) -> Self:
        """Read X and y as `model` would: if it is fitted, with the columns that it knows."""
        if X is None or y is None:
            raise TypeError("Pass both X and y: the table of columns, and the values to predict.")
        features = features or getattr(model, "features_", None) or Features.learn(X)
        numbers = features.encode(X)
        target = checks.one_value_a_row(y, len(numbers))
        name = y.columns[0] if isinstance(y, pd.DataFrame) else getattr(y, "name", None)
        labels: pd.Index = pd.RangeIndex(len(numbers))
        if isinstance(X, pd.DataFrame) and X.index.is_unique:
            labels = labels if X.index.to_frame().isna().any(axis=None) else X.index
        has_classes = isinstance(model, Classifier)
        return cls(features, numbers, target, str(name or "y"), labels, has_classes)

    @property
    def X(self) -> Encoded:
        return Encoded(self.features, self.numbers)

    def truth(self, model: Any) -> np.ndarray:
        """y as a fitted model sees it: numbers, or positions among its classes."""
        if hasattr(model, "classes_"):
            return checks.known_class_codes(self.y, model.classes_, len(self.y))
        return checks.numeric_target(self.y, len(self.y))

    def take(self, rows: np.ndarray, note: str = "") -> Self:
        """A copy of some rows, which later changes to the learner's table cannot reach."""
        numbers = np.array(self.numbers[rows], dtype=float)
        y, labels = self.y[rows], self.labels[rows]
        return replace(self, numbers=numbers, y=y, labels=labels, note=joined(self.note, note))

    def sample(self, limit: int, keep: int | None = None) -> Self:
        return self.take(*self.choose(limit, keep))

    def choose(self, limit: int, keep: int | None = None) -> tuple[np.ndarray, str]:
        """The positions of a sample that has the row at `keep` and every class, and a note."""
        rows, note = sample_rows(len(self.y), limit)
        if keep is not None and keep not in rows:
            rows = np.sort([keep, *rows[1:]])
        if note and self.has_classes:
            firsts = np.flatnonzero(self._firsts())
            missed = firsts[~pd.Series(self.y[firsts]).isin(self.y[rows]).to_numpy()]
            if len(missed) and len(firsts) <= checks.MAX_CLASSES:
                rows = np.union1d(rows, missed)
                note += " A row was added for each class that the sample missed."
        return rows, note

    def find(self, label: Any) -> int:
        """Where the row with this label is. None means the first."""
        if label is None:
            return 0
        known = isinstance(label, Hashable) and label in self.labels
        # Part of a label, such as a month among dates, finds many rows.
        if not (known and isinstance(place := self.labels.get_loc(label), int | np.integer)):
            raise ValueError(
                f"row must be a label in X's index, and cannot be {label!r}. Choose from "
                f"{', '.join(map(repr, self.labels[:6].tolist()))}{', …' * (len(self.y) > 6)}."
            )
        return int(place)

    def label(self, place: int) -> Any:
        return self.labels[[place]].tolist()[0]  # as plain Python, the way a control holds it

    def text(self, row: int, column: int) -> str:
        """One value of X, as the learner knows it."""
        value, categories = self.numbers[row, column], self.features.categories[column]
        if np.isnan(value):
            return "missing"
        if categories is None:
            return style.number(value, 5).replace(",", "")  # it may be a year
        return str(categories[int(value)])

    def _firsts(self) -> np.ndarray:
        """Whether each row is the first with its value of y."""
        return ~pd.Series(self.y).duplicated().to_numpy()

    def hold_out(self, share: float) -> tuple[Self, Self]:
        """Training rows and held-out rows, the same each time."""
        if len(self.y) < 6:
            raise ValueError(f"{len(self.y)} rows are too few to hold some out. Pass 6 or more.")
        held = np.random.default_rng(0).permutation(len(self.y)) < share * len(self.y)
        firsts = self._firsts()
        if firsts.sum() <= min(checks.MAX_CLASSES, len(self.y) / 3):
            held &= ~firsts  # these may be classes, and the model must meet each, however rare
        return self.take(~held), self.take(held)

    def axes(self, count: int, columns: Sequence[Any] | None) -> Self:
        """Only `count` numeric columns, by default the first, and the rows with no gap in them."""
        numeric = [place for place, kinds in enumerate(self.features.categories) if kinds is None]
        numeric.sort(key=lambda place: bool(np.isnan(self.numbers[:, place]).all()))  # empty last
        places = numeric[:count] if columns is None else [*map(self.features.position, columns)]
        if len(set(places)) != count or len(places) != count or not set(places) <= set(numeric):
            known = [self.features.names[place] for place in numeric]
            raise ValueError(
                f"This explorer draws {count} column{'s' * (count > 1)} of numbers. "
                f"Those of X are {known!s:.400}."
            )
        names = tuple(self.features.names[place] for place in places)
        kept = replace(
            self, features=Features(names, (None,) * count, True), numbers=self.numbers[:, places]
        )
        whole = ~np.isnan(kept.numbers).any(axis=1)
        if not whole.any():
            raise ValueError(f"Every row has a gap in {' or '.join(names)}. Choose other columns.")
        only = f"Fitted on {' and '.join(names)} alone." * (len(self.features.names) > count)
        gaps = f"Rows left out for gaps: {(~whole).sum():,}." * (not whole.all())
        return kept.take(whole, joined(only, gaps))


def joined(*notes: str) -> str:
    return " ".join(filter(None, notes))
