"""What nbval cannot see: that the saved lessons are whole, clean, linked and readable anywhere."""

import copy
import re
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

import nbformat
import pytest
from markdown_it import MarkdownIt
from refresh_lessons import LESSONS, WIDGET_VIEW, clean
from slides import PREDICT

REFRESH = "run `python scripts/refresh_lessons.py`"
MACHINE_PATH = re.compile(
    r"site-packages|ipykernel_\d|\b[A-Z]:\\\w|(?<![\w./])/(home|Users|root|tmp|var|opt|usr)/"
)
FOLDED_ANSWER = "<details><summary>Check your prediction</summary>\n\n"
CODE = re.compile(r"```.*?```|`[^`\n]*`", re.DOTALL)
FORMULA = re.compile(r"\$\$.+?\$\$|(?<!\\)\$.+?(?<!\\)\$", re.DOTALL)
# GitHub reads Markdown first and maths second, and refuses some commands outright.
UNSAFE_IN_A_FORMULA = {
    r"\\(operatorname|newcommand|renewcommand|def|DeclareMathOperator|require|label|eqref|tag)"
    r"(?![a-zA-Z])": r"GitHub does not show this command; for a name use \mathrm",
    r"\\[,;:!{}|%#&_]": r"Markdown eats this backslash; use \quad, \lbrace, \rbrace or \Vert",
    r"\*": r"Markdown reads * as emphasis; use \ast or \times",
    r"<[a-zA-Z/]": r"this looks like an HTML tag; put a space after <, or use \lt",
    r"\A\$\s|\s\$\Z": "inline maths cannot have a space just inside its dollars",
    r"\A\$[^$]*\n": r"inline maths must stay on one line (a dollar sign in prose is \$)",
    r"\n\s*\n": "a blank line ends a formula",
}

each_lesson = pytest.mark.parametrize("lesson", LESSONS, ids=lambda lesson: lesson.stem)


def read(lesson):
    return nbformat.read(lesson, as_version=4)


def cells(lesson, kind):
    return [cell for cell in read(lesson).cells if cell.cell_type == kind]


def outputs(lesson):
    return [output for cell in cells(lesson, "code") for output in cell.outputs]


def links(text):
    """Yield the file of each link or image that points at a local one."""
    for block in MarkdownIt().enable("table").parse(text):
        for token in block.children or []:
            address = urlsplit(token.attrs.get("href") or token.attrs.get("src") or "")
            if address.path and not address.scheme:
                yield unquote(address.path)


def maths_problems(text):
    text = CODE.sub("", text)
    problems = [
        f"{formula}: {advice}"
        for formula in FORMULA.findall(text)
        for pattern, advice in UNSAFE_IN_A_FORMULA.items()
        if re.search(pattern, formula)
    ]
    if re.search(r"(?<!\\)\$|\\\(|\\begin\{", FORMULA.sub("", text)):
        problems.append(f"{text[:60]}...: maths must stand between a pair of $ or $$")
    return problems


def test_the_lessons_are_numbered_from_zero_without_gaps():
    assert LESSONS
    assert [int(lesson.name[:2]) for lesson in LESSONS] == list(range(len(LESSONS)))


@each_lesson
def test_it_was_saved_after_one_run_from_the_top(lesson):
    # nbval compares nothing in a cell that was never run.
    counts = [cell.execution_count for cell in cells(lesson, "code")]
    assert counts == list(range(1, len(counts) + 1)), REFRESH
    assert outputs(lesson), REFRESH


@each_lesson
def test_no_cell_is_excused_from_nbval(lesson):
    for cell in cells(lesson, "code"):
        if 'find_spec("xgboost")' in cell.source:
            continue  # it reports whether an optional library is installed; its asserts still run
        markers = cell.source + " ".join(cell.metadata.get("tags", []))
        assert not re.search(r"nbval.(skip|ignore)", markers, re.IGNORECASE)


@each_lesson
def test_it_shows_no_error_or_warning(lesson):
    alarms = [o for o in outputs(lesson) if o.output_type == "error" or o.get("name") == "stderr"]
    assert alarms == []


@each_lesson
def test_it_is_clean_and_needs_no_kernel_to_be_read(lesson):
    saved = read(lesson)
    cleaned = copy.deepcopy(saved)
    clean(cleaned)
    assert saved.metadata == cleaned.metadata, REFRESH
    assert [(cell.id, cell.metadata) for cell in saved.cells] == [
        (cell.id, cell.metadata) for cell in cleaned.cells
    ], REFRESH
    assert not any(WIDGET_VIEW in output.get("data", {}) for output in outputs(lesson)), REFRESH


@each_lesson
def test_it_is_under_a_megabyte(lesson):
    assert lesson.stat().st_size < 1_000_000


@each_lesson
def test_it_shows_no_path_of_the_machine_that_ran_it(lesson):
    texts = [cell.source for cell in read(lesson).cells]
    for output in outputs(lesson):
        texts.append(output.get("text", ""))
        texts += [text for kind, text in output.get("data", {}).items() if kind.startswith("text/")]
    clone = str(Path(__file__).resolve().parent.parent)
    assert [text for text in texts if MACHINE_PATH.search(text) or f"{clone}/" in text] == []


@each_lesson
def test_its_links_work_in_a_learners_folder(lesson):
    # `gbt-teach start` copies the lessons and nothing else.
    targets = {file for cell in cells(lesson, "markdown") for file in links(cell.source)}
    assert targets - {other.name for other in LESSONS} == set()


@each_lesson
def test_it_ends_with_links_to_the_previous_and_next_lesson(lesson):
    place = LESSONS.index(lesson)
    neighbours = [LESSONS[i].name for i in (place - 1, place + 1) if 0 <= i < len(LESSONS)]
    last_line = cells(lesson, "markdown")[-1].source.strip().split("\n\n")[-1]
    # The contents, which are in the first lesson, may be linked too.
    linked = [file for file in links(last_line) if file in neighbours or file != LESSONS[0].name]
    assert list(dict.fromkeys(linked)) == neighbours


@each_lesson
def test_each_predict_ends_its_cell_and_has_its_answer_folded(lesson):
    texts = [cell.source for cell in cells(lesson, "markdown")]
    for text, following in pairwise(texts):
        _, predict, question = text.partition(PREDICT)
        assert "\n\n" not in question
        assert following.startswith(FOLDED_ANSWER) == bool(predict), question or following


@each_lesson
def test_its_folds_are_closed_and_their_markdown_shows(lesson):
    fold = re.compile(
        r"<details><summary>[^$\n]+</summary>\n\n.+?\n\n</details>(\n\n|$)", re.DOTALL
    )
    for cell in cells(lesson, "markdown"):
        assert not re.search("</?details", fold.sub("", cell.source)), cell.source


@each_lesson
def test_its_maths_shows_on_github(lesson):
    texts = [cell.source for cell in cells(lesson, "markdown")]
    assert [problem for text in texts for problem in maths_problems(text)] == []


@pytest.mark.parametrize(
    "text",
    [
        r"$\operatorname{logit}(p)$",
        r"$\nu \, T_m$",
        r"$F^*$",
        r"$x<t$",
        r"$ x$",
        "$x +\ny$",
        "$$x\n\ny$$",
        r"\(x\)",
        "it costs $5",
    ],
)
def test_the_maths_check_objects_to(text):
    assert len(maths_problems(text)) == 1


def test_the_maths_check_accepts_ordinary_maths():
    text = "$F_m$ costs \\$5, `$HOME` and\n\n$$\nw = -\\frac{G}{H + \\lambda} < 0\n$$"
    assert maths_problems(text) == []
