"""Predictors, allocators and the further powers of a queue order, each against its twin in Rust."""

import json
import random
from collections import defaultdict
from pathlib import Path

import pytest

import gridweave

pytestmark = pytest.mark.filterwarnings("ignore::gridweave.InputWarning")


def random_log():
    draw = random.Random(1).randrange
    jobs = [(400 * n, draw(1, 3000), 9000, draw(1, 5), f"u{draw(3)}") for n in range(300)]
    names = ("submit", "runtime", "estimate", "cores", "user")
    return dict(zip(names, zip(*jobs, strict=True), strict=True))


def starts(**options):
    jobs = gridweave.run(trace=random_log(), cores=10, **options).jobs
    return dict(zip(jobs["job_id"], jobs["starting_time"], strict=True))


class UserHistory(gridweave.Predictor):
    STEPS_MIN = (1, 5, 15, 30, 60, 120, 300, 600, 1200, 3000, 6000)

    def __init__(self):
        self.runtimes = defaultdict(list)

    def predict(self, job, now):
        last = self.runtimes[job.user][-2:]
        return min(sum(last) / 2, job.estimate) if len(last) == 2 else job.estimate

    def correct(self, job, overrun):
        return min(overrun.first + 60 * self.STEPS_MIN[overrun.corrections], job.estimate)

    def on_ended(self, job, runtime, now):
        self.runtimes[job.user].append(runtime)


class ShortestFirst(gridweave.QueuePolicy):
    def rank(self, job, now):
        return job.estimate


def test_easy_plus_plus_in_python_is_the_one_in_rust():
    own = starts(predictor=UserHistory, backfill_order=ShortestFirst)
    assert own == starts(predictor="user-history", backfill_order="shortest-first")
    assert own != starts(predictor="user-history") != starts()


def test_an_order_that_preempts_is_the_one_in_rust():
    class LeastAttained(gridweave.QueuePolicy):
        preempts, refresh = True, 60

        def rank(self, job, now):
            return job.cores * job.attained >= 3600

    class Wrapper(gridweave.QueuePolicy):
        wraps = "least-attained-service"

    built_in = starts(priority="least-attained-service")
    assert starts(priority=LeastAttained) == starts(priority=Wrapper) == built_in != starts()


class LeastLoaded(gridweave.Allocator):
    def rank(self, job, node, now):
        return node.total_cores - node.cores


class Last(gridweave.Allocator):
    def rank_all(self, job, nodes, now):
        return range(len(nodes), 0, -1)


@pytest.mark.parametrize(("allocator", "nodes"), [(LeastLoaded, "abca"), (Last, "ccbb")])
def test_an_allocator_chooses_the_nodes(allocator, nodes):
    site = {"name": "s", "nodes": [{"names": name, "cores": 2} for name in "abc"]}
    jobs = [{"submit": at, "runtime": 100} for at in range(4)]
    Path("nodes.json").write_text(json.dumps({"site": [site], "job": jobs}))
    assert gridweave.run("nodes.json", allocator=allocator).jobs["node_list"] == list(nodes)


@pytest.mark.parametrize("policy", [UserHistory, LeastLoaded])
def test_they_pass_the_kit(policy):
    assert gridweave.check(policy, seeds=10) is None


def test_an_orders_chance_repeats_with_the_seed_and_it_reports_metrics():
    class Lottery(gridweave.QueuePolicy):
        refresh, tickets = None, 0

        def rank(self, job, now):
            self.tickets += 1
            return self.random()

        def report(self):
            return {"tickets": self.tickets}

    first = starts(priority=Lottery, seed=1)
    assert first == starts(priority=Lottery, seed=1) != starts(priority=Lottery, seed=2)
    run = gridweave.run(trace=random_log(), cores=10, priority=Lottery)
    assert run.summary["policy_metrics"]["tickets"] == 300


@pytest.mark.parametrize("prediction", [-1, float("nan"), None])
def test_a_prediction_that_is_no_duration_is_named(prediction):
    class Wrong(gridweave.Predictor):
        def predict(self, job, now):
            return prediction

    with pytest.raises(gridweave.RunError, match="`predict` must return a number of seconds"):
        starts(predictor=Wrong)
