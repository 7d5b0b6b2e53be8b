"""Turning Python classes into policies that the engine can run."""

import copy
import difflib
import inspect
import json
import os
import re
import traceback
import warnings
from collections.abc import Callable
from dataclasses import dataclass

from . import _native
from ._contexts import Context
from ._errors import InputError, InputWarning
from ._fingerprint import fingerprint, names_in
from ._policies import Policy, Scheduler
from ._queues import QueuePolicy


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
    preempts: bool | None
    context: Context
    make: Callable[[str], Policy]
    blame: Callable[[BaseException], str]


def _own_classes(cls: type[Policy]) -> list[type]:
    """The class and its bases, but for ours."""
    ours = (Policy.__module__, QueuePolicy.__module__, "typing")
    return [base for base in cls.__mro__[:-1] if base.__module__ not in ours]


def _check_spelling(cls: type[Policy]) -> None:
    """Refuses what looks like a hook or a setting, is none, and is not used by the class."""
    classes = _own_classes(cls)
    ours = (base for base in cls.__mro__ if base not in classes)
    known = {name for base in ours for name in vars(base) if not name.startswith("_")}
    own = {
        name: member
        for base in reversed(classes)
        if issubclass(base, Policy)
        for name, member in vars(base).items()
    }
    methods = [member for member in own.values() if inspect.isfunction(member)]
    used = {name for method in methods for name in names_in(method.__code__)}
    hooks = [own[name] for name in known & own.keys() if inspect.isfunction(own[name])]
    for name in sorted(own.keys() - known - used):
        if name.startswith("_") or any(own[name] is hook for hook in hooks):
            continue
        cutoff = 0.0 if name.startswith("on_") else 0.75
        is_method = inspect.isfunction(own[name])
        alike = [one for one in known - own.keys() if callable(getattr(cls, one)) == is_method]
        for meant in difflib.get_close_matches(name, alike, 1, cutoff):
            raise InputError(
                f"nothing uses `{name}` of {cls.__name__}: did you mean `{meant}`? "
                "If it is your own, begin its name with `_`"
            )


def _version(policy: Policy | type[Policy], cls: type[Policy]) -> str | bool:
    """What its saved runs are known by, or False if none may be used."""
    if policy.version is None:
        return False
    try:
        return f"{policy.version} {fingerprint(policy, _own_classes(cls))}"
    # Pickling runs the code of whatever the policy holds, which may raise anything.
    except Exception as error:
        cause = f"the runs of {cls.__name__} are not saved, as its state cannot be pickled: {error}"
        warnings.warn(cause, InputWarning, stacklevel=2)
        return False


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
        _check_spelling(cls)
        # The engine has its own defaults, so it need not call ours.
        methods = {name for base in _own_classes(cls) for name in vars(base)}
        wraps: str | None = getattr(policy, "wraps", None)
        if wraps and not issubclass(cls, Scheduler | QueuePolicy):
            raise InputError(
                f"{cls.__name__} has `wraps`, which is for schedulers and queue orders"
            )
        preempts = getattr(policy, "preempts", None) if issubclass(cls, QueuePolicy) else None
        needs = (("rank",),) if preempts else cls._needs
        lacking = [one for one in needs if methods.isdisjoint(one)]
        if lacking and not wraps:
            raise InputError(f"{cls.__name__} must define `{lacking[0][0]}`")

        def make(parameters: str) -> Policy:
            if isinstance(policy, type):
                return policy(**json.loads(parameters))
            return copy.deepcopy(policy)

        marks = {
            "x-version": _version(policy, cls),
            # Nothing tells whether it draws from `random`, NumPy or the like.
            "x-own-chance": True,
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
            preempts=preempts,
            context=cls._context(),
            make=make,
            blame=self._blame,
        )
        self.policies.append(_native.policy(described))
        return described.name

    def _name(self, wanted: str) -> str:
        words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", wanted).lower()
        stem = re.sub(r"[\W_]+", "-", words).strip("-") or "policy"
        if stem in ("all", "none", "alone", "pooled", "omniscient") or _native.is_linked_in(stem):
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
