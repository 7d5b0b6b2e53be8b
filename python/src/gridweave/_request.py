"""From keyword arguments to a request of the engine, and running it so that Ctrl-C stops it."""

import csv
import datetime
import io
import json
import os
import sys
import threading
import warnings
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future
from typing import Any, NoReturn, Protocol, TypeVar

from . import _native
from ._errors import Error, InputError, InputWarning, RunWarning
from ._policies import Policy
from ._registry import Registry
from ._results import Json

PathLike = str | os.PathLike[str]
T = TypeVar("T")

# How a job on Slurm starts the command line.
LAUNCHER = [sys.executable, "-m", "gridweave"]
# How long a cancelled run is waited for. A policy in an endless loop cannot be stopped.
_GRACE_S = 2.0


class Frame(Protocol):
    """A data frame of pandas or polars."""

    @property
    def columns(self) -> Iterable[str]: ...

    def __getitem__(self, name: str, /) -> Any: ...


Source = PathLike | Frame | Mapping[str, Iterable[object]]


def _cell(value: object) -> object:
    # A missing value of pandas differs from itself, or cannot even say.
    if value is None or repr(value) in ("nan", "NaT", "<NA>"):
        return ""
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value


def _csv(table: Frame | Mapping[str, Iterable[object]]) -> bytes:
    if not isinstance(table, Mapping) and not hasattr(table, "columns"):
        raise InputError(f"a log is a path or a table of columns, not {type(table).__name__}")
    names = list(table if isinstance(table, Mapping) else table.columns)
    columns = [[_cell(value) for value in table[name]] for name in names]
    if len({len(column) for column in columns}) > 1:
        raise InputError("the table's columns differ in length")
    text = io.StringIO()
    csv.writer(text).writerows([names, *zip(*columns, strict=True)])
    return text.getvalue().encode()


def _text(value: object) -> str:
    if isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, list | tuple | range):
        return ",".join(map(_text, value))
    return str(os.fspath(value) if isinstance(value, os.PathLike) else _cell(value))


class Request:
    """The options of one command, with the tables and the policies that travel with them."""

    def __init__(self, options: Mapping[str, Any], *, has_threads: bool = False) -> None:
        self.notes: list[str] = []
        self._registry = Registry()
        self._tables: dict[str, bytes] = {}
        given = {key: own for key, own in options.items() if own is not None and own is not False}
        verbosity = int(given.pop("verbose", 0))
        keywords = {key: self._values(key, value) for key, value in given.items()}
        policies = self._registry.policies
        # Threads that run Python would only take turns, and lose time at each.
        if has_threads and policies:
            keywords.setdefault("threads", ["1"])
        self._native = _native.Request(
            list(keywords.items()), self._tables, policies, LAUNCHER, verbosity
        )

    def _values(self, key: str, value: Any) -> list[str] | None:
        if value is True:
            return None
        values: list[Any] = list(value) if isinstance(value, list | tuple | range) else [value]
        if key in ("trace", "log"):
            names = ["jobs"] if len(values) == 1 else [f"jobs-{n + 1}" for n in range(len(values))]
            return list(map(self._log, values, names))
        if isinstance(value, Mapping):
            return [f"{name}={_text(setting)}" for name, setting in value.items()]
        return [self._policy(each, key) or _text(each) for each in values]

    def _log(self, source: Source, name: str) -> str:
        if isinstance(source, str | os.PathLike):
            return os.fspath(source)
        # No file has this path, so nothing takes the table for one.
        path = f"<table>/{name}.csv"
        self._tables[path] = _csv(source)
        return path

    def _policy(self, value: Any, key: str) -> str | None:
        if not isinstance(value, Policy | type):
            return None
        if getattr(value, "_role", None) != ("priority" if key == "backfill_order" else key):
            raise InputError(f"{key}={value!r} is neither a name nor a policy of that kind")
        return self._registry.add(value)

    def execute(self, command: Callable[[_native.Request], T], stacklevel: int = 3) -> T:
        """Gives what `command` does, and turns its warnings into Python's."""
        finished: Future[T] = Future()

        def work() -> None:
            try:
                finished.set_result(command(self._native))
            except BaseException as error:
                finished.set_exception(error)

        # Python handles signals only on its main thread, and only while that runs Python.
        worker = threading.Thread(target=work, daemon=True)
        worker.start()
        try:
            error = finished.exception()
        finally:
            self._native.cancel()
            worker.join(_GRACE_S)
        for note, warning in self._native.notes():
            self.notes.append(note)
            if warning is not None:
                warnings.warn(warning, InputWarning, stacklevel)
        if isinstance(error, Error):
            self._raise(error)
        return finished.result()

    def rank(self, command: Callable[[_native.Request], tuple[Json, Error | None]]) -> Json:
        """Gives the ranking of the combinations that finished, unless none did."""
        summary, failure = self.execute(command, stacklevel=4)
        if failure is not None:
            if not (summary.get("failures") and summary.get("ranking")):
                self._raise(failure)
            warnings.warn(str(failure), RunWarning, stacklevel=3)
        return summary

    def _raise(self, error: Error) -> NoReturn:
        raise error from next(iter(self._registry.exceptions), None)
