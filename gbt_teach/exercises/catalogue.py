"""What an exercise is, and how one is found. Each `lesson_NN.py` here declares its own."""

import ast
import copy
import difflib
import importlib
import inspect
import pkgutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, takewhile
from typing import Any

import numpy as np

from gbt_teach.exercises.answers import settled

Function = Callable[..., Any]
Arguments = tuple[Any, ...]

SIZES = (2, 3, 4, 5, 6, 8, 12, 20, 30)
INPUTS_OF_EACH_SIZE = 3
_LESSON = "gbt_teach.exercises.lesson_"


@dataclass(frozen=True, kw_only=True)
class Exercise:
    """One function or class for the learner to write, and all it takes to mark it."""

    solution: Function
    """The worked solution. Its name, signature and docstring are the exercise's."""
    example: Callable[[], Arguments]
    """Gives the arguments of the example that the lesson prints: see `guidance.example_text`."""
    inputs: Callable[[np.random.Generator, int], Arguments]
    """`inputs(rng, n)` gives fresh arguments with about `n` rows."""
    hints: Sequence[str] = ()
    """Markdown, from a nudge to nearly the answer."""
    reasoning: str = ""
    """Markdown: why the solution is right."""
    mistakes: Mapping[str, Function] = field(default_factory=dict)
    """Each message, with a wrong version that deserves it. Only for slips with a lesson in them."""
    reference: Function | None = None
    """The right answer by the package's own code, if the package has such a piece."""
    judge: Callable[..., str | None] | None = None
    """Where many answers are right, `judge(answer, *arguments)` gives a complaint or None."""
    use: Function | None = None
    """`use(function, *arguments)` gives the answer, where a plain call does not (a class)."""
    answer_is: str = ""
    """Tells the learner what `use` gives."""
    tolerance: float = 1e-6
    module: str = "__main__"
    """Where the exercise was declared, which need not be where its solution is."""

    @property
    def name(self) -> str:
        return self.solution.__name__

    @property
    def lesson(self) -> str:
        """The lesson's two digits, or "" for an exercise from outside the course."""
        return self.module.removeprefix(_LESSON) if self.module.startswith(_LESSON) else ""

    @cached_property
    def argument_names(self) -> list[str]:
        if self.use and not inspect.getfullargspec(self.use).varargs:
            return list(inspect.signature(self.use).parameters)[1:]
        return list(inspect.signature(self.solution).parameters)

    @property
    def is_random(self) -> bool:
        return any(isinstance(each, np.random.Generator) for each in self.cases[0][0])

    @property
    def is_recursive(self) -> bool:
        return inspect.isfunction(self.solution) and self.name in self.solution.__code__.co_names

    @cached_property
    def cases(self) -> list[tuple[Arguments, Any]]:
        """Arguments with their right answer: the example, then seeded inputs, small to large."""
        return [(example := self.example(), self.right_answer(example)), *self.drawn(seed=0)]

    def drawn(self, seed: int) -> list[tuple[Arguments, Any]]:
        rng = np.random.default_rng(seed)
        generated = [self.inputs(rng, n) for n in SIZES for _ in range(INPUTS_OF_EACH_SIZE)]
        return [(each, self.right_answer(each)) for each in generated]

    def answer(self, function: Function, arguments: Arguments) -> Any:
        return self.use(function, *arguments) if self.use else function(*arguments)

    def right_answer(self, arguments: Arguments) -> Any:
        copies = copy.deepcopy(arguments)
        return settled(
            self.reference(*copies) if self.reference else self.answer(self.solution, copies)
        )

    def source(self, *, stub: bool = False) -> str:
        """The solution as a learner would type it, or with `...` for each function's body."""
        lines = inspect.getsource(self.solution).splitlines()
        top: Any = ast.parse("\n".join(lines)).body[0]
        functions = [node for node in ast.walk(top) if isinstance(node, ast.FunctionDef)]
        if stub:
            outermost = top.body if isinstance(top, ast.ClassDef) else [top]
            functions = [node for node in functions if node in outermost]
        # Edit the text, last function first, because ast.unparse would drop the comments.
        for node in sorted(functions, key=lambda node: -node.lineno):
            indent, first = " " * node.col_offset, node.body[0]
            if stub and node.name != "__init__":
                kept = (first.end_lineno or 0) if ast.get_docstring(node) else first.lineno - 1
                lines[kept : node.end_lineno] = [f"{indent}    ..."]
            for parameter in ast.walk(node.args):
                if isinstance(parameter, ast.arg):
                    parameter.annotation = None
            header_end = first.lineno - 1
            while not lines[header_end - 1].strip() or lines[header_end - 1].strip()[0] == "#":
                header_end -= 1
            header = f"{indent}def {node.name}({ast.unparse(node.args)}):"
            lines[node.lineno - 1 : header_end] = [header]
        return "\n".join(lines[top.lineno - 1 :])  # from below the decorator


_course: dict[str, Exercise] = {}
_own: dict[str, Exercise] = {}


def exercise(**fields: Any) -> Callable[[Function], Function]:
    """Declare the decorated solution as an exercise with these `Exercise` fields.

    This works in a cell or in a module of your own, where it takes the place of any exercise of
    the same name. The solution stays a plain function.
    """
    frame: Any = inspect.currentframe()
    module = frame.f_back.f_globals.get("__name__", "__main__")

    def declare(solution: Function) -> Function:
        new = Exercise(solution=solution, module=module, **fields)
        if new.lesson and (old := _course.get(new.name, new)).lesson != new.lesson:
            raise ValueError(f"Lesson {old.lesson} already has an exercise called {new.name}.")
        if not new.lesson:
            # In a notebook, a learner's function may soon replace one that the solution calls.
            _ = new.cases
        (_course if new.lesson else _own)[new.name] = new
        return solution

    return declare


def exercises() -> Iterator[Exercise]:
    """The course's exercises in order. A lesson's file is imported only when it is reached."""
    package = importlib.import_module("gbt_teach.exercises")
    for name in sorted(module.name for module in pkgutil.iter_modules(package.__path__)):
        if name.startswith("lesson_"):
            module = importlib.import_module(f"{package.__name__}.{name}").__name__
            yield from [each for each in _course.values() if each.module == module]


def own_exercises() -> list[Exercise]:
    """The exercises that have been declared outside the course, in order."""
    return list(_own.values())


def before(later: Exercise) -> Iterator[Exercise]:
    """The exercises that this one may build on."""
    return takewhile(lambda each: each.name != later.name, chain(exercises(), own_exercises()))


def find(name: str) -> Exercise:
    """The exercise of this name, or a ValueError that suggests the nearest."""
    for each in chain(own_exercises(), exercises()):
        if each.name == name:
            return each
    nearest = difflib.get_close_matches(name, [*_own, *_course], n=1)
    advice = f"Did you mean `{nearest[0]}`?" if nearest else "Keep the name that the lesson gives."
    raise ValueError(f"No exercise is called `{name}`. {advice}")
