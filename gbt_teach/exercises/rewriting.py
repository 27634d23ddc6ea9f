"""Make a copy of a function that can be rewritten and run, and leave the original alone."""

import ast
import inspect
import textwrap
import warnings
from collections.abc import Collection
from types import FunctionType
from typing import Any

from gbt_teach.exercises.catalogue import Function
from gbt_teach.exercises.inspection import functions_in, outside_names

FILE = "<rewritten>"


class Code:
    """A function or class as syntax trees, with its helpers that are not among the `trusted`.

    It keeps only the notebook's names that it uses or that are `wanted`, so it can be pickled.
    Raises an OSError or a SyntaxError if there is no `def` to read.
    """

    def __init__(
        self, work: Function, trusted: Collection[str] = (), wanted: Collection[str] = ()
    ) -> None:
        self.work, self.parts = work, functions_in(work)
        if not self.parts:
            raise OSError("It is not written in Python.")
        notebook = self.parts[0].__globals__
        self.parts += [
            helper
            for name, helper in outside_names(work).items()
            if inspect.isfunction(helper) and helper.__globals__ is notebook
            if name not in trusted and helper not in self.parts
        ]
        self.trees = [_parsed(part) for part in self.parts]
        self.lines = [dict(enumerate(*inspect.getsourcelines(part))) for part in self.parts]
        nodes = [node for tree in self.trees for node in ast.walk(tree)]
        names = {node.id for node in nodes if isinstance(node, ast.Name)}.union(wanted)
        self.notebook = {name: notebook[name] for name in names & notebook.keys()}

    def built(self, trees: list[Any], **given: Any) -> Function:
        """What these trees define, in a copy of the notebook."""
        notebook = self.notebook | given
        with warnings.catch_warnings(action="ignore"):
            exec(compile(ast.Module(trees, []), FILE, "exec"), notebook)
        if not inspect.isclass(self.work):
            return notebook[trees[0].name]
        methods = {part.__name__: notebook[part.__name__] for part in functions_in(self.work)}
        return type(self.work.__name__, (self.work,), methods)

    def line(self, part: int, number: int) -> str:
        return (
            f"line {number}, `{textwrap.shorten(self.lines[part][number], 80, placeholder=' …')}`"
        )


def _parsed(function: FunctionType) -> ast.FunctionDef:
    lines, first = inspect.getsourcelines(function)
    node = ast.parse(textwrap.dedent("".join(lines))).body[0]
    if not isinstance(node, ast.FunctionDef):
        raise OSError("It is a lambda.")
    node.decorator_list = []
    node.body = node.body[1:] if ast.get_docstring(node) and node.body[1:] else node.body
    return ast.increment_lineno(node, first - 1)
