import random
import threading
from collections import deque
from pathlib import Path

import pytest

import gridweave
from gridweave import Candidate, Placement


class ShortestFirst(gridweave.QueuePolicy):
    def rank(self, job, now):
        return job.estimate


def waits(**options):
    jobs = gridweave.run(**options).jobs
    return dict(
        zip(jobs["job_id"], zip(jobs["waiting_time"], jobs["site"], strict=True), strict=True)
    )


def test_a_queue_order_gives_the_waits_of_the_one_in_rust(kth):
    own = waits(trace=kth, cores=100, priority=ShortestFirst)
    assert own == waits(trace=kth, cores=100, priority="shortest-first")
    assert sum(wait for wait, _ in own.values()) / len(own) == pytest.approx(4623.73, abs=0.01)


def test_an_order_may_rank_all_jobs_together_or_wrap_another():
    class Together(gridweave.QueuePolicy):
        def rank_all(self, jobs, status):
            return [job.estimate for job in jobs]

    class Wrapper(gridweave.QueuePolicy):
        wraps = "shortest-first"

    assert (
        waits(priority=Together)
        == waits(priority=Wrapper)
        == waits(priority="shortest-first")
        != waits()
    )


class Listed(gridweave.Discovery):
    def on_change(self, cx):
        cx.publish()

    on_start = on_change

    def discover(self, cx, query):
        cx.query_directory(query)

    def on_directory(self, cx, token, listed):
        cx.answer(token, listed)


class Everyone(gridweave.Discovery):
    def discover(self, cx, query):
        cx.answer(query, map(Candidate, cx.sites))


class Copying(gridweave.Scheduler):
    uses_discovery = False

    def on_job(self, cx, job):
        return Placement.HERE if cx.starts_now(job) else cx.replicate(job, cx.sites)


class TokenRing(gridweave.MutexPolicy):
    def __init__(self):
        self.waiting, self.came, self.left = deque(), 0, 0

    def on_start(self, cx):
        if cx.here == 0:
            cx.send(0, 1)

    def acquire(self, cx, job):
        self.waiting.append(job)

    def release(self, cx, job):
        self.on_timer(cx, None)

    def on_message(self, cx, sender, hops):
        if hops > self.came:
            self.came = hops
            if self.waiting:
                cx.grant(self.waiting.popleft())
            else:
                cx.set_timer(30)

    def on_timer(self, cx, timer):
        self.left = self.came + 1
        self.on_reachable(cx, (cx.here + 1) % len(cx.sites))

    def on_reachable(self, cx, peer):
        if peer == (cx.here + 1) % len(cx.sites):
            cx.send(peer, self.left)


class Closed(gridweave.Filter):
    refusals = 0

    def admits(self, home, now):
        self.refusals += 1
        return False

    def report(self):
        return {"refusals": self.refusals}


@pytest.mark.parametrize("policy", [Listed, Everyone, Copying, TokenRing, Closed])
def test_a_policy_of_each_role_passes_the_kit(policy):
    assert gridweave.check(policy, seeds=20) is None


def test_each_role_has_its_effect():
    def summary(**options):
        return gridweave.run("hot-spot", **{"scheduler": "least-wait", **options}).summary

    alone = summary(scheduler="local")["wait_s"]["mean"]
    for options in ({"discovery": Listed}, {"discovery": Everyone}, {"scheduler": Copying}):
        assert summary(**options)["wait_s"]["mean"] < alone / 10
    closed = summary(filter=[Closed, "trusted"])
    assert closed["jobs"]["remote"] == 0 < closed["policy_metrics"]["refusals"]


def test_the_kit_finds_a_broken_lock_and_starvation():
    class Careless(gridweave.MutexPolicy):
        def acquire(self, cx, job):
            cx.grant(job)

        def release(self, cx, job):
            pass

    with pytest.raises(gridweave.RunError, match="careless"):
        gridweave.check(Careless, seeds=50)
    assert list(Path().glob("failure-careless-*.toml"))
    with pytest.raises(gridweave.RunError, match="starve"):
        gridweave.check(ShortestFirst, seeds=50)


@pytest.mark.parametrize("command", [gridweave.run, gridweave.compare])
def test_an_exception_comes_with_its_traceback_the_time_and_the_seed(command):
    class Broken(gridweave.Scheduler):
        def on_job(self, cx, job):
            return 1 / 0

    jobs = {"submit": [42], "runtime": [1], "cores": [1]}
    with pytest.raises(
        gridweave.RunError, match=r"(?s)at 42 s with seed 7.*return 1 / 0"
    ) as caught:
        command(trace=jobs, cores=1, scheduler=Broken, seed=7)
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


@pytest.mark.parametrize(
    ("decide", "cause"),
    [
        (lambda cx, job: None, "must return a Placement, not None"),
        (lambda cx, job: cx.send(99, "hello"), "no site 99"),
        (lambda cx, job: Placement.offer(99), "99"),
        (lambda cx, job: cx.set_timer(-1), "ValueError"),
        (lambda cx, job: job.runtime, "AttributeError"),
    ],
)
def test_a_mistake_in_a_policy_is_named(decide, cause):
    class Mistaken(gridweave.Scheduler):
        def on_job(self, cx, job):
            return decide(cx, job)

    with pytest.raises(gridweave.RunError, match=cause):
        gridweave.run("hot-spot", scheduler=Mistaken)


