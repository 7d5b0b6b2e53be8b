"""The `gridweave` command, which here also takes `--plugin FILE` for policies in Python."""

import argparse
import inspect
import runpy
import signal
import sys
from pathlib import Path

from . import _native
from ._errors import Error, InputError
from ._policies import Policy
from ._registry import Registry
from ._request import LAUNCHER


def _policies_in(path: Path) -> list[type[Policy]]:
    if not path.is_file():
        raise InputError(f"--plugin: {path} is no file")
    sys.path.insert(0, str(path.parent))
    values = runpy.run_path(str(path), run_name=path.stem).values()
    own = [value for value in values if inspect.isclass(value) and value.__module__ == path.stem]
    policies = [cls for cls in own if issubclass(cls, Policy) and not inspect.isabstract(cls)]
    if not policies:
        raise InputError(f"--plugin: {path} defines no policy")
    return policies


def main() -> int:
    """Runs the command line, and gives its exit code."""
    parser = argparse.ArgumentParser("gridweave", add_help=False, allow_abbrev=False)
    parser.add_argument("--plugin", action="append", default=[], type=Path)
    own, arguments = parser.parse_known_args()
    plugins: list[Path] = [path.resolve() for path in own.plugin]
    launcher = [*LAUNCHER, *(f"--plugin={path}" for path in plugins)]
    registry = Registry()
    try:
        for path in plugins:
            for policy in _policies_in(path):
                registry.add(policy)
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        return _native.main(["gridweave", *arguments], registry.policies, launcher)
    except Error as error:
        print(f"error: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
