"""The small edits by which one piece of code is easily written for another."""

import ast
import contextlib
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain, product
from typing import Any, NamedTuple

_LONGEST_QUOTE = 40
_MOST_GROWTH = 15  # A piece much longer than the one it replaces is another answer, not a mend.
_COMPOUND = ast.Call | ast.Subscript | ast.BinOp | ast.UnaryOp | ast.Compare
_BLOCK = ast.FunctionDef | ast.For | ast.While | ast.If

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
_WRAPPERS += ["list({})"]


class Edit(NamedTuple):
    """Setting each `(node, field, value)` makes the edit. Until then, `words()` describes it."""

    changes: list[tuple]
    line: int
    words: Callable[[], str]
    old: Any = None  # a node, if it puts a `new` one in its place
    new: Any = None

    def made(self) -> "Edit":
        """Make the edit, and return the one that undoes it."""
        old = [(node, field, getattr(node, field)) for node, field, _ in self.changes]
        for change in self.changes:
            setattr(*change)
        return self._replace(changes=old)

    def overlaps(self, later: "Edit") -> bool:
        """Whether the later edit rewrites what this one put in."""
        return bool(self.new and later.old) and (
            self.new in ast.walk(later.old) or later.old in ast.walk(self.new)
        )


class Stock(NamedTuple):
    """What an edit may put in."""

    given: list[str]  # the parameters
    kinds: dict[str, set]  # every variable, with the kinds of value that it was seen to hold
    helpers: list[str]  # the functions that the worked solution calls
    pieces: list[str]  # its expressions, shortest first

    def like(self, name: str) -> list[str]:
        own = self.kinds.get(name, set())
        alike = [other for other, kinds in self.kinds.items() if kinds & own or not own]
        return [other for other in alike if other != name and other.isidentifier()]


def pieces(tree: ast.AST, names: set[str]) -> list[str]:
    """The expressions in the tree that use only these names. A whole answer is not a piece."""
    found = {
        ast.unparse(node)
        for parent, _, node in _places(tree)
        if isinstance(node, _COMPOUND) and not isinstance(parent, ast.Return)
        if {each.id for each in ast.walk(node) if isinstance(each, ast.Name)} <= names
    }
    return sorted(found, key=lambda text: (len(text), text))


def edits(function: ast.stmt, stock: Stock) -> list[Iterator[Edit]]:
    """Every edit of the function, by kind. The kinds that have fewest members come first."""
    places = [place for place in _places(function) if isinstance(place[2], ast.expr | ast.stmt)]
    # A small edit says most, but a changed constant most often passes by luck.
    places.sort(key=lambda p: (isinstance(p[2], ast.Constant), p[2].lineno, len(ast.unparse(p[2]))))
    worked_out = [place for place in places if isinstance(place[2], _COMPOUND)]
    parents = {child: node for node in ast.walk(function) for child in ast.iter_child_nodes(node)}
    rewrites = partial(_rewrites, parents=parents)
    return [
        rewrites(places, _changed),
        _moves(function, near=True),
        rewrites(places, partial(_renamed, stock=stock)),
        _updates(function, stock, near=True),
        chain.from_iterable(rewrites(worked_out, _borrowing(each)) for each in stock.pieces),
        rewrites(places, partial(_wrapped, stock=stock)),
        _moves(function, near=False),
        _updates(function, stock, near=False),
    ]


def _rewrites(places: list, rewrite: Callable, parents: dict) -> Iterator[Edit]:
    for parent, field, old in places:
        for text in dict.fromkeys(rewrite(old)):
            with contextlib.suppress(SyntaxError):
                is_target = isinstance(getattr(old, "ctx", None), ast.Store)
                new: Any = ast.parse(f"{text} = 0" if is_target else text).body[0]
                if isinstance(old, ast.expr):
                    new = new.targets[0] if is_target else new.value
                value = getattr(parent, field)
                value = [new if v is old else v for v in value] if isinstance(value, list) else new
                edit = Edit([(parent, field, value)], old.lineno, str, old, new)
                yield edit._replace(words=partial(_in_place_of, edit, parents))


