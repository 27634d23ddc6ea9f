"""Find the one small edit that lies between a wrong function and a right one.

Edits are tried in both directions: on the learner's code until it passes, and on the worked
solution until it gives the learner's answers. The second finds slips in code of any shape.
"""

import ast
import contextlib
import inspect
import linecache
import re
import sys
import textwrap
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import product
from types import FrameType, FunctionType
from typing import Any, NamedTuple

import numpy as np

from gbt_teach.exercises.answers import same
from gbt_teach.exercises.attempts import Attempt, Stopped, attempt
from gbt_teach.exercises.catalogue import Exercise, Function, before
from gbt_teach.exercises.inspection import functions_in, outside_names

SECONDS_FOR_A_SEARCH = 1.2  # of the processor's time, so that a busy machine finds as much
_MOST_LINES_RUN, _MOST_BYTES = 5000, 100_000
_COMPOUND = ast.Call | ast.Subscript | ast.BinOp | ast.Compare
_GROWABLE = list | tuple | str | int | np.ndarray
_FILE = "<edited>"

# Any of a family is easily written for another.
_FAMILIES = [
    family.split()
    for family in (
        "+ - * / //", "& |", "< <= > >= == !=", "and or", "mean sum median", "sum cumsum",
        "min max argmin argmax", "any all", "var std", "log log10 log2 exp", "zeros ones",
        "left right",
    )
]  # fmt: skip
_KEYWORDS = ["axis=0", "axis=1", "keepdims=True", "ddof=1", "replace=False", "dtype=float"]
_WRAPPERS = ["-{}", "~{}", "{} + 1", "{} - 1", "1 - {}", "{} / 2", "{} ** 2", "abs({})"]
_WRAPPERS += ["{}.sum()", "{}.mean()", "{}.copy()", "np.unique({})", "np.log({})", "np.exp({})"]


class Edit(NamedTuple):
    """Setting `field` of `node` to `value` makes the edit that `words` describe."""

    node: ast.AST
    field: str
    value: Any
    words: str
    line: int
    borrowed: str = ""  # what is replaced, if a piece of the worked solution replaces it
    file: str = ""


class Stock(NamedTuple):
    """What an edit may put in."""

    given: list[str]  # the parameters
    kinds: dict[str, set]  # every variable, with the kinds of value that it was seen to hold
    helpers: list[str]  # the functions that the worked solution calls
    pieces: list[str]  # its expressions, shortest first


def mend(exercise: Exercise, function: Function, attempts: list[Attempt]) -> str | None:
    """An edit with which the learner's own code passes."""
    found = _search(exercise, function, attempts, lambda edited, theirs: not edited.wrong)
    if not found:
        return None
    line = linecache.getline(found.file, found.line).strip()
    where = f"Look at line {found.line}, `{line}`."
    if found.borrowed:  # to say more would be to hand over the solution
        return f"{where} The fault lies in `{found.borrowed}`: mend that alone, and it passes."
    return f"{where} The check passes with {found.words}."


def imitate(exercise: Exercise, attempts: list[Attempt]) -> str | None:
    """An edit with which the worked solution goes wrong just as the learner's code does."""

    def alike(edited: Attempt, theirs: Attempt) -> bool:
        return edited.error is None and same(edited.answer, theirs.answer, exercise.tolerance)

    answered = [each for each in attempts if each.error is None and each.answer is not None]
    if exercise.is_random or sum(bool(each.complaint) for each in answered) < 3:
        return None
    found = _search(exercise, exercise.solution, answered, alike)
    return found and f"A guess: the right code would give just your answers with {found.words}."


