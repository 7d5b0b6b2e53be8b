"""The classes from which a policy derives. Each site gets an instance of its own."""

import os
from collections.abc import Sequence
from typing import Any, ClassVar, Generic, TypeVar

from ._contexts import Context, DiscoveryContext, MutexContext, SchedulerContext
from ._native import Attempt, Candidate, Job, Placement, Query, Reply

_Cx = TypeVar("_Cx", bound=Context)


class Policy:
    """What all policies have in common.

    A command takes a class or an instance. The arguments of a class that have plain defaults are
    its parameters, for `set` and `sweep`. An instance is copied for each site.
    """

    name: str | None = None
    """What results call it. By default `ShortFirst` is called `short-first`."""
    version: str | int | None = None
    """Saved runs are used again only if it has a version, and only while that, its code and its
    state stay the same. Change it with what else decides its runs, such as a library."""
    files: Sequence[str | os.PathLike[str]] = ()
    """The files that it reads. Saved runs are used again only while these stay the same."""
    may_starve: bool = False
    """Whether `check` is to accept that a job may wait for ever under steady load."""

    _role: ClassVar[str]
    _context: ClassVar[type[Context]] = Context
    # It must define one method of each group.
    _needs: ClassVar[tuple[tuple[str, ...], ...]] = ()


class _Peer(Policy, Generic[_Cx]):
    """A policy whose instances send each other messages."""

    def on_start(self, cx: _Cx) -> None:
        """The run begins."""

    def on_message(self, cx: _Cx, sender: int, message: Any) -> None:
        """A message from this policy's instance at another site. Each link keeps its order."""

    def on_timer(self, cx: _Cx, timer: Any) -> None:
        """A timer is due."""

    def on_restart(self, cx: _Cx) -> None:
        """This site is up again after a crash, with its state as it was."""

    def on_unreachable(self, cx: _Cx, peer: int) -> None:
        """The link to a site is broken."""

    def on_reachable(self, cx: _Cx, peer: int) -> None:
        """The link is back. This follows every lost message, so send it again here."""

    def report(self) -> dict[str, float]:
        """This site's part of the policy's own metrics, which are summed over sites."""
        return {}


class Scheduler(_Peer[SchedulerContext]):
    """Decides where this site's jobs run, and which other sites' jobs run here.

    >>> class Anywhere(Scheduler):
    ...     def place(self, cx, job, candidates):
    ...         if cx.starts_now(job) or not candidates:
    ...             return Placement.HERE
    ...         return Placement.offer(cx.pick(candidates).site)
    """

    uses_discovery: bool = True
    """False for a scheduler that finds its own way."""
    wraps: str | None = None
    """A built-in scheduler that hears of everything, and decides what this class does not.

    `super()` gives its decisions, and its parameters become those of this class.
    """

    _role = "scheduler"
    _context = SchedulerContext
    _needs = (("place", "on_job"),)

    def on_job(self, cx: SchedulerContext, job: Job) -> Placement:
        """A job of this site is ready to be placed."""
        return cx.delegate()

    def place(self, cx: SchedulerContext, job: Job, candidates: list[Candidate]) -> Placement:
        """Chooses among the sites that discovery found. This site is never among them."""
        return cx.delegate()

    def admit(self, cx: SchedulerContext, job: Job, sender: int, terms: Any) -> bool:
        """Whether to queue a job that another site offers, with the terms that it attached."""
        return cx.delegate_admission()

    def on_accepted(self, cx: SchedulerContext, job: Job, reply: Reply) -> None:
        """A site took a job that this site offered."""

    def on_refused(self, cx: SchedulerContext, job: Job, reply: Reply) -> Placement:
        """An offer came to nothing, and the job is in this site's hands again."""
        return cx.delegate()

    def on_started(self, cx: SchedulerContext, job: Job) -> None:
        """A job, of this site or another, has started here."""

    def on_hosted(self, cx: SchedulerContext, job: Job, attempt: Attempt) -> None:
        """A job, of this site or another, has stopped running here."""

    def on_outcome(self, cx: SchedulerContext, job: Job, attempt: Attempt) -> None:
        """News of how a job of this site ended has come home."""

    def on_change(self, cx: SchedulerContext) -> None:
        """This site's queue or running jobs changed, and all that can start have."""

    def on_peers(self, cx: SchedulerContext, peers: list[Candidate]) -> None:
        """Discovery's answer to `find_peers`."""


class Discovery(_Peer[DiscoveryContext]):
    """Finds the sites that could take a job, and says whom this site lends to.

    >>> class Ring(Discovery):
    ...     def discover(self, cx, query):
    ...         cx.answer(query, [Candidate((cx.here + 1) % len(cx.sites))])
    """

    _role = "discovery"
    _context = DiscoveryContext
    _needs = (("discover",),)

    def discover(self, cx: DiscoveryContext, query: Query) -> None:
        """Begins a search, to end now or later with `cx.answer`."""
        raise NotImplementedError

    def lends_to(self, peer: int) -> bool:
        """Whether this site takes another site's jobs."""
        return True

    def borrows_from(self, job: Job, peer: int, now: float) -> bool:
        """Whether this site would send a job to a site that came forward by itself."""
        return True

    def on_directory(self, cx: DiscoveryContext, token: Any, listed: list[Candidate]) -> None:
        """The answer to `cx.query_directory`."""

    def on_reply(self, cx: DiscoveryContext, job: Job, reply: Reply) -> None:
        """A site answered, or failed to answer, an offer."""

    def on_hosted(self, cx: DiscoveryContext, job: Job, attempt: Attempt) -> None:
        """A job, of this site or another, has stopped running here."""

    def on_outcome(self, cx: DiscoveryContext, job: Job, attempt: Attempt) -> None:
        """News of how a job of this site ended has come home."""

    def on_change(self, cx: DiscoveryContext) -> None:
        """This site's queue or running jobs changed, and all that can start have."""


class MutexPolicy(_Peer[MutexContext]):
    """Gets each job all its locks, so that no two jobs ever hold the same one."""

    _role = "mutex"
    _context = MutexContext
    _needs = (("acquire",), ("release",))

    def acquire(self, cx: MutexContext, job: Job) -> None:
        """A job of this site needs `job.locks`: call `cx.grant` when it has them all."""
        raise NotImplementedError

    def release(self, cx: MutexContext, job: Job) -> None:
        """A job that was granted its locks has ended for good."""
        raise NotImplementedError


class Filter(Policy):
    """Gates to whom a site offers jobs and whose it admits. Any number stack on any scheduler."""

    _role = "filter"

    def offers_to(self, job: Job, host: int, now: float) -> bool:
        """Whether this site may send a job to a host."""
        return True

    def admits(self, home: int, now: float) -> bool:
        """Whether this site takes another site's jobs."""
        return True

    def on_price(self, site: int, price: float) -> None:
        """This site has heard another's list price of a core-hour."""

    def on_reply(self, job: Job, reply: Reply, now: float) -> None:
        """A site answered, or failed to answer, an offer."""

    def on_started(self, job: Job, now: float) -> None:
        """A job, of this site or another, has started here."""

    def on_hosted(self, job: Job, attempt: Attempt, now: float) -> None:
        """A job, of this site or another, has stopped running here."""

    def on_outcome(self, job: Job, attempt: Attempt, now: float) -> None:
        """News of how a job of this site ended has come home."""

    def report(self) -> dict[str, float]:
        """This site's part of the policy's own metrics, which are summed over sites."""
        return {}
