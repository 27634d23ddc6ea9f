"""Boosting's relatives, all on the same grower: one tree, a random forest, and AdaBoost.

Handed g = -y and h = 1, the grower puts the mean of y in each leaf and splits to lower the squared
error. If y marks each row's class with a 1, those means are class shares and that error is Gini's.
"""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from gbt_teach.checks import count_features, whole_number
from gbt_teach.engine.grower import Grower
from gbt_teach.engine.predict import as_floats
from gbt_teach.engine.threads import in_parallel
from gbt_teach.estimator import Classifier, Estimator, Regressor, Training
from gbt_teach.losses import softmax
from gbt_teach.progress import progress
from gbt_teach.tree import Tree
from gbt_teach.tree_sum import TreeSum, gain_shares


class PlainGrower:
    """Grows trees that predict the target itself: its mean, or the share of each class."""

    def __init__(self, model: "PlainTrees", data: Training) -> None:
        self.n_classes = 0 if data.classes is None else len(data.classes)
        self.centre = 0.0 if self.n_classes else float(data.target.mean())
        # With two classes, the share of one tells all: the same splits for half the work.
        classes = data.target if self.n_classes > 2 else None
        self.y = data.target - self.centre if classes is None else 1.0
        self.grower = Grower(
            data.features,
            data.numbers,
            data.weight,
            classes=classes,
            max_depth=model.max_depth,
            max_leaf_nodes=model.max_leaf_nodes,
            min_samples_leaf=model.min_samples_leaf,
            max_features=count_features(model.max_features, data.numbers.shape[1]),
            max_bins=model.max_bins,
        )

    def grow(self, weight: np.ndarray, random: np.random.Generator) -> tuple[Tree, np.ndarray]:
        """A tree on the rows that have any weight, and the leaf of each of them."""
        rows = None if weight.all() else np.flatnonzero(weight)
        seed = int(random.integers(2**31)) if self.grower.draws_columns else 0
        tree, leaves = self.grower.grow(-weight * self.y, weight, rows, seed)
        value = tree.value + self.centre
        if self.n_classes == 2:
            value = np.column_stack([1 - value, value])
        return replace(tree, value=value), leaves


@dataclass(repr=False, eq=False, kw_only=True)
class PlainTrees(Estimator):
    """A model whose answer is a weighted average of its trees' answers."""

    max_depth: int | None = None
    max_leaf_nodes: int | None = None
    min_samples_leaf: int = 1
    max_features: int | float | str | None = None
    max_bins: int | None = None
    random_state: int | None = 0

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow the trees."""
        data = self._prepare(X, y, sample_weight)
        random = np.random.default_rng(self.random_state)
        self._keep(*self._grow_trees(PlainGrower(self, data), data, random))
        self._remember(data)
        return self

    def _keep(self, trees: list[Tree], says: np.ndarray) -> None:
        answers = [say * self._answers(tree) for tree, say in zip(trees, says, strict=True)]
        self._sum = TreeSum(trees, answers, outputs=[0] * len(trees))
        self.trees_, self._says = trees, says

    def after_rounds(self, n_rounds: int) -> Self:
        """The model of only the first `n_rounds` trees. No refit."""
        self._check_fitted()
        whole_number(1).check("n_rounds", n_rounds)
        earlier = copy(self)
        earlier._keep(self.trees_[:n_rounds], self._says[:n_rounds])
        return earlier

    def _grow_trees(
        self, grower: PlainGrower, data: Training, random: np.random.Generator
    ) -> tuple[list[Tree], np.ndarray]:
        """The trees, and how much say each has in the average."""
        raise NotImplementedError

    def _answers(self, tree: Tree) -> np.ndarray:
        return tree.value

    def _average(self, X: Any) -> np.ndarray:
        numbers = self._encode(X)
        total = np.zeros((len(numbers), *self.trees_[0].value.shape[1:]))
        self._sum.add_to(total.reshape(len(total), -1), numbers)
        return total / self._says.cumsum()[-1]  # added in order, as the stages are

    def _staged_averages(self, X: Any) -> Iterator[np.ndarray]:
        numbers = as_floats(self._encode(X))

        def stages() -> Iterator[np.ndarray]:
            total: Any = 0.0
            for tree, say, so_far in zip(self.trees_, self._says, self._says.cumsum(), strict=True):
                total = total + say * self._answers(tree)[tree.find_leaves(numbers)]
                yield total / so_far

        return stages()

    @property
    def feature_importances_(self) -> np.ndarray:
        """Each column's share of a tree's gain, averaged over the trees.

        A tie goes to the earlier column, which flatters it a little in trees with tiny leaves.
        """
        self._check_fitted()
        shares = self._says @ [gain_shares([tree], self.n_features_in_) for tree in self.trees_]
        return shares / (shares.sum() or 1.0)


class MeanOfTrees(PlainTrees, Regressor):
    def predict(self, X: Any) -> np.ndarray:
        """The mean of y in each row's leaf, averaged over the trees."""
        return self._average(X)


class SharesOfTrees(PlainTrees, Classifier):
    def predict_proba(self, X: Any) -> np.ndarray:
        """The share of each class in each row's leaf, averaged over the trees."""
        return self._average(X)


class DecisionTree(PlainTrees):
    def _grow_trees(
        self, grower: PlainGrower, data: Training, random: np.random.Generator
    ) -> tuple[list[Tree], np.ndarray]:
        return [grower.grow(data.weight, random)[0]], np.ones(1)

    @property
    def tree_(self) -> Tree:
        """The fitted tree."""
        self._check_fitted()
        return self.trees_[0]


