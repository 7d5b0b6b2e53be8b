"""The classes of the policies that decide within one site's queue."""

from collections.abc import Sequence

from ._native import Chance, FreeNode, Job, Overrun, Status
from ._policies import Policy


class _OfQueue(Policy):
    """A policy whose methods get no context."""

    _chance: Chance

    def random(self) -> float:
        """A number from 0 up to 1 that repeats with the seed. It works after `__init__`."""
        return self._chance.random()

    def report(self) -> dict[str, float]:
        """This site's part of the policy's own metrics, which are summed over sites."""
        return {}


class QueuePolicy(_OfQueue):
    """Says in which order a site's waiting jobs stand. Backfilling protects the first.

    It may also be given as `backfill_order`, to order the jobs that may pass the first.

    >>> class WidestFirst(QueuePolicy):
    ...     def rank(self, job, now):
    ...         return -job.cores
    """

    refresh: float | None = 0
    """How many seconds pass until jobs are ranked again: 0 for every pass, and None for never.

    With None, `rank_all` is called when jobs have come, and not in between.
    """
    preempts: bool | None = None
    """Whether a waiting job may preempt the running ones to which `rank` gives a greater rank.

    By default it does only if the order that it wraps does.
    """
    wraps: str | None = None
    """A built-in order that hears of everything, and decides what this class does not.

    `super()` gives its ranks and estimates, and its parameters become those of this class.
    """

    _role = "priority"
    _needs = (("rank", "rank_all", "estimate"),)

    def rank(self, job: Job, now: float) -> float:
        """The lowest rank goes first, and ties go by submission."""
        return job._wrapped_rank

    def rank_all(self, jobs: list[Job], status: Status) -> Sequence[float]:
        """Ranks all waiting jobs together, at the time `status.as_of`."""
        return [self.rank(job, status.as_of) for job in jobs]

    def estimate(self, job: Job) -> float:
        """How long the site expects a job that has just come to run, if it has no predictor."""
        return job.estimate if job._wrapped_estimate is None else job._wrapped_estimate

    def on_started(self, job: Job, now: float) -> None:
        """A job has started here."""

    def on_suspended(self, job: Job, now: float) -> None:
        """A running job has been suspended for another."""

    def on_resumed(self, job: Job, now: float) -> None:
        """A suspended job goes on."""

    def on_ended(self, job: Job, start: float, now: float) -> None:
        """A job has stopped running here."""


class Predictor(_OfQueue):
    """Says how long each job will run. Queues and forecasts go by that, and time limits do not.

    >>> class OneThird(Predictor):
    ...     def predict(self, job, now):
    ...         return job.estimate / 3
    """

    _role = "predictor"
    _needs = (("predict",),)

    def predict(self, job: Job, now: float) -> float:
        """It is asked when the job joins the queue, and for each forecast of its wait."""
        raise NotImplementedError

    def correct(self, job: Job, overrun: Overrun) -> float:
        """How long a running job will have run in all, now that it has outlived its prediction."""
        return job.estimate

    def on_ended(self, job: Job, runtime: float, now: float) -> None:
        """A job has run to its end here, in that time."""


class Allocator(_OfQueue):
    """Chooses the nodes of a job that is about to start, at a site that has nodes.

    >>> class LeastLoaded(Allocator):
    ...     def rank(self, job, node, now):
    ...         return -node.cores
    """

    _role = "allocator"
    _needs = (("rank", "rank_all"),)

    def rank(self, job: Job, node: FreeNode, now: float) -> float:
        """Ranks a node that has room for its part of the job. The lowest ranks are taken."""
        return 0.0

    def rank_all(self, job: Job, nodes: list[FreeNode], now: float) -> Sequence[float]:
        """Ranks all those nodes together. They are in the cluster's order."""
        return [self.rank(job, node, now) for node in nodes]
