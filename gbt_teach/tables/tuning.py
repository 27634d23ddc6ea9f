"""Step 4, tune: try a few depths on the training rows, and let early stopping count the rounds."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from gbt_teach.boosting import GradientBoostingClassifier, GradientBoostingRegressor
from gbt_teach.progress import progress
from gbt_teach.selection import Fold
from gbt_teach.tables.spelling import as_text

DEPTHS = (1, 2, 4, 6)
MOST_ROUNDS, PATIENCE = 500, 20
SETTINGS: dict[str, Any] = {
    "method": "newton",
    "reg_lambda": 1.0,
    "max_bins": 255,
    "subsample": 0.8,
}
ENOUGH_HELD_OUT = 1000  # rows; with so many, further folds would choose the same


@dataclass(frozen=True)
class Problem:
    """The prepared features, the target, and whether that holds classes."""

    X: pd.DataFrame
    y: pd.Series
    classes: bool

    @classmethod
    def of(cls, X: pd.DataFrame, y: pd.Series, classes: bool) -> "Problem":
        """A classifier refuses labels such as 1.5, so those become text."""
        y = y.astype(object).infer_objects() if classes else y.astype(float)
        return cls(X, y.map(as_text) if classes and y.dtype.kind == "f" else y, classes)

    def fit(self, rows: np.ndarray, watched: np.ndarray | None = None, **settings: Any) -> Any:
        """A booster fitted on `rows`, which stops early if there are `watched` rows."""
        X, y = self.X.iloc[rows], self.y.iloc[rows]
        Booster = GradientBoostingClassifier if self.classes else GradientBoostingRegressor
        if watched is None:
            return Booster(**SETTINGS, **settings).fit(X, y)
        if self.classes:  # a class that the fit never met has no probability
            watched = watched[self.y.iloc[watched].isin(y.unique())]
        eval_set = self.X.iloc[watched], self.y.iloc[watched]
        model = Booster(**SETTINGS, **settings, early_stopping_rounds=PATIENCE)
        return model.fit(X, y, eval_set=eval_set)

    def can_use(self, fold: Fold) -> bool:
        """Has the fold something to learn, and something to check it on?"""
        learnt, held = (self.y.iloc[rows] for rows in fold)
        can_check = held.isin(learnt.unique()).any() if self.classes else len(held)
        return bool(learnt.nunique() > 1 and can_check)


def tune(problem: Problem, folds: list[Fold]) -> tuple[dict[str, Any], dict[int, list[np.ndarray]]]:
    """The best settings, and each depth's held-out loss by round, for each fold."""
    folds = folds[: -(-ENOUGH_HELD_OUT // len(folds[0][1]))]
    trees_a_round = problem.y.nunique() if problem.classes and problem.y.nunique() > 2 else 1
    is_costly = problem.X.size * trees_a_round > 1_000_000  # then go as far in fewer, larger steps
    rate, most = (0.25, MOST_ROUNDS * 2 // 5) if is_costly else (0.1, MOST_ROUNDS)
    curves: dict[int, list[np.ndarray]] = {depth: [] for depth in DEPTHS}
    for depth, fold in progress(list(product(DEPTHS, folds)), "Tuning"):
        model = problem.fit(*fold, max_depth=depth, learning_rate=rate, n_estimators=most)
        curves[depth].append(model.eval_loss_)
    depth, rounds = pick_setting(curves)
    return {"max_depth": depth, "learning_rate": rate, "n_estimators": max(rounds, 1)}, curves


def pick_setting(curves: dict[int, list[np.ndarray]]) -> tuple[int, int]:
    """Return `(depth, rounds)`: the best depth, and its median best round."""
    merit = {depth: np.mean([curve.min() for curve in curves[depth]]) for depth in curves}
    depth = min(merit, key=lambda depth: merit[depth])
    rounds = np.median([curve.argmin() for curve in curves[depth]])
    return depth, int(rounds)


def share_removed(losses: np.ndarray) -> float:
    """Return the share of the first loss that is gone at the best round."""
    return 1 - losses.min() / losses[0]