def _borrowing(piece: str) -> Callable:
    return lambda node: [piece] if len(piece) <= len(ast.unparse(node)) + _MOST_GROWTH else []


def _places(parent: ast.AST) -> Iterator[tuple[ast.AST, str, Any]]:
    """Each node that can be rewritten, outermost first, with its parent and its field there."""
    for field, value in ast.iter_fields(parent):
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST) and field not in ("annotation", "returns"):
                if field != "func":
                    yield parent, field, child
                yield from _places(child)


def _in_place_of(edit: Edit, parents: dict) -> str:
    """Quote enough to find the place, and only what can be typed alone: not `:, 1` or `x.sum`."""
    shown = edit.old
    while not isinstance(parents[shown], ast.stmt) and _is_fragment(shown, parents[shown]):
        shown = parents[shown]
    before, undo = _typed(shown), edit.made()
    after = _typed(edit.new if shown is edit.old else shown)
    undo.made()
    words = [re.findall(r"\w+|[-+*/<>=!]+|\S", text) for text in (after, before)]
    changed = [pair for pair in zip(*words, strict=False) if pair[0] != pair[1]]
    is_one_word = len(words[0]) == len(words[1]) and len(changed) == 1
    if len(before) > _LONGEST_QUOTE and is_one_word and words[1].count(changed[0][1]) == 1:
        after, before = changed[0]
    return f"`{after}` in place of `{before}`"


def _is_fragment(node: ast.AST, parent: ast.AST) -> bool:
    is_index_or_callee = node in (getattr(parent, "slice", None), getattr(parent, "func", None))
    is_bare = isinstance(node, ast.Name | ast.Constant | ast.Slice)
    return (is_bare or is_index_or_callee) and not isinstance(parent, ast.comprehension)


def _typed(node: ast.AST) -> str:
    return ast.unparse(node)[1:-1] if isinstance(node, ast.Tuple) else ast.unparse(node)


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


def _changed(node: Any) -> Iterator[str]:
    """The node with one of its own parts changed, moved or left out."""
    if isinstance(node, ast.expr):
        yield from [_term(inner) for _, _, inner in _places(node) if _is_value(inner)]
    match node:
        case ast.BinOp(left, op, right) | ast.Compare(left, [op], [right]):
            a, sign, b = _term(left), _sign(op), _term(right)
            yield f"{b} {sign} {a}"
            yield from (f"{a} {other} {b}" for other in _kin(sign) or ["*"])
            yield from [f"{a} ** 2"] if b == "(2)" else []
            if isinstance(left, ast.BinOp):  # misplaced brackets
                yield f"{_term(left.left)} {_sign(left.op)} ({_term(left.right)} {sign} {b})"
            if isinstance(right, ast.BinOp):
                yield f"({a} {sign} {_term(right.left)}) {_sign(right.op)} {_term(right.right)}"
        case ast.BoolOp(op, values):
            yield (" or " if isinstance(op, ast.And) else " and ").join(map(_term, values))
        case ast.UnaryOp(ast.Not(), inside):
            yield f"{_term(inside)} is None"
        case ast.Tuple([first, second]):
            yield f"{_term(second)}, {_term(first)}"
        case ast.IfExp(test, yes, no):
            yield f"{_term(no)} if {_term(test)} else {_term(yes)}"
        case ast.Constant(bool(value)):
            yield str(not value)
        case ast.Constant(int(value) | float(value)):
            yield from map(str, (value + 1, value - 1, 0, 1, float(value), 1e-5, "float('inf')"))
        case ast.Constant(str(value)):
            yield from map(repr, _kin(value))
        case ast.Call(func, args, keywords):
            owner, dot, name = ast.unparse(func).rpartition(".")
            given = [ast.unparse(each) for each in (*args, *keywords)]
            yield from (f"{owner}{dot}{other}({', '.join(given)})" for other in _kin(name))
            calls = [[*given, keyword] for keyword in _KEYWORDS if dot]
            for i in range(len(given)):
                calls.append(given[:i] + given[i + 1 :])
                calls.append(given[:i] + given[i : i + 2][::-1] + given[i + 2 :])
            yield from (f"{owner}{dot}{name}({', '.join(call)})" for call in calls if call != given)
        case ast.Assign([target], value):
            yield f"{ast.unparse(target)} = {ast.unparse(target)} + {_term(value)}"
        case ast.AugAssign(target, op, value):
            a, b = ast.unparse(target), _term(value)
            yield from (f"{a} {sign}= {b}" for sign in _kin(_sign(op)))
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
            yield from stock.like(name)
            yield from (f"{helper}({name})" for helper in stock.helpers)
            yield from ("0", "1") if stock.kinds.get(name, set()) & {int, float} else ()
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


