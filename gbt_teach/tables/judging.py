"""Steps 5 and 6, judge and explain, both in one loss: squared error, or log loss for classes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from gbt_teach.progress import progress
from gbt_teach.selection import Fold
from gbt_teach.tables.tuning import Problem, share_removed

ROWS_TO_SHUFFLE, N_SHUFFLES = 10_000, 3


@dataclass(frozen=True)
class Score:
    """The share of the baseline's held-out loss that a model removes, and its likely range."""

    removed: float
    low: float
    high: float
    baseline_loss: float
    n_blocks: int

    @property
    def verdict(self) -> str:
        return "win" if self.low > 0 else "worse" if self.high < 0 else "unclear"


@dataclass(frozen=True)
class Trial:
    """The rows' positions, the held-out losses met in tuning, the chosen model and its score."""

    train: np.ndarray
    test: np.ndarray
    folds: list[Fold]
    curves: dict[int, list[np.ndarray]]
    model: Any
    score: Score


def judge(problem: Problem, model: Any, fold: Fold, blocks: np.ndarray) -> Score:
    """Compare the model with the baseline on the fold's held-out rows, block by block."""
    train, test = fold
    y, y_train = problem.y.iloc[test], problem.y.iloc[train]
    if problem.classes:
        shares = y_train.value_counts(normalize=True)
        before = _log_losses(np.tile(shares, (len(y), 1)), shares.index, y)
    else:
        before = (y.to_numpy() - y_train.mean()) ** 2
    after = row_losses(model, problem.X.iloc[test], y)
    baseline_loss = float(before.mean())
    before, after = (pd.Series(each).groupby(blocks).sum().to_numpy() for each in (before, after))
    removed = float(1 - after.sum() / before.sum()) if baseline_loss else 0.0
    if len(before) < 2 or not baseline_loss:
        return Score(removed, -np.inf, 1, baseline_loss, len(before))
    widen = stdtrit(len(before) - 1, 0.975) / 2  # with few blocks, two errors are too few: Student

    def reach(baseline_losses: np.ndarray) -> float:
        low, high = saving_range(baseline_losses, after)
        return widen * (high - low) / 2 / before.mean()

    # Hard rows raise the saving and the whole alike, and that luck cancels in a share. So once the
    # saving is sure, measure what is left with the baseline scaled down to the model's size.
    margin = reach(before) if reach(before) >= removed else reach((1 - removed) * before)
    return Score(removed, removed - margin, min(removed + margin, 1), baseline_loss, len(before))


def baseline_guess(y: pd.Series, classes: bool) -> Any:
    """Return the commonest label if `classes` is True, and otherwise the mean."""
    return y.value_counts().idxmax() if classes else y.mean()


def saving_range(baseline_losses: np.ndarray, model_losses: np.ndarray) -> tuple[float, float]:
    """Return `(low, high)`: the mean loss saved, minus and plus two standard errors."""
    saved = baseline_losses - model_losses
    standard_error = saved.std(ddof=1) / np.sqrt(len(saved))
    return saved.mean() - 2 * standard_error, saved.mean() + 2 * standard_error


def row_losses(model: Any, X: pd.DataFrame, y: pd.Series) -> np.ndarray:
    """The model's loss on each row."""
    if hasattr(model, "classes_"):
        return _log_losses(model.predict_proba(X), model.classes_, y)
    return (y.to_numpy() - model.predict(X)) ** 2


def _log_losses(probabilities: np.ndarray, classes: Any, y: pd.Series) -> np.ndarray:
    place = pd.Index(classes).get_indexer(pd.Index(y))
    own = probabilities[np.arange(len(y)), place].clip(1e-15)
    # A class that training never met is charged as if it were one row's worth, not infinitely.
    return -np.log(np.where(place >= 0, own, 1 / (len(y) + 1)))


def importance(problem: Problem, trial: Trial, parts: dict[Any, list]) -> pd.Series:
    """How far the loss rises when a column is shuffled. A date's `parts` are shuffled together."""
    random = np.random.default_rng(0)
    model, rows = trial.model, random.permutation(trial.test)[:ROWS_TO_SHUFFLE]
    X, y = problem.X.iloc[rows], problem.y.iloc[rows]
    unshuffled, rises = row_losses(model, X, y).mean(), {}
    for name in progress(parts, "Shuffling"):
        losses = []
        for _ in range(N_SHUFFLES):
            order = random.permutation(len(rows))
            shuffled = X.assign(**{part: X[part].array[order] for part in parts[name]})
            losses.append(row_losses(model, shuffled, y).mean() - unshuffled)
        rises[name] = np.mean(losses)
    return pd.Series(rises, name="rise in loss").sort_values(ascending=False, kind="stable")


def removed_alone(problem: Problem, trial: Trial, features: list[str]) -> float:
    """The share of the loss that a quick fit removes with only these features."""
    alone = Problem(problem.X[features], problem.y, problem.classes)
    losses = alone.fit(*trial.folds[0], n_estimators=20, learning_rate=0.4).eval_loss_
    return share_removed(losses) if losses[0] else 0.0