def test_a_context_is_of_no_use_later_and_a_message_is_a_copy():
    kept, heard = [], []

    class Sly(gridweave.Scheduler):
        wraps = "local"

        def on_start(self, cx):
            message = [1]
            cx.send(0, message)
            message.append(2)
            kept.append(cx)

        def on_message(self, cx, sender, message):
            heard.append(message)

    gridweave.run("hot-spot", scheduler=Sly)
    assert heard == [[1]] * 8
    with pytest.raises(RuntimeError, match="only during"):
        kept[0].status()


def test_saved_runs_are_used_only_with_the_same_version_and_files():
    calls = []

    class Counted(gridweave.QueuePolicy):
        files = ["model.txt"]

        def rank(self, job, now):
            calls.append(job.id)
            return 0

    def is_run():
        calls.clear()
        gridweave.compare("hot-spot", scheduler="local", priority=Counted, seeds=1, runs="runs")
        return bool(calls)

    Path("model.txt").write_text("1")
    assert [is_run(), is_run()] == [True, True]
    Counted.version = 1
    assert [is_run(), is_run()] == [True, False]
    Path("model.txt").write_text("2")
    assert [is_run(), is_run()] == [True, False]
    Counted.version = 2
    assert is_run()


def test_arguments_are_swept_and_instances_compete():
    class Signed(gridweave.QueuePolicy):
        def __init__(self, sign=1):
            self.sign = sign

        def rank(self, job, now):
            return self.sign * job.estimate

    common = {"scenario": "hot-spot", "scheduler": "local", "seeds": 1}
    swept = gridweave.compare(priority=Signed, sweep={"signed.sign": [1, -1]}, **common).ranking
    given = gridweave.compare(priority=[Signed(1), Signed(-1)], **common).ranking
    assert swept["wait_s"] == given["wait_s"] and given["wait_s"][0] < given["wait_s"][1]


# On one core, the second and the third job wait together for the first.
THREE = {"submit": [0, 1, 2], "runtime": [100, 50, 10], "estimate": [100, 50, 10], "cores": [1] * 3}
SHORT_FIRST, LONG_FIRST = (109 + 98) / 3, (99 + 148) / 3
SIGN = [1]


def mean_wait(priority, **options):
    common = {"trace": THREE, "cores": 1, "scheduler": "local", "runs": "runs"}
    return gridweave.compare(priority=priority, **common | options).ranking["wait_s"][0]


def test_saved_runs_follow_the_state_of_an_instance_its_class_and_its_module():
    class Model(gridweave.QueuePolicy):
        version, factor = 1, 1

        def __init__(self):
            self.weights = {"sign": 1}

        def rank(self, job, now):
            return self.weights["sign"] * self.factor * SIGN[0] * job.estimate

    model = Model()
    assert mean_wait(model) == SHORT_FIRST
    saved = set(Path("runs").iterdir())
    assert mean_wait(Model()) == SHORT_FIRST and set(Path("runs").iterdir()) == saved
    model.weights["sign"] = -1
    assert mean_wait(model) == LONG_FIRST
    Model.factor = -1
    assert mean_wait(model) == SHORT_FIRST
    SIGN[0] = -1
    assert mean_wait(model) == LONG_FIRST


def test_a_state_that_cannot_be_pickled_is_not_saved():
    class Locked(ShortestFirst):
        version, guard = 1, threading.Lock()

    with pytest.warns(gridweave.InputWarning, match="not saved"):
        assert mean_wait(Locked) == SHORT_FIRST


def test_without_refresh_all_jobs_are_ranked_when_one_has_come():
    seen = []

    class Together(gridweave.QueuePolicy):
        refresh = None

        def rank_all(self, jobs, status):
            seen.append({job.id for job in jobs})
            return [job.estimate for job in jobs]

    assert waits(scenario="hot-spot", priority=Together) == waits(
        scenario="hot-spot", priority="shortest-first"
    )
    known = set()
    for jobs in seen:
        assert jobs - known
        known |= jobs


def test_super_gives_the_ranks_and_estimates_of_the_wrapped_order():
    class Reversed(gridweave.QueuePolicy):
        wraps = "shortest-first"

        def rank(self, job, now):
            return -super().rank(job, now)

    class Same(gridweave.QueuePolicy):
        wraps = "last-two"

        def rank_all(self, jobs, status):
            return super().rank_all(jobs, status)

        def estimate(self, job):
            return super().estimate(job)

    assert mean_wait(Reversed) == LONG_FIRST
    draw = random.Random(1).randrange
    jobs = [(20 * n, draw(1, 99), 1000, draw(1, 5), f"u{draw(3)}") for n in range(200)]
    names = ("submit", "runtime", "estimate", "cores", "user")
    log = {"trace": dict(zip(names, zip(*jobs, strict=True), strict=True)), "cores": 5}
    plain = waits(priority=Same, **log)
    assert plain == waits(priority="last-two", **log) != waits(**log)
    changed = waits(priority=Same, set={"same.shortest_first": True}, **log)
    assert changed == waits(priority="last-two", set={"priority.shortest_first": True}, **log)
    assert changed != plain
    with pytest.raises(gridweave.InputError, match="shortest_first"):
        waits(priority=Same, set={"same.shortest_first": "often"}, **log)


