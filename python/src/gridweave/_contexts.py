"""What a policy may see and do. A context works only during the call that it was given to."""

from collections.abc import Iterable, Sequence
from copy import deepcopy
from typing import TypeVar, cast

from ._native import Candidate, Job, Placement, Query, Site, Status, ask

_Item = TypeVar("_Item")


class Context:
    """A policy's view of its own site, and its means to act."""

    @property
    def now(self) -> float:
        """The simulated time."""
        return cast(float, ask("now"))

    @property
    def here(self) -> int:
        """The number of this site."""
        return cast(int, ask("here"))

    @property
    def price(self) -> float:
        """This site's list price of a core-hour."""
        return cast(float, ask("price"))

    @property
    def sites(self) -> range:
        """Every site, this one included."""
        return range(cast(int, ask("site_count")))

    def site(self, site: int) -> Site:
        """What every site knows of another without asking."""
        return cast(Site, ask("site", site))

    def fits(self, job: Job, site: int) -> bool:
        """Whether a job could ever run at a site, under the terms of sharing."""
        return cast(bool, ask("fits", job, site))

    def overhead(self, job: Job, site: int) -> float:
        """The time that a job loses by running at a site and not at home."""
        return cast(float, ask("overhead", job, site))

    def latency(self, a: int, b: int) -> float:
        """How long a message takes between two sites, without jitter."""
        return cast(float, ask("latency", a, b))

    def random(self) -> float:
        """A number from 0 up to 1. No other source of chance repeats with the seed."""
        return cast(float, ask("random"))

    def pick(self, items: Sequence[_Item]) -> _Item:
        """One of the items, uniformly at random."""
        return items[int(self.random() * len(items))]

    def send(self, to: int, message: object, entries: int = 0) -> None:
        """Sends a copy of a message, which lists so many entries. A broken link loses it."""
        ask("send", to, deepcopy(message), entries)

    def describe(self, text: str) -> None:
        """Says in a trace of messages what the one that was just sent is."""
        ask("describe", text)

    def set_timer(self, delay: float, timer: object = None) -> None:
        """Has `on_timer` called after the delay."""
        ask("set_timer", delay, timer)

    def set_background_timer(self, delay: float, timer: object = None) -> None:
        """Like `set_timer`, but it sleeps while this site is idle."""
        ask("set_background_timer", delay, timer)

    def is_reachable(self, peer: int) -> bool:
        """Whether the link to a site is up, as far as this site has heard."""
        return cast(bool, ask("is_reachable", peer))

    def status(self) -> Status:
        """This site's true load."""
        return cast(Status, ask("status"))

    def advertised_status(self) -> Status:
        """The load to tell peers, which a fault may make untrue."""
        return cast(Status, ask("advertised_status"))

    def note(self, job: Job, text: str) -> None:
        """Adds a line to a job's story, which `explain` shows."""
        ask("note", job, text)


class SchedulerContext(Context):
    """The context of a scheduler."""

    def starts_now(self, job: Job) -> bool:
        """Whether a job would start here at once."""
        return cast(bool, ask("starts_now", job))

    def expected_wait(self, job: Job) -> float:
        """How long a job would wait at the back of this site's queue."""
        return cast(float, ask("expected_wait", job))

    def queue(self, limit: int | None = None) -> list[Job]:
        """The first jobs that wait in this site's queue, in its order."""
        return cast(list[Job], ask("queue", limit))

    def holds(self, job: Job) -> bool:
        """Whether a job is in this site's hands, and so can be placed."""
        return cast(bool, ask("holds", job))

    def place(self, job: Job, placement: Placement) -> bool:
        """Places a job that this site holds, out of its queue if need be."""
        return cast(bool, ask("place", job, placement))

    def delegate(self) -> Placement:
        """What the wrapped scheduler decides.

        With none, a new job is searched for and any other stays.
        """
        return cast(Placement, ask("delegate"))

    def delegate_admission(self) -> bool:
        """The same in `admit`."""
        return cast(bool, ask("delegate_admission"))

    def probe(self, job: Job, candidates: Iterable[Candidate]) -> Placement:
        """Asks for missing statuses, and calls `place` again. Return the result as it is."""
        return cast(Placement, ask("probe", job, list(candidates)))

    def attach(self, job: Job, terms: object) -> None:
        """Sends a copy of the terms along with the next offer of a job."""
        ask("attach", job, deepcopy(terms))

    def charge(self, job: Job, price: float) -> None:
        """Bills a job at that price of a core-hour, if it runs here."""
        ask("charge", job, price)

    def can_widen(self, job: Job) -> bool:
        """Whether discovery may find more sites if it is asked again."""
        return cast(bool, ask("can_widen", job))

    def refused_by(self, job: Job) -> list[int]:
        """The sites that have refused a job since it was last queued or put off."""
        return cast(list[int], ask("refused_by", job))

    def find_peers(self) -> None:
        """Asks discovery for the sites that it knows. They come to `on_peers`."""
        ask("find_peers")

    def lends_to(self, peer: int) -> bool:
        """Whether this site would take another site's jobs."""
        return cast(bool, ask("lends_to", peer))

    def borrows_from(self, job: Job, peer: int) -> bool:
        """Whether discovery and the filters would send a job to a site."""
        return cast(bool, ask("borrows_from", job, peer))

    def replicate(self, job: Job, sites: Iterable[int]) -> Placement:
        """Queues a job here, and a copy at each site. It runs where it first gets cores."""
        return cast(Placement, ask("replicate", job, list(sites)))

    def start_by_evicting(self, job: Job, guests: Iterable[Job]) -> bool:
        """Starts a waiting job of this site, if evicting some of the guests makes room."""
        return cast(bool, ask("start_by_evicting", job, list(guests)))


class DiscoveryContext(Context):
    """The context of a discovery policy."""

    def answer(self, query: Query, candidates: Iterable[Candidate]) -> None:
        """Ends a search with these distinct sites, the best first."""
        ask("answer", query, list(candidates))

    def answer_partly(self, query: Query, candidates: Iterable[Candidate]) -> None:
        """Like `answer`, and says that a later round may find more."""
        ask("answer_partly", query, list(candidates))

    def is_open(self, query: Query) -> bool:
        """Whether a query still awaits its answer."""
        return cast(bool, ask("is_open", query))

    def job_of(self, query: Query) -> Job | None:
        """The job that needs a site, unless the scheduler asks for peers in general."""
        return cast(Job | None, ask("job_of", query))

    def publish(self) -> None:
        """Puts this site's advertised status in the directory, in one message."""
        ask("publish")

    def query_directory(self, token: object = None) -> None:
        """Reads the directory, in two messages. The answer comes to `on_directory`."""
        ask("query_directory", token)


class MutexContext(Context):
    """The context of a mutex policy."""

    def is_waiting(self, job: Job) -> bool:
        """Whether a job of this site still waits for its locks."""
        return cast(bool, ask("is_waiting", job))

    def grant(self, job: Job) -> None:
        """Gives a waiting job all its locks."""
        ask("grant", job)
