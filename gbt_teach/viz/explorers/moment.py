"""The numbers at one move of one round, and the sums that explain them for one row."""

from collections.abc import Callable
from functools import cached_property
from itertools import pairwise
from operator import sub, truediv
from typing import Any, NamedTuple

import numpy as np

from gbt_teach.boosting import probabilities
from gbt_teach.losses import SquaredError, sigmoid
from gbt_teach.viz.drawing import style
from gbt_teach.viz.drawing.arithmetic import digits_needed
from gbt_teach.viz.explorers.controls import rate_text
from gbt_teach.viz.explorers.runs import Run

MOVES = ("residuals", "tree", "leaf values", "update")
START, RESIDUALS, TREE, LEAF_VALUES, UPDATE = range(5)
MOST_TERMS = 3  # a longer sum is given by its total


class Term(NamedTuple):
    """A number with its name written under it, or a sign between two such."""

    text: str
    name: str = ""
    colour: str = style.INK


class Quantity(NamedTuple):
    """A number for a sum, or a few to be added in brackets. It reads "?" until its move."""

    value: Any
    name: str
    colour: str = style.INK
    known_at: int = START


class Sum(NamedTuple):
    """One line of arithmetic, and the move at which it is worked."""

    move: int
    terms: list[Term]

    def __str__(self) -> str:
        return " ".join(term.text for term in self.terms)


