"""Find the first step at which a learner's numbers part from the worked solution's.

Two right answers can take different routes. So a number that only one of them has is passed over
if it leads to a number that both have. Even so the place is a guess, and is worded as one.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any, NamedTuple

from gbt_teach.exercises.answers import DIFFERS, form, numbers_in, plain, same, show, show_both
from gbt_teach.exercises.attempts import Attempt
from gbt_teach.exercises.catalogue import Exercise
from gbt_teach.exercises.recording import Recorder, Site, Step
from gbt_teach.exercises.rewriting import Code

_MOST_STEPS = 20_000
_LONGEST_QUOTE = 60
_EVERYWHERE = {0.0, 1.0, float("inf"), -float("inf")}


class Parting(NamedTuple):
    words: str
    case: Attempt
    line: int = 0  # of the learner's code, or 0 if that only lacks a step
    lacking: int = 0  # the line of the worked solution that is quoted


class _Run(NamedTuple):
    """One side's steps on one input, with the other side's."""

    case: Attempt
    steps: list[Step]
    others: list[Step]
    given: set[float]  # numbers that take no working out


def parting(
    exercise: Exercise, code: Code, solution: Code, attempts: list[Attempt]
) -> tuple[str, int] | None:
    """Where most of the wrong answers begin, in words, and which attempt the words speak of."""
    recorders, runs = (Recorder(code), Recorder(solution)), list[_Run]()
    wrong, others = ([a for a in attempts if bool(a.complaint) is is_so] for is_so in (True, False))
    for case in sorted(wrong[:5] + wrong[5:14:3] + others[:4], key=attempts.index):
        if sum(len(run.steps + run.others) for run in runs) < _MOST_STEPS:
            (again, yours), (right, ours) = (each.record(exercise, case) for each in recorders)
            if not (again.error or right.error) and same(again.answer, case.answer, 1e-9):
                given = {*_EVERYWHERE, *numbers_in(plain(case.arguments))}
                runs.append(_Run(case, yours, ours, given))
    # The second try is for slips in picking among the numbers that were given.
    for tried in (runs, [run._replace(given=_EVERYWHERE) for run in runs]):
        mirrored = [run._replace(steps=run.others, others=run.steps) for run in tried]
        sides = zip(tried, _astray(tried, exercise), _astray(mirrored, exercise), strict=True)
        if found := [each for side in sides if (each := _described(exercise, code, *side))]:
            # Numbers that agree by chance hide a step, so the earliest one quoted is the best.
            votes = Counter(each.line for each in found if each.line)
            best = max(found, key=lambda each: (votes[each.line], -each.lacking))
            return best.words, attempts.index(best.case)
    for case, steps, *_ in runs:
        last = [step.site for step in steps if step.site.telling][-1:]
        if last and case.complaint == DIFFERS:
            words = "Your numbers seem right, so look at which you keep and where you put them."
            return f"{words} The last step is at {code.line(*last[0][:2])}.", attempts.index(case)
    return None


def _astray(runs: list[_Run], exercise: Exercise) -> list[list[Step]]:
    """In each run, the steps whose numbers the other side lacks, and which may matter."""
    twins, found = _twins(runs), []
    for _, steps, others, given in runs:
        theirs, worked_out = _by_site(others), _worked_out(steps, given)
        known = given.union(*theirs.values())
        cleared = _behind(
            step
            for step in worked_out
            if any(step.numbers <= theirs[twin] for twin in twins[step.site])
        )
        in_answer, astray = _behind(steps[-1:]), []
        turns = Counter(step.site for step in steps)
        for step in worked_out:
            # A step is suspect if its formula has no twin, or if its numbers reach the answer. A
            # recursion works out much that it does not need, so there it takes both.
            signs = (not twins[step.site]) + (step in in_answer)
            is_new = not (step in cleared or step.numbers <= known)
            is_running_total = step.site.text.isidentifier() and turns[step.site] > 1
            is_handed_on = is_running_total or step.site.text.startswith(f"{exercise.name}(")
            if is_new and signs > exercise.is_recursive and not is_handed_on:
                astray.append(step)
        found.append(astray)
    return found


def _twins(runs: list[_Run]) -> dict[Site, list[Site]]:
    """For each site, the other side's that share its numbers too often for it to be chance."""
    chances: Counter[Site] = Counter()
    meetings: Counter[tuple[Site, Site]] = Counter()
    for _, steps, others, given in runs:
        chances.update({step.site for step in _worked_out(steps, given)})
        pairs = product(_worked_out(steps, given), _by_site(others).items())
        meetings.update({(s.site, twin) for s, (twin, theirs) in pairs if s.numbers <= theirs})
    twins = defaultdict(list)
    for (site, twin), count in meetings.items():
        if count > chances[site] / 2:
            twins[site].append(twin)
    return twins


def _worked_out(steps: list[Step], given: set[float]) -> list[Step]:
    return [s for s in steps if s.site.telling and not s.callee and not s.numbers <= given]


def _by_site(steps: list[Step]) -> dict[Site, set[float]]:
    """All the numbers of each site: one side's loop gives singly what the other has in an array."""
    numbers: dict[Site, set[float]] = defaultdict(set)
    for step in _worked_out(steps, set()):
        numbers[step.site] |= step.numbers
    return numbers


