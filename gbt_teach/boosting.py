"""The booster: start from a constant, then keep adding small steps that correct its errors."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from gbt_teach.checks import count_features
from gbt_teach.custom_loss import regression_loss
from gbt_teach.engine.grower import Grower
from gbt_teach.engine.predict import add_steps
from gbt_teach.engine.threads import in_parallel
from gbt_teach.estimator import Classifier, Regressor, Training
from gbt_teach.line_search import with_safe_leaves
from gbt_teach.losses import LogLoss, Loss, SmoothLoss, Softmax, sigmoid, softmax
from gbt_teach.progress import progress
from gbt_teach.replay import Replayable
from gbt_teach.stopping import EarlyStopping, changes_nothing, resolution_of
from gbt_teach.tree import Tree
from gbt_teach.tree_sum import constant_score, gain_shares, sum_of_rounds


@dataclass(repr=False, eq=False, kw_only=True)
class GradientBoosting(Replayable):
    """What the regressor and the classifier share, which is everything but the loss."""

    n_estimators: int = 100
    learning_rate: float = 0.1
    max_depth: int | None = 3
    max_leaf_nodes: int | None = None
    min_samples_leaf: int = 1
    subsample: float = 1.0  # the share of the rows that each round sees
    max_features: int | float | str | None = None  # how many columns each split may choose from
    method: str = "gradient"  # Friedman's; "newton" is XGBoost's, and heeds the next three
    reg_lambda: float = 0.0  # added to H, so that small leaves take small steps
    gamma: float = 0.0  # a last split that gains less is pruned
    min_child_weight: float = 0.0  # the least H that a leaf may have
    max_bins: int | None = None  # None tries every threshold
    early_stopping_rounds: int | None = None
    random_state: int | None = 0

    def fit(self, X: Any, y: Any, sample_weight: Any = None, eval_set: Any = None) -> Self:
        """Fit the trees to `X` and `y`, counting each row `sample_weight` times.

        `eval_set=(X, y)`, or `(X, y, weight)`, holds rows on which to watch the loss.
        """
        data = self._prepare(X, y, sample_weight)
        y, weight = data.target, None if sample_weight is None else data.weight

        # Start with one constant score for every row.
        loss = self._choose_loss(data)
        start = loss.start(y, weight)
        score = np.asfortranarray(constant_score(start, len(y)))  # each class in one piece
        loss = loss.for_round(y, score, weight)  # Huber's first δ, kept for reporting losses

        held_out = EarlyStopping(eval_set, data, loss, start, self.early_stopping_rounds)
        grower, random = self._make_grower(data), np.random.default_rng(self.random_state)
        is_random = self.subsample < 1 or grower.draws_columns
        rate, scores_are_logs = float(self.learning_rate), loss.prediction(score) is not score
        resolution = resolution_of(np.ones(1) if scores_are_logs else y)

        # Each round, fit a tree to what is still wrong, and take a small step along it.
        rounds, losses = [], []
        for _ in progress(range(self.n_estimators), "Boosting"):
            round_loss = loss.for_round(y, score, weight)
            trees, leaves = self._fit_round(grower, round_loss, data, weight, score, random)
            if changes_nothing(trees, rate, resolution) and not is_random:
                break  # every later round would be the same
            for k, tree in enumerate(trees):
                add_steps(np.atleast_2d(score.T)[k], rate * tree.value, leaves[k])
            rounds.append(trees)
            losses.append(round_loss)
            if held_out.says_stop(trees, rate):
                break

        self.loss_, self.start_, self.learning_rate_ = loss, start, rate
        self.trees_, self._round_losses = rounds[: held_out.rounds_to_keep], losses
        self.n_estimators_, self.eval_loss_ = len(self.trees_), held_out.history
        self._sum = sum_of_rounds(self.trees_, rate)
        self._remember(data)
        return self

    def _fit_round(
        self,
        grower: Grower,
        loss: Any,
        data: Training,
        weight: np.ndarray | None,
        score: np.ndarray,
        random: np.random.Generator,
    ) -> tuple[tuple[Tree, ...], tuple[np.ndarray, ...]]:
        """Grow a tree for each column of scores. Returns them, and each row's leaf in each."""
        y, rate, rows = data.target, float(self.learning_rate), None
        if self.subsample < 1:
            rows, others = draw_rows(len(y), self.subsample, random)
        # With curvature, a leaf takes one Newton step, -G/H. Without, it asks the loss.
        newton_leaves = self.method == "newton" or isinstance(loss, SmoothLoss)
        if newton_leaves and not loss.unit_hessian:
            g, h = (by_class(part, weight) for part in loss.derivatives(y, score))
            if (factor := loss.hessian_factor[self.method]) != 1:
                h = h * factor
        else:
            g, h = by_class(loss.gradient(y, score), weight), data.weight[np.newaxis]
        seeds = random.integers(2**31, size=len(g)) if grower.draws_columns else [0] * len(g)
        residuals = y - score if loss.residuals_suffice else None

        def best_value(own: np.ndarray) -> float:  # for absolute error, a median
            own_weight = None if weight is None else weight.take(own)
            if residuals is not None:  # one array to pick scattered rows from, and not two
                return loss.leaf_value(residuals.take(own), 0.0, own_weight)
            return loss.leaf_value(y.take(own), score.take(own), own_weight)

        def fit_tree(k: int) -> tuple[Tree, np.ndarray]:
            if self.method == "newton":
                tree, leaves = grower.grow(g[k], h[k], rows, seeds[k])
            elif newton_leaves:  # Friedman: split as for plain residuals; the loss sets the leaves
                tree, leaves = grower.grow(g[k], data.weight, rows, seeds[k], leaf_hessians=h[k])
            else:
                tree, leaves = grower.grow(g[k], data.weight, rows, seeds[k], value_of=best_value)
            if rows is not None:  # the rows that sat this round out take the step too
                leaves[others] = tree.find_leaves(data.numbers.take(others, axis=0))
            if newton_leaves:
                tree = with_safe_leaves(tree, leaves, loss, y, score, data.weight, rate, k)
            return tree, leaves

        big = len(g) > 1 and data.numbers.size > 30_000
        trees, leaves = zip(*in_parallel(fit_tree, range(len(g)), worthwhile=big), strict=True)
        return trees, leaves

    def _choose_loss(self, data: Training) -> Loss:
        raise NotImplementedError

    def _make_grower(self, data: Training) -> Grower:
        return Grower(
            data.features,
            data.numbers,
            data.weight,
            max_depth=self.max_depth,
            max_leaf_nodes=self.max_leaf_nodes,
            min_samples_leaf=self.min_samples_leaf,
            max_features=count_features(self.max_features, data.numbers.shape[1]),
            max_bins=self.max_bins,
            reg_lambda=self.reg_lambda,
            gamma=self.gamma,
            min_child_weight=self.min_child_weight,
            needs_gain=self.method == "newton",
        )

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each column's share of the total gain."""
        self._check_fitted()
        return gain_shares((tree for trees in self.trees_ for tree in trees), self.n_features_in_)


