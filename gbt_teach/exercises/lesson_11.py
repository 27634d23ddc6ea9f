"""Second order: the tree and booster of lessons 03 and 04 become a small XGBoost."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gbt_teach import datasets
from gbt_teach.boosting import GradientBoostingClassifier
from gbt_teach.candidates import split_candidates
from gbt_teach.engine.grower import Grower
from gbt_teach.engine.splits import leaf_value
from gbt_teach.exercises.catalogue import Arguments, Function, exercise
from gbt_teach.exercises.lesson_03 import as_dicts
from gbt_teach.features import Features
from gbt_teach.scratch import fit_xgboost, grow_newton_tree, newton_gain, newton_leaf, predict_tree


def _people() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Height, age and whether male; then g and h at the start."""
    X, y = datasets.load_weight()
    numbers = X.assign(gender=X["gender"] == "male").to_numpy(float)
    return numbers, (y.mean() - y).to_numpy(), np.ones(len(y))


def _derivatives(rng: np.random.Generator, n: int) -> Arguments:
    return rng.integers(-40, 41, n) / 4, rng.integers(1, 9, n) / 4


def _men() -> Arguments:
    X, g, h = _people()
    return g[X[:, 2] == 1], h[X[:, 2] == 1], 1.0


exercise(
    reference=lambda g, h, reg_lambda: leaf_value(g.sum(), h.sum(), reg_lambda),
    example=_men,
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
        "The sign is flipped. A gradient points uphill, so the leaf is minus `G / (H + λ)`.": (
            lambda g, h, penalty: -newton_leaf(g, h, penalty)
        ),
        "λ is missing. Add it to the sum of the hessians.": lambda g, h, _: newton_leaf(g, h, 0),
        "λ is added to every row's hessian. Add it once, to their sum.": (
            lambda g, h, penalty: newton_leaf(g, h + penalty, 0)
        ),
        "You divided by the number of rows. That equals `H` only when every hessian is 1.": (
            lambda g, h, penalty: -g.sum() / (len(g) + penalty)
        ),
        "λ is added after the division. It belongs under the line: put brackets round `H + λ`.": (
            lambda g, h, penalty: newton_leaf(g, h, 0) + penalty
        ),
    },
)(newton_leaf)


def _gain_by_scan(g: np.ndarray, h: np.ndarray, left: np.ndarray, reg_lambda: float) -> float:
    return split_candidates(left.astype(float), -g, h, reg_lambda).gain.iloc[0]


def _by_gender() -> Arguments:
    X, g, h = _people()
    return g, h, X[:, 2] == 0, 1.0


def _cut(rng: np.random.Generator, n: int) -> Arguments:
    left = rng.permutation(n) < rng.integers(1, n)
    return *_derivatives(rng, n), left, float(rng.choice([0.5, 1, 2, 5]))


def _parent_worth(g: np.ndarray, h: np.ndarray, reg_lambda: float) -> float:
    return g.sum() ** 2 / (h.sum() + reg_lambda)


exercise(
    reference=_gain_by_scan,
    example=_by_gender,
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
        "The parent is missing. Subtract what all the rows were worth as one leaf.": (
            lambda g, h, left, p: newton_gain(g, h, left, p) + _parent_worth(g, h, p)
        ),
        "λ is missing. Add it to `H` in all three terms.": (
            lambda g, h, left, _: newton_gain(g, h, left, 0)
        ),
        "You divided by numbers of rows. Those equal `H` only when every hessian is 1.": (
            lambda g, h, left, p: newton_gain(g, np.ones(len(g)), left, p)
        ),
        "You squared each gradient and then added. Add first, so that rows which pull opposite "
        "ways cancel.": lambda g, h, left, p: sum(
            sign * np.sum(g[rows] ** 2) / (h[rows].sum() + p)
            for sign, rows in ((1, left), (1, ~left), (-1, slice(None)))
        ),
    },
)(newton_gain)