def _behind(steps: Iterable[Step]) -> set[Step]:
    """These steps, and all that they were made from."""
    found, waiting = set(), list(steps)
    while waiting:
        if (step := waiting.pop()) not in found:
            found.add(step)
            waiting += step.sources
    return found


def _described(
    exercise: Exercise, code: Code, run: _Run, yours: list[Step], ours: list[Step]
) -> Parting | None:
    ours, calls = [step for step in ours if step.site.part == 0], _odd_calls(exercise, run)
    first = min([*yours[:1], *calls[:1]], key=run.steps.index, default=None)
    if not run.case.complaint or not (first or ours):
        return None
    if not first:
        if exercise.is_recursive:
            return None  # Any node that only one tree has would be quoted.
        words = f"In the worked solution, {_quoted(_widened(ours), run)}. Your code never gets "
        words += "that value, so this step may be missing or different."
    else:
        if calls:
            line = "It" if calls[0].site.line == first.site.line else f"Line {calls[0].site.line}"
            sign = f" {line} calls {_contrasted_calls(calls[0], calls[1], exercise.tolerance)}."
        else:
            sign = _contrasted(_widened(yours), _widened(ours), run, exercise) if ours else ""
        if exercise.is_recursive and not sign:
            return None  # Any leaf that only one tree has would be blamed.
        words = f"A guess: the slip is in, or just before, {code.line(*first.site[:2])}.{sign}"
    quoted = [*calls[1:], *ours]
    lacking = quoted[0].site.line if quoted else 10**6
    return Parting(words, run.case, first.site.line if first else 0, lacking)


def _contrasted_calls(call: Step, right: Step, tolerance: float) -> str:
    for name, mine, theirs in _differences(call, right, tolerance)[:1]:
        values = "`{}`, where the worked solution passes `{}`".format(*show_both(mine, theirs))
        return f"`{call.callee}` with `{name}` = {values}"
    return f"`{call.callee}`, where the worked solution calls `{right.callee}`"


def _contrasted(yours: Step, ours: Step, run: _Run, exercise: Exercise) -> str:
    """Two values are set side by side only if they have one form and an ingredient in common."""
    read = [{numbers_in(value) for _, value in _reads(step)} for step in (yours, ours)]
    if read[0] & read[1] and form(yours.value) == form(ours.value):
        return f" There, {_quoted(yours, run)}. In the worked solution, {_quoted(ours, run)}."
    if exercise.is_recursive or isinstance(ours.value, dict):
        return ""  # It is about another node, or is a whole tree.
    return f" Compare it with this step of the worked solution: `{ours.site.text}`."


def _odd_calls(exercise: Exercise, run: _Run) -> list[Step]:
    """The learner's call, and the first of the worked solution's that it should have equalled."""
    yours, ours = _calls(run.steps), _calls(step for step in run.others if step.site.part == 0)
    lone = [call for key, call in yours.items() if key not in ours]
    for right in [call for key, call in ours.items() if key not in yours]:
        if exercise.is_recursive and right.callee != exercise.name:
            continue
        n_off = {call: len(_differences(call, right, exercise.tolerance)) for call in lone}
        # A recursion may also pass the right arguments to the function that it was copied from.
        rivals = [call for call in lone if (call.callee == right.callee) == bool(n_off[call])]
        rivals = [call for call in rivals if n_off[call] or exercise.is_recursive]
        if rivals:
            return [min(rivals, key=n_off.__getitem__), right]
    return []


def _calls(steps: Iterable[Step]) -> dict[tuple, Step]:
    return {(s.callee, *map(numbers_in, s.value.values())): s for s in steps if s.callee}


def _differences(call: Step, right: Step, tolerance: float) -> list[tuple[str, Any, Any]]:
    """Each argument whose numbers differ: its name, and both values."""
    pairs = zip(call.value.items(), right.value.values(), strict=False)
    return [
        (name, a, b) for (name, a), b in pairs if not same(numbers_in(a), numbers_in(b), tolerance)
    ]


def _widened(astray: list[Step]) -> Step:
    """The first step, widened while the expression around it is still short."""
    step = astray[0]
    for outer in astray[1:-1]:
        is_around = step in outer.sources and step.site.text in outer.site.text
        is_alike = form(outer.value) in (form(step.value), form(0))
        if is_around and is_alike and len(outer.site.text) <= _LONGEST_QUOTE:
            step = outer
    return step


def _quoted(step: Step, run: _Run) -> str:
    """The step with its value, and with its variables' values if those are short."""
    read, notes = list(_reads(step)), {}
    for name, value in read:
        is_steady = all(other == value for each, other in read if each == name)
        is_shown_already = name == step.site.text or value in plain(run.case.arguments)
        if is_steady and not is_shown_already:
            notes[name] = f"`{name}` is `{show(value, digits=4)}`"
    variables = ", ".join(notes.values())
    brackets = f" ({variables})" if 0 < len(variables) <= _LONGEST_QUOTE else ""
    return f"`{step.site.text}` gives `{show(step.value, digits=4)}`{brackets}"


def _reads(step: Step) -> Iterator[tuple[str, Any]]:
    """Each time that the step's expression read numbers from a variable."""
    if step.site.text.isidentifier():
        yield from [(step.site.text, step.value)] if step.numbers else ()
    else:
        for each in step.sources:
            if each.site.line == step.site.line and each.site.text in step.site.text:
                yield from _reads(each)