def draw_rows(n_rows: int, share: float, random: np.random.Generator) -> tuple[np.ndarray, ...]:
    """The rows that a round sees, and those that sit it out, both in rising order."""
    n_seen = max(1, int(share * n_rows))
    n_drawn = min(n_seen, n_rows - n_seen)  # drawing the smaller group is quicker
    drawn = np.zeros(n_rows, bool)
    drawn[random.choice(n_rows, n_drawn, replace=False, shuffle=False)] = True
    seen = drawn if n_drawn == n_seen else ~drawn
    return np.flatnonzero(seen), np.flatnonzero(~seen)


def by_class(values: np.ndarray, weight: np.ndarray | None) -> np.ndarray:
    """Weighted, and with a row for each column of scores."""
    values = values.reshape(len(values), -1).T
    return values if weight is None else weight * values


@dataclass(repr=False, eq=False, kw_only=True)
class GradientBoostingRegressor(GradientBoosting, Regressor):
    """Gradient boosted trees that predict a number.

    `loss` is "squared_error", "absolute_error", "huber", "quantile", "poisson" or an object of your
    own. `alpha` is the quantile, or the share of residuals that Huber's loss squares. The manual's
    page "Using the models" describes every parameter.
    """

    loss: Any = "squared_error"
    alpha: float = 0.9

    def _choose_loss(self, data: Training) -> Loss:
        return regression_loss(self.loss, self.alpha, self.method)

    def predict(self, X: Any) -> np.ndarray:
        """The start, plus a step for each tree. Under Poisson loss, e to that power: a count."""
        score = self.raw_score(X)
        return self.loss_.prediction(score)

    def staged_predict(self, X: Any) -> Iterator[np.ndarray]:
        """The predictions after round 1, 2, ..."""
        scores = self._staged_scores(X)
        return map(self.loss_.prediction, scores)


@dataclass(repr=False, eq=False, kw_only=True)
class GradientBoostingClassifier(GradientBoosting, Classifier):
    """Gradient boosted trees that predict a class. The parameters are the regressor's."""

    loss: str = "log_loss"

    def _choose_loss(self, data: Training) -> Loss:
        if not isinstance(self.loss, str):
            raise TypeError(
                "The classifier's only loss is 'log_loss'. Your own needs the regressor."
            )
        n_classes = int(data.target.max()) + 1
        return LogLoss() if n_classes == 2 else Softmax(n_classes)

    def decision_function(self, X: Any) -> np.ndarray:
        """The raw scores: the log-odds of `classes_[1]`, or a score for each of K classes."""
        return self.raw_score(X)

    def predict_proba(self, X: Any) -> np.ndarray:
        """For each row, the probability of each class, in the order of `classes_`."""
        return probabilities(self.raw_score(X))

    def staged_decision_function(self, X: Any) -> Iterator[np.ndarray]:
        """The raw scores after round 1, 2, ..."""
        return self._staged_scores(X)

    def staged_predict_proba(self, X: Any) -> Iterator[np.ndarray]:
        """The probabilities after round 1, 2, ..."""
        return map(probabilities, self._staged_scores(X))

    def staged_predict(self, X: Any) -> Iterator[np.ndarray]:
        """The likeliest class after round 1, 2, ..."""
        return map(self._likeliest, self.staged_predict_proba(X))


def probabilities(score: np.ndarray) -> np.ndarray:
    """Scores become probabilities once, at the very end."""
    return softmax(score) if score.ndim == 2 else sigmoid(score[:, np.newaxis] * (-1.0, 1.0))
