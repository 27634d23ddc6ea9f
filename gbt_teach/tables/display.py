"""A report in sentences and figures. `viz` is imported only when there is something to draw."""

from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from gbt_teach.explain import partial_dependence
from gbt_teach.tables.advice import count
from gbt_teach.tables.judging import baseline_guess

if TYPE_CHECKING:
    from gbt_teach.tables.report import Report

VERDICTS = {
    "win": "The model beats the baseline, by more than luck is likely to explain.",
    "unclear": "No clear win over the baseline: it may need more rows, or better columns.",
    "flat": "No clear win: the model beats the baseline, but one fixed guess does about as well.",
    "worse": "The model is worse than the baseline. Do not use it.",
}
RARE = 0.2  # of two classes, one with a smaller share of the rows hides behind accuracy
HALF_WIDTH = 410  # two figures of this width stand side by side


def sentences(report: "Report") -> Iterator[str]:
    """The heading, the verdict, and then a short paragraph for each finding."""
    source, score = report.call.source, report.score
    name = Path(source).name if isinstance(source, str | Path) else "Your table"
    size = f"{count(len(report.importance), 'column')}, in {count(len(report.problem.y), 'row')}"
    yield f"{name}: predicting {report.table.target} from {size}"
    yield VERDICTS["flat" if score.is_flat else report.verdict]
    span = f" (likely range {_percent(score.low)} to {_percent(score.high)})" * (score.n_blocks > 1)
    removes = f"It removes {_percent(score.removed)} of the baseline's {_loss(report)}{span}."
    truth, predicted = report.y_test, report.model.predict(report.X_test)
    guess = baseline_guess(report.y_train, report.problem.classes)
    if report.problem.classes:
        ours, theirs = (_percent((truth == each).mean(), 1) for each in (predicted, guess))
        yield f"{removes} Its accuracy is {ours}, against {theirs} for always saying “{guess}”."
        yield from _rare_class(report, predicted)
    else:
        ours, theirs = (_amount(abs(truth - each).mean()) for each in (predicted, guess))
        always = f"always saying {_amount(guess)}"
        yield f"{removes} Its mean miss is {ours}, against {theirs} for {always}."
    yield _split(report)


def _rare_class(report: "Report", predicted: np.ndarray) -> Iterator[str]:
    shares = report.y_train.value_counts(normalize=True).reindex(report.model.classes_)
    rare, share = shares.idxmin(), shares.min()
    is_rare = report.y_test.to_numpy() == rare
    if share >= RARE * 2 / len(shares) or not is_rare.any():
        return
    text = f"Accuracy says nothing about “{rare}”: they are {_percent(share, 1)} of the rows, "
    text += "so missing them all costs little."
    flags = {"By its likeliest class, the model": predicted == rare}
    if report.verdict == "win":
        risk = report.model.predict_proba(report.X_test)[:, shares.argmin()]
        flags["Flagging each risk over twice the usual"] = risk > 2 * share
    for rule, flagged in flags.items():
        caught, n_flagged = (flagged & is_rare).sum(), flagged.sum()
        text += f" {rule} catches {caught:,} of the {is_rare.sum():,} in the test"
        if n_flagged:
            text += f" with {n_flagged:,} flagged, a precision of {_percent(caught / n_flagged)}"
        text += "."
    yield text


def _split(report: "Report") -> str:
    text = f"The test set is {count(len(report.y_test), 'row')}"
    if report.time is not None:
        first = str(report.table.values[report.time].iloc[report.trial.test].min())
        text += f": the latest by {report.time}, from {first.removesuffix(' 00:00:00')} on."
    else:
        text += "." if report.keys else ", drawn at random."
    if report.removed_on_known is not None:
        who = " and ".join(map(str, report.keys)) if len(report.keys) < 4 else "values throughout"
        text += (
            f" Rows with the same {who} were held out together, so the verdict is for new ones. "
            f"For further rows of known ones, a model removes {_percent(report.removed_on_known)}."
        )
    return text


