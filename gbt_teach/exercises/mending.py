"""Search for one small edit, or two, with which the learner's own code passes."""

import builtins
import contextlib
import inspect
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import chain
from types import FrameType
from typing import Any, NamedTuple

import numpy as np

from gbt_teach.exercises.attempts import Attempt, Stopped, attempt
from gbt_teach.exercises.catalogue import Exercise, Function
from gbt_teach.exercises.edits import Edit, Stock, edits, pieces
from gbt_teach.exercises.inspection import outside_names
from gbt_teach.exercises.rewriting import FILE, Code

_LINES_AT_FIRST, _MOST_LINES, _MOST_BYTES = 3000, 30_000, 20_000
_GROWABLE = list | tuple | str | int | np.ndarray
_FEWEST_MENDED = 3  # fewer could be chance


class Mend(NamedTuple):
    words: str = ""
    where: str = ""
    passes: bool = False


def mend(
    exercise: Exercise, code: Code, ours: Code, attempts: list[Attempt], seconds: float
) -> Mend:
    """The best edits that these seconds of the processor's time can find."""
    search = _Search(exercise, code, ours, attempts, seconds)
    # With two slips, one edit may leave the first few inputs wrong.
    if not (first := search.best(n_tried=1) or search.best(n_tried=6)):
        return Mend()
    n_wrong, words, where = len(search.wrong), first.edit.words(), first.where
    if not first.still_wrong:
        return Mend(f"Look at {where}. The check passes with {words}.", where, True)
    first.edit.made()
    search.wrong = first.still_wrong
    second = search.best(n_tried=1)
    if second and not second.still_wrong:
        if first.edit.overlaps(second.edit):
            return Mend()  # Two slips are in two places. This pair has groped its way to a pass.
        then = "There too" if second.where == where else f"At {second.where}"
        both = f"At {where}: {words}. {then}: {second.edit.words()}."
        return Mend(f"The check passes with two changes. {both}", where, True)
    if len(first.still_wrong) > n_wrong / 3:
        return Mend()
    guess = f"A guess: look at {where}. With {words}, most of the wrong answers come right"
    return Mend(f"{guess}, but not all.", where)


class _Found(NamedTuple):
    edit: Edit
    where: str
    still_wrong: list[Attempt]


class _Search:
    def __init__(
        self, exercise: Exercise, code: Code, ours: Code, attempts: list[Attempt], seconds: float
    ) -> None:
        self.exercise, self.code, self.ours, self.attempts = exercise, code, ours, attempts
        self.wrong = [each for each in attempts if each.wrong]
        self.deadline = time.process_time() + seconds
        self.kinds: dict[str, set] = defaultdict(set)
        self._is_right(code.built(code.trees), self.wrong[0], _LINES_AT_FIRST, self._note_kinds)

    def best(self, n_tried: int) -> _Found | None:
        """The edit that leaves fewest inputs wrong, of those that mend one of the first few."""
        best, most_left = None, len(self.wrong) - _FEWEST_MENDED
        for part, edit in self._edits():
            if time.process_time() > self.deadline:
                break
            undo = edit.made()
            left = self._still_wrong(n_tried, max(most_left, 0))
            undo.made()
            if left is not None:
                best, most_left = _Found(edit, self.code.line(part, edit.line), left), len(left) - 1
                if not left:
                    break
        return best

    def _edits(self) -> Iterator[tuple[int, Edit]]:
        outside = outside_names(self.exercise.solution)
        helpers = [name for name, each in outside.items() if callable(each)]
        names = {*self.kinds, *self.code.notebook, *vars(builtins)}
        borrowed = [*chain(*(pieces(tree, names) for tree in self.ours.trees))]
        by_part = [
            edits(tree, Stock(inspect.getfullargspec(part).args, self.kinds, helpers, borrowed))
            for part, tree in zip(self.code.parts, self.code.trees, strict=True)
        ]
        for of_one_kind in zip(*by_part, strict=True):
            yield from ((part, edit) for part, some in enumerate(of_one_kind) for edit in some)

    def _still_wrong(self, n_tried: int, most_left: int) -> list[Attempt] | None:
        """The inputs that the edited code gets wrong, or None if it is no improvement."""
        try:
            edited = self.code.built(self.code.trees)
        except Exception:  # such as a `break` that has left its loop
            return None
        if not any(self._is_right(edited, case, _LINES_AT_FIRST) for case in self.wrong[:n_tried]):
            return None
        left: list[Attempt] = []
        for case in self.attempts:
            if not self._is_right(edited, case, _MOST_LINES):
                left.append(case)
                if case not in self.wrong or len(left) > most_left:
                    return None
        is_luck = not left and not all(
            self._is_right(edited, case, _MOST_LINES) for case in self._fresh
        )
        return None if is_luck else left

    @cached_property
    def _fresh(self) -> list[Attempt]:
        """Among thousands of edits, one can fit the check's own inputs by chance."""
        return [Attempt(*case) for case in self.exercise.drawn(seed=1)]

    def _is_right(
        self, edited: Function, case: Attempt, n_lines: int, on_line: Callable = bool
    ) -> bool:
        with _kept_small(n_lines, on_line):
            return not attempt(self.exercise, edited, case.arguments, case.expected).wrong

    def _note_kinds(self, variables: dict) -> None:
        for name, value in variables.items():
            if isinstance(value, np.ndarray):
                self.kinds[name].add((value.ndim, value.dtype == bool))
            else:
                self.kinds[name].add(type(value.item() if isinstance(value, np.generic) else value))


@contextlib.contextmanager
def _kept_small(most_lines: int, on_line: Callable[[dict], Any]) -> Iterator[None]:
    """Stop edited code early: an edit can make a loop endless, or double a list in every turn."""
    allowed, previous = iter(range(most_lines)), sys.gettrace()

    def count(frame: FrameType, event: str, argument: Any) -> Any:
        if frame.f_code.co_filename != FILE:
            return None
        on_line(variables := frame.f_locals)
        if next(allowed, None) is None or any(map(_is_runaway, variables.values())):
            raise Stopped
        return count

    sys.settrace(count)
    try:
        yield
    finally:
        sys.settrace(previous)


def _is_runaway(value: Any) -> bool:
    if isinstance(value, list) and any(item is value for item in value):
        return True  # NumPy would unpack it until the memory ran out
    return isinstance(value, _GROWABLE) and sys.getsizeof(value) > _MOST_BYTES
