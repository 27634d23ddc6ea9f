"""How results, hints and solutions look, in a notebook and as plain text."""

import html
import re
import sys
from dataclasses import dataclass
from typing import Any, Literal, Self

Status = Literal["passed", "failed", "not attempted"]

# The mark repeats what the colour says. Text keeps the theme's own colour, light or dark.
_LOOKS = {
    "passed": ("✓", "0, 158, 115"),
    "failed": ("✗", "213, 94, 0"),
    "not attempted": ("○", "128, 128, 128"),
}
_LONGEST_VALUE = 600


class _Shown:
    """Shows in a notebook from any line of a cell, and only once if that is the last line."""

    def shown(self) -> Self:
        shell = _notebook_shell()
        if shell and vars(self).get("_cell") != shell.execution_count:
            vars(self)["_cell"] = shell.execution_count
            sys.modules["IPython"].display.display(self._forms(), raw=True)
        return self

    def _ipython_display_(self) -> None:
        self.shown()

    def _forms(self) -> dict[str, str]:
        raise NotImplementedError


def _notebook_shell() -> Any:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    # IPython's terminal does not call `_ipython_display_`, so it would show a last line twice.
    return shell if shell and shell.display_formatter.ipython_display_formatter.enabled else None


@dataclass(frozen=True, repr=False)
class Result(_Shown):
    """What `check` found: see `passed` and `message`."""

    status: Status
    paragraphs: tuple[str, ...]
    evidence: tuple[tuple[str, str], ...] = ()

    @property
    def passed(self) -> bool:
        return self.status == "passed"

    @property
    def message(self) -> str:
        return "\n".join([*self.paragraphs, *(f"    {line}" for line in self._evidence_lines())])

    def _evidence_lines(self) -> list[str]:
        width = max((len(label) for label, _ in self.evidence), default=0)
        return [f"{label:<{width}}  {_shortened(value)}" for label, value in self.evidence]

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return f"{_LOOKS[self.status][0]} {self.message}"

    def _forms(self) -> dict[str, str]:
        return {"text/plain": repr(self), "text/html": self._repr_html_()}

    def _repr_html_(self) -> str:
        mark, colour = _LOOKS[self.status]
        headline, *rest = map(_prose, self.paragraphs)
        body = "".join(
            f'<div style="margin: 4px 0">{text}</div>'
            for text in [f"<b>{mark} {headline}</b>", *rest]
        )
        if self.evidence:
            lines = html.escape("\n".join(self._evidence_lines()))
            style = "margin: 8px 0 4px; background: transparent; white-space: pre-wrap"
            body += f'<pre style="{style}">{lines}</pre>'
        style = (
            f"border-left: 4px solid rgb({colour}); background-color: rgba({colour}, 0.1); "
            "padding: 4px 12px; max-width: 60em"
        )
        return f'<div class="tex2jax_ignore mathjax_ignore" style="{style}">{body}</div>'


def _prose(text: str) -> str:
    return re.sub(r"`([^`]+)`", r"<code>\1</code>", html.escape(text))


def _shortened(text: str) -> str:
    return text if len(text) <= _LONGEST_VALUE else text[:_LONGEST_VALUE] + " …"


@dataclass(frozen=True, repr=False)
class Guidance(_Shown):
    """A hint or a solution. It holds only the course's own text, so Markdown is safe."""

    text: str

    def __repr__(self) -> str:
        return self.text

    def _forms(self) -> dict[str, str]:
        return {"text/plain": self.text, "text/markdown": self.text}
