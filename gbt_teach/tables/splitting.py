"""Step 3, split: hold rows out in the way that the model will meet new ones."""

from dataclasses import dataclass

import numpy as np
from sklearn.model_selection import TimeSeriesSplit

from gbt_teach.selection import Fold, make_folds

N_FOLDS = 5
FEWEST_MOMENTS = 5  # fewer cannot show how much one moment differs from the next


@dataclass(frozen=True)
class Splitter:
    """A number for each row's `entities`, `times` and `classes`, where the table has them."""

    entities: np.ndarray | None = None
    times: np.ndarray | None = None
    classes: np.ndarray | None = None

    def folds(self, rows: np.ndarray) -> list[Fold]:
        """Ways to hold out about a fifth of `rows`. In time, the first holds out the latest."""
        if self.times is not None:
            return self._folds_in_time(rows, self.times[rows])
        groups = None if self.entities is None else self.entities[rows]
        n_folds = N_FOLDS if groups is None else min(N_FOLDS, len(set(groups)))
        y = rows if self.classes is None else self.classes[rows]
        parts = make_folds(y, n_folds, stratify=self.classes is not None, groups=groups)
        return [(rows[train], rows[held]) for train, held in parts]

    def _folds_in_time(self, rows: np.ndarray, times: np.ndarray) -> list[Fold]:
        moments, folds = np.unique(times), []
        size = max(len(moments) // N_FOLDS, 1)
        # Moments are split and not rows, so that no day lies on both sides.
        for _, later in TimeSeriesSplit(min(3, len(moments) - 1), test_size=size).split(moments):
            train, held = rows[times < moments[later[0]]], rows[np.isin(times, moments[later])]
            if self.entities is not None:
                train = train[~np.isin(self.entities[train], self.entities[held])]
            folds.append((train, held))
        return folds[::-1]

    def blocks(self, rows: np.ndarray) -> np.ndarray:
        """Rows of one entity or one stretch of time share their luck, so they count as one."""
        if self.entities is not None:
            return self.entities[rows]
        if self.times is not None:
            moments, place = np.unique(self.times[rows], return_inverse=True)
            if len(moments) >= FEWEST_MOMENTS:
                return place * max(10, round(len(moments) ** 0.5)) // len(moments)
        return np.arange(len(rows))