class DecisionTreeRegressor(DecisionTree, MeanOfTrees):
    """One tree that predicts a number. With no limits, it grows until it fits every row."""


class DecisionTreeClassifier(DecisionTree, SharesOfTrees):
    """One tree that predicts a class, split by Gini impurity."""


@dataclass(repr=False, eq=False, kw_only=True)
class RandomForest(PlainTrees):
    n_estimators: int = 100
    bootstrap: bool = True

    def _grow_trees(
        self, grower: PlainGrower, data: Training, random: np.random.Generator
    ) -> tuple[list[Tree], np.ndarray]:
        n_rows = len(data.target)

        def grow_one(own_random: np.random.Generator) -> Tree:
            weight = data.weight
            if self.bootstrap:  # a row that is drawn twice counts twice, with no copy of the table
                drawn = own_random.integers(n_rows, size=n_rows)
                weight = weight * np.bincount(drawn, minlength=n_rows)
            return grower.grow(weight, own_random)[0]

        # Each tree has its own random numbers, so it does not matter which thread grows it.
        randoms = (random.spawn(1)[0] for _ in range(self.n_estimators))
        trees = in_parallel(grow_one, randoms, worthwhile=n_rows > 500)
        return list(progress(trees, "Forest", self.n_estimators)), np.ones(self.n_estimators)


@dataclass(repr=False, eq=False, kw_only=True)
class RandomForestRegressor(RandomForest, MeanOfTrees):
    """The average of deep trees, each grown on its own bootstrap sample of the rows.

    By default every split may use every column, which is plain bagging. Lower `max_features`, and
    each split chooses among a random few.
    """

    max_features: int | float | str | None = 1.0

    def staged_predict(self, X: Any) -> Iterator[np.ndarray]:
        """The predictions of the first 1, 2, ... trees."""
        return self._staged_averages(X)


@dataclass(repr=False, eq=False, kw_only=True)
class RandomForestClassifier(RandomForest, SharesOfTrees):
    """The average of deep trees, each grown on its own bootstrap sample of the rows.

    Each split chooses among a random few columns. `max_features=None` gives plain bagging.
    """

    max_features: int | float | str | None = "sqrt"

    def staged_predict_proba(self, X: Any) -> Iterator[np.ndarray]:
        """The probabilities from the first 1, 2, ... trees."""
        return self._staged_averages(X)

    def staged_predict(self, X: Any) -> Iterator[np.ndarray]:
        """The likeliest class by the first 1, 2, ... trees."""
        return map(self._likeliest, self.staged_predict_proba(X))


@dataclass(repr=False, eq=False, kw_only=True)
class AdaBoostClassifier(PlainTrees, Classifier):
    """Small trees that vote, each grown with more weight on the rows that the last got wrong.

    This is SAMME (Zhu, Zou, Rosset and Hastie, 2009), which for two classes is the original
    AdaBoost. It stops early at a tree that is perfect, or no better than guessing.
    """

    n_estimators: int = 50
    learning_rate: float = 1.0
    max_depth: int | None = 1

    def _grow_trees(
        self, grower: PlainGrower, data: Training, random: np.random.Generator
    ) -> tuple[list[Tree], np.ndarray]:
        n_classes, weight = grower.n_classes, data.weight
        trees, says, errors = [], [], []
        for _ in progress(range(self.n_estimators), "AdaBoost"):
            weight = np.maximum(weight / weight.sum(), np.finfo(float).eps)  # no row fades away
            tree, leaves = grower.grow(weight, random)
            wrong = tree.value.argmax(axis=1)[leaves] != data.target
            error = (weight * wrong).sum() / weight.sum()
            if error >= 1 - 1 / n_classes - 1e-12:
                break
            odds = (1 - error) / error * (n_classes - 1) if error else None
            say = 1.0 if odds is None else self.learning_rate * np.log(odds)
            trees.append(tree)
            says.append(say)
            errors.append(error)
            if odds is None:
                break
            # Shrinking the right rows is the same as growing the wrong ones, and cannot overflow.
            weight = np.where(wrong, weight, weight * np.exp(-say))
        if not trees:
            raise ValueError(
                "AdaBoost cannot start: its first tree is no better than guessing. Raise "
                "max_depth, or check that the columns of X say something about y."
            )
        self.estimator_weights_, self.estimator_errors_ = np.array(says), np.array(errors)
        return trees, np.array(says)

    def _answers(self, tree: Tree) -> np.ndarray:
        """A vote: 1 for the leaf's commonest class, and -1 shared among the others."""
        n_classes = tree.value.shape[1]
        chosen = tree.value.argmax(axis=1, keepdims=True) == np.arange(n_classes)
        return np.where(chosen, 1.0, -1 / (n_classes - 1))

    def decision_function(self, X: Any) -> np.ndarray:
        """The average vote for each class; with two, the lead of `classes_[1]` over the other."""
        votes = self._average(X)
        return votes[:, 1] - votes[:, 0] if votes.shape[1] == 2 else votes

    def predict_proba(self, X: Any) -> np.ndarray:
        """The votes as probabilities, by scikit-learn's rule. They rank well, but stay timid."""
        return _vote_probabilities(self._average(X))

    def staged_predict_proba(self, X: Any) -> Iterator[np.ndarray]:
        """The probabilities after round 1, 2, ..."""
        return map(_vote_probabilities, self._staged_averages(X))

    def staged_predict(self, X: Any) -> Iterator[np.ndarray]:
        """The class with the most votes after round 1, 2, ..."""
        return map(self._likeliest, self.staged_predict_proba(X))


def _vote_probabilities(votes: np.ndarray) -> np.ndarray:
    return softmax(votes / (votes.shape[1] - 1))
