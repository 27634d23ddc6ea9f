"""Questions that only the user can settle, each answered by a whole call that can be pasted."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import reduce
from pathlib import Path
from typing import Any

Arguments = dict[str, Any]
MOST_QUESTIONS = 6  # shown in one message; the first call still answers them all


class Question(ValueError):
    """A problem, and its `answers`: from what each does to the arguments that do it, best first."""

    def __init__(self, problem: str, answers: Mapping[str, Arguments] | None = None) -> None:
        super().__init__(problem)
        self.answers = dict(answers or {})

    @property
    def likeliest(self) -> Arguments:
        return next(iter(self.answers.values()), {})


@dataclass(frozen=True, eq=False)
class Call:
    """What the user typed."""

    function: str
    source: Any
    arguments: Arguments

    def __str__(self) -> str:
        source = repr(str(self.source)) if isinstance(self.source, str | Path) else "table"
        words = [f"{name}={value!r}" for name, value in self.arguments.items()]
        return f"{self.function}({', '.join([source, *words])})"

    def changed(self, *changes: Arguments) -> "Call":
        """The call with more arguments. The value `...` takes one away."""
        return replace(self, arguments=reduce(_merged, changes, self.arguments))

    def ask(self, *questions: Question) -> ValueError:
        """One error for all the questions. Every call in it answers all that can be answered."""
        shown = questions[:MOST_QUESTIONS]
        lines = [str(question) for question in shown]
        if len(questions) > len(shown):
            lines.append(f"There are {len(questions) - len(shown)} more such problems.")
        likeliest = [question.likeliest for question in questions]
        if deeds := dict.fromkeys(next(iter(each.answers)) for each in shown if each.answers):
            lines.append(f"To {', and '.join(deeds)}:\n    {self.changed(*likeliest)}")
        for place, question in enumerate(shown):
            for deed, answer in list(question.answers.items())[1:]:
                call = self.changed(*likeliest[:place], *likeliest[place + 1 :], answer)
                lines.append(f"Or, to {deed}:\n    {call}")
        return ValueError("\n".join(dict.fromkeys(lines)))


def _merged(old: Arguments, new: Arguments) -> Arguments:
    """An argument that goes column by column keeps its entries, and each column its marks."""
    merged = {name: value for name, value in (old | new).items() if value is not ...}
    for name in new:
        if isinstance(old.get(name), dict) and isinstance(new[name], dict):
            merged[name] = old[name] | new[name]
            for column, marks in old[name].items():
                if isinstance(marks, list):
                    merged[name][column] = list(dict.fromkeys(marks + merged[name][column]))
    return merged


def listed(values: Any, most: int = 3) -> str:
    """The first few values, quoted and cut short."""
    words = ", ".join(repr(str(value)[:60]) for value in values[:most])
    return words + (f" and {len(values) - most:,} more" if len(values) > most else "")


def count(number: int, noun: str) -> str:
    """Such as "1 row" or "1,200 rows"."""
    return f"{number:,} {noun}{'s' * (int(number) != 1)}"
