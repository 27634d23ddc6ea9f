"""The numbers at one move of one round, and the sums that explain them for one row."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gbt_teach.boosting import probabilities
from gbt_teach.losses import SquaredError
from gbt_teach.viz.drawing import style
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
        if number > len(run.rounds):  # boosting stopped sooner at this rate
            number, move = len(run.rounds), UPDATE
        self.run, self.number, self.move, self.row = run, number, move if number else START, row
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

    def write(self, value: float) -> str:
        """A number for the page. What is zero but for rounding reads as 0."""
        digits = 3 if self.classifies and abs(value) < 0.1 else 4  # its columns are narrow
        return style.number(value, digits) if abs(value) > self._noise else "0"

    def write_loss(self, number: int) -> str:
        """The loss after so many rounds. It may be in squared units, and so may its noise."""
        loss = self.run.losses[number]
        if self.classifies:
            return self.write(loss)
        return style.number(loss) if abs(loss) > min(self._noise, self._noise**2) else "0"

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
        return known | {"sums": [str(line) for line in self.sums() if line.move <= self.move]}

    def sums(self) -> list[Sum]:
        """The chosen row's arithmetic for the round, with "?" for what is not yet known."""
        if self.move == START:
            return self._start_sums()
        row, score, guess = self.row, self.score_name, self._guess_name()
        truth = Term(self.write(self.truth[row]), "truth")
        before = Term(self.write(self.before[row]), score, style.PREDICTION)
        residual = self._term(self.residuals[row], "residual", style.RESIDUAL, RESIDUALS)
        leaf = self._term(self.leaf_values[row], "leaf value", style.TREE, LEAF_VALUES)
        after = self._term(self.after[row], f"new {score}", style.PREDICTION, UPDATE)
        rate = Term(rate_text(self.rate), "rate")

        gap: list[Term | str] = [
            truth,
            "−",
            Term(self.write(self.guess_before[row]), guess, style.PREDICTION),
        ]
        if self.classifies:
            p = self._term(self.guess_after[row], "new probability", style.PREDICTION, UPDATE)
            squash: list[Term | str] = (
                ["softmax of", after, "and the rest"] if self.many else ["sigmoid of", after]
            )
            last = [*squash, "=", p]
        else:
            name = f"new {self.gap_name}"
            left = self._term(self.truth[row] - self.after[row], name, style.RESIDUAL, UPDATE)
            last = [truth, "−", after, "=", left]
        if self.gap_name != "residual":
            gap = ["minus the gradient"]
        return [
            _sum(RESIDUALS, *gap, "=", residual),
            _sum(LEAF_VALUES, *self._leaf_formula(), "=", leaf),
            _sum(UPDATE, before, "+", rate, "×", leaf, "=", after),
            _sum(UPDATE, *last),
        ]

    def _guess_name(self) -> str:
        return "probability" if self.classifies else "prediction"

    def _term(self, value: float, name: str, colour: str, known_at: int) -> Term:
        return Term(self.write(value) if self.move >= known_at else "?", name, colour)

    def _leaf_formula(self) -> list[Term | str]:
        """The leaf's formula, if it gives the tree's value here: other rows may have set that."""
        in_leaf = self.leaves == self.leaves[self.row]
        residuals, p = self.residuals[in_leaf], self.guess_before[in_leaf]
        name, total = ("Σ p(1 − p)", p @ (1 - p)) if self.classifies else ("rows", len(residuals))
        if self.many:
            caution = self.run.model.loss_.caution[self.run.model.method]
            name, total = f"{style.number(caution)} {name}", caution * total
        if penalty := self.run.model.reg_lambda:
            name, total = f"{name} + λ", total + penalty
        if not self._same(residuals.sum(), total * self.leaf_values[self.row], len(residuals)):
            return ["stored in the row's leaf"]
        top, bottom = self._added(residuals), self.write(total)
        if self.move < TREE:
            top = bottom = "?"
        return [Term(top, "its leaf's residuals, added", style.RESIDUAL), "/", Term(bottom, name)]

    def _added(self, values: np.ndarray) -> str:
        if not 1 < len(values) <= MOST_TERMS:
            return self.write(values.sum())
        return f"({' + '.join(map(self.write, values)).replace('+ −', '− ')})"

    def _start_sums(self) -> list[Sum]:
        total, count, value = self.truth.sum(), len(self.truth), self.before[self.row]
        start = Term(self.write(value), "start", style.PREDICTION)
        working: list[Term | str] = ["the best constant"]
        has_odds = self.classifies and 0 < total < count
        if has_odds and self._same(np.log(total / (count - total)), value):
            odds = f"({self.write(total)} / {self.write(count - total)})"
            working = ["log", Term(odds, "ones / zeros")]
        elif not self.classifies and self._same(total / count, value):
            working = [
                Term(self.write(total), "sum of the truths"),
                "/",
                Term(f"{count:,}", "rows"),
            ]
        sums = [_sum(START, *working, "=", start)]
        if self.classifies and not self.many:
            p = Term(self.write(self.guess_before[self.row]), "probability", style.PREDICTION)
            sums.append(_sum(START, "sigmoid of", start, "=", p))
        return sums


def _sum(move: int, *parts: Term | str) -> Sum:
    terms: list[Term] = []
    for part in parts:
        term = part if isinstance(part, Term) else Term(part, colour=style.MUTED)
        if terms and terms[-1].text in ("+", "−", "×") and term.text.startswith("−"):
            term = term._replace(text=f"({term.text})")
        terms.append(term)
    return Sum(move, terms)
