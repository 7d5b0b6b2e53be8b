"""From keyword arguments to the flags of the command line."""

import csv
import datetime
import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Protocol

from ._errors import InputError
from ._policies import Policy
from ._registry import Registry

PathLike = str | os.PathLike[str]


class Frame(Protocol):
    """A data frame of pandas or polars."""

    @property
    def columns(self) -> Iterable[str]: ...

    def __getitem__(self, name: str, /) -> Any: ...


Source = PathLike | Frame | Mapping[str, Iterable[object]]

_POLICY_FLAGS = ("scheduler", "discovery", "mutex", "priority", "filter")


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


def as_file(source: Source, path: Path) -> Path:
    """The source if it is a file. A table is written to `path`, as CSV."""
    if isinstance(source, str | os.PathLike):
        return Path(source)
    if not isinstance(source, Mapping) and not hasattr(source, "columns"):
        raise InputError(f"a log is a path or a table of columns, not {type(source).__name__}")
    names = list(source if isinstance(source, Mapping) else source.columns)
    columns = [[_cell(value) for value in source[name]] for name in names]
    if len({len(column) for column in columns}) > 1:
        raise InputError("the table's columns differ in length")
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([names, *zip(*columns, strict=True)])
    return path


def _text(value: object) -> str:
    if isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, list | tuple | range):
        return ",".join(map(_text, value))
    return str(os.fspath(value) if isinstance(value, os.PathLike) else _cell(value))


def flags(options: Mapping[str, Any], folder: Path, registry: Registry) -> list[str]:
    """Each option is the flag of its name. A list repeats the flag, and so does a dict."""
    words = []
    for key, value in options.items():
        flag = "--" + key.rstrip("_").replace("_", "-")
        if value is None or value is False:
            continue
        values: list[Any] = list(value) if isinstance(value, list | tuple | range) else [value]
        if key == "trace":
            names = ["jobs"] if len(values) == 1 else [f"jobs-{n + 1}" for n in range(len(values))]
            pairs = zip(values, names, strict=True)
            values = [as_file(source, folder / f"{name}.csv") for source, name in pairs]
        elif key in _POLICY_FLAGS:
            values = [_policy(policy, key, registry) for policy in values]
        elif isinstance(value, Mapping):
            values = [f"{name}={_text(setting)}" for name, setting in value.items()]
        words += [flag] if value is True else [f"{flag}={_text(each)}" for each in values]
    return words


def _policy(policy: str | Policy | type[Policy], part: str, registry: Registry) -> str:
    if isinstance(policy, str):
        return policy
    if getattr(policy, "_part", None) != part:
        raise InputError(f"{part}={policy!r} is neither a name nor a policy of that kind")
    return registry.add(policy)


def positional(path: PathLike | None) -> list[str]:
    """The word for a file, which no flag can be taken for."""
    if path is None:
        return []
    word = os.fspath(path)
    return [os.path.join(os.curdir, word) if word.startswith("-") else word]