def _package_tree(
    X: np.ndarray, g: np.ndarray, h: np.ndarray, depth: int, *penalties: float, least_rows: int = 1
) -> Any:
    reg_lambda, gamma, min_child_weight = penalties
    grower = Grower(
        Features.learn(X),
        X,
        np.ones(len(g)),
        max_depth=depth,
        reg_lambda=reg_lambda,
        gamma=gamma,
        min_child_weight=min_child_weight,
        min_samples_leaf=least_rows,
        needs_gain=True,
    )
    return as_dicts(grower.grow(g, h)[0])


def _leaf_values(
    grow: Function,
    X: np.ndarray,
    g: np.ndarray,
    h: np.ndarray,
    depth: int,
    reg_lambda: float,
    gamma: float,
    min_child_weight: float,
) -> np.ndarray:
    """Two columns often tie by making the same cut, so compare what the tree does to the rows."""
    tree = grow(X, g, h, depth, reg_lambda, gamma, min_child_weight)
    # The nudge keeps every row in its leaf, unless a threshold sits on a value and not halfway.
    return np.asarray(predict_tree(tree, X + 0.01), dtype=float)


def _tree_inputs(rng: np.random.Generator, n: int) -> Arguments:
    X = rng.integers(1, 3 + n // 2, (n, 2))
    g, h = rng.uniform(-9, 9, n).round(2), rng.integers(1, 9, n) / 4  # uneven g: no two cuts tie
    gamma = float(rng.choice([0, 10, 30]))
    if n >= 12:  # an interaction, whose first split is weak and whose second is strong
        sides = np.sign(X - np.median(X, axis=0) - 0.25)
        g, gamma = (g / 3 + 6 * sides[:, 0] * sides[:, 1]).round(2), 5.0 * n
    depth = 1 if n < 4 else int(rng.integers(2, 4))
    return X, g, h, depth, float(rng.choice([0.5, 1, 2])), gamma, float(rng.choice([0, 1.1, 2.1]))


def _stopped_early(X: np.ndarray, g: np.ndarray, h: np.ndarray, depth: int, *rules: float) -> Any:
    """A tree that never looks beneath a split which gains less than gamma."""
    stump = grow_newton_tree(X, g, h, min(depth, 1), *rules)
    if isinstance(stump, dict):
        left = X[:, stump["column"]] <= stump["threshold"]
        for side, rows in (("left", left), ("right", ~left)):
            stump[side] = _stopped_early(X[rows], g[rows], h[rows], depth - 1, *rules)
    return stump


exercise(
    reference=lambda *arguments: _leaf_values(_package_tree, *arguments),
    use=_leaf_values,
    answer_is="the leaf value that the tree gives each row",
    example=lambda: (*_people(), 2, 1.0, 0.0, 1.0),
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
        "γ has no effect. Undo a split that gains less than `gamma`, if both sides are leaves.": (
            lambda X, g, h, depth, p, _, least: grow_newton_tree(X, g, h, depth, p, 0, least)
        ),
        "γ stops the growth, so a strong split beneath a weak one is lost. Grow both sides first, "
        "and prune only if both come back as leaves.": _stopped_early,
        "`min_child_weight` has no effect. Skip a cut if either side's hessians add up to less.": (
            lambda X, g, h, depth, p, gamma, _: grow_newton_tree(X, g, h, depth, p, gamma, 0)
        ),
        "`min_child_weight` is compared with a number of rows. Compare it with each side's sum of "
        "hessians.": lambda X, g, h, depth, p, gamma, least: _package_tree(
            X, g, h, depth, p, gamma, 0, least_rows=max(1, int(np.ceil(least)))
        ),
        "A side that weighs exactly `min_child_weight` is allowed. Skip only a lighter one.": (
            lambda X, g, h, depth, p, gamma, least: grow_newton_tree(
                X, g, h, depth, p, gamma, least + 1e-9
            )
        ),
        "λ has no effect. Pass `reg_lambda` on to both `newton_gain` and `newton_leaf`.": (
            lambda X, g, h, depth, _, *rules: grow_newton_tree(X, g, h, depth, 0, *rules)
        ),
        "The tree is too deep. Each side gets `depth - 1`, and at depth 0 a node is a leaf.": (
            lambda X, g, h, depth, *rules: grow_newton_tree(X, g, h, depth + 1, *rules)
        ),
    },
)(grow_newton_tree)


