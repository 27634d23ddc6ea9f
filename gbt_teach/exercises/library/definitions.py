"""Read the definitions in a notebook or a file, and which names they use, without running any."""

import ast
import builtins
import contextlib
import json
import re
import symtable
import sys
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, eq=False)
class Definition:
    """A top-level `def`, `class` or assignment with its comments, or the import of one name."""

    names: tuple[str, ...]
    source: str
    node: ast.stmt | None  # None if the cell has a syntax error
    cell: int = 0

    def reads(self) -> set[str]:
        """The global names that it uses, at any depth."""
        tables = [symtable.symtable(self.source, "cell", "exec")]
        for table in tables:
            tables += table.get_children()
        symbols = [symbol for table in tables for symbol in table.get_symbols()]
        return {each.get_name() for each in symbols if each.is_global() and each.is_referenced()}

    def imports(self) -> list[str]:
        """The modules that it imports, at any depth."""
        nodes = list(ast.walk(ast.parse(self.source)))
        plain = [each.name for n in nodes if isinstance(n, ast.Import) for each in n.names]
        return plain + [n.module or "" for n in nodes if isinstance(n, ast.ImportFrom)]


Scope = Mapping[str, Definition]


def read_cells(notebook: Path) -> list[str]:
    """A saved notebook's code cells as plain Python: `%` and `!` lines become calls."""
    from IPython.core.inputtransformer2 import TransformerManager

    cells = json.loads(notebook.read_bytes())["cells"]
    code = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    for number, source in enumerate(code):
        with contextlib.suppress(SyntaxError):  # It will be reported if an answer needs the cell.
            code[number] = TransformerManager().transform_cell(source)
    return code


def definitions(source: str, cell: int = 0) -> Iterator[Definition]:
    try:
        with warnings.catch_warnings(action="ignore"):  # They are about another notebook.
            statements = ast.parse(source).body
    except SyntaxError:
        for name in re.findall(r"^(?:def|class) +(\w+)", source, re.MULTILINE):
            yield Definition((name,), source, None, cell)
        return
    for node in statements:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            yield Definition((node.name,), _with_comments(source, node), node, cell)
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            parts = [part for target in targets for part in ast.walk(target)]
            names = [n.id for n in parts if isinstance(n, ast.Name) and type(n.ctx) is ast.Store]
            alone = sum(each.lineno == node.lineno for each in statements) == 1
            text = _with_comments(source, node) if alone else ast.unparse(node)
            yield Definition(tuple(names), text, node, cell)
        elif isinstance(node, ast.Import | ast.ImportFrom):
            start = ast.unparse(node).partition("import ")[0]
            for alias in _aliases(node):
                name = alias.asname or alias.name.partition(".")[0]
                yield Definition((name,), f"{start}import {ast.unparse(alias)}", node, cell)


def scope_of(answer: Definition, notebook: list[Definition]) -> dict[str, Definition]:
    """What each name means when the answer's cell has run, or else what it comes to mean later."""
    earlier = [each for each in notebook if each.cell <= answer.cell]
    later = [each for each in notebook[::-1] if each.cell > answer.cell]
    scope = {name: each for each in later for name in each.names if name not in vars(builtins)}
    return scope | {name: each for each in [*earlier, answer] for name in each.names}


def needs(definition: Definition, scope: Scope) -> frozenset[Definition]:
    """The definition, and all those that it uses, directly or not."""
    found = [definition]
    for each in found:
        found += {scope[name] for name in each.reads() if name in scope} - set(found)
    return frozenset(found)


def _aliases(node: ast.Import | ast.ImportFrom) -> list[ast.alias]:
    """What it imports. A `*` is spelt out if its module is loaded, as NumPy and math are."""
    if isinstance(node, ast.ImportFrom) and node.names[0].name == "*":
        module = sys.modules.get(node.module or "")
        public = [name for name in dir(module) if not name.startswith("_")]
        return [ast.alias(name) for name in getattr(module, "__all__", public)]
    return node.names


def _with_comments(source: str, node: ast.stmt) -> str:
    lines = source.split("\n")
    first = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])]) - 1
    last = node.end_lineno or 0
    while first > 0 and lines[first - 1].startswith("#"):
        first -= 1
    while last < len(lines) and re.match(r"\s+#", lines[last]):
        last += 1
    return "\n".join(lines[first:last])
