"""Write `scratch` as one file, with a learner's passing answers in place of the course's."""

import ast
import builtins
import hashlib
import inspect
import re
import textwrap
from collections.abc import Container, Hashable, Iterator, Mapping
from itertools import count
from pathlib import Path

from gbt_teach import scratch
from gbt_teach.exercises.catalogue import Exercise, exercises
from gbt_teach.exercises.library.definitions import Definition, Scope, definitions, needs
from gbt_teach.exercises.library.saved import Answer, Library

FIRST_LINE = (
    "# Made by `gbt-teach export`, which never overwrites this file once you edit it ({}).\n"
)


def scratch_exercises() -> list[Exercise]:
    return [each for each in exercises() if vars(scratch).get(each.name) is each.solution]


def stands_alone(answer: Answer) -> bool:
    """Whether it uses nothing of gbt_teach but what `scratch` holds."""
    modules = [
        module for part in answer.parts if not _is_in_scratch(part) for module in part.imports()
    ]
    uses_package = any(module.startswith("gbt_teach") for module in modules)
    return not uses_package and answer.builds_on <= set(vars(scratch))


def passing_answers(library: Library) -> dict[str, Answer]:
    answers = {each.name: library.answer(each) for each in scratch_exercises()}
    return {name: answer for name, answer in answers.items() if answer.result.passed}


def authors(yours: Container[str]) -> str:
    """Say whose each of the exercises in `scratch` is."""
    names = [each.name for each in scratch_exercises()]
    theirs = ", ".join(name for name in names if name in yours) or "none yet"
    ours = ", ".join(name for name in names if name not in yours) or "none of the exercises"
    lines = [f"Yours: {theirs}.", f"The course's: {ours}."]
    return "\n".join(textwrap.fill(line, 88, subsequent_indent="    ") for line in lines)


def scratch_with(answers: Mapping[str, Answer]) -> str:
    """The source of `scratch` with these answers in it. Each function names its author."""
    text = inspect.getsource(scratch)
    ours = list(definitions(text))
    taken = {name for each in ours for name in each.names} | set(vars(builtins))
    # What the file holds so far, and under which names.
    held = [(answer.scope[name], answer.scope) for name, answer in answers.items()]
    held += [(each, {}) for each in ours]
    placed = {_identity(part, scope): {n: n for n in part.names} for part, scope in held}

    pieces = []
    for each in ours:
        if isinstance(each.node, ast.FunctionDef | ast.ClassDef):
            above, _, text = text.partition(each.source)
            new = f"# The course's.\n{each.source}"
            if answer := answers.get(each.node.name):
                author = f"# Yours: {each.node.name}, from {answer.notebook!r}.\n"
                new = author + "\n\n\n".join(_place(each.node.name, answer, placed, taken))
            pieces += [above, new]
    return "".join([*pieces, text])


def write_export(answers: Mapping[str, Answer], path: Path) -> None:
    """Write the file, unless that would lose anything of the learner's."""
    if path.exists():
        first, _, old = path.read_text(encoding="utf-8", errors="replace").partition("\n")
        advice = "so it was left alone. Rename it, or name another file with --out."
        if f"{first}\n" != _first_line(old):
            raise FileExistsError(f"{path} holds your own edits, {advice}")
        if lost := set(re.findall(r"^# Yours: (\w+),", old, re.MULTILINE)) - set(answers):
            names = ", ".join(sorted(lost))
            raise FileExistsError(f"Only {path} still has your passing {names}, {advice}")
    text = scratch_with(answers)
    path.write_text(_first_line(text) + text, encoding="utf-8")


def _first_line(text: str) -> str:
    return FIRST_LINE.format(hashlib.sha256(text.encode()).hexdigest()[:8])


def _is_in_scratch(part: Definition) -> bool:
    """Whether it imports from the package something that the file has too, such as `sigmoid`."""
    if not (found := re.fullmatch(r"from (gbt_teach\S*) import (\w+)", part.source)):
        return False
    return found[1] == scratch.__name__ or inspect.isfunction(vars(scratch).get(found[2]))


def _identity(part: Definition, scope: Scope) -> Hashable:
    """Equal for two parts only if one can stand for the other."""
    return part.source, frozenset(each.source for each in needs(part, scope))


def _place(name: str, answer: Answer, placed: dict, taken: set[str]) -> Iterator[str]:
    """The answer, and those of its helpers that the file lacks. A clashing name gets a number."""
    new_parts = []
    names: dict[str, str] = {}
    for part in answer.parts:
        identity = _identity(part, answer.scope)
        if _is_in_scratch(part):
            continue
        if identity not in placed or part is answer.scope[name]:
            new_parts.append(part)
        if identity not in placed:
            placed[identity] = {old: _free_name(old, taken) for old in part.names}
        names |= placed[identity]
    return (_renamed(part, names) for part in new_parts)


def _free_name(name: str, taken: set[str]) -> str:
    options = (name if number == 1 else f"{name}_{number}" for number in count(1))
    free = next(option for option in options if option not in taken)
    taken.add(free)
    return free


def _renamed(part: Definition, names: Mapping[str, str]) -> str:
    """Edit the text in place, because ast.unparse would drop the comments."""
    used = {*part.names, *part.reads()}
    names = {old: new for old, new in names.items() if old != new and old in used}
    if names and isinstance(part.node, ast.Import | ast.ImportFrom):
        return f"{part.source.partition(' as ')[0]} as {names[part.names[0]]}"
    lines = part.source.encode().split(b"\n")  # ast counts columns in bytes
    kinds = ast.Name | ast.arg | ast.FunctionDef | ast.ClassDef
    nodes = [node for node in ast.walk(ast.parse(part.source)) if isinstance(node, kinds)]
    for node in sorted(nodes, key=lambda node: -node.col_offset):
        old = getattr(node, "id", "") or getattr(node, "arg", "") or getattr(node, "name", "")
        if old in names:
            line, start = lines[node.lineno - 1], node.col_offset
            rest = re.sub(rf"\b{old}\b", names[old], line[start:].decode(), count=1)
            lines[node.lineno - 1] = line[:start] + rest.encode()
    return b"\n".join(lines).decode()
