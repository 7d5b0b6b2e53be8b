"""Gymnasium environments, for ordering a queue and for placing jobs.

An observation has a row for each action, with numbers from 0 to 1. Times are on a logarithmic scale
on which 1 is 30 days, and cores are a share of the site's. The row of an action that is not open is
all zeros. A reward is minus the hours that jobs have waited since the last step, so an episode's
return is minus their total wait.

>>> import gymnasium
>>> env = gymnasium.make("gridweave/Queue-v0", scenario="hot-spot")
>>> observation, info = env.reset(seed=1)
>>> observation.shape
(32, 8)
"""

from typing import Any, ClassVar, SupportsInt

import gymnasium
import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import InputError
from ._request import PathLike, Request

Observation = NDArray[np.float32]
Info = dict[str, Any]


class _Env(gymnasium.Env[Observation, SupportsInt]):
    columns: ClassVar[tuple[str, ...]]
    """What each number of a row is."""
    _orders: ClassVar[bool]

    def __init__(
        self, scenario: PathLike | None, rows: int | None, episode_jobs: int | None, options: Info
    ) -> None:
        if options.pop("render_mode", None) is not None:
            raise InputError("this environment does not render")
        for name, count in (("slots", rows), ("episode_jobs", episode_jobs)):
            if count is not None and count < 1:
                raise InputError(f"{name} must be at least 1, not {count}")
        request = Request({**options, "scenario": scenario})
        self._workload = request.execute(_native.Workload, stacklevel=4)
        self._shape = (rows or self._workload.site_count, len(self.columns))
        self._episode_jobs = min(episode_jobs or self.job_count, self.job_count)
        self.action_space = gymnasium.spaces.Discrete(self._shape[0])
        self.observation_space = gymnasium.spaces.Box(0.0, 1.0, self._shape, np.float32)
        self._episode: _native.Episode | None = None
        self._observation: Observation = np.zeros(self._shape, np.float32)
        self._rewarded_s = self._waited_s = 0.0
        self._results: Info | None = None

    @property
    def job_count(self) -> int:
        """How many jobs there are to cut episodes from."""
        return self._workload.job_count

    def reset(
        self, *, seed: int | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        """Begins on empty sites, at a random job or at the number `options["first_job"]`."""
        super().reset(seed=seed)
        latest = self.job_count - self._episode_jobs
        first = (options or {}).get("first_job", self.np_random.integers(latest + 1))
        if not 0 <= first <= latest:
            raise InputError(f"first_job must be from 0 to {latest}, not {first}")
        jobs, run_seed = (int(first), self._episode_jobs), int(self.np_random.integers(2**31))
        self._episode = self._workload.begin(self._orders, self._shape[0], jobs, run_seed)
        self._rewarded_s = 0.0
        self._advance(self._episode, None)
        return self._observation, {"action_mask": self.action_masks(), "first_job": jobs[0]}

    def step(self, action: SupportsInt) -> tuple[Observation, float, bool, bool, Info]:
        """At the end, `info["summary"]` has the run's metrics."""
        if self._episode is None:
            raise gymnasium.error.ResetNeeded("call reset() before step()")
        if not 0 <= int(action) < self._shape[0]:
            raise InputError(f"an action must be from 0 to {self._shape[0] - 1}, not {action}")
        # An episode in which there is nothing to decide is over before its first step.
        if self._results is None:
            self._advance(self._episode, int(action))
        else:
            self._observation = self._observation.copy()
        reward, self._rewarded_s = (self._rewarded_s - self._waited_s) / 3600, self._waited_s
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

    def _advance(self, episode: _native.Episode, action: int | None) -> None:
        numbers, self._waited_s, self._results = episode.step(action)
        self._observation = np.ndarray(self._shape, np.float32, numbers)


class QueueEnv(_Env):
    """The agent says which of the `slots` oldest waiting jobs of a site goes next.

    It is asked again for as long as its choices fit. The first that does not gets the reservation,
    and the other jobs backfill in order of submission. An action that is not open counts as 0, and
    always taking 0 is `submit-order`. An episode has `episode_jobs` jobs in a row, or all with
    None. The other arguments are those of `gridweave.run`, without the policies.
    """

    columns = ("open", "waited", "estimate", "cores", "area", "fits", "free", "backlog")
    _orders = True

    def __init__(
        self,
        scenario: PathLike | None = None,
        *,
        slots: int = 32,
        episode_jobs: int | None = 1000,
        **options: Any,
    ) -> None:
        super().__init__(scenario, slots, episode_jobs, options)


class PlacementEnv(_Env):
    """The agent says at which site a job queues, among its home and those that discovery finds.

    An action that is not open keeps the job at home. A job's wait is charged when it starts. The
    arguments are as for `QueueEnv`.
    """

    columns = ("open", "wait", "runtime", "cores", "home", "starts_now", "free", "backlog")
    _orders = False

    def __init__(
        self, scenario: PathLike | None = None, *, episode_jobs: int | None = 1000, **options: Any
    ) -> None:
        super().__init__(scenario, None, episode_jobs, options)