def _search(
    exercise: Exercise, work: Function, attempts: list[Attempt], suits: Callable[..., bool]
) -> Edit | None:
    checked = {each.name for each in before(exercise)}
    parts = functions_in(work)
    parts += [
        helper
        for name, helper in outside_names(work).items()
        if inspect.isfunction(helper) and helper.__globals__ is parts[0].__globals__
        if name not in checked and helper not in parts
    ]
    try:
        module = ast.Module([_parsed(part) for part in parts], [])
    except (OSError, SyntaxError, TypeError):  # the source is gone, or it is a lambda
        return None

    wrong_first = sorted(attempts, key=lambda each: not each.wrong)

    def run(on_line: Callable[[dict], Any] = bool) -> bool:
        notebook = dict(parts[0].__globals__)
        try:
            with warnings.catch_warnings(action="ignore"):
                exec(compile(module, _FILE, "exec"), notebook)
        except Exception:  # such as a `break` that has left its loop
            return False
        edited: Any = notebook.get(work.__name__)
        if inspect.isclass(work):
            methods = {part.__name__: notebook[part.__name__] for part in functions_in(work)}
            edited = type(work.__name__, (work,), methods)
        for each in wrong_first:
            with _kept_small(on_line):
                result = attempt(exercise, edited, each.arguments, each.expected)
            if not suits(result, each):
                return False
        return True

    def note_kinds(variables: dict) -> None:
        for name, value in variables.items():
            kinds[name].add(_kind(value))

    kinds: dict[str, set] = defaultdict(set)
    run(note_kinds)
    helpers = [name for name, each in outside_names(exercise.solution).items() if callable(each)]
    pieces = sorted(set(_pieces(exercise.solution)), key=lambda text: (len(text), text))
    deadline = time.process_time() + SECONDS_FOR_A_SEARCH
    # The kinds of edit that have fewest members come first.
    for rewrite, place in product((_changed, _renamed, _borrowed, _wrapped), range(len(parts))):
        given = [name for name in inspect.signature(parts[place]).parameters if name != "self"]
        for edit in _edits(module.body[place], rewrite, Stock(given, kinds, helpers, pieces)):
            if time.process_time() > deadline:
                return None
            old = getattr(edit.node, edit.field)
            setattr(edit.node, edit.field, edit.value)
            if run():
                return edit._replace(file=parts[place].__code__.co_filename)
            setattr(edit.node, edit.field, old)
    return None


def _kind(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return value.ndim, value.dtype == bool
    return type(value.item() if isinstance(value, np.generic) else value)


def _pieces(solution: Function) -> Iterator[str]:
    with contextlib.suppress(OSError, SyntaxError, TypeError):
        for part in functions_in(solution):
            for parent, _, node in _places(_parsed(part)):
                if isinstance(node, _COMPOUND) and not isinstance(parent, ast.Return):
                    yield ast.unparse(node)


def _parsed(function: FunctionType) -> ast.stmt:
    lines, first = inspect.getsourcelines(function)
    node = ast.parse(textwrap.dedent("".join(lines))).body[0]
    if not isinstance(node, ast.FunctionDef):
        raise TypeError
    node.decorator_list = []
    node.body = node.body[1:] if ast.get_docstring(node) and node.body[1:] else node.body
    return ast.increment_lineno(node, first - 1)


@contextlib.contextmanager
def _kept_small(on_line: Callable[[dict], Any]) -> Iterator[None]:
    """Stop edited code early: an edit can make a loop endless, or double a list in every turn."""
    allowed, previous = iter(range(_MOST_LINES_RUN)), sys.gettrace()

    def count(frame: FrameType, event: str, argument: Any) -> Any:
        if frame.f_code.co_filename != _FILE:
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


def _edits(function: ast.stmt, rewrite: Callable, stock: Stock) -> Iterator[Edit]:
    """Every edit of one kind, at every place in the function."""
    places = list(_places(function))
    # A fault is best located by the smallest piece that holds it.
    for parent, field, old in reversed(places) if rewrite is _borrowed else places:
        if rewrite is _borrowed and isinstance(parent, ast.Return):
            continue  # that the fault lies in the whole answer says nothing
        for text in rewrite(old, stock):
            with contextlib.suppress(SyntaxError):
                is_target = isinstance(getattr(old, "ctx", None), ast.Store)
                new: Any = ast.parse(f"{text} = 0" if is_target else text).body[0]
                if isinstance(old, ast.expr):
                    new = new.targets[0] if is_target else new.value
                words, value = _in_place_of(new, old), getattr(parent, field)
                if isinstance(value, list):
                    new = [new if each is old else each for each in value]
                borrowed = ast.unparse(old) if rewrite is _borrowed else ""
                yield Edit(parent, field, new, words, old.lineno, borrowed)
    for node in ast.walk(function) if rewrite is _changed else ():
        if isinstance(node, ast.FunctionDef | ast.For | ast.While | ast.If):
            yield from _moved(node)


def _places(parent: ast.AST) -> Iterator[tuple[ast.AST, str, Any]]:
    """Each node that can be rewritten, outermost first, with its parent and its field there."""
    for field, value in ast.iter_fields(parent):
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST) and field not in ("annotation", "returns"):
                if field != "func":
                    yield parent, field, child
                yield from _places(child)


