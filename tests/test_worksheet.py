"""The worksheet is done here as a student would do it, from the printed page alone."""

import html
import math
import re
import tempfile
from pathlib import Path
from statistics import mean

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from gbt_teach.exercises.worksheet import write_worksheet

ANSWER = re.compile(r'<span class="answer">(.*?)</span>')


def pages(seed):
    with tempfile.TemporaryDirectory() as folder:
        return [path.read_text(encoding="utf-8") for path in write_worksheet(seed, Path(folder))]


def value(text):
    try:
        return float(text.replace("−", "-"))
    except ValueError:
        return text


def read(sheet, key, number):
    """One page: the sheet's first table by column, its learning rate, and the key's answers."""
    sheet, key = (page.split("<section>")[number] for page in (sheet, key))
    rows = sheet.split("</table>")[0].split("<tr>")[2:]
    columns = zip(*(map(value, re.findall("<td>(.*?)</td>", row)) for row in rows), strict=True)
    rate = float(re.search(r"rate is <b>(.*?)</b>", sheet)[1])
    return list(columns), rate, [value(text) for text in ANSWER.findall(key)]


@given(st.integers(-(10**30), 10**30))
@example(0)
def test_the_regression_round_is_friendly_tie_free_and_keyed_right(seed):
    (_, rooms, floor, y, *_), rate, key = read(*pages(seed), 1)
    start = mean(y)
    residuals = [rent - start for rent in y]
    questions = {  # the answer for each flat, and last for the new one
        "rooms ≤ 1.5": [n <= 1.5 for n in (*rooms, 4)],
        "rooms ≤ 2.5": [n <= 2.5 for n in (*rooms, 4)],
        "floor ≤ 2.5": [n <= 2.5 for n in (*floor, 2)],
    }
    tried, leaves, errors = [], {}, {}
    for question, sides in questions.items():
        pairs = list(zip(residuals, sides, strict=False))
        means = {side: mean(r for r, s in pairs if s == side) for side in (True, False)}
        errors[question] = sum((r - means[side]) ** 2 for r, side in pairs)
        leaves[question] = [means[side] for side in sides]
        tried += [means[True], means[False], errors[question]]
    assert all(number == int(number) for number in [start, *tried])
    assert len(set(errors.values())) == 3
    assert min(y) > 0

    best = min(errors, key=errors.get)
    table = []
    for r, leaf in zip(residuals, leaves[best], strict=False):
        table += [r, leaf, start + rate * leaf, r - rate * leaf]
    assert key[:-1] == pytest.approx([*table, start, *tried, best, start + rate * leaves[best][-1]])


@given(st.integers(-(10**30), 10**30))
def test_the_log_odds_round_is_keyed_right(seed):
    (_, studied, y, _), rate, key = read(*pages(seed), 2)
    p = mean(y)
    start = math.log(p / (1 - p))
    expected = [*(passed - p for passed in y), p, start]
    for side in ("no", "yes"):
        residuals = [passed - p for passed, s in zip(y, studied, strict=True) if s == side]
        curvature = len(residuals) * p * (1 - p)
        leaf = sum(residuals) / curvature
        score = start + rate * leaf
        expected += [sum(residuals), curvature, leaf, score, 1 / (1 + math.exp(-score))]
        assert min(abs(leaf), abs(start)) > 0.1
    assert key[:-1] == pytest.approx(expected, abs=0.00051)
    slip, right = map(float, re.match(r"They get (.*?), not (.*?)\. ", key[-1]).groups())
    assert (slip, right) == pytest.approx((p + rate * leaf, expected[-1]), abs=0.00051)
    assert slip - right > 0.02


def test_the_sheet_holds_no_answers_and_needs_no_other_file():
    sheet, key = pages(3)
    assert [html.unescape(text).strip() for text in ANSWER.findall(sheet)] == [""] * len(
        ANSWER.findall(key)
    )
    assert not re.search(r"src=|href=|url\(|<script", sheet + key)


def test_each_seed_has_its_own_numbers_every_time():
    assert len({str(read(*pages(seed), 1)[0]) for seed in range(-5, 6)}) == 11
    assert pages(4) == pages(4)


def test_only_the_key_bears_the_seed_unless_asked(tmp_path):
    def bears_it(path):
        return "8675309" in path.name + path.read_text(encoding="utf-8")

    assert list(map(bears_it, write_worksheet(8675309, tmp_path))) == [False, True]
    assert all(map(bears_it, write_worksheet(8675309, tmp_path, show_seed=True)))


def test_a_file_that_differs_is_never_overwritten(tmp_path):
    sheet, key = write_worksheet(7, tmp_path / "new" / "classe 3ᵉ")
    assert write_worksheet(7, sheet.parent) == (sheet, key)
    sheet.unlink()
    key.write_bytes(b"my notes")
    with pytest.raises(FileExistsError, match=f"{key.name} already exists"):
        write_worksheet(7, sheet.parent)
    assert key.read_bytes() == b"my notes"
    assert not sheet.exists()
