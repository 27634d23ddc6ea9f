"""Code as a learner types it into a notebook."""

import linecache

import numpy as np
import pandas as pd


def cell(source, **variables):
    """Run a cell as IPython does, and return the last thing that it defines."""
    name = f"<cell {hash(source)}>"
    linecache.cache[name] = (len(source), None, source.splitlines(keepends=True), name)
    notebook = {"np": np, "pd": pd, **variables}
    exec(compile(source, name, "exec"), notebook)
    return list(notebook.values())[-1]
