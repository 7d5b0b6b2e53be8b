"""A digest of all in a Python policy that may decide its runs, so that no saved run outlives it."""

import hashlib
import inspect
import io
import marshal
import pickle
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any


def names_in(code: CodeType) -> Iterator[str]:
    """The global names and the attributes that the code uses, with those of its inner functions."""
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from names_in(constant)


class _Describer(pickle.Pickler):
    """Pickles data as usual, and the user's own functions and classes by what is in them."""

    def __init__(self, file: io.BytesIO, modules: set[str]) -> None:
        super().__init__(file)
        self._modules = modules
        self._seen: set[int] = set()

    def persistent_id(self, value: Any) -> object:
        if isinstance(value, set | frozenset):
            # The order of a set of texts differs from one process to the next.
            return sorted(value, key=repr)
        if inspect.ismodule(value):
            return [value.__name__]
        if isinstance(value, staticmethod | classmethod):
            return [value.__func__]
        if isinstance(value, property):
            return [value.fget]
        if inspect.ismemberdescriptor(value):
            return [value.__name__]
        if not isinstance(value, type | FunctionType):
            return None
        if value.__module__ not in self._modules or id(value) in self._seen:
            return [value.__module__, value.__qualname__]
        self._seen.add(id(value))
        return _contents(value)


def _contents(value: type | FunctionType) -> list[object]:
    if isinstance(value, type):
        members = {
            name: member
            for name, member in vars(value).items()
            if inspect.isfunction(member) or not name.startswith(("__", "_abc_"))
        }
        return [value.__bases__, members]
    code, known = value.__code__, value.__globals__
    return [
        # Later formats also record which objects are shared, which differs from run to run.
        marshal.dumps(code, 2),
        value.__defaults__,
        value.__kwdefaults__,
        [cell.cell_contents for cell in value.__closure__ or ()],
        {name: known[name] for name in names_in(code) if name in known},
    ]


def fingerprint(policy: object, classes: list[type]) -> str:
    """It covers an instance's state, and the code and attributes of its `classes`, with the
    variables and the functions of their modules that they use. It raises what pickling does.
    """
    file = io.BytesIO()
    _Describer(file, {cls.__module__ for cls in classes}).dump(policy)
    return hashlib.sha256(file.getvalue()).hexdigest()
