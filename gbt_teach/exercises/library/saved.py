"""Find the answers in a learner's saved notebooks, and check each with only what it needs."""

import ast
import atexit
import importlib.util
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from gbt_teach.datasets import bundled_folder
from gbt_teach.exercises.attempts import guarded
from gbt_teach.exercises.catalogue import Exercise, Function, before
from gbt_teach.exercises.display import Result
from gbt_teach.exercises.grading import mark_own_work
from gbt_teach.exercises.library.definitions import (
    Definition,
    definitions,
    needs,
    read_cells,
    scope_of,
)

SECONDS_FOR_DEFINITIONS = 30  # They may import a large library.


@dataclass
class Answer:
    """One definition of an exercise's function, and how it fared."""

    result: Result
    function: Function
    """The learner's if it passed, and otherwise the course's."""
    notebook: str = ""
    scope: dict[str, Definition] = field(default_factory=dict)
    parts: list[Definition] = field(default_factory=list)
    """The definition and its helpers, in the notebook's order."""
    builds_on: set[str] = field(default_factory=set)
    """The earlier exercises that its notebook takes from the course."""


class Library:
    """The answers saved in a folder. Notebooks are only read, and may have any name."""

    def __init__(self, folder: Path) -> None:
        self.unreadable: list[str] = []
        self.notebooks: dict[str, list[str]] = {}
        self._answers: dict[str, Answer] = {}
        files = [file for file in sorted(folder.glob("*.ipynb")) if file.is_file()]
        for file in sorted(files, key=lambda file: -file.stat().st_mtime):
            try:
                self.notebooks[file.name] = read_cells(file)
            except (OSError, ValueError, LookupError, TypeError):
                self.unreadable.append(file.name)

    def answer(self, exercise: Exercise) -> Answer:
        """The newest answer that passes, or else the newest that was attempted."""
        if exercise.name not in self._answers:
            self._answers[exercise.name] = self._search(exercise)
        return self._answers[exercise.name]

    def _search(self, exercise: Exercise) -> Answer:
        best = Answer(Result("not attempted", ()), exercise.solution)
        for name, cells in self.notebooks.items():
            # Elsewhere, a function of this name may be about something else.
            checks_it = any(f"check({exercise.name})" in cell for cell in cells)
            if not (checks_it or name.startswith(exercise.lesson)):
                continue
            found = [each for n, cell in enumerate(cells) for each in definitions(cell, n)]
            for each in [each for each in reversed(found) if exercise.name in each.names]:
                if each.source not in _as_set(exercise.lesson) and not _is_from_the_course(each):
                    answer = self._try(exercise, each, name, found)
                    if answer.result.passed:
                        return answer
                    if best.result.status != "failed":
                        best = answer
        return best

    def _try(
        self, exercise: Exercise, definition: Definition, notebook: str, found: list[Definition]
    ) -> Answer:
        scope = scope_of(definition, found)
        taken = [
            e for e in before(exercise) if e.name in scope and _is_from_the_course(scope[e.name])
        ]
        for each in taken:
            del scope[each.name]
        try:
            parts = sorted(needs(definition, scope), key=found.index)
            reads = {name for part in parts for name in part.reads()}
            given = {each.name: self.answer(each).function for each in taken if each.name in reads}
            source = "\n\n\n".join(part.source for part in parts)
            with guarded(SECONDS_FOR_DEFINITIONS):
                function = getattr(load(source, "your_answer", given), exercise.name)
        except Exception as error:
            cause = f"Its code does not run. {type(error).__name__}: {getattr(error, 'msg', error)}"
            result = Result("failed", (f"`{exercise.name}` is not right yet.", cause))
            return Answer(result, exercise.solution, notebook)
        result = mark_own_work(exercise, function)
        function = function if result.passed else exercise.solution
        return Answer(result, function, notebook, scope, parts, set(given))


def load(source: str, name: str, given: Mapping[str, Any]) -> ModuleType:
    """Run source as a new module. It is put in a file, so that tracebacks can show its lines."""
    path = Path(tempfile.mkdtemp(), f"{name}.py")
    atexit.register(shutil.rmtree, path.parent, ignore_errors=True)
    path.write_text(source, encoding="utf-8")
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    vars(module).update(given)
    spec.loader.exec_module(module)
    return module


@cache
def _as_set(lesson: str) -> set[str]:
    """The lesson's own definitions. Neither a stub nor a wrong answer to mend is an attempt."""
    files = bundled_folder("notebooks").glob(f"{lesson}_*.ipynb")
    return {
        each.source for file in files for cell in read_cells(file) for each in definitions(cell)
    }


def _is_from_the_course(definition: Definition) -> bool:
    if isinstance(definition.node, ast.ImportFrom):
        return definition.source.startswith("from gbt_teach")
    return isinstance(definition.node, ast.Assign) and "yours_or_ours(" in definition.source
