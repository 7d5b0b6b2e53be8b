"""Gymnasium environments, for ordering a queue and for placing jobs.

An observation has a row for each action, with numbers from 0 to 1. Times are on a logarithmic scale
on which 1 is 30 days, and cores are a share of the site's. The row of an action that is not open is
all zeros.

A reward is minus the hours that jobs have waited since the last step, so an episode's return is
minus their total wait. With `reward="slowdown"` it is minus their total bounded slowdown. Jobs of
the warm-up do not count.

>>> import gymnasium
>>> env = gymnasium.make("gridweave/Queue-v0", scenario="hot-spot")
>>> observation, info = env.reset(seed=1)
>>> observation.shape
(32, 8)
"""

import warnings
from dataclasses import dataclass, field
from typing import Any, ClassVar, SupportsInt

import gymnasium
import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import InputError, InputWarning
from ._request import PathLike, Request

Observation = NDArray[np.float32]
Info = dict[str, Any]


_REWARDS = ("wait", "slowdown", "bounded-slowdown", "bounded_slowdown")


@dataclass
class _History:
    """All that decides where an episode stands, so that it can be played again."""

    seed: int
    first_job: int
    actions: list[int] = field(default_factory=list)


class _Env(gymnasium.Env[Observation, SupportsInt]):
    columns: ClassVar[tuple[str, ...]]
    """What each number of a row is."""
    _orders: ClassVar[bool]

    def __init__(
        self, rows: int | None, episode_jobs: int | None, reward: str, options: Info
    ) -> None:
        if options.pop("render_mode", None) is not None:
            raise InputError("this environment does not render")
        for name, count in (("slots", rows), ("episode_jobs", episode_jobs)):
            if count is not None and count < 1:
                raise InputError(f"{name} must be at least 1, not {count}")
        if reward not in _REWARDS:
            raise InputError(f"reward must be `wait` or `slowdown`, not {reward!r}")
        self._options, self._episode_jobs, self._reward = options, episode_jobs, reward
        self._workload = Request(options).execute(_native.Workload, stacklevel=4)
        self._shape = (rows or self._workload.site_count, len(self.columns))
        self.action_space = gymnasium.spaces.Discrete(self._shape[0])
        self.observation_space = gymnasium.spaces.Box(0.0, 1.0, self._shape, np.float32)
        self._episode: _native.Episode | None = None
        self._history = _History(0, 0)
        self._observation: Observation = np.zeros(self._shape, np.float32)
        self._rewarded = self._cost = 0.0
        self._undone_cost: float | None = None
        self._results: Info | None = None

    @property
    def job_count(self) -> int:
        """How many jobs there are to cut episodes from, with the seed of the last one."""
        return self._workload.job_count

    @property
    def jobs(self) -> list[_native.Job]:
        """The job of each open row of a queue, or the one that is to be placed."""
        return self._episode.jobs() if self._episode else []

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        """Begins on empty sites, at a random job or at the number `options["first_job"]`.

        The episode has the generated jobs and the chance of `gridweave.run` with `info["seed"]`.
        That is the environment's own `seed` if it was given one, or else this one, or else new.
        """
        super().reset(seed=seed)
        seeds = (self._options.get("seed"), seed)
        own = next((int(one) for one in seeds if one is not None), None)
        own = int(self.np_random.integers(2**31)) if own is None else own % 2**64
        self._workload = self._workload.with_seed(own)
        latest = self.job_count - self._length()
        first = (options or {}).get("first_job", self.np_random.integers(latest + 1))
        if not 0 <= first <= latest:
            raise InputError(f"first_job must be from 0 to {latest}, not {first}")
        self._history, self._rewarded, self._undone_cost = _History(own, int(first)), 0.0, None
        self._play()
        info = {"action_mask": self.action_masks(), "first_job": int(first), "seed": own}
        return self._observation, info

    def step(self, action: SupportsInt) -> tuple[Observation, float, bool, bool, Info]:
        """At the end, `info["summary"]` has the run's metrics."""
        if self._episode is None:
            raise gymnasium.error.ResetNeeded("call reset() before step()")
        if not 0 <= int(action) < self._shape[0]:
            raise InputError(f"an action must be from 0 to {self._shape[0] - 1}, not {action}")
        # An episode in which there is nothing to decide is over before its first step.
        if self._results is None:
            self._history.actions.append(int(action))
            self._advance(self._episode, int(action))
        else:
            self._observation = self._observation.copy()
        reward, self._rewarded = self._rewarded - self._cost, self._cost
        info: Info = {"action_mask": self.action_masks()}
        if self._results is not None:
            info["summary"], self._episode = self._results, None
        return self._observation, reward, self._episode is None, False, info

    def action_masks(self) -> NDArray[np.int8]:
        """1 for each action that is open, as `action_space.sample` takes it."""
        mask = self._observation[:, 0].astype(np.int8)
        if self._results is not None:
            mask[0] = 1
        return mask

    def close(self) -> None:
        """Ends the run that is under way."""
        self._episode = None

    def __getstate__(self) -> Info:
        return vars(self) | {"_workload": None, "_episode": self._episode is not None}

    def __setstate__(self, state: Info) -> None:
        """Reads the input again, and replays the episode that was under way."""
        vars(self).update(state, _episode=None)
        with warnings.catch_warnings(action="ignore", category=InputWarning):
            self._workload = Request(self._options).execute(_native.Workload)
        if state["_episode"]:
            self._workload = self._workload.with_seed(self._history.seed)
            self._play()

    def _length(self) -> int:
        return min(self._episode_jobs or self.job_count, self.job_count)

    def _play(self) -> None:
        jobs, by_slowdown = (self._history.first_job, self._length()), self._reward != "wait"
        self._episode = self._workload.begin(self._orders, by_slowdown, self._shape[0], jobs)
        for action in [None, *self._history.actions]:
            self._advance(self._episode, action)

    def _advance(self, episode: _native.Episode, action: int | None) -> None:
        numbers, self._cost, undone, self._results = episode.step(action)
        self._observation = np.ndarray(self._shape, np.float32, numbers)
        if undone and not self._orders:
            # One job may hold up all others, so at any lower price it could pay to lose it.
            self._undone_cost = self._undone_cost or episode.default_cost() + 1
            self._cost += undone * self._undone_cost


