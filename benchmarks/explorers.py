"""Time every control of every explorer in real JupyterLab, against a baseline of the usual kind.

    python benchmarks/explorers.py [NAME ...]

A time runs from a control's move to the painting of the new picture. A control visits each
option at most once, so one that refits is never served from a cache. The baseline is timed
just before and after each control, so that both meet the same load. Prints a Markdown table.
"""

import argparse
import sys
from pathlib import Path
from statistics import median

import numpy as np
from nbformat.v4 import new_code_cell, new_notebook
from playwright.sync_api import Locator

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "scripts"))
import lab

# The code that shows each explorer. Its controls are found on the page.
EXPLORERS = {
    "stepper": "viz.stepper(*datasets.load_box_office(), at=(1, 'update'))",
    "shrinkage": "viz.shrinkage(*datasets.make_curve())",
    "playground": "viz.playground()",
    "split": "viz.split(*datasets.load_heart(), column='Age', reg_lambda=1, gamma=0, max_bins=64)",
    "loss": "viz.loss()",
    "boundary": "viz.boundary()",
    "boundary, compared": "viz.boundary(compare=True)",
    "digits": "viz.digits(*datasets.load_mnist()[2:])",
    "waterfall": "viz.waterfall(*datasets.load_bikeshare())",
    "threshold": "viz.threshold(defaulted, risks, cost=9)",
    "shapley": "viz.shapley(*datasets.load_bikeshare())",
    "monotonic": "viz.monotonic(hours, predictors, column='temp')",
}
# Controls that only some data or arguments bring. The others here have been timed above.
EXTRAS = {
    "stepper, classes": ("label", "viz.stepper(*datasets.load_penguins(), at=(1, 'update'))"),
    "split, gaps": ("gaps", "viz.split([[1], [2], [3], [float('nan')]] * 50, range(200))"),
    "loss, quantile": ("alpha", "viz.loss(losses=['squared_error', 'quantile'])"),
    "waterfall, classes": ("label", "viz.waterfall(*datasets.load_penguins())"),
    "shapley, classes": ("label", "viz.shapley(*datasets.load_penguins())"),
}
EXPLORERS |= {name: code for name, (_, code) in EXTRAS.items()}
SET_UP = """
from gbt_teach import GradientBoostingClassifier, GradientBoostingRegressor, datasets, viz

customers, defaulted = datasets.load_default()
hours, hires = datasets.load_bikeshare()
risks, predictors = {}, {}
for depth in (2, 4):
    model = GradientBoostingClassifier(max_depth=depth).fit(customers, defaulted)
    risks[f"depth {depth}"] = model.predict_proba(customers)[:, 1]
    model = GradientBoostingRegressor(max_depth=depth).fit(hours, hires)
    predictors[f"depth {depth}"] = model.predict
"""
# `interact`, scikit-learn and a new figure: the shrinkage explorer's data, model and three plots.
BASELINE = """
import matplotlib.pyplot as plt
from ipywidgets import SelectionSlider, interact
from sklearn import ensemble

X, y = datasets.make_curve()
X, y = X.sort_values("x"), y[X.sort_values("x").index]

@interact(rate=SelectionSlider(options=[n / 20 for n in range(1, 21)]))
def show(rate):
    model = ensemble.GradientBoostingRegressor(n_estimators=50, max_depth=2, learning_rate=rate)
    prediction = model.fit(X, y).predict(X)
    figure, (fit, residuals, loss) = plt.subplots(1, 3, figsize=(10, 3))
    fit.plot(X, y, ".", X, prediction)
    residuals.plot(X, y - prediction, ".")
    loss.plot(model.train_score_)
    plt.show()
"""
MOST_MOVES = 9
BASELINE_MOVES = 3
PATIENCE = 2  # seconds; after that, a move is taken to have left the picture as it was


def sweep(control: Locator, most: int) -> list[float]:
    """Time moves to options all along a control, and then put it back."""
    opening, count = lab.position(control)
    others = [index for index in range(count) if index != opening]
    chosen = np.linspace(0, len(others) - 1, min(most, len(others))).round().astype(int)
    times = [lab.move(control, others[place], PATIENCE) for place in chosen]
    lab.move(control, opening, PATIENCE)
    return [time for time in times if time is not None]


def table_row(explorer: str, control: str, moves: list[float], baseline: float) -> str:
    figures = ["the picture did not change", "", "", ""]
    if moves:
        figures = [f"{time:.0f}" for time in (median(moves), max(moves), baseline)]
        figures.append(f"{median(moves) / baseline:.2f}")
    return f"| {' | '.join([explorer, control, str(len(moves)), *figures])} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(EXPLORERS))
    names = parser.parse_args().names or list(EXPLORERS)
    if unknown := set(names) - set(EXPLORERS):
        parser.error(f"no explorer is called {', '.join(unknown)}")
    cells = [SET_UP, BASELINE, *(EXPLORERS[name] for name in names)]

    print("| Explorer | Control | Moves | Median, ms | Slowest, ms | Baseline, ms | Share |")
    print("|---|---|--:|--:|--:|--:|--:|")
    with lab.open_in_lab(new_notebook(cells=[*map(new_code_cell, cells)])) as notebook:
        notebook.run_all()
        if errors := notebook.errors():
            raise SystemExit("\n\n".join(errors))
        usual = notebook.page.locator(".widget-interact .widget-slider")
        before = sweep(usual, BASELINE_MOVES)
        for name, explorer in zip(names, notebook.explorers.all(), strict=True):
            for key, control in lab.controls(explorer).items():
                if name in EXTRAS and key != EXTRAS[name][0]:
                    continue
                moves, after = sweep(control, MOST_MOVES), sweep(usual, BASELINE_MOVES)
                print(table_row(name, key, moves, median(before + after)), flush=True)
                before = after
        if errors := notebook.errors():
            raise SystemExit("\n\n".join(errors))


if __name__ == "__main__":
    main()
