"""Running one command of the engine, so that Ctrl-C stops it."""

import sys
import threading
import warnings
from collections.abc import Iterable
from concurrent.futures import Future

from . import _native
from ._errors import Error, InputWarning

# How long a cancelled run is waited for. A policy in an endless loop cannot be stopped.
_GRACE_S = 2.0


def embed(arguments: list[str]) -> None:
    """Tells the engine how a job on Slurm starts it again. Only the first call counts."""
    _native.embed(_native.__file__, [sys.executable, "-m", "gridweave", *arguments])


def call(arguments: list[str]) -> tuple[str, list[str], Error | None]:
    """Gives the command's output, its notes and its error."""
    embed([])
    cancel = _native.Cancel()
    finished: Future[tuple[str, list[str], Error | None]] = Future()

    def work() -> None:
        try:
            finished.set_result(_native.call(["gridweave", *arguments], cancel))
        except BaseException as error:
            finished.set_exception(error)

    # Python handles signals only on its main thread, and only while that runs Python.
    worker = threading.Thread(target=work, daemon=True)
    worker.start()
    try:
        return finished.result()
    finally:
        cancel.set()
        worker.join(_GRACE_S)


def warn_of(notes: Iterable[str], stacklevel: int) -> None:
    """Turns the warnings among the notes into Python's."""
    for note in notes:
        if note.startswith("warning: "):
            warnings.warn(note.removeprefix("warning: "), InputWarning, stacklevel + 1)
