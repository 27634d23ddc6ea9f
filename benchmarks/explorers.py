"""Time every control of every explorer in real JupyterLab, beside the usual way to make one.

    python benchmarks/explorers.py [NAME ...]

A time runs from a control's move to the painting of the new picture. A control visits each
option at most once, so one that refits is never served from a cache. Prints a Markdown table.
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
}
SET_UP = "from gbt_teach import *\nfrom gbt_teach import datasets, viz"
# The shrinkage explorer's data, model and three plots.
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
MOST_MOVES = 11
BASELINE_MOVES = 3  # after each control, so that both meet the same load on the machine


def sweep(control: Locator, most: int) -> list[float]:
    """Time moves to options all along a control, and then put it back."""
    opening, count = lab.position(control)
    others = [index for index in range(count) if index != opening]
    chosen = np.linspace(0, len(others) - 1, min(most, len(others))).round().astype(int)
    times = [lab.move(control, others[place], patience=3) for place in chosen]
    lab.move(control, opening, patience=3)
    return [time for time in times if time is not None]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(EXPLORERS))
    names = parser.parse_args().names or list(EXPLORERS)
    if unknown := set(names) - set(EXPLORERS):
        parser.error(f"no explorer is called {', '.join(unknown)}")
    cells = [SET_UP, BASELINE, *(EXPLORERS[name] for name in names)]

    times, baseline = {}, []
    with lab.open_in_lab(new_notebook(cells=[*map(new_code_cell, cells)])) as notebook:
        notebook.run_all()
        if errors := notebook.errors():
            raise SystemExit("\n\n".join(errors))
        usual = notebook.page.locator(".widget-interact .widget-slider")
        for name, explorer in zip(names, notebook.explorers.all(), strict=True):
            for key, control in lab.controls(explorer).items():
                times[name, key] = sweep(control, MOST_MOVES)
                baseline += sweep(usual, BASELINE_MOVES)
        if errors := notebook.errors():
            raise SystemExit("\n\n".join(errors))

    print("| Explorer | Control | Moves | Median, ms | Slowest, ms | Share of the baseline |")
    print("|---|---|--:|--:|--:|--:|")
    rows = {("`interact`, scikit-learn, a new figure", "rate"): baseline, **times}
    for (name, key), moves in rows.items():
        figures = "| | | the picture did not change"
        if moves:
            share = median(moves) / median(baseline)
            figures = f"| {median(moves):.0f} | {max(moves):.0f} | {share:.2f}"
        print(f"| {name} | {key} | {len(moves)} {figures} |")


if __name__ == "__main__":
    main()