@pytest.mark.parametrize(
    ("name", "member", "meant"),
    [
        ("on_end", lambda self, job, start, now: None, "on_ended"),
        ("on_finish", lambda self, job, start, now: None, "on_"),
        ("rankall", lambda self, jobs, status: [], "rank_all"),
        ("refesh", None, "refresh"),
    ],
)
def test_a_misspelled_hook_is_refused(name, member, meant):
    with pytest.raises(gridweave.InputError, match=f"`{name}` .* mean `{meant}"):
        mean_wait(type("Typo", (ShortestFirst,), {name: member}))


def test_a_helper_that_the_class_uses_may_have_any_name():
    class Helped(gridweave.QueuePolicy):
        def rank(self, job, now):
            return self.ranks(job)

        def ranks(self, job):
            return job.estimate

        def train(self):
            pass

    assert mean_wait(Helped) == SHORT_FIRST


@pytest.mark.parametrize(
    "method",
    [
        {"rank": lambda self, job, now: float("nan")},
        {"rank_all": lambda self, jobs, status: [float("nan")] * len(jobs)},
    ],
)
def test_a_rank_that_is_no_number_is_an_error_and_prints_nothing(method, capfd):
    with pytest.raises(gridweave.RunError, match="NaN") as caught:
        waits(trace=THREE, cores=1, priority=type("Lost", (gridweave.QueuePolicy,), method))
    assert isinstance(caught.value.__cause__, ValueError)
    assert capfd.readouterr().err == ""


def test_a_policy_that_draws_from_pythons_random_has_an_interval():
    class Lottery(gridweave.QueuePolicy):
        def rank(self, job, now):
            return random.random()

    random.seed(1)
    table = gridweave.compare(
        trace=THREE, cores=1, scheduler="local", priority=Lottery, seeds=20
    ).ranking
    assert SHORT_FIRST < table["wait_s"][0] < LONG_FIRST and table["wait_s_ci95"][0] > 0


def test_a_ranking_has_its_settings_and_the_measure_that_ranks():
    class Counting(gridweave.Scheduler):
        wraps = "local"

        def report(self):
            return {"sites": 1}

    sweep = {"load": [1, 2], "queue": ["fcfs", "easy"]}
    common = {"trace": THREE, "cores": 1, "scheduler": Counting}
    result = gridweave.compare(sweep=sweep, rank_by="slowdown", **common)
    table = result.ranking
    assert sorted(zip(table["load_factor"], table["queue"], strict=True)) == [
        (load, queue) for load in (1, 2) for queue in ("easy", "fcfs")
    ]
    assert set(table["rank_by"]) == {"bounded_slowdown"}
    assert all(name in repr(result) for name in ("load_factor", "queue", "bounded_slowdown_ci95"))
    table = gridweave.compare(rank_by_metric="sites", **common).ranking
    assert table[table["rank_by"][0]] == [1]


def test_one_failed_run_loses_no_other():
    class Broken(gridweave.Scheduler):
        def on_job(self, cx, job):
            return 1 / 0

    with pytest.warns(gridweave.RunWarning, match="(?s)1 run failed.*ZeroDivisionError"):
        result = gridweave.compare(trace=THREE, cores=1, scheduler=["local", Broken])
    assert (result.ranking["name"], result.ranking["wait_s"]) == (["local"], [LONG_FIRST])
    assert len(result.failures) == 1


def test_a_job_shows_its_memory_gpus_and_partition():
    seen = set()

    class Curious(gridweave.QueuePolicy):
        def rank(self, job, now):
            seen.add((job.memory, job.gpus, job.partition))
            return 0

    jobs = THREE | {"memory": ["2G", "1M", None], "gpus": [1, 0, 0], "partition": ["a", "b", None]}
    waits(trace=jobs, cores=1, priority=Curious)
    assert seen == {(2 << 30, 1, "a"), (1 << 20, 0, "b"), (None, 0, None)}
    again = gridweave.read_log(gridweave.read_log(jobs).jobs).jobs
    assert (again["memory_gib"], again["partition"]) == ([2, 1 / 1024, None], ["a", "b", None])


def test_an_order_may_go_by_a_jobs_name_and_other_columns():
    class Urgent(gridweave.QueuePolicy):
        def rank(self, job, now):
            return -float(job.extra["score"]) if job.name == "fit" else 0

    jobs = THREE | {"name": ["fit"] * 3, "score": [1, 2, 2.5]}
    assert mean_wait(Urgent, trace=jobs, keep=["name", "score"]) == SHORT_FIRST
    assert gridweave.read_log(jobs, keep="score").jobs["score"] == ["1", "2", "2.5"]
