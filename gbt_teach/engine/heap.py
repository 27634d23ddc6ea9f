"""The leaves that wait to be split, in a heap: each has a better claim than the two below it.

Python's heapq does the same, but would add seconds of compiling.
"""

import numpy as np

from gbt_teach.engine.compiler import inlined
from gbt_teach.engine.splits import TIE

# Entry 0 holds the number of leaves, so that the entries below entry i are 2i and 2i + 1.


@inlined
def push(heap: np.ndarray, nodes: np.ndarray, leaf: int) -> None:
    """Add a leaf, if it has a split to offer."""
    if nodes[leaf]["gain"] >= 0:
        place = heap[0] = heap[0] + 1
        while place > 1 and goes_first(nodes, leaf, heap[place // 2]):
            heap[place], place = heap[place // 2], place // 2
        heap[place] = leaf


@inlined
def pop(heap: np.ndarray, nodes: np.ndarray) -> int:
    """Remove the leaf whose split gains most."""
    best, last, size = heap[1], heap[heap[0]], heap[0] - 1
    heap[0], place = size, 1
    while 2 * place <= size:
        below = 2 * place
        if below < size and goes_first(nodes, heap[below + 1], heap[below]):
            below += 1
        if goes_first(nodes, last, heap[below]):
            break
        heap[place], place = heap[below], below
    heap[place] = last
    return best


@inlined
def goes_first(nodes: np.ndarray, leaf: int, rival: int) -> bool:
    """The higher gain goes first; of two that tie, the older leaf."""
    gain, rival_gain = nodes[leaf]["gain"], nodes[rival]["gain"]
    return leaf < rival if abs(gain - rival_gain) <= TIE * gain else gain > rival_gain
