from typing import Any, ClassVar, Literal, final

from ._errors import Error

@final
class Job:
    """What a policy may know of a job: everything but its true runtime."""

    _wrapped_rank: float
    _wrapped_estimate: float | None
    @property
    def id(self) -> int: ...
    @property
    def home(self) -> int: ...
    @property
    def submit(self) -> float: ...
    @property
    def cores(self) -> int: ...
    @property
    def estimate(self) -> float:
        """How long it is expected to run at speed 1."""
    @property
    def deadline(self) -> float | None: ...
    @property
    def user(self) -> int | None: ...
    @property
    def service(self) -> int | None: ...
    @property
    def movable(self) -> bool:
        """Whether the terms of sharing let it leave home."""
    @property
    def nodes(self) -> int | None: ...
    @property
    def gpus(self) -> int: ...
    @property
    def memory(self) -> int | None:
        """In bytes, on all its nodes together."""
    @property
    def partition(self) -> str | None:
        """The one that it stands in, for a queue order, or else the first that it asks for."""
    @property
    def extra(self) -> dict[str, str]:
        """The columns of its log that `keep` names, but for those that are empty."""
    @property
    def name(self) -> str | None:
        """Its name in the log, with `keep="name"`."""
    @property
    def attained(self) -> float:
        """For a queue order, how long it has run at this site so far."""
    @property
    def account(self) -> str | None: ...
    @property
    def qos(self) -> str | None: ...
    @property
    def tags(self) -> list[str]: ...
    @property
    def locks(self) -> tuple[int, ...]: ...

@final
class Site:
    """What every site knows of another without asking."""

    @property
    def name(self) -> str: ...
    @property
    def cores(self) -> int: ...
    @property
    def organization(self) -> str: ...
    @property
    def lendable_cores(self) -> int:
        """The most cores that guests may hold."""
    @property
    def member(self) -> bool: ...

@final
class Status:
    """A site's load at one moment. Its methods work only during a call that has a context."""

    @property
    def as_of(self) -> float: ...
    @property
    def cores(self) -> int: ...
    @property
    def free(self) -> int: ...
    @property
    def queued_jobs(self) -> int: ...
    @property
    def queued_cores(self) -> int: ...
    @property
    def queued_work(self) -> float:
        """In core-seconds, by the estimates."""
    @property
    def running_work(self) -> float: ...
    @property
    def speed(self) -> float: ...
    @property
    def price(self) -> float: ...
    def starts_now(self, job: Job) -> bool: ...
    def expected_wait(self, job: Job) -> float: ...
    def expected_turnaround(self, job: Job) -> float: ...
    def adding(self, job: Job) -> Status:
        """The load once the job has come, so that the same cores are not promised twice."""

@final
class Candidate:
    """A site that discovery proposes."""

    @property
    def site(self) -> int: ...
    @property
    def status(self) -> Status | None:
        """Its load, if discovery has heard."""
    @property
    def weight(self) -> float: ...
    def __new__(cls, site: int, status: Status | None = None, weight: float = 1.0) -> Candidate: ...

@final
class Query:
    """A scheduler's question to discovery. It can be kept until it is answered."""

    @property
    def round(self) -> int:
        """How many searches for this job have just come to nothing."""

@final
class Reply:
    """A site's answer to the offer of a job."""

    @property
    def site(self) -> int: ...
    @property
    def verdict(
        self,
    ) -> Literal["accepted", "declined", "not-lending", "unfit", "unreachable", "withheld"]: ...
    @property
    def status(self) -> Status | None: ...

@final
class Attempt:
    """How one try at running a job ended."""

    @property
    def site(self) -> int: ...
    @property
    def ending(self) -> Literal["completed", "failed", "killed", "rejected", "evicted"]: ...
    @property
    def start(self) -> float: ...
    @property
    def end(self) -> float: ...
    @property
    def core_seconds(self) -> float: ...
    @property
    def is_last(self) -> bool: ...

@final
class Placement:
    """What to do with a job that is in this site's hands."""

    HERE: ClassVar[Placement]
    DISCOVER: ClassVar[Placement]
    HOLD: ClassVar[Placement]
    REJECT: ClassVar[Placement]
    @staticmethod
    def offer(site: int) -> Placement: ...
    @staticmethod
    def later(seconds: float) -> Placement: ...

@final
class Overrun:
    """What has been predicted for a job that still runs."""

    @property
    def first(self) -> float:
        """What `predict` said."""
    @property
    def last(self) -> float:
        """The prediction that the job has outlived."""
    @property
    def corrections(self) -> int:
        """How often it has been corrected before."""

@final
class FreeNode:
    """A node, and what is free on it. Memory is in bytes, if the node counts it."""

    @property
    def index(self) -> int: ...
    @property
    def name(self) -> str: ...
    @property
    def cores(self) -> int: ...
    @property
    def gpus(self) -> int: ...
    @property
    def memory(self) -> int | None: ...
    @property
    def total_cores(self) -> int: ...
    @property
    def total_gpus(self) -> int: ...
    @property
    def total_memory(self) -> int | None: ...

@final
class Chance:
    def random(self) -> float: ...

@final
class Policy:
    """A class as the engine runs it."""

@final
class Request:
    """One call of a command: its keywords, and the tables and policies that they name."""

    def __new__(
        cls,
        keywords: list[tuple[str, list[str] | None]],
        tables: dict[str, bytes],
        policies: list[Policy],
        launcher: list[str],
        verbosity: int,
    ) -> Request: ...
    def cancel(self) -> None: ...
    def notes(self) -> list[tuple[str, str | None]]: ...
    def run(self) -> tuple[dict[str, Any], RunJobs]: ...
    def compare(self) -> tuple[dict[str, Any], Error | None]: ...
    def study(self) -> tuple[dict[str, Any], Error | None]: ...
    def check(self) -> None: ...
    def inspect(self) -> tuple[dict[str, Any], dict[str, list[Any]]]: ...

@final
class RunJobs:
    def columns(self) -> list[tuple[str, list[Any]]]: ...

@final
class Episode:
    def step(self, action: int | None) -> tuple[bytearray, float, int, dict[str, Any] | None]: ...
    def jobs(self) -> list[Job]: ...
    def default_cost(self) -> float: ...

@final
class Workload:
    """A scenario with the jobs of one seed, from which episodes are cut."""

    @property
    def job_count(self) -> int: ...
    @property
    def site_count(self) -> int: ...
    def __new__(cls, request: Request) -> Workload: ...
    def with_seed(self, seed: int) -> Workload: ...
    def begin(
        self, orders: bool, by_slowdown: bool, rows: int, jobs: tuple[int, int]
    ) -> Episode: ...

def ask(name: str, *arguments: object) -> object: ...
def is_linked_in(name: str) -> bool: ...
def key_of_measure(name: str) -> str: ...
def main(command_line: list[str], policies: list[Policy], launcher: list[str]) -> int: ...
def policy(described: object, /) -> Policy: ...
