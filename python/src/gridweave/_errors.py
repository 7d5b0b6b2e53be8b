"""What can go wrong."""


class Error(Exception):
    """Any error of Gridweave."""


class InputError(Error, ValueError):
    """An argument, a scenario or a log is wrong. The message names the cause."""


class RunError(Error, RuntimeError):
    """A run failed. If a policy raised an exception, that is the cause of this one."""


class InputWarning(UserWarning):
    """Something in the input may change the answer."""


class RunWarning(UserWarning):
    """Some runs of a comparison or a study failed, and their policies are left out."""
