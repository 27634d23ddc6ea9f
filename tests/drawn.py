"""Ways to read what a picture really shows, and to work an explorer as a browser does."""

import gc
import sys
from itertools import cycle, islice, product
from xml.etree import ElementTree

import numpy as np
from matplotlib.text import Text

HOSTILE = ["<b>x</b>", "$a^{$", "&lt;\"'"]


def texts(picture):
    """The words of the live picture. Parsing fails if a name has broken the markup."""
    return [text for text in ElementTree.fromstring(picture.html()).itertext() if text.strip()]


def still_texts(picture):
    """The words of the PNG, which must be drawn without being read as maths."""
    figure = picture.figure()
    figure.draw_without_rendering()
    return [text.get_text() for text in figure.findobj(Text)]


def points(plot, kind, colour):
    """The points of the plot's marks of this kind and colour, read back in the data's units."""
    marks = [m for m in plot.inside.marks if isinstance(m, kind) and m.colour == colour]
    across, down = np.concatenate([mark.points.reshape(-1, 2) for mark in marks]).T
    (left, right), (bottom, top) = plot.x_limits, plot.y_limits
    x = left + across / plot.inside.width * (right - left)
    return x, top + down / plot.inside.height * (bottom - top)


def corners(explorer):
    """Put the controls at every combination of their ends, checking that no panel moves."""
    sizes = [(panel.width, panel.height) for panel in explorer.picture.panels]
    controls = explorer.controls.values()
    for ends in product((0, -1), repeat=len(controls)):
        for control, end in zip(controls, ends, strict=True):
            control.value = control.options[end][1]
        assert explorer.error == ""
        assert [(panel.width, panel.height) for panel in explorer.picture.panels] == sizes
        assert "nan" not in explorer.view.value
        yield explorer.values


def memory_growth(explorer, moves=1000):
    """The blocks of memory that the later moves keep, once the earlier have filled the caches."""
    controls = list(explorer.controls.values())
    random = np.random.default_rng(0)

    def blocks_after_moves():
        for control in islice(cycle(controls), moves // 2):
            control.index = int(random.integers(len(control.options)))
        gc.collect()
        return sys.getallocatedblocks()

    filled = blocks_after_moves()
    return blocks_after_moves() - filled
