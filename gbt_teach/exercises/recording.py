"""Record every value that a function works out, and what each was made from."""

import ast
import copy
import inspect
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from gbt_teach.exercises.answers import numbers_in, plain
from gbt_teach.exercises.attempts import Attempt, Stopped, attempt
from gbt_teach.exercises.catalogue import Exercise
from gbt_teach.exercises.rewriting import Code

_MOST_STEPS = 10_000
_WORKED_OUT = ast.Call | ast.BinOp | ast.UnaryOp | ast.Subscript
_PASSED_ON = ast.Name | ast.Compare | ast.Dict | ast.List | ast.ListComp | ast.DictComp
_COUNTING = re.compile(r"(range|len|enumerate|zip)\(.*\)|\w+\.shape\[\d\]")


class Site(NamedTuple):
    """An expression in the code."""

    part: int  # which of the code's functions holds it
    line: int
    text: str
    telling: bool  # False if it only hands a value on, or is the arithmetic of an index


@dataclass(eq=False)
class Step:
    """One evaluation of a site or, if it has a `callee`, the arguments of a call there."""

    site: Site
    value: Any
    sources: list["Step"]
    callee: str = ""

    @cached_property
    def numbers(self) -> set[float]:
        return set(numbers_in(self.value))


class Recorder:
    """A copy of the code in which each expression reports its value."""

    def __init__(self, code: Code) -> None:
        self.sites: list[Site] = []
        self.steps: list[Step] = []
        self.unused: list[Step] = []  # the steps that no larger expression has taken up yet
        self.makers: dict[int, tuple[Step, Any]] = {}  # holding an object keeps its id its own
        self.in_index, trees = False, []
        for self.part, tree in enumerate(copy.deepcopy(code.trees)):
            trees.append(ast.fix_missing_locations(self._rewritten(tree)))
        self.function = code.built(trees, _recorder=self)

    def record(self, exercise: Exercise, case: Attempt) -> tuple[Attempt, list[Step]]:
        self.steps, self.unused, self.makers = [], [], {}
        return attempt(exercise, self.function, case.arguments, case.expected), self.steps

    def note(self, site: int, first: int, value: Any) -> Any:
        if len(self.steps) > _MOST_STEPS:
            raise Stopped
        sources = self.unused[first:]
        if maker := self.makers.get(id(value), [None])[0]:
            # What one of the learner's own functions returns was made by its last step alone.
            sources = [maker] if sources[-1:] == [maker] else [*sources, maker]
        step = Step(self.sites[site], plain(value), sources)
        self.steps.append(step)
        self.unused[first:], self.makers[id(value)] = [step], (step, value)
        return value

    def each(self, items: Iterable) -> Iterator:
        """A loop's variables come from the step that made its items."""
        maker = self.steps[-1]
        for item in items:
            for value in item if isinstance(item, tuple) else [item]:
                self.makers.setdefault(id(value), (maker, value))
            yield item

    def call(self, site: int, function: Any, /, *arguments: Any, **keywords: Any) -> Any:
        # Both sides can call the course's functions and models, but not each other's inner ones.
        is_python = inspect.isfunction(function) or inspect.ismethod(function)
        is_library = is_python and str(function.__module__).startswith(("numpy", "pandas"))
        if is_python and not is_library and "<" not in function.__qualname__:
            given = inspect.signature(function).bind(*arguments, **keywords).arguments
            self.steps.append(Step(self.sites[site], plain(given), [], function.__name__))
        return function(*arguments, **keywords)

    def _rewritten(self, node: Any) -> Any:
        text, was_in_index = ast.unparse(node), self.in_index
        counts = bool(_COUNTING.fullmatch(text))
        for field, child in ast.iter_fields(node):
            self.in_index = was_in_index or field == "slice" or text.startswith("range(")
            if isinstance(child, list):
                setattr(node, field, [new for each in child for new in self._statements(each)])
            elif isinstance(child, ast.AST):
                setattr(node, field, self._rewritten(child))
        self.in_index = was_in_index
        if isinstance(node, ast.For | ast.comprehension):
            node.iter = _calling("each", node.iter)
        is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        if not (is_read and isinstance(node, _WORKED_OUT | _PASSED_ON)):
            return node
        telling = isinstance(node, _WORKED_OUT) and not (was_in_index or counts)
        site = Site(self.part, node.lineno, text, telling)
        if isinstance(node, ast.Call):
            node.args[:0] = ast.Constant(len(self.sites)), node.func
            node.func = _calling("call").func
        return self._noted(node, site)

    def _statements(self, node: Any) -> list[Any]:
        """A statement that changes a variable in place is a step too, with that as its value."""
        match node:
            case (
                ast.AugAssign(target)
                | ast.Assign([ast.Subscript(target)])
                | ast.Expr(ast.Call(ast.Attribute(target, "append" | "extend")))
            ):
                name = ast.unparse(target).partition("[")[0]
            case _:
                return [self._rewritten(node) if isinstance(node, ast.AST) else node]
        telling = isinstance(node, ast.AugAssign) and isinstance(target, ast.Name)
        old, new = (Site(self.part, node.lineno, name, each) for each in (False, telling))
        return [
            ast.parse("_first = len(_recorder.unused)").body[0],
            ast.Expr(self._noted(_expression(name), old)),
            self._rewritten(node),
            ast.Expr(self._noted(_expression(name), new, "_first")),
        ]

    def _noted(self, node: Any, site: Site, first: str = "len(_recorder.unused)") -> ast.Call:
        self.sites.append(site)
        return _calling("note", ast.Constant(len(self.sites) - 1), _expression(first), node)


def _calling(method: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(_expression(f"_recorder.{method}"), list(arguments), [])


def _expression(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body
