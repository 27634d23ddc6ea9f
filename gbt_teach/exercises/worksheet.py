"""A pencil-and-paper worksheet with fresh numbers, and a key worked out by the real booster."""

import hashlib
import operator
import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gbt_teach.boosting import GradientBoostingClassifier, GradientBoostingRegressor
from gbt_teach.candidates import split_candidates
from gbt_teach.losses import LogLoss, sigmoid

# Shows an answer in the key, and leaves room for it on the sheet.
Answer = Callable[[Any], str]

_STYLE = """
@page { margin: 14mm 16mm }
body { font: 11pt/1.4 Georgia, serif; color: #000; background: #fff; max-width: 180mm;
       margin: 0 auto }
section + section { break-before: page }
header { display: flex; justify-content: space-between; border-bottom: 1px solid;
         padding: 3mm 0 1mm }
h1 { font-size: 16pt; margin: 4mm 0 2mm }
p { margin: 2mm 0 }
ol { padding-left: 6mm; margin: 0 }
li { margin: 2.5mm 0 }
table { border-collapse: collapse; width: 100%; margin: 2mm 0; break-inside: avoid }
th, td { border: 1px solid #777; padding: 0 2mm; height: 7mm; text-align: center }
th { font-weight: normal; font-size: 9.5pt; line-height: 1.2; background: #eee }
.answer { display: inline-block; min-width: 18mm; text-align: center; font-weight: bold;
          color: #00508c; border-bottom: 1px solid #777 }
td .answer { min-width: 12mm; border: 0 }
div > .answer { display: block; min-height: 12mm; text-align: left }
"""


@dataclass(frozen=True, eq=False)
class Problem:
    X: pd.DataFrame
    y: np.ndarray
    learning_rate: float


def write_worksheet(seed: int, folder: Path, *, show_seed: bool = False) -> tuple[Path, Path]:
    """Write the sheet and the key for this seed as HTML files in `folder`, and return both paths.

    The seed makes the key, so only the key bears it, unless `show_seed`.
    A file that is already there is left alone; if it differs, nothing at all is written.
    """
    seed, folder = operator.index(seed), Path(folder)
    flats, students = regression_problem(seed), log_odds_problem(seed)
    # The label pairs a sheet with its key. It names the files too, since browsers print that name.
    label = seed if show_seed else hashlib.sha256(str(seed).encode()).hexdigest()[:5].upper()
    sheet, key = folder / f"worksheet-{label}.html", folder / f"worksheet-{label}-key.html"
    pages = {
        sheet: _page(f"Worksheet {label}", "Name: " + "_" * 30, flats, students, _blank),
        key: _page(
            f"Worksheet {label}", f"<b>Answer key</b>, seed {seed}", flats, students, _filled
        ),
    }
    for path, page in pages.items():
        if path.exists() and path.read_bytes() != page:
            raise FileExistsError(
                f"{path} already exists and differs from this worksheet, so nothing was written. "
                "Move or rename it, or choose another folder."
            )
    folder.mkdir(parents=True, exist_ok=True)
    for path, page in pages.items():
        if not path.exists():
            path.write_bytes(page)
    return sheet, key


def regression_problem(seed: int) -> Problem:
    """Six flats. The start and both leaves of every cut are whole numbers, and no two cuts tie."""
    draw = random.Random(f"flats {seed}")  # text, since Random treats -1 and 1 alike
    while True:
        rooms = np.array(draw.sample([1, 2, 3, *draw.choices([1, 2, 3], k=3)], 6))
        floor = np.array(draw.sample([1, 4, *draw.choices([1, 4], k=4)], 6))
        noise = np.array([draw.randint(-5, 5) for _ in range(6)])
        y = draw.randint(8, 30) + draw.randint(0, 5) * rooms + draw.randint(0, 3) * floor + noise
        cuts = [rooms <= 1, rooms <= 2, floor <= 1]
        groups = [y, *(y[left] for left in cuts), *(y[~left] for left in cuts)]
        if any(group.sum() % len(group) for group in groups):
            continue
        errors = {y[left].var() * left.sum() + y[~left].var() * (~left).sum() for left in cuts}
        if len({round(error) for error in errors}) == len(cuts):
            X = pd.DataFrame({"rooms": rooms, "floor": floor})
            return Problem(X, y, draw.choice([0.1, 0.2, 0.5]))


def log_odds_problem(seed: int) -> Problem:
    """Ten students, so that p has one decimal. Those who studied passed more often."""
    draw = random.Random(f"students {seed}")
    while True:
        studied = np.array([draw.random() < 0.5 for _ in range(10)])
        y = np.array([draw.randint(0, 1) for _ in range(10)])
        mixed = 3 <= studied.sum() <= 7 and y.sum() in (2, 3, 4, 6, 7, 8)  # 5 would start at 0
        if mixed and y[studied].mean() - y[~studied].mean() >= 0.25:
            X = pd.DataFrame({"studied": np.where(studied, "yes", "no")})
            return Problem(X, y, draw.choice([0.2, 0.3, 0.4, 0.5]))