class QueueEnv(_Env):
    """The agent says which of the first `slots` jobs of a site's queue goes next.

    It is asked again for as long as its choices fit. The first that does not gets the reservation,
    and the other jobs backfill in the site's own order, which is that of submission unless
    `priority` or its cluster has another. Under an order that ranks once in a period, such as
    `multifactor`, the agent is asked then. An action that is not open counts as 0, and always
    taking 0 is `gridweave.run`. An episode has `episode_jobs` jobs in a row, or all with None. The
    other arguments are those of `gridweave.run`, without the scheduler.
    """

    columns = ("open", "waited", "estimate", "cores", "area", "fits", "free", "backlog")
    _orders = True

    def __init__(
        self,
        scenario: PathLike | None = None,
        *,
        slots: int = 32,
        episode_jobs: int | None = 1000,
        reward: str = "wait",
        **options: Any,
    ) -> None:
        super().__init__(slots, episode_jobs, reward, options | {"scenario": scenario})


class PlacementEnv(_Env):
    """The agent says at which site a job queues, among its home and those that discovery finds.

    An action that is not open keeps the job at home. A job's wait is charged when it starts. A job
    that some site could run, and that does not complete, costs one more than the whole episode does
    if every job stays at home. The arguments are as for `QueueEnv`.
    """

    columns = ("open", "wait", "runtime", "cores", "home", "starts_now", "free", "backlog")
    _orders = False

    def __init__(
        self,
        scenario: PathLike | None = None,
        *,
        episode_jobs: int | None = 1000,
        reward: str = "wait",
        **options: Any,
    ) -> None:
        super().__init__(None, episode_jobs, reward, options | {"scenario": scenario})
