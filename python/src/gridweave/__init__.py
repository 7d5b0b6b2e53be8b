"""Replay batch logs over a simulated federation, and compare policies.

Times are in seconds, and sites are numbered from 0.

>>> import gridweave
>>> class ShortFirst(gridweave.QueuePolicy):
...     def rank(self, job, now):
...         return job.estimate
>>> short = gridweave.run("hot-spot", priority=ShortFirst)
>>> short.summary["wait_s"]["mean"] < gridweave.run("hot-spot").summary["wait_s"]["mean"]
True
"""

from importlib.metadata import version

import gymnasium

from ._commands import check, compare, read_log, run, study
from ._contexts import Context, DiscoveryContext, MutexContext, SchedulerContext
from ._errors import Error, InputError, InputWarning, RunError, RunWarning
from ._native import (
    Attempt,
    Candidate,
    FreeNode,
    Job,
    Overrun,
    Placement,
    Query,
    Reply,
    Site,
    Status,
)
from ._policies import Discovery, Filter, MutexPolicy, Policy, Scheduler
from ._queues import Allocator, Predictor, QueuePolicy
from ._results import Comparison, Log, Run, Study, Table

__version__ = version("gridweave")
__all__ = [
    "Allocator",
    "Attempt",
    "Candidate",
    "Comparison",
    "Context",
    "Discovery",
    "DiscoveryContext",
    "Error",
    "Filter",
    "FreeNode",
    "InputError",
    "InputWarning",
    "Job",
    "Log",
    "MutexContext",
    "MutexPolicy",
    "Overrun",
    "Placement",
    "Policy",
    "Predictor",
    "Query",
    "QueuePolicy",
    "Reply",
    "Run",
    "RunError",
    "RunWarning",
    "Scheduler",
    "SchedulerContext",
    "Site",
    "Status",
    "Study",
    "Table",
    "check",
    "compare",
    "read_log",
    "run",
    "study",
]

gymnasium.register("gridweave/Queue-v0", "gridweave.envs:QueueEnv")
gymnasium.register("gridweave/Placement-v0", "gridweave.envs:PlacementEnv")
