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
    n_blocks: int
    row_losses: tuple[np.ndarray, np.ndarray]  # the baseline's and the model's
    is_flat: bool  # its median prediction, given to every row, does about as well as the model

    @property
    def verdict(self) -> str:
        if self.low > 0 and not self.is_flat:
            return "win"
        return "worse" if self.high < 0 else "unclear"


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
    y_train, y = (problem.y.iloc[rows] for rows in fold)
    predicted = _predictions(model, problem.X.iloc[fold[1]])
    truth = y_train.to_numpy()
    mean = np.mean(truth[:, np.newaxis] == model.classes_ if problem.classes else truth, axis=0)
    start, middle = (np.full(predicted.shape, x) for x in (mean, np.median(predicted, axis=0)))
    losses = _losses(model, start, y), _losses(model, predicted, y)
    before, after = (pd.Series(each).groupby(blocks).sum().to_numpy() for each in losses)
    removed = float(1 - after.sum() / before.sum()) if before.any() else 0.0
    if len(before) < 2 or not before.any():
        return Score(removed, -np.inf, 1, 1, losses, is_flat=False)
    widen = stdtrit(len(before) - 1, 0.975) / 2  # with few blocks, two errors are too few: Student

    def reach(baseline_losses: np.ndarray) -> float:
        low, high = saving_range(baseline_losses, after)
        return widen * (high - low) / 2 / before.mean()

    # Hard rows raise the saving and the whole alike, and that luck cancels in a share. So once the
    # saving is sure, measure what is left with the baseline scaled down to the model's size.
    margin = reach(before) if reach(before) >= removed else reach((1 - removed) * before)
    # One wild training row, or a drift, spoils the baseline, and then any sane constant beats it.
    by_constant = 1 - _losses(model, middle, y).sum() / before.sum()
    is_flat = bool(removed > margin and removed - by_constant < 0.1 * removed * (1 - by_constant))
    return Score(removed, removed - margin, min(removed + margin, 1), len(before), losses, is_flat)


def baseline_guess(y: pd.Series, classes: bool) -> Any:
    """Return the commonest label if `classes` is True, and otherwise the mean."""
    return y.value_counts().idxmax() if classes else y.mean()


def saving_range(baseline_losses: np.ndarray, model_losses: np.ndarray) -> tuple[float, float]:
    """Return `(low, high)`: the mean loss saved, minus and plus two standard errors."""
    saved = baseline_losses - model_losses
    standard_error = saved.std(ddof=1) / np.sqrt(len(saved))
    return saved.mean() - 2 * standard_error, saved.mean() + 2 * standard_error


def _predictions(model: Any, X: pd.DataFrame) -> np.ndarray:
    return model.predict_proba(X) if hasattr(model, "classes_") else model.predict(X)


def _losses(model: Any, predicted: np.ndarray, y: pd.Series) -> np.ndarray:
    """The loss of each row, for predictions of the kind that the model makes."""
    if predicted.ndim == 1:
        return (y.to_numpy() - predicted) ** 2
    place = pd.Index(model.classes_).get_indexer(pd.Index(y))
    own = (predicted[np.arange(len(y)), place] / predicted.sum(axis=1)).clip(1e-15)
    # A class that training never met is charged as if it were one row's worth, not infinitely.
    return -np.log(np.where(place >= 0, own, 1 / (len(y) + 1)))


def importance(problem: Problem, trial: Trial, parts: dict[Any, list]) -> pd.Series:
    """How far the loss rises when a column is shuffled. A date's `parts` are shuffled together."""
    random = np.random.default_rng(0)
    model, rows = trial.model, random.permutation(trial.test)[:ROWS_TO_SHUFFLE]
    X, y = problem.X.iloc[rows], problem.y.iloc[rows]
    unshuffled, rises = _losses(model, _predictions(model, X), y).mean(), {}
    for name in progress(parts, "Shuffling"):
        losses = []
        for _ in range(N_SHUFFLES):
            order = random.permutation(len(rows))
            shuffled = X.assign(**{part: X[part].array[order] for part in parts[name]})
            losses.append(_losses(model, _predictions(model, shuffled), y).mean() - unshuffled)
        rises[name] = np.mean(losses)
    return pd.Series(rises, name="rise in loss").sort_values(ascending=False, kind="stable")


def removed_alone(problem: Problem, trial: Trial, features: list[str]) -> float:
    """The share of the loss that a quick fit removes with only these features."""
    alone = Problem(problem.X[features], problem.y, problem.classes)
    losses = alone.fit(*trial.folds[0], n_estimators=20, learning_rate=0.4).eval_loss_
    return share_removed(losses) if losses[0] else 0.0