def _regression_round(problem: Problem, answer: Answer) -> str:
    X, y, rate = problem.X, problem.y, problem.learning_rate
    model = GradientBoostingRegressor(n_estimators=1, learning_rate=rate, max_depth=1).fit(X, y)
    (step,) = model.trace(X, y)
    rows = _table(
        {"Flat": "ABCDEF", "rooms": X.rooms, "floor": X.floor, "rent <i>y</i>": y},
        {
            "Residual": step.residuals,
            "Leaf value": step.leaf_values,
            "New prediction": step.after,
            "New residual": y - step.after,
        },
        answer,
    )
    cuts = pd.concat(
        [split_candidates(X[name], step.residuals).assign(name=name) for name in X.columns]
    )
    error = np.sum(step.residuals**2)
    questions = _table(
        {"Question": [f"{cut.name} ≤ {cut.threshold}" for cut in cuts.itertuples()]},
        {
            "Mean residual, yes": cuts.left_value,
            "Mean residual, no": cuts.right_value,
            "Squared error left": error - cuts.gain,
        },
        answer,
    )
    new_flat = model.predict(pd.DataFrame({"rooms": [4], "floor": [2]}))[0]
    return f"""<h1>One round of boosting: rents</h1>
<p>Predict a flat's daily rent from its rooms and its floor. The numbers are made up.
The tree may ask one question, and the learning rate is <b>{rate}</b>.</p>
{rows}
<ol>
<li>The start is the mean rent: {answer(model.start_)}</li>
<li>Fill in each flat's residual: its rent minus the start.</li>
<li>Try every question. Find the mean residual on each side. Then square each residual's distance
from the mean of its own side, and add up all six: that is the squared error left.{questions}</li>
<li>The tree asks the question that leaves the least error: {answer(step.tree.question(0))}</li>
<li>Fill in each flat's leaf value: the mean residual on its side of that question.</li>
<li>Fill in the new predictions (start + learning rate × leaf value) and the new residuals.</li>
<li>A new flat has 4 rooms and is on floor 2. The model predicts {answer(new_flat)}</li>
<li>Which column of the first table will the second tree be fitted to, and why?
<div>{answer("The new residuals: they are what the whole model still gets wrong.")}</div></li>
</ol>"""


def _log_odds_round(problem: Problem, answer: Answer) -> str:
    X, y, rate = problem.X, problem.y, problem.learning_rate
    model = GradientBoostingClassifier(n_estimators=1, learning_rate=rate, max_depth=1).fit(X, y)
    (step,) = model.trace(X, y)
    rows = pd.DataFrame(
        {
            "residual": step.residuals,
            "hessian": LogLoss().hessian(y, step.before),
            "value": step.leaf_values,
            "score": step.after,
        }
    ).groupby(X.studied)
    sums, leaf, p = rows.sum(), rows.first(), sigmoid(model.start_)
    students = _table(
        {"Student": "ABCDEFGHIJ", "studied": X.studied, "passed <i>y</i>": y},
        {"Residual <i>y</i> − <i>p</i>": step.residuals},
        answer,
    )
    leaves = _table(
        {"studied": leaf.index},
        {
            "Σ residual": sums.residual,
            "Σ <i>p</i>(1 − <i>p</i>)": sums.hessian,
            "Leaf value": leaf.value,
            "New score": leaf.score,
            "New probability": sigmoid(leaf.score),
        },
        answer,
    )
    slip = (
        f"They get {_text(p + rate * leaf.value['yes'])}, not {_text(sigmoid(leaf.score['yes']))}. "
        "A step is in log-odds, so it is added to the score. Only the total becomes a probability."
    )
    return f"""<h1>One round in log-odds: who passes?</h1>
<p>Predict whether a student passes (1) or fails (0). The numbers are made up. The tree asks
whether they studied, and the learning rate is <b>{rate}</b>. Use a calculator and give three
decimals; rounding on the way may change the last.</p>
{students}
<ol>
<li>The share who passed is <i>p</i> = {answer(p)}, so the start is
ln(<i>p</i> / (1 − <i>p</i>)) = {answer(model.start_)}</li>
<li>Fill in each student's residual.</li>
<li>Work through each leaf, summing over its students. Its value is
Σ residual / Σ <i>p</i>(1 − <i>p</i>). Its new score is <i>F</i> = start + learning rate × leaf
value, and its new probability is 1 / (1 + e<sup>−<i>F</i></sup>).{leaves}</li>
<li>For those who studied, a classmate works out <i>p</i> + learning rate × leaf value and calls it
the new probability. What do they get, and what is wrong with it?<div>{answer(slip)}</div></li>
</ol>"""


def _page(title: str, corner: str, flats: Problem, students: Problem, answer: Answer) -> bytes:
    header = f"<header><span>Gradient boosting · {title}</span><span>{corner}</span></header>"
    return f"""<!DOCTYPE html>
<html lang="en-GB">
<head><meta charset="utf-8"><title>{title}</title><style>{_STYLE}</style></head>
<body>
<section>{header}{_regression_round(flats, answer)}</section>
<section>{header}{_log_odds_round(students, answer)}</section>
</body>
</html>
""".encode()


def _table(given: dict[str, Iterable], asked: dict[str, Iterable], answer: Answer) -> str:
    columns = [map(_text, values) for values in given.values()]
    columns += [map(answer, values) for values in asked.values()]
    head = "".join(f"<th>{name}</th>" for name in [*given, *asked])
    rows = ("".join(f"<td>{cell}</td>" for cell in row) for row in zip(*columns, strict=True))
    return "<table>" + "\n".join(f"<tr>{row}</tr>" for row in [head, *rows]) + "</table>"


def _text(value: Any) -> str:
    if isinstance(value, str):
        return value
    return f"{round(float(value), 3) + 0.0:.10g}".replace("-", "−")  # adding 0.0 turns -0 into 0


def _filled(value: Any) -> str:
    return f'<span class="answer">{_text(value)}</span>'


def _blank(value: Any) -> str:
    return _filled("&nbsp;")
