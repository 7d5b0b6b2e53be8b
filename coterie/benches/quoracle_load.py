"""Prints quoracle's optimal load of `majority N` or `grid SIDE`, and the CPU seconds that it took.

The time includes the solver's process, and leaves out starting Python and importing.
"""

import operator
import os
import sys
import time
from functools import reduce

from quoracle import Node, QuorumSystem, majority


def cpu_seconds():
    times = os.times()
    return time.process_time() + times.children_user + times.children_system


def any_whole(lines):
    return reduce(operator.add, (reduce(operator.mul, line) for line in lines))


kind, size = sys.argv[1], int(sys.argv[2])
before = cpu_seconds()
if kind == "majority":
    quorums = majority([Node(name) for name in range(size)])
else:
    rows = [[Node(row * size + column) for column in range(size)] for row in range(size)]
    quorums = any_whole(rows) * any_whole(zip(*rows, strict=True))
load = QuorumSystem(reads=quorums).load(read_fraction=1)
print(load, cpu_seconds() - before)
