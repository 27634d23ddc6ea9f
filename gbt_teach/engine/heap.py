"""The leaves that wait to be split, in a heap: each has a better claim than the two below it.

Python's heapq does the same, but would add seconds of compiling.
"""

import numpy as np

from gbt_teach.engine.compiler import inner
from gbt_teach.engine.splits import TIE

# Entry 0 holds the number waiting, so that the entries below entry i are 2i and 2i + 1.


@inner
def join(waiting: np.ndarray, nodes: np.ndarray, leaf: int) -> None:
    """Add a leaf, if it has a split to offer."""
    if nodes[leaf]["gain"] >= 0:
        place = waiting[0] = waiting[0] + 1
        while place > 1 and goes_first(nodes, leaf, waiting[place // 2]):
            waiting[place], place = waiting[place // 2], place // 2
        waiting[place] = leaf


@inner
def take_best(waiting: np.ndarray, nodes: np.ndarray) -> int:
    """Remove the leaf whose split gains most."""
    best, last, size = waiting[1], waiting[waiting[0]], waiting[0] - 1
    waiting[0], place = size, 1
    while 2 * place <= size:
        below = 2 * place
        if below < size and goes_first(nodes, waiting[below + 1], waiting[below]):
            below += 1
        if goes_first(nodes, last, waiting[below]):
            break
        waiting[place], place = waiting[below], below
    waiting[place] = last
    return best


@inner
def goes_first(nodes: np.ndarray, leaf: int, rival: int) -> bool:
    """The higher gain goes first; of two that tie, the older leaf."""
    gain, rival_gain = nodes[leaf]["gain"], nodes[rival]["gain"]
    return leaf < rival if abs(gain - rival_gain) <= TIE * gain else gain > rival_gain
