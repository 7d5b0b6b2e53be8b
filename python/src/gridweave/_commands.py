"""The commands. Each takes the flags of the command line as keyword arguments.

A flag's `-` is written `_`, and `--from` is `from_`. A list gives several values, `True` gives a
flag that has none, and `set` and `sweep` take a dict. The keyword of any role, such as
`predictor`, takes a policy in Python too.
"""

from collections.abc import Sequence
from typing import Any

from . import _native
from ._errors import InputError
from ._policies import Discovery, Filter, MutexPolicy, Policy, Scheduler
from ._queues import QueuePolicy
from ._request import PathLike, Request, Source
from ._results import Comparison, Log, Run, Study, Table

Named = str | Policy | type[Policy]
Sources = Source | Sequence[Source] | None


def run(
    scenario: PathLike | None = None,
    *,
    trace: Sources = None,
    scheduler: str | Scheduler | type[Scheduler] | None = None,
    discovery: str | Discovery | type[Discovery] | None = None,
    mutex: str | MutexPolicy | type[MutexPolicy] | None = None,
    priority: str | QueuePolicy | type[QueuePolicy] | None = None,
    filter: str | Filter | type[Filter] | Sequence[Named] | None = None,
    **options: Any,
) -> Run:
    """Runs one combination of policies on a scenario, or on logs, which may be data frames.

    >>> jobs = {"submit": [0, 0], "runtime": [60, 30], "cores": [4, 4]}
    >>> run(trace=jobs, cores=4).jobs["waiting_time"]
    [0.0, 60.0]
    """
    options.update(trace=trace, scheduler=scheduler, discovery=discovery, mutex=mutex)
    request = Request({**options, "priority": priority, "filter": filter, "scenario": scenario})
    summary, jobs = request.execute(_native.Request.run)
    return Run(summary, request.notes, jobs)


def compare(
    scenario: PathLike | None = None,
    *others: PathLike,
    trace: Sources = None,
    scheduler: Named | Sequence[Named] | None = None,
    discovery: Named | Sequence[Named] | None = None,
    mutex: Named | Sequence[Named] | None = None,
    priority: Named | Sequence[Named] | None = None,
    filter: Named | Sequence[Named] | None = None,
    seeds: int | None = None,
    **options: Any,
) -> Comparison:
    """Ranks every combination of the policies. With `out`, it writes a report there.

    With `others`, it ranks the scenarios in their place, which must have the same jobs.

    A combination whose run fails is left out with a `RunWarning`, and is among the `failures`.

    >>> compare("hot-spot", scheduler=["local", "least-wait"], seeds=2).ranking["name"]
    ['least-wait + directory', 'local']
    """
    options.update(trace=trace, scheduler=scheduler, discovery=discovery, mutex=mutex)
    options.update(priority=priority, filter=filter, seeds=seeds, scenario=scenario)
    options.update(others=others or None)
    request = Request(options, has_threads=True)
    return Comparison(request.rank(_native.Request.compare), request.notes)


def study(
    scenario: PathLike | None = None,
    *,
    trace: Sources = None,
    scheduler: Named | Sequence[Named] | None = None,
    **options: Any,
) -> Study:
    """Goes from logs to a decision. With `out`, it writes the report there.

    >>> study("hot-spot", scheduler="least-wait", seeds=2).summary["equivalent_cores"] > 0
    True
    """
    options.update(trace=trace, scheduler=scheduler, scenario=scenario)
    request = Request(options, has_threads=True)
    return Study(request.rank(_native.Request.study), request.notes)


def check(policy: Policy | type[Policy], *, seeds: int = 300, **options: Any) -> None:
    """Tries a policy in random worlds with faults, and raises `RunError` if it breaks a rule.

    The smallest world that shows the failure is written into the folder `out`.

    >>> class Nobody(Filter):
    ...     def admits(self, home, now):
    ...         return False
    >>> check(Nobody, seeds=5)
    """
    role = getattr(policy, "_role", None)
    if role is None:
        raise InputError(f"{policy!r} is no policy: give a class or an instance")
    Request({**options, role: policy, "seeds": seeds}, has_threads=True).execute(
        _native.Request.check
    )


def read_log(source: Source, **options: Any) -> Log:
    """Reads a log of any format that Gridweave knows, with the options of `gridweave inspect`.

    >>> read_log({"submit": [0, 90], "runtime": ["1h", "2m"], "cores": [4, 1]}).jobs["runtime"]
    [3600.0, 120.0]
    """
    request = Request({**options, "log": source})
    summary, jobs = request.execute(_native.Request.inspect)
    return Log(summary, request.notes, Table(jobs))