def _in_place_of(new: ast.AST, old: ast.AST) -> str:
    texts = [ast.unparse(new), ast.unparse(old)]
    words = [re.findall(r"\w+|\S+?", text) for text in texts]
    changed = [pair for pair in zip(*words, strict=False) if pair[0] != pair[1]]
    if len(texts[1]) > 40 and len(words[0]) == len(words[1]) and len(changed) == 1:
        texts = list(changed[0])
    return "`{}` in place of `{}`".format(*texts)


def _term(node: ast.AST) -> str:
    return f"({ast.unparse(node)})"


def _kin(word: str) -> list[str]:
    return [other for family in _FAMILIES if word in family for other in family if other != word]


def _sign(operator: Any) -> str:
    """An operator as it is typed."""
    a = ast.Name("a")
    if isinstance(operator, ast.cmpop):
        return ast.unparse(ast.Compare(a, [operator], [a]))[2:-2]
    return ast.unparse(ast.BinOp(a, operator, a))[2:-2]


def _changed(node: Any, stock: Stock) -> Iterator[str]:
    """The node with one of its own parts changed, moved or left out."""
    match node:
        case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
            a, sign, b = _term(left), _sign(op), _term(right)
            yield from (f"{b} {sign} {a}", a, b)
            yield from (f"{a} {other} {b}" for other in _kin(sign) or ["*"])
            yield from [f"{a} ** 2"] if b == "(2)" else []
            if isinstance(left, ast.BinOp):  # misplaced brackets
                yield f"{_term(left.left)} {_sign(left.op)} ({_term(left.right)} {sign} {b})"
            if isinstance(right, ast.BinOp):
                yield f"({a} {sign} {_term(right.left)}) {_sign(right.op)} {_term(right.right)}"
        case ast.BoolOp(op, values):
            yield (" or " if isinstance(op, ast.And) else " and ").join(map(_term, values))
            yield from map(_term, values)
        case ast.UnaryOp(_, inside) | ast.Subscript(inside, _, ast.Load()):
            yield from (_term(inside), f"{_term(inside)} is None")
        case ast.Tuple([first, second]):
            yield f"{_term(second)}, {_term(first)}"
        case ast.IfExp(test, yes, no):
            yield from (f"{_term(no)} if {_term(test)} else {_term(yes)}", _term(yes), _term(no))
        case ast.Constant(bool(value)):
            yield str(not value)
        case ast.Constant(int(value) | float(value)):
            others = (value + 1, value - 1, 0, 1, float(value), 1e-5, "float('inf')")
            yield from dict.fromkeys(map(str, others))
        case ast.Constant(str(value)):
            yield from map(repr, _kin(value))
        case ast.Call(func, args, keywords):
            owner, dot, name = ast.unparse(func).rpartition(".")
            given = [ast.unparse(each) for each in (*args, *keywords)]
            yield from (f"{owner}{dot}{other}({', '.join(given)})" for other in _kin(name))
            yield from [owner] if dot and not args else given[: len(args)]
            calls = [[*given, keyword] for keyword in _KEYWORDS if dot]
            for i in range(len(given)):
                calls.append(given[:i] + given[i + 1 :])
                calls.append(given[:i] + given[i : i + 2][::-1] + given[i + 2 :])
            yield from (f"{owner}{dot}{name}({', '.join(call)})" for call in calls if call != given)
        case ast.Assign([target], value):
            yield f"{ast.unparse(target)} = {ast.unparse(target)} + {_term(value)}"
        case ast.AugAssign(target, op, value):
            a, b = ast.unparse(target), _term(value)
            yield from (f"{a} = {a} {sign} {b}" for sign in [_sign(op), *_kin(_sign(op))])
            yield f"{a} = {b}"
        case ast.Expr(value):
            yield f"return {ast.unparse(value)}"
        case ast.Break() | ast.Continue() | ast.Return():
            yield from ("continue", "break")


