"""Report on a learner's saved answers, and export them."""

import contextlib
import sys
import textwrap
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from gbt_teach.cli import course
from gbt_teach.exercises.catalogue import exercises, find
from gbt_teach.exercises.library import export
from gbt_teach.exercises.library.saved import Library

MARKS = {"passed": "✓", "failed": "✗", "not attempted": "○"}


def show_progress(folder: Path) -> None:
    """Print each lesson's exercises with their marks, why any fail, and which comes next."""
    answers = []
    with _library(folder) as library:
        for lesson, group in groupby(exercises(), key=lambda each: each.lesson):
            new = [(each, library.answer(each)) for each in group]
            marked = (f"{MARKS[answer.result.status]} {each.name}" for each, answer in new)
            print(lesson, *marked, sep="  ", flush=True)
            answers += new
    for _, answer in answers:
        if answer.result.status == "failed":
            earlier = [n for n in sorted(answer.builds_on) if library.answer(find(n)).result.passed]
            using = f", run on your own {' and '.join(earlier)}" if earlier else ""
            print(f"\n✗ In {answer.notebook}{using}:")
            print(textwrap.indent(answer.result.message, "  "))

    left = [each for each, answer in answers if not answer.result.passed]
    print(f"\n{len(answers) - len(left)} of {len(answers)} exercises pass, as last saved.")
    # A route may skip lessons, or look ahead, so go on from the one that was worked on last.
    begun = {a.notebook: each.lesson for each, a in answers if a.result.status != "not attempted"}
    latest = next((begun[name] for name in library.notebooks if name in begun), "")
    ahead = [each for each in left if each.lesson >= latest] or left
    if ahead:
        print(f"Next: {ahead[0].name}, in {course.original(ahead[0].lesson).name}")
    if n_behind := len(left) - len(ahead):
        first = f"{left[0].name}, in {course.original(left[0].lesson).name}"
        print(f"Still open in earlier lessons: {n_behind}, beginning with {first}")


def export_booster(folder: Path, path: Path) -> None:
    with _library(folder) as library:
        answers = export.passing_answers(library)
    alone = {name: answer for name, answer in answers.items() if export.stands_alone(answer)}
    export.write_export(alone, path)
    print(f"Wrote {path}\n{export.authors(alone)}")
    for name in sorted(answers.keys() - alone.keys()):
        print(f"Your {name} passes, but is left out: it uses gbt_teach, which this file must not.")


@contextlib.contextmanager
def _library(folder: Path) -> Iterator[Library]:
    library = Library(folder)
    for name in library.unreadable:
        print(f"Skipped {name}, which cannot be read as a notebook.")
    if not library.notebooks:
        raise FileNotFoundError(f"There are no notebooks in {folder}. Name your course folder.")
    # As in a kernel, an answer can use the files and modules beside its notebook.
    sys.path.append(str(folder))
    with contextlib.chdir(folder):
        yield library