def as_html(report: "Report") -> str:
    """All the words of a report."""
    heading, verdict, *findings = map(escape, sentences(report))
    edge = "border-left:4px solid #e69f00;padding-left:8px"
    parts = [
        # Two dollar signs in a user's text must not turn into mathematics.
        "<div class='tex2jax_ignore mathjax_ignore' style='max-width:820px'>",
        f"<p><b>{heading}</b></p><p style='font-size:1.2em'><b>{verdict}</b></p>",
        *(f"<p>{finding}</p>" for finding in findings),
        *(f"<p style='{edge}'><b>Caution.</b> {escape(each)}</p>" for each in report.cautions),
        f"<ul>{''.join(f'<li>{escape(note)}</li>' for note in report.notes)}</ul></div>",
    ]
    return "\n".join(parts)


def figures(report: "Report") -> list[Any]:
    """What the model relies on, unless that would be a picture of noise; and where it misses."""
    from gbt_teach import viz

    if report.verdict != "win":
        return [_misses(report, viz)]
    top = report.importance.index[0]
    relies = viz.bars(
        (100 * report.importance.head(8) / report.score.row_losses[0].mean()).round(1),
        title=f"Shuffling {top} costs most",
        x_label=f"rise in {_loss(report)} (% of baseline's)",
        y_label="column",
        width=HALF_WIDTH,
    )
    # A date is several features, which cannot vary one at a time.
    effect = [_effect(report, top, viz)] if str(top) in report.X_train else []
    return [viz.beside(relies, *effect), _misses(report, viz)]


def _misses(report: "Report", viz: Any) -> Any:
    target, truth = report.table.target, report.y_test.to_numpy()
    if not report.problem.classes:
        predicted = report.model.predict(report.X_test)
        axes = {"x_label": f"predicted {target}", "y_label": f"true {target}"}
        title = "The nearer the line, the better"
        return viz.points(predicted, truth, curves={"perfect": predicted}, title=title, **axes)
    before, after = report.score.row_losses
    losses = pd.DataFrame({"baseline": before, "model": after}).groupby(truth)
    means = losses.mean().rename(lambda label: f"{label} ({count((truth == label).sum(), 'row')})")
    axes = {"x_label": "mean log loss (shorter is better)", "y_label": f"true {target}"}
    hardest = means.sort_values("model", ascending=False, kind="stable").head(12)
    return viz.bars(hardest.round(3), title="Each class, hardest first", **axes)


def _effect(report: "Report", name: Any, viz: Any) -> Any:
    rows = report.X_train.sample(min(len(report.X_train), 1000), random_state=0)
    effect, measure = partial_dependence(report.model, rows, str(name)), "mean prediction"
    if report.problem.classes:
        counts, classes = report.y_train.value_counts(), report.model.classes_
        if len(classes) == 2:
            first_is_rare = counts[classes[0]] < RARE * counts.sum()
            effect, label = (1 - effect, classes[0]) if first_is_rare else (effect, classes[1])
            measure = f"mean probability of “{label}”"
        else:
            effect, measure = effect[counts.index[:4]], "mean probability"
    looks = {"title": f"What the model makes of {name}", "width": HALF_WIDTH}
    if name not in report.preparation.categories:
        return viz.lines(effect, dots=True, x_label=str(name), y_label=measure, **looks)
    commonest = effect.index.isin(rows[str(name)].value_counts().index[:8])
    return viz.bars(effect[commonest], x_label=measure, y_label=str(name), **looks)


def _loss(report: "Report") -> str:
    return "log loss" if report.problem.classes else "squared error"


def _percent(share: float, decimals: int = 0) -> str:
    if 0.994 < share < 1:  # "100%" would claim perfection
        share, decimals = min(share, 0.999), 1
    return f"{round(100 * share, decimals) + 0:,.{decimals}f}%".replace("-", "−")


def _amount(value: float) -> str:
    """Three digits or a whole number, and never an exponent: 0.0123, 4.57, 1,234,568."""
    small = np.format_float_positional(value, 3, fractional=False, trim="-")
    return (f"{value:,.0f}" if abs(value) >= 100 else small).replace("-", "−")
