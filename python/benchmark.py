"""Python policies and the queue environment, beside EASY backfilling in pure Python.

python benchmark.py KTH-SP2.swf.gz 100
"""

import heapq
import sys
import time
from collections.abc import Callable
from typing import NamedTuple

import gymnasium

import gridweave

REPEATS = 5


class Job(NamedTuple):
    submit: float
    runtime: float
    estimate: float
    cores: int


def easy(jobs: list[Job], free: int) -> float:
    """The mean wait of jobs that are in order of submission."""
    queue: list[Job] = []
    running: list[tuple[float, float, int]] = []
    waited, coming = 0.0, jobs[::-1]

    def start(job: Job) -> None:
        nonlocal free, waited
        free, waited = free - job.cores, waited + now - job.submit
        heapq.heappush(running, (now + job.runtime, now + job.estimate, job.cores))

    while coming or queue:
        now = min([job.submit for job in coming[-1:]] + [end for end, _, _ in running[:1]])
        while running and running[0][0] <= now:
            free += heapq.heappop(running)[2]
        while coming and coming[-1].submit <= now:
            queue.append(coming.pop())
        while queue and queue[0].cores <= free:
            start(queue.pop(0))
        if len(queue) < 2 or not free:
            continue
        reserved, spare = now, free - queue[0].cores
        for end, cores in sorted((max(end, now), cores) for _, end, cores in running):
            if spare >= 0 and end > reserved:
                break
            reserved, spare = end, spare + cores
        waiting, queue = queue[1:], queue[:1]
        for job in waiting:
            is_short = now + job.estimate <= reserved
            if job.cores <= free and (is_short or job.cores <= spare):
                spare -= 0 if is_short else job.cores
                start(job)
            else:
                queue.append(job)
    return waited / len(jobs)


class ShortFirst(gridweave.QueuePolicy):
    def rank(self, job: gridweave.Job, now: float) -> float:
        return job.estimate


class ShortFirstOnce(ShortFirst):
    refresh = None


def main(trace: str, cores: int) -> None:
    columns = gridweave.read_log(trace).jobs
    rows = zip(*(columns[name] for name in Job._fields), strict=True)
    jobs = sorted(map(Job._make, rows), key=lambda job: job.submit)
    env = gymnasium.make("gridweave/Queue-v0", trace=trace, cores=cores, episode_jobs=None)

    def replay(order: str | type[gridweave.QueuePolicy]) -> tuple[int, float]:
        summary = gridweave.run(trace=trace, cores=cores, priority=order).summary
        return len(jobs), summary["wait_s"]["mean"]

    def episode() -> tuple[int, float]:
        env.reset(seed=0)
        steps, is_over = 0, False
        while not is_over:
            _, _, is_over, _, info = env.step(0)
            steps += 1
        return steps, info["summary"]["wait_s"]["mean"]

    cases: dict[str, Callable[[], tuple[int, float]]] = {
        "EASY in pure Python, jobs": lambda: (len(jobs), easy(jobs, cores)),
        "shortest-first in Rust, jobs": lambda: replay("shortest-first"),
        "the same in Python, jobs": lambda: replay(ShortFirst),
        "the same with refresh = None, jobs": lambda: replay(ShortFirstOnce),
        "Queue-v0 in submit order, steps": episode,
    }
    rates, waits = dict.fromkeys(cases, 0.0), dict.fromkeys(cases, 0.0)
    for _ in range(REPEATS):
        for name, case in cases.items():
            since = time.perf_counter()
            count, waits[name] = case()
            rates[name] = max(rates[name], count / (time.perf_counter() - since))
    pure = next(iter(rates.values()))
    for name, rate in rates.items():
        print(
            f"{name:36}{rate:9,.0f} a second{rate / pure:6.2f} x   mean wait {waits[name]:,.2f} s"
        )


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]))