def _renamed(node: Any, stock: Stock) -> Iterator[str]:
    """Another variable of the same kind, in the place of a variable or a number."""
    match node:
        case ast.Name(name, ast.Load()) if name != "np":
            own = stock.kinds.get(name, set())
            alike = (other for other, kinds in stock.kinds.items() if kinds & own or not own)
            yield from [other for other in alike if other != name and other.isidentifier()]
            yield from (f"{helper}({name})" for helper in stock.helpers)
            yield from ("0", "1") if own & {int, float} else ()
        case ast.Constant(int() | float()):
            yield from stock.given


def _is_value(node: Any) -> bool:
    is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
    return is_read and isinstance(node, ast.Name | _COMPOUND) and ast.unparse(node) != "np"


def _wrapped(node: Any, stock: Stock) -> Iterator[str]:
    """The node with one more thing done to it."""
    if _is_value(node):
        term = _term(node)
        yield from (wrapper.format(term) for wrapper in _WRAPPERS)
        yield from (f"{helper}{term}" for helper in stock.helpers)
        yield from (f"{term} {sign} {name}" for name in stock.given for sign in "*+-")
        yield from (f"{term} / len({name})" for name in stock.given[:1])
        yield from (f"{term}[{name}]" for name, kinds in stock.kinds.items() if (1, True) in kinds)


def _borrowed(node: Any, stock: Stock) -> Iterator[str]:
    """A piece of the worked solution, in the place of a value that is worked out."""
    return iter(stock.pieces if _is_value(node) and isinstance(node, _COMPOUND) else ())


def _moved(parent: Any) -> Iterator[Edit]:
    """A block with one statement left out, or moved down, or into or out of the block beside it."""

    def holding(block: Any, body: list[ast.stmt]) -> ast.stmt:
        return ast.copy_location(type(block)(**vars(block) | {"body": body}), block)

    match parent:
        case ast.If(ast.Compare(ast.Name(new), _, [ast.Name(best)])):  # a search for the best
            added = [*parent.body, *ast.parse(f"{best} = {new}").body]
            yield Edit(parent, "body", added, f"`{best} = {new}` added under it", parent.lineno)
    for i, this in enumerate(body := parent.body):
        options: list[tuple[Any, str, int, list]] = [(this, "left out", 1, [])]
        if isinstance(this, ast.For | ast.While | ast.If):
            first, last = this.body[0], this.body[-1]
            options.append((last, "indented less", 1, [holding(this, this.body[:-1]), last]))
            above = f"moved above `{_first_line(this)}`"
            options.append((first, above, 1, [first, holding(this, this.body[1:])]))
        for following in body[i + 1 : i + 2]:
            options.append((this, f"moved after `{_first_line(following)}`", 2, [following, this]))
            if isinstance(this, ast.For | ast.While | ast.If):
                options.append((following, "indented", 2, [holding(this, [*this.body, following])]))
        for later, loop in enumerate(body[i + 1 :], i + 1):
            if isinstance(loop, ast.For | ast.While):
                inside = [*body[i + 1 : later], holding(loop, [this, *loop.body])]
                options.append((this, "moved inside the loop", later + 1 - i, inside))
        for moved, how, n_replaced, put in options:
            block = [*body[:i], *put, *body[i + n_replaced :]]
            yield Edit(parent, "body", block, f"`{_first_line(moved)}` {how}", moved.lineno)


def _first_line(statement: ast.stmt) -> str:
    return re.sub(r"\n.*", " ...", ast.unparse(statement), flags=re.DOTALL)
