"""Turning Python classes into policies that the engine can run."""

import copy
import hashlib
import inspect
import json
import marshal
import os
import re
import traceback
from collections.abc import Callable
from dataclasses import dataclass

from . import _native
from ._contexts import Context
from ._errors import InputError
from ._policies import Policy


@dataclass
class _Class:
    """As `rust/script.rs` reads it."""

    name: str
    role: str
    description: str
    parameters: str
    marks: str
    methods: set[str]
    uses_discovery: bool
    wraps: str | None
    refresh: float | None
    context: Context
    make: Callable[[str], Policy]
    blame: Callable[[BaseException], str]


def _own_methods(cls: type[Policy]) -> set[str]:
    """The engine has its own defaults, so it need not call ours."""
    own = (base for base in cls.__mro__ if base.__module__ != Policy.__module__)
    return {name for base in own for name in vars(base)}


def _code_digest(cls: type[Policy]) -> str:
    """It changes with the code of any method, even if the class's `version` is left as it was."""
    methods = (value for base in cls.__mro__ for value in vars(base).values())
    code = [method.__code__ for method in methods if inspect.isfunction(method)]
    # Later formats also record which objects are shared, which differs from one run to the next.
    return hashlib.sha256(marshal.dumps(code, 2)).hexdigest()


def _parameters(cls: type[Policy]) -> dict[str, object]:
    """The arguments of the class whose defaults are plain values."""
    arguments = inspect.signature(cls).parameters.values()
    plain = bool | int | float | str | None
    return {own.name: own.default for own in arguments if isinstance(own.default, plain)}


class Registry:
    """The policies of one command, and the exceptions that they raise."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self.policies: list[_native.Policy] = []
        self.exceptions: list[BaseException] = []

    def add(self, policy: Policy | type[Policy]) -> str:
        """Takes a class, or an instance to copy for each site, and gives its name."""
        cls = policy if isinstance(policy, type) else type(policy)
        methods = _own_methods(cls)
        wraps: str | None = getattr(policy, "wraps", None)
        lacking = [one for one in cls._needs if methods.isdisjoint(one)]
        if lacking and not wraps:
            raise InputError(f"{cls.__name__} must define `{lacking[0][0]}`")

        def make(parameters: str) -> Policy:
            if isinstance(policy, type):
                return policy(**json.loads(parameters))
            return copy.deepcopy(policy)

        marks = {
            "x-version": policy.version is not None and f"{policy.version} {_code_digest(cls)}",
            "x-files": [os.fspath(path) for path in policy.files],
            "x-may-starve": policy.may_starve,
        }
        described = _Class(
            name=self._name(policy.name or cls.__name__),
            role=cls._role,
            description=inspect.cleandoc(cls.__doc__ or "A policy that is written in Python."),
            parameters=json.dumps(_parameters(cls) if policy is cls else {}),
            marks=json.dumps(marks),
            methods=methods,
            uses_discovery=getattr(policy, "uses_discovery", True),
            wraps=wraps,
            refresh=getattr(policy, "refresh", None),
            context=cls._context(),
            make=make,
            blame=self._blame,
        )
        self.policies.append(_native.policy(described))
        return described.name

    def _name(self, wanted: str) -> str:
        words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", wanted).lower()
        stem = re.sub(r"[\W_]+", "-", words).strip("-") or "policy"
        if stem in ("all", "none", "alone", "pooled") or _native.is_linked_in(stem):
            stem += "-py"
        name, number = stem, 1
        while name in self.names:
            number += 1
            name = f"{stem}-{number}"
        self.names.append(name)
        return name

    def _blame(self, exception: BaseException) -> str:
        self.exceptions.append(exception)
        return "\n" + "".join(traceback.format_exception(exception)).rstrip()
