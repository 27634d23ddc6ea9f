"""Time `study` from a CSV file to its display, and count how often it calls pure noise a win.

python benchmarks/study.py [times] [noise]
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import make_friedman1

from gbt_teach import study

N_TABLES = 200


def mixed_table(n_rows: int, target: str) -> pd.DataFrame:
    """Twenty columns: sixteen of numbers, two of words, one of dates and one of money."""
    random = np.random.default_rng(0)
    X, y = make_friedman1(n_rows, 17, noise=1, random_state=0)
    table = pd.DataFrame(X[:, :16].round(4)).add_prefix("x")
    table["town"] = random.choice([f"town {n}" for n in range(30)], n_rows)
    table["plan"] = random.choice(["basic", "plus", "family"], n_rows)
    table["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(n_rows) % 1500, "D")
    table["fee"] = [f"${5000 * share:,.2f}" for share in X[:, 16]]
    if target == "amounts, with customers":
        table["x15"] = random.integers(0, n_rows // 8, n_rows)
        table = table.rename(columns={"x15": "customer_id"})
    n_classes = {"2 classes": 2, "5 classes": 5}.get(target)
    return table.assign(y=pd.qcut(y, n_classes, labels=False) if n_classes else y.round(2))


def times() -> None:
    study(mixed_table(200, "amounts"), "y")._repr_html_()  # compile and import first
    print("| Rows | Target | CPU seconds |\n|---|---|---|")
    for n_rows in (10_000, 200_000):
        for target in ("amounts", "amounts, with customers", "2 classes", "5 classes"):
            with tempfile.TemporaryDirectory() as folder:
                mixed_table(n_rows, target).to_csv(path := Path(folder, "table.csv"), index=False)
                started = time.process_time()
                study(path, "y")._repr_html_()
            print(f"| {n_rows:,} | {target} | {time.process_time() - started:.1f} |", flush=True)


def noise_table(kind: str, random: np.random.Generator) -> pd.DataFrame:
    """No column says anything about `y`."""
    n = 1000 if kind == "a class of 3%" else int(random.choice([40, 100, 300]))
    table = pd.DataFrame(random.normal(size=(n, 4))).add_prefix("x")
    table["word"] = random.choice(list("abcdef"), n)
    if kind == "8 rows a customer":
        table = table.assign(customer_id=range(n), y=random.integers(0, 2, n))
        return table.loc[table.index.repeat(8)].assign(order=random.normal(size=8 * n))
    targets = {
        "2 classes": random.integers(0, 2, n),
        "a class of 3%": random.random(n) < 0.03,
        "skewed amounts": random.lognormal(0, 1.5, n),
    }
    return table.assign(y=targets.get(kind, random.normal(size=n)))


def noise() -> None:
    print(f"| Noise | Wins in {N_TABLES} tables |\n|---|---|")
    kinds = ["amounts", "skewed amounts", "2 classes", "a class of 3%", "8 rows a customer"]
    for kind in [*kinds, "amounts in time"]:
        arguments = {"time": "x0"} if kind == "amounts in time" else {}
        tables = (noise_table(kind, np.random.default_rng(seed)) for seed in range(N_TABLES))
        wins = sum(study(table, "y", **arguments).verdict == "win" for table in tables)
        print(f"| {kind} | {wins} |", flush=True)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["times", "noise"]:
        {"times": times, "noise": noise}[part]()