class Moment:
    """Round `number` (0 is the start) at `move`. With K classes, it follows the score `output`."""

    def __init__(
        self, run: Run, truth: np.ndarray, number: int, move: int, row: int, output: int
    ) -> None:
        self.run, self.number, self.move, self.row = run, number, move, row
        model = run.model
        self.rate, self.classifies = model.learning_rate_, hasattr(model, "classes_")
        self.output, self.many = output, np.ndim(model.start_) > 0
        self.truth = (truth == output).astype(float) if self.classifies else truth
        self.score_name = "score" if self.many else "log-odds" if self.classifies else "prediction"
        # With other losses, the residual is not simply the truth minus the guess.
        is_plain = self.classifies or isinstance(model.loss_, SquaredError)
        self.gap_name = "residual" if is_plain else "error"
        # What rounding can leave behind: more for larger numbers, even if they differ little.
        last_digit = np.spacing(np.abs(self.truth).max())
        self._noise = float(max(1e-12 * np.ptp(self.truth), 16 * last_digit))

        start = np.broadcast_to(model.start_, (len(truth), *np.shape(model.start_)))
        step = run.rounds[number - 1] if number else None
        before, after = (step.before, step.after) if step else (start, start)
        self.before, self.after = self._pick(before), self._pick(after)
        # What the truth is compared with: a probability for classes, and otherwise the score.
        self.guess_at_start, self.guess_before, self.guess_after = (
            probabilities(score)[:, output] if self.classifies else score
            for score in (start, before, after)
        )
        if step:
            self.tree = step.trees[output if self.many else 0]
            self.residuals, self.leaves = self._pick(step.residuals), self._pick(step.leaves)
            self.leaf_values = self._pick(step.leaf_values)

    def _pick(self, array: np.ndarray) -> np.ndarray:
        return array[:, self.output] if self.many else array

    def write(self, value: float, digits: int = 4) -> str:
        """A number for the page. What is zero but for rounding reads as 0."""
        digits -= bool(self.classifies and abs(value) < 0.1)  # its columns are narrow
        return "0" if abs(value) <= self._noise else style.number(value, digits)

    def write_loss(self, number: int) -> str:
        """The loss after so many rounds. It may be in squared units, and so may its noise."""
        loss = self.run.losses[number]
        if self.classifies:
            return self.write(loss)
        return "0" if abs(loss) <= min(self._noise, self._noise**2) else style.number(loss)

    def _same(self, first: Any, second: Any, terms: int = 1) -> bool:
        return bool(np.allclose(first, second, rtol=1e-7, atol=terms * self._noise))

    def leaf_name(self, leaf: int) -> str:
        return f"leaf {self._left_to_right.index(leaf) + 1}"

    @cached_property
    def _left_to_right(self) -> list[int]:
        is_leaf, leaves, to_visit = self.tree.is_leaf, [], [0]
        while to_visit:
            if is_leaf[node := to_visit.pop()]:
                leaves.append(node)
            else:
                asked = self.tree.ask(node)
                to_visit += [asked.no, asked.yes]
        return leaves

    def numbers(self) -> dict[str, Any]:
        """All that is known by this move, a value a row."""
        done = self.number - (self.move not in (START, UPDATE))
        known = {"round": self.number, "before": self.before, "loss": self.run.losses[done]}
        for move, name in enumerate(["residuals", "leaves", "leaf_values", "after"], start=1):
            if move <= self.move:
                known[name] = getattr(self, name)
        if self.classifies:
            known["probability"] = self.guess_after if self.move == UPDATE else self.guess_before
        return known | {"sums": [str(line) for line in self.sums if line.move <= self.move]}

    @cached_property
    def sums(self) -> list[Sum]:
        """The chosen row's arithmetic for the round, with "?" for what is not yet known."""
        if self.move == START:
            return self._start_sums()
        row, score, blue = self.row, self.score_name, style.PREDICTION
        truth = Quantity(self.truth[row], "truth")
        guess = Quantity(self.guess_before[row], "probability" if self.classifies else score, blue)
        before = Quantity(self.before[row], score, blue)
        residual = Quantity(self.residuals[row], "residual", style.RESIDUAL, RESIDUALS)
        leaf = Quantity(self.leaf_values[row], "leaf value", style.TREE, LEAF_VALUES)
        after = Quantity(self.after[row], f"new {score}", blue, UPDATE)
        rate = Term(rate_text(self.rate), "rate")

        first = self._sum(RESIDUALS, sub, [truth, "−", guess], residual)
        if self.gap_name != "residual":
            first = self._sum(RESIDUALS, None, ["minus the gradient"], residual)
        working = [before, "+", rate, "×", leaf]
        update = self._sum(UPDATE, lambda old, v: old + float(rate.text) * v, working, after)
        p = Quantity(self.guess_after[row], "new probability", blue, UPDATE)
        if self.many:
            last = self._sum(UPDATE, None, ["softmax of", after, "and the rest"], p)
        elif self.classifies:
            last = self._sum(UPDATE, sigmoid, ["sigmoid of", after], p)
        else:
            gap = truth.value - after.value
            left = Quantity(gap, f"new {self.gap_name}", style.RESIDUAL, UPDATE)
            last = self._sum(UPDATE, sub, [truth, "−", after], left)
        return [first, self._leaf_sum(leaf), update, last]

    def _leaf_sum(self, leaf: Quantity) -> Sum:
        """The leaf's formula, if it gives the tree's value here: other rows may have set that."""
        model, in_leaf = self.run.model, self.leaves == self.leaves[self.row]
        residuals, p = self.residuals[in_leaf], self.guess_before[in_leaf]
        name, total = ("Σ p(1 − p)", p @ (1 - p)) if self.classifies else ("rows", len(residuals))
        if self.many:
            factor = model.loss_.hessian_factor[model.method]
            name, total = f"{style.number(factor)} {name}", factor * total
        if model.reg_lambda:
            name, total = f"{name} + λ", total + model.reg_lambda
        added = residuals if len(residuals) <= MOST_TERMS else residuals.sum()
        top = Quantity(added, "its leaf's residuals, added", style.RESIDUAL, TREE)
        working = [top, "/", Quantity(total, name, known_at=TREE)]
        if self._same(residuals.sum(), total * leaf.value, len(residuals)):
            return self._sum(LEAF_VALUES, truediv, working, leaf)
        with np.errstate(all="ignore"):
            expected = residuals.sum() / total
            cut = np.exp2(np.log2(expected / leaf.value).round())
        # The booster halves a long Newton step for as long as that lowers the leaf's loss.
        is_long = self.classifies and abs(expected) * min(self.rate, 1) > model.loss_.safe_step
        if is_long and cut > 1 and self._same(expected, cut * leaf.value):
            working += ["/", Quantity(cut, "too long", known_at=LEAF_VALUES)]
            return self._sum(LEAF_VALUES, lambda a, b, c: a / b / c, working, leaf)
        if self.run.by_learner and self.gap_name == "residual" and self.move >= LEAF_VALUES:
            right = self._sum(LEAF_VALUES, truediv, working, leaf._replace(value=expected, name=""))
            yours = Term(self.write(leaf.value), "your leaf", style.RESIDUAL)
            return Sum(LEAF_VALUES, [*right.terms, Term("not", colour=style.MUTED), yours])
        return self._sum(LEAF_VALUES, None, ["stored in the row's leaf"], leaf)

    def _start_sums(self) -> list[Sum]:
        total, count = self.truth.sum(), len(self.truth)
        start = Quantity(self.before[self.row], "start", style.PREDICTION)
        words = "your booster's start" if self.run.by_learner else "the best constant"
        first = self._sum(START, None, [words], start)
        has_odds = self.classifies and 0 < total < count
        if has_odds and self._same(np.log(total / (count - total)), start.value):
            odds = Term(f"({self.write(total)} / {self.write(count - total)})", "ones / zeros")
            first = self._sum(START, None, ["log", odds], start)
        elif not self.classifies and self._same(total / count, start.value):
            working = [Quantity(total, "sum of the truths"), "/", Quantity(count, "rows")]
            first = self._sum(START, truediv, working, start)
        if not self.classifies or self.many:
            return [first]
        p = Quantity(self.guess_before[self.row], "probability", style.PREDICTION)
        return [first, self._sum(START, sigmoid, ["sigmoid of", start], p)]

    def _sum(
        self, move: int, formula: Callable[..., Any] | None, working: list[Any], answer: Quantity
    ) -> Sum:
        """A line whose quantities have the digits that `formula` needs to give the answer."""
        digits, sign = 4, "="
        if formula:
            operands = [part.value for part in working if isinstance(part, Quantity)]
            digits, sign = digits_needed(formula, operands, answer.value, self.write)
        terms = [*(self._term(part, digits) for part in [*working, sign]), self._term(answer, 4)]
        for place, (previous, term) in enumerate(pairwise(terms.copy()), start=1):
            if previous.text in ("+", "−", "×") and term.text.startswith("−"):
                terms[place] = term._replace(text=f"({term.text})")
        return Sum(move, terms)

    def _term(self, part: Quantity | Term | str, digits: int) -> Term:
        if not isinstance(part, Quantity):
            return part if isinstance(part, Term) else Term(part, colour=style.MUTED)
        texts = [self.write(value, digits) for value in np.atleast_1d(part.value).tolist()]
        text = f"({' + '.join(texts).replace('+ −', '− ')})" if texts[1:] else texts[0]
        return Term(text if self.move >= part.known_at else "?", part.name, part.colour)