def _blocks(function: ast.stmt) -> list[tuple[Any, str]]:
    owners = [node for node in ast.walk(function) if isinstance(node, _BLOCK)]
    return [(node, "body") for node in owners] + [
        (node, "orelse") for node in owners if isinstance(node, ast.If)
    ]


def _moves(function: ast.stmt, near: bool) -> Iterator[Edit]:
    """A statement left out or moved, by a few lines if `near`."""
    statements = [(block, each) for block in _blocks(function) for each in getattr(*block)]
    for home, this in statements:
        rest = [each for each in getattr(*home) if each is not this]
        what = "that block" if isinstance(this, _BLOCK) else "that line"
        if near:
            yield Edit([(*home, rest)], this.lineno, f"{what} left out".__str__)
        inside = set(ast.walk(this))
        for (block, other), after in product(statements, (True, False)):
            body = rest if block == home else getattr(*block)
            is_near = abs(this.lineno - (other.end_lineno if after else other.lineno)) <= 2
            if is_near == near and other not in inside and (after or other is body[0]):
                place = body.index(other) + after
                moved = [(*home, rest), (*block, [*body[:place], this, *body[place:]])]
                to = f"to just {'after' if after else 'before'} `{_first_line(other)}`"
                words = f"{what} moved {_crossing(home, block)}{to}"
                yield Edit(moved, this.lineno, words.__str__)


def _crossing(home: tuple, block: tuple) -> str:
    if block == home:
        return ""
    is_outwards = block[0] is not home[0] and home[0] in ast.walk(block[0])
    return f"out of the {_called(*home)}, " if is_outwards else f"inside the {_called(*block)}, "


def _called(owner: ast.AST, field: str) -> str:
    if isinstance(owner, ast.If):
        return "`if`" if field == "body" else "`else`"
    return "function" if isinstance(owner, ast.FunctionDef) else "loop"


def _updates(function: ast.stmt, stock: Stock, near: bool) -> Iterator[Edit]:
    """A forgotten update put in, with a value that its block already uses if `near`."""
    blocks = _blocks(function)
    starts = [each for block in blocks for each in getattr(*block) if isinstance(each, ast.Assign)]
    for (owner, field), start in product(blocks[1:], starts):
        name, used = ast.unparse(start.targets[0]), ast.unparse(owner)
        if field == "body" and start.lineno < owner.lineno and name in stock.kinds:
            values = [other for other in stock.like(name) if (other in used) == near]
            for value in values + ([ast.unparse(start.value)] if near else []):
                added = [*owner.body, *ast.parse(f"{name} = {value}").body]
                words = (
                    f"`{name} = {value}` added as the last line inside that {_called(owner, field)}"
                )
                yield Edit([(owner, field, added)], owner.lineno, words.__str__)


def _first_line(statement: ast.stmt) -> str:
    return re.sub(r"\n.*", " ...", ast.unparse(statement), flags=re.DOTALL)
