"""Learns a queue order on the first half of a log, and judges it on the second beside two others.

    python learn_queue_order.py KTH-SP2.swf.gz 100

The order is a weighted sum of the columns of an observation. The cross-entropy method finds the
weights: it draws some at random, keeps the best quarter, and draws again around those.
"""

import sys

import gymnasium
import numpy as np
from numpy.typing import NDArray

import gridweave
from gridweave.envs import Observation, QueueEnv

Env = gymnasium.Env[Observation, int]
Weights = NDArray[np.float64]
ROUNDS, DRAWS, WINDOWS = 6, 16, 3


def mean_wait(env: Env, weights: Weights, seed: int) -> float:
    """In seconds, in the window of the log that the seed picks."""
    (rows, info), is_over = env.reset(seed=seed), False
    while not is_over:
        action = np.where(info["action_mask"], rows @ weights, -np.inf).argmax()
        rows, _, is_over, _, info = env.step(int(action))
    return float(info["summary"]["wait_s"]["mean"])


def learn(env: Env) -> Weights:
    random = np.random.default_rng(1)
    mean, spread = np.zeros(len(QueueEnv.columns)), np.ones(len(QueueEnv.columns))
    for turn in range(ROUNDS):
        drawn = random.normal(mean, spread, (DRAWS, len(mean)))
        seeds = range(turn * WINDOWS, (turn + 1) * WINDOWS)
        waits = [sum(mean_wait(env, weights, seed) for seed in seeds) for weights in drawn]
        best = drawn[np.argsort(waits)[: DRAWS // 4]]
        mean, spread = best.mean(axis=0), best.std(axis=0) + 0.1
    return mean


def main(trace: str, cores: int) -> dict[str, float]:
    """Gives the mean wait of the second half under the learned order, and under two fixed ones."""
    submits = sorted(gridweave.read_log(trace).jobs["submit"])
    middle = f"{submits[len(submits) // 2]:.0f}s"
    weights = learn(gymnasium.make("gridweave/Queue-v0", trace=trace, cores=cores, until=middle))
    later = gymnasium.make(
        "gridweave/Queue-v0", trace=trace, cores=cores, from_=middle, episode_jobs=None
    )
    waits = {"learned": mean_wait(later, weights, seed=0)}
    for order in ("smallest-area", "submit-order"):
        run = gridweave.run(trace=trace, cores=cores, from_=middle, priority=order)
        waits[order] = run.summary["wait_s"]["mean"]
    return waits


if __name__ == "__main__":
    print("Mean wait in the second half:")
    for name, wait in main(sys.argv[1], int(sys.argv[2])).items():
        print(f"  {name:14} {wait:6,.0f} s")
