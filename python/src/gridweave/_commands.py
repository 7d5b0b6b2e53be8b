"""The commands. Each takes the flags of the command line as keyword arguments.

A flag's `-` is written `_`, and `--from` is `from_`. A list gives several values, `True` gives a
flag that has none, and `set` and `sweep` take a dict.
"""

import json
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from . import _native
from ._arguments import PathLike, Source, as_file, flags, positional
from ._errors import InputError
from ._launch import call, warn_of
from ._policies import Discovery, Filter, MutexPolicy, Policy, QueuePolicy, Scheduler
from ._registry import Registry
from ._results import Comparison, Json, Log, Run, Study, Table

Named = str | Policy | type[Policy]
Sources = Source | Sequence[Source] | None


def _execute(
    command: str, subject: PathLike | None, options: Mapping[str, Any]
) -> tuple[Json, list[str]]:
    registry = Registry()
    with tempfile.TemporaryDirectory() as folder:
        words = flags(options, Path(folder), registry)
        # Threads that run Python would only take turns, and lose time at each.
        if registry.names and command != "run" and options.get("threads") is None:
            words.append("--threads=1")
        output, notes, error = call([command, *positional(subject), "--format=json", *words])
    warn_of(notes, stacklevel=3)
    if error is not None:
        raise error from next(iter(registry.exceptions), None)
    return json.loads(output), notes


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
    with tempfile.TemporaryDirectory() as folder:
        path = Path(options.get("jobs_out") or Path(folder, "jobs.csv"))
        options.update(priority=priority, filter=filter, jobs_out=path)
        summary, notes = _execute("run", scenario, options)
        return Run(summary, notes, path.read_text(encoding="utf-8"))


def compare(
    scenario: PathLike | None = None,
    *,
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

    >>> compare("hot-spot", scheduler=["local", "least-wait"], seeds=2).ranking["name"]
    ['least-wait + directory', 'local']
    """
    options.update(trace=trace, scheduler=scheduler, discovery=discovery, mutex=mutex)
    options.update(priority=priority, filter=filter, seeds=seeds)
    return Comparison(*_execute("compare", scenario, options))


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
    options.update(trace=trace, scheduler=scheduler)
    return Study(*_execute("study", scenario, options))


def check(policy: Policy | type[Policy], *, seeds: int = 300, **options: Any) -> None:
    """Tries a policy in random worlds with faults, and raises `RunError` if it breaks a rule.

    The smallest world that shows the failure is written into the folder `out`.

    >>> class Nobody(Filter):
    ...     def admits(self, home, now):
    ...         return False
    >>> check(Nobody, seeds=5)
    """
    part = getattr(policy, "_part", None)
    if part is None:
        raise InputError(f"{policy!r} is no policy: give a class or an instance")
    _execute("check", None, {**options, part: policy, "seeds": seeds})


def read_log(source: Source, **options: Any) -> Log:
    """Reads a log of any format that Gridweave knows, with the options of `gridweave inspect`.

    >>> read_log({"submit": [0, 90], "runtime": ["1h", "2m"], "cores": [4, 1]}).jobs["runtime"]
    [3600.0, 120.0]
    """
    with tempfile.TemporaryDirectory() as folder:
        path = as_file(source, Path(folder, "jobs.csv"))
        summary, notes = _execute("inspect", path, options)
        reading = flags({**options, "cores": None}, Path(folder), Registry())
        return Log(summary, notes, Table(_native.log_jobs(path, reading)))
