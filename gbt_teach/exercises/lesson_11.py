"""Second order: the tree and booster of lessons 03 and 04 become a small XGBoost."""

from typing import Any

import numpy as np

from gbt_teach.exercises.answers import Parts, same
from gbt_teach.exercises.catalogue import Arguments, Function, exercise
from gbt_teach.exercises.lesson_03 import NODES_ARE, nodes
from gbt_teach.exercises.lesson_04 import ROUNDS_ARE, rounds
from gbt_teach.scratch import fit_xgboost, grow_newton_tree, newton_gain, newton_leaf


def _derivatives(rng: np.random.Generator, n: int) -> Arguments:
    return rng.integers(-40, 41, n) / 4, rng.integers(1, 9, n) / 4


exercise(
    example=lambda: (np.array([-3, -5]), np.array([1, 2]), 1),
    inputs=lambda rng, n: (*_derivatives(rng, n), float(rng.choice([0.5, 1, 2, 5]))),
    hints=[
        "Add up first and divide once: a leaf knows only `G` and `H`.",
        "λ joins `H` under the line, and the step goes against the gradient.",
    ],
    reasoning="""
        The leaf's cost is the parabola `G·w + ½(H + λ)·w²`. Its slope, `G + (H + λ)·w`, is zero
        at `w = -G / (H + λ)`.
    """,
    mistakes={
        "λ is added to every row's hessian. Add it once, to their sum.": (
            lambda g, h, penalty: newton_leaf(g, h + penalty, 0)
        ),
    },
)(newton_leaf)


def _cut(rng: np.random.Generator, n: int) -> Arguments:
    left = rng.permutation(n) < rng.integers(1, n)
    return *_derivatives(rng, n), left, float(rng.choice([0.5, 1, 2, 5]))


exercise(
    example=lambda: (np.array([4, -2]), np.ones(2, int), np.array([True, False]), 1),
    inputs=_cut,
    hints=[
        "The same formula is needed three times: for the left rows, the right rows and all rows.",
        "The left side is worth `g[left].sum() ** 2 / (h[left].sum() + reg_lambda)`. `~left` picks "
        "the other rows.",
    ],
    reasoning="""
        The split replaces one leaf with two, so it gains what the two are worth, less what the
        one was worth. λ is charged in each of the three, which is why a gain can be negative.
    """,
    mistakes={
        "That is half the gain, as in the XGBoost paper. The library leaves the ½ out.": (
            lambda *cut: newton_gain(*cut) / 2
        ),
        "You squared each gradient and then added. Add first, so that rows which pull opposite "
        "ways cancel.": lambda g, h, left, p: sum(
            sign * np.sum(g[rows] ** 2) / (h[rows].sum() + p)
            for sign, rows in ((1, left), (1, ~left), (-1, slice(None)))
        ),
    },
)(newton_gain)


def _grown(grow: Function, X: np.ndarray, g: np.ndarray, h: np.ndarray, *rules: Any) -> Parts:
    def gain(rows: np.ndarray, left: np.ndarray) -> str:
        sides = f"H of {h[rows][left].sum():g} and {h[rows][~left].sum():g}"
        return f"with {sides}, and a gain of {newton_gain(g[rows], h[rows], left, rules[1]):.4g}"

    return nodes(grow(X, g, h, *rules), X, gain)


def _tree_inputs(rng: np.random.Generator, n: int) -> Arguments:
    X = rng.integers(1, 3 + n // 2, (n, 2))
    g, h = rng.uniform(-9, 9, n).round(2), rng.integers(1, 9, n) / 4  # uneven g: no two cuts tie
    gamma = float(rng.choice([0, 10, 30]))
    if n >= 12:  # an interaction, whose first split is weak and whose second is strong
        sides = np.sign(X - np.median(X, axis=0) - 0.25)
        g, gamma = (g / 3 + 6 * sides[:, 0] * sides[:, 1]).round(2), 5.0 * n
    depth = 1 if n < 4 else int(rng.integers(2, 4))
    return X, g, h, depth, float(rng.choice([0.5, 1, 2])), gamma, float(rng.choice([0, 1, 2]))


def _stopped_early(X: np.ndarray, g: np.ndarray, h: np.ndarray, depth: int, *rules: float) -> Any:
    """A tree that never looks beneath a split which gains less than gamma."""
    stump = grow_newton_tree(X, g, h, min(depth, 1), *rules)
    if isinstance(stump, dict):
        left = X[:, stump["column"]] <= stump["threshold"]
        for side, rows in (("left", left), ("right", ~left)):
            stump[side] = _stopped_early(X[rows], g[rows], h[rows], depth - 1, *rules)
    return stump


exercise(
    answer_is=NODES_ARE,
    use=_grown,
    example=lambda: (np.array([[1], [2]]), np.array([4, -2]), np.ones(2, int), 1, 1, 0, 0),
    inputs=_tree_inputs,
    hints=[
        "Begin with `best_gain = 0` and no best cut. Loop over the columns, and inside that over "
        "the thresholds, halfway between neighbours in `np.unique(X[:, column])`.",
        "Skip a cut if `h[left].sum()` or `h[~left].sum()` is below `min_child_weight`. If no cut "
        "beats 0, return `newton_leaf(g, h, reg_lambda)`.",
        "Grow both sides first, with `depth - 1`. Only then, if neither is a dict and "
        "`best_gain < gamma`, return the leaf in place of the question.",
    ],
    reasoning="""
        It is the tree of lesson 03 with a new leaf and a new way to rank cuts. The test against
        γ comes after the two recursive calls, so pruning runs from the bottom up, and a weak
        split survives if a strong one hangs beneath it.
    """,
    mistakes={
        "γ stops the growth, so a strong split beneath a weak one is lost. Grow both sides first, "
        "and prune only if both come back as leaves.": _stopped_early,
    },
)(grow_newton_tree)


def _rules(depth: int, gamma: float, weight: float) -> dict:
    return {"depth": depth, "reg_lambda": 1, "gamma": gamma, "min_child_weight": weight}


def _two_classes(rng: np.random.Generator, n: int) -> Arguments:
    """A table on which the order of trying tied cuts makes no difference."""
    n = min(n + 3, 14)
    while True:
        X = np.column_stack([rng.permutation(n), rng.permutation(n)])
        y, rate = (rng.permutation(n) < 0.55 * n).astype(int), float(rng.choice([0.3, 0.5]))
        rest = y, 2 + n // 14, rate, _rules(1 + n // 10, 0.1, 0.33)
        forwards, *others = (
            rounds(fit_xgboost, t, *rest) for t in (X, -X, X[:, ::-1], -X[:, ::-1])
        )
        if all(same(other, forwards, 1e-9) for other in others):
            return X, *rest


exercise(
    use=rounds,
    answer_is=ROUNDS_ARE,
    example=lambda: (np.array([[1], [2], [3]]), np.array([1, 1, 0]), 1, 0.5, _rules(1, 0, 0)),
    inputs=_two_classes,
    hints=[
        "Copy `fit_booster` from lesson 04. The running total is now a score in log-odds, and it "
        "begins at `np.log(y.mean() / (1 - y.mean()))`.",
        "Each round, turn the score into `p = 1 / (1 + np.exp(-score))`, and grow a tree on "
        "`g = p - y` and `h = p * (1 - p)`.",
        "The step is the same as ever: `learning_rate * predict_tree(tree, X)`.",
    ],
    reasoning="""
        The loss appears only in the start and in `g` and `h`. Change those, and the same trees
        fit any loss that curves upwards. That is why XGBoost asks a custom objective for just a
        gradient and a hessian.
    """,
)(fit_xgboost)