def _package_booster(
    X: np.ndarray, y: np.ndarray, n_trees: int, learning_rate: float, rules: dict
) -> tuple[float, list]:
    penalties = {name: value for name, value in rules.items() if name != "depth"}
    model = GradientBoostingClassifier(
        method="newton",
        n_estimators=n_trees,
        learning_rate=learning_rate,
        max_depth=rules["depth"],
        **penalties,
    ).fit(X, y)
    return float(model.start_), [as_dicts(tree) for (tree,) in model.trees_]


def _start_and_leaf_values(
    fit: Function, X: np.ndarray, y: np.ndarray, n_trees: int, learning_rate: float, rules: dict
) -> tuple[float, list]:
    start, trees = fit(X, y, n_trees, learning_rate, rules)
    return start, [np.asarray(predict_tree(tree, X), dtype=float) for tree in trees]


def _some_patients() -> Arguments:
    X, y = datasets.load_heart()
    rules = {"depth": 1, "reg_lambda": 1.0, "gamma": 0.0, "min_child_weight": 1.0}
    return X[["Age", "Oldpeak"]].to_numpy()[:100], y.to_numpy()[:100], 2, 0.3, rules


def _two_classes(rng: np.random.Generator, n: int) -> Arguments:
    """A table on which the order of trying tied cuts makes no difference."""
    n = min(n + 3, 14)
    rules = {"depth": 1 + n // 10, "reg_lambda": 1.0, "gamma": 0.1, "min_child_weight": 0.33}
    while True:
        X = np.column_stack([rng.permutation(n), rng.permutation(n)])
        rest = (rng.permutation(n) < 0.55 * n).astype(int), 2, float(rng.choice([0.3, 0.5])), rules
        forwards, backwards = (
            _start_and_leaf_values(_package_booster, table, *rest)[1] for table in (X, -X[:, ::-1])
        )
        if len(forwards) == len(backwards) == 2 and np.allclose(forwards, backwards):
            return X, *rest


def _loop(
    start: Callable = lambda share: np.log(share / (1 - share)),
    gradient: Callable = lambda y, p: p - y,
    hessian: Callable = lambda p: p * (1 - p),
    step: Callable = lambda rate, output: rate * output,
) -> Function:
    """The booster with one part changed."""

    def fit(X: np.ndarray, y: np.ndarray, n_trees: int, rate: float, rules: dict) -> tuple:
        score, trees = np.full(len(y), start(y.mean())), []
        for _ in range(n_trees):
            p = 1 / (1 + np.exp(-score))
            trees.append(grow_newton_tree(X, gradient(y, p), hessian(p), **rules))
            score = score + step(rate, predict_tree(trees[-1], X))
        return start(y.mean()), trees

    return fit


exercise(
    reference=lambda *arguments: _start_and_leaf_values(_package_booster, *arguments),
    use=_start_and_leaf_values,
    answer_is="the start, then the leaf value that each tree gives each row",
    example=_some_patients,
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
    mistakes={
        "The start is a probability. The score is in log-odds, so start at the log-odds of the "
        "mean of `y`.": _loop(start=lambda share: share),
        "The tree got residuals, `y - p`. It expects gradients, `p - y`, and flips the sign "
        "itself.": _loop(gradient=lambda y, p: y - p),
        "Every hessian is 1, as for squared error. Under log loss it is `p * (1 - p)`.": (
            _loop(hessian=np.ones_like)
        ),
        "The learning rate is missing from the step.": _loop(step=lambda rate, output: output),
        "Every tree is the same. Update the score, and then `p`, `g` and `h`, inside the loop.": (
            _loop(step=lambda rate, output: 0)
        ),
    },
)(fit_xgboost)
